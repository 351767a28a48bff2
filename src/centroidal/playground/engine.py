"""The answers to a page's questions, whether they come by HTTP or from a notebook."""

import base64
import functools
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.estimators import checks
from centroidal.playground import exports, presets, setup, shapes
from centroidal.playground.clouds import Clouds
from centroidal.playground.lessons import LESSONS
from centroidal.playground.runs import Run
from centroidal.rows.homes import open_rows

LARGEST_FILE, LARGEST_REQUEST = 64 * 2**20, 2**20  # bytes
QUESTIONS = ("menu", "frame", "outline", "probe", "export", "upload")
_SLICE = 0.02  # seconds that a run goes ahead for one question
Message = dict[str, Any]


class Engine:
    def __init__(self) -> None:
        self.clouds, self._has_file = Clouds(), False
        self._cloud = functools.lru_cache(2)(self.clouds.get)
        self._run = functools.lru_cache(4)(lambda asked: Run(asked, self._cloud(asked.source)))

    def open(self, name: str, content: Path | bytes) -> str:
        """The user's own file. Returns its key."""
        self._has_file = True
        return self.clouds.add(name, content)

    def answer(self, question: str, request: Any, content: bytes = b"") -> Message:
        """Bad input of any kind gives an object with an "error"."""
        try:
            given = setup.record(request, "The request")
            if checks.as_choice(question, "The question", QUESTIONS) == "upload":
                return {"data": self.clouds.add(str(given.get("name", "The file"))[:200], content)}
            return getattr(self, f"_{question}")(given)
        except (ValueError, OSError, MemoryError) as error:
            return {"error": str(error)}

    def _menu(self, request: Message) -> Message:
        lessons = {
            key: {"title": lesson.title, "caption": lesson.caption, "state": {"data": key, **lesson.state}}
            for key, lesson in LESSONS.items()
        }
        counts = {name: k for name, (_, k) in presets.PRESETS.items()}
        return {"presets": counts, "lessons": lessons, "largestFile": LARGEST_FILE, "hasFile": self._has_file}

    def _place(self, request: Message, asked: Any = None) -> tuple[Run, int]:
        run = self._run(setup.parse(asked or request.get("setup")))
        return run, run.reach(setup.whole(request.get("step", 0), "The step", 0, 10**6))

    def _frame(self, request: Message) -> Message:
        (run, step), known = self._place(request), setup.listed(request.get("known", []), "known", 100)
        frame = shapes.describe(run, step, setup.real(request.get("aspect", 1.5), "aspect", 0.05, 20), known)
        file = self.clouds.files.get(run.setup.source.name)
        return frame | {"file": file and {"name": file.name, "columns": file.columns}}

    def _outline(self, request: Message) -> Message:
        run = self._run(setup.parse(request.get("setup")))
        run.advance(np.inf, _SLICE)
        return {"count": len(run.frames), "done": run.done}

    def _probe(self, request: Message) -> Message:
        """At the nearest row, if one lies within `reach`."""
        (run, step), reach = self._place(request), setup.real(request.get("reach", 0), "reach", 0)
        point, X = np.array(setup.points([request.get("point")], "The point", 1)), run.cloud.points
        if (rule := run.frames[step].rule) is None or X.shape[1] != 2:
            return {"reading": None}
        squares = open_rows(X).squared_distances(point, np.zeros(len(X), np.int32))
        on_row = bool(squares.min() <= reach**2) and run.frames[step].region is None
        reading = rule.read(place := X[squares.argmin()] if on_row else point[0])
        values = [value if np.isfinite(value) else None for value in reading.values.tolist()]
        return {"reading": asdict(reading) | {"values": values, "point": place.tolist(), "onRow": on_row}}

    def _export(self, request: Message) -> Message:
        kind = checks.as_choice(request.get("kind"), "kind", ("labels", "python", "replay"))
        places = [self._place(request, asked) for asked in setup.listed(request.get("setups"), "setups", 2) or [None]]
        runs, steps = [run for run, _ in places], [step for _, step in places]
        if kind == "labels":
            content = exports.labels(runs[0], steps[0], self.clouds)
        elif kind == "python":
            content = exports.script(runs, steps)
        else:
            state, aspect = setup.record(request.get("state"), "state"), request.get("aspect", 1.5)
            content = exports.replay(
                runs, state, setup.real(aspect, "aspect", 0.05, 20), str(request.get("caption", ""))
            )
        return {"content": base64.b64encode(content).decode()}
