"""The page's parts, and how they are written. All text is escaped, and the page may load and run nothing."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from centroidal.files.output import replacing


@dataclass(frozen=True)
class Picture:
    caption: str
    draw: Callable[..., Axes]  # takes `ax`
    size: tuple[float, float] = (7.5, 6)  # inches

    def render(self, kind: str) -> bytes:
        figure, content = Figure(self.size, layout="constrained"), io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.draw(ax=figure.add_subplot())
            figure.savefig(content, format=kind, dpi=130, bbox_inches="tight")
        return content.getvalue()


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[str] = ()
    table: Sequence[Sequence[Any]] = ()  # the header first
    pictures: Sequence[Picture] = ()


def write(path: Path, title: str, sections: Sequence[Section]) -> None:
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).from_string(
        source
    )
    text = template.render(
        title=title, sections=sections, png=lambda shown: base64.b64encode(shown.render("png")).decode()
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
