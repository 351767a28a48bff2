"""What a page asks for, checked. Anything that it may not ask for raises ValueError."""

import math
from dataclasses import dataclass
from typing import Any

from centroidal.estimators import checks
from centroidal.estimators.stepping.entry import KERNELS, METHODS
from centroidal.methods.seeding import SEEDINGS

MOST_POINTS, MOST_CLUSTERS, MOST_DABS, MOST_STROKES = 1_000_000, 64, 4000, 200
Points = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Stroke:
    erases: bool
    radius: float
    path: Points


@dataclass(frozen=True)
class Source:
    """The points."""

    name: str  # of a preset or a lesson's points, or the key of a file
    count: int  # for a preset
    columns: tuple[int, ...]  # for a file
    scale: bool | None  # whether to standardize them; None leaves it to the file
    strokes: tuple[Stroke, ...]


@dataclass(frozen=True)
class Setup:
    """One run."""

    source: Source
    method: str
    k: int
    seeding: str
    seed: int
    search: bool
    kernel: str
    bandwidth: float | None
    start: Points | None

    def arguments(self) -> dict[str, Any]:
        """The keywords for `steps`."""
        chosen = {"init": [list(point) for point in self.start] if self.start else self.seeding, "search": self.search}
        chosen |= {"kernel": self.kernel} if self.method == "kernel" else {}
        return chosen | ({"gamma": 0.5 / self.bandwidth**2} if self.bandwidth else {}) | {"random_state": self.seed}


def whole(value: Any, name: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, got {value!r:.40}.")
    return value


def real(value: Any, name: str, least: float = -1e100, most: float = 1e100) -> float:
    if type(value) not in (int, float) or not least <= value <= most or math.isnan(value):
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, got {value!r:.40}.")
    return float(value)


def listed(value: Any, name: str, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"{name} must be a list of at most {most:,} items.")
    return value


def record(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a JSON object.")
    return value


def points(value: Any, name: str, most: int, widths: tuple[int, ...] = (2,)) -> Points:
    found = tuple(tuple(real(x, name) for x in listed(point, name, 3)) for point in listed(value, name, most))
    if {len(point) for point in found} not in [{width} for width in widths]:
        raise ValueError(f"{name} must be a list of points with {widths[0]} coordinates each.")
    return found


def _stroke(value: Any) -> Stroke:
    given = record(value, "A stroke")
    radius = real(given.get("radius"), "A stroke's radius", 0)
    return Stroke(given.get("tool") == "erase", radius, points(given.get("path"), "A stroke", MOST_DABS))


def _source(given: dict[str, Any]) -> Source:
    strokes = tuple(map(_stroke, listed(given.get("strokes", []), "The strokes of the brush", MOST_STROKES)))
    if sum(len(stroke.path) for stroke in strokes) > MOST_DABS:
        raise ValueError(f"The limit is {MOST_DABS:,} dabs of the brush. Undo some, or choose other points.")
    columns = tuple(whole(at, "A column", 0, 10**6) for at in listed(given.get("columns", [0, 1]), "columns", 2))
    if len(columns) != 2:
        raise ValueError("columns must be a list of two.")
    count, scale = whole(given.get("n", 600), "The count of points", 1, MOST_POINTS), given.get("scale")
    return Source(str(given.get("data", "blobs")), count, columns, None if scale is None else bool(scale), strokes)


def parse(value: Any) -> Setup:
    """What a method does not use is dropped, so that equal runs have equal setups."""
    given = record(value, "The setup")
    method = checks.as_choice(given.get("method", "kmeans"), "method", METHODS)
    kernel = checks.as_choice(given.get("kernel", "rbf"), "kernel", KERNELS) if method == "kernel" else "rbf"
    width, start = given.get("bandwidth"), None if METHODS[method][0] == "curved" else given.get("start")
    has_width = width is not None and method in ("kernel", "spectral") and kernel == "rbf"
    return Setup(
        _source(given),
        method,
        whole(given.get("k", 5), "k", 1, MOST_CLUSTERS),
        checks.as_choice(given.get("seeding", "k-means++"), "seeding", SEEDINGS),
        whole(given.get("seed", 0), "The seed", 0, 2**32),
        bool(given.get("search", True)),
        kernel,
        real(width, "The bandwidth", 1e-100) if has_width else None,
        None if start is None else points(start, "The centers", MOST_CLUSTERS, (2, 3)),
    )
