"""What a user can take away: the labels, a script, and a page that replays the run."""

import json
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.playground import assets, shapes
from centroidal.playground.clouds import Clouds
from centroidal.playground.runs import Run

_MOST_LISTED = 2000  # points that a script spells out
_LARGEST_REPLAY = 100e6  # bytes


def labels(run: Run, step: int, clouds: Clouds) -> bytes:
    """A file's own rows with a `cluster` column, which is empty for a skipped or erased row; or else the points."""
    found, cloud = run.frames[step].labels, run.cloud
    if found is None:
        raise ValueError("At this step the points have no labels.")
    if cloud.rows is None or run.setup.source.name not in clouds.files:
        header = [*"xyz"[: cloud.points.shape[1]], "cluster"]
        rows = ([*point, label] for point, label in zip(cloud.points.tolist(), found.tolist(), strict=True))
        return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows]).encode()
    from centroidal.files.export import BLANK
    from centroidal.jobs.outputs import write_rows

    with clouds.table(run.setup.source) as source, tempfile.TemporaryDirectory(prefix="centroidal-") as folder:
        if cloud.rows.max() >= len(source.table.values):
            raise ValueError("The file has changed since it was opened. Open it again.")
        column = np.full(len(source.table.values), BLANK, np.int32)
        column[cloud.rows[cloud.rows >= 0]] = found[cloud.rows >= 0]
        write_rows(source.table, out := Path(folder, "labels.csv"), {"cluster": column})
        return out.read_bytes()


def script(runs: list[Run], steps: list[int]) -> bytes:
    """It holds the points, bit for bit, so it needs no other file."""
    X = runs[0].cloud.points
    if any(run.is_idle for run in runs):
        raise ValueError("There are too few points to run anything.")
    if len(X) <= _MOST_LISTED:
        imports, data = "", "np.array([\n" + "".join(f"    {point},\n" for point in X.tolist()) + "])"
    else:
        text = shapes.packed(X) or ""
        lines = "\n".join(text[at : at + 116] for at in range(0, len(text), 116))
        imports, data = "import base64\n", f'np.frombuffer(base64.b64decode("""\n{lines}\n"""), "<f8").reshape(-1, 2)'
    parts = [
        f"{imports}from itertools import islice\n\nimport matplotlib.pyplot as plt\nimport numpy as np\n\n"
        f"import centroidal as cd\n\nX = {data}\n"
    ]
    for run, step in zip(runs, steps, strict=True):
        options = ", ".join(f"{name}={value!r}" for name, value in run.setup.arguments().items())
        part = f"""
            run = cd.steps(X, {run.setup.k}, {run.setup.method!r}, {options})
            frame = next(islice(run, {step}, None))
            print(frame.text, frame.cost)
            """
        parts.append(textwrap.dedent(part) + "cd.plot.step(X, frame)\n" * (X.shape[1] == 2))
    return "".join([*parts, "plt.show()\n"]).encode()


def replay(runs: list[Run], state: dict[str, Any], aspect: float, caption: str) -> bytes:
    """Long strings, which are points, labels and links, stand once in a table."""
    strings: dict[str, int] = {}
    films, size = [], 0
    for run in runs:
        run.advance(np.inf)
        frames, known = [], list[str]()
        for step in range(len(run.frames)):
            frames.append(frame := shapes.describe(run, step, aspect, known))
            known.append(frame["key"])
            for name in ("labels", "points", "links"):
                size += len(frame[name]) if frame[name] and frame[name] not in strings else 0
                frame[name] = None if frame[name] is None else strings.setdefault(frame[name], len(strings))
            frame["notes"] = []  # they name the file's other columns
            if size > _LARGEST_REPLAY:
                raise ValueError(
                    f"The replay would pass its limit of {_LARGEST_REPLAY / 1e6:.0f} MB: use fewer points."
                )
        films.append(frames)
    shown = {name: state.get(name) for name in ("method", "versus", "step", "layers")}
    recording = {"state": shown, "caption": caption, "films": films, "strings": list(strings)}
    parts = {
        "style": assets.files()["style.css"],
        "recording": json.dumps(recording, allow_nan=False).replace("<", "\\u003c"),
        "script": assets.bundle("replay.js"),
    }
    return assets.files()["replay.html"].format(**parts).encode()
