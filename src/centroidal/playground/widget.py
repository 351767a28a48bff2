"""The playground as a Jupyter widget."""

import io
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.estimators import checks
from centroidal.playground import assets, setup
from centroidal.playground.engine import LARGEST_FILE, Engine

try:
    import anywidget
    import traitlets
except ImportError as error:
    raise ImportError("The widget needs anywidget: install Centroidal with its [notebook] extra.") from error


def _as_file(data: Any) -> tuple[str, Path | bytes]:
    if isinstance(data, (str, os.PathLike)):
        return Path(data).name, Path(data)
    content = io.BytesIO()
    if hasattr(data, "to_csv"):
        data.to_csv(content, index=False)
    elif hasattr(data, "write_csv"):
        data.write_csv(content)
    else:
        np.save(content, checks.as_matrix(data, "data"))
    return "The data", content.getvalue()


class Playground(anywidget.AnyWidget):
    """The playground in a notebook, with the kernel as its engine.

    Parameters
    ----------
    data : array-like, data frame or file name, optional
    **state
        The first view, such as ``k=3, method="mixture", versus="kmeans"``.

    Attributes
    ----------
    state : dict
        The view, which follows the page and can be assigned to.
    """

    _esm = assets.bundle("widget.js")
    _css = assets.files()["style.css"]
    state = traitlets.Dict().tag(sync=True)

    def __init__(self, data: Any = None, **state: Any) -> None:
        setup.parse(state)
        self._engine = Engine()
        weakref.finalize(self, self._engine.clouds.close)
        super().__init__(state=state if data is None else {**state, "data": self._engine.open(*_as_file(data))})
        self.on_msg(self._reply)

    def _reply(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        content = b"".join(buffers)
        if len(content) > LARGEST_FILE:
            answer = {"error": f"The limit for a file is {LARGEST_FILE // 2**20} MB."}
        else:
            answer = self._engine.answer(message["question"], message["request"], content)
        self.send({"id": message["id"], "answer": answer})
