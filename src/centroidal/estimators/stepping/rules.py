"""How a frame would label any point, and the cells that this makes in the plane."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import shapely

from centroidal.estimators.partition import Partition
from centroidal.geometry.boxed import Box
from centroidal.geometry.voronoi import Voronoi
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Doubles

Cells = list[list[Doubles]]  # each cluster's closed rings; a point inside an odd count of them is in the cell
_GRID = 20_000  # points at which curved walls are sought


@dataclass(frozen=True)
class Reading:
    """Of one point."""

    name: str  # of the values
    values: Doubles  # one for each cluster
    ranks: list[int]  # the clusters, the best first
    ties: list[int]  # those that share the first place; the first of them is the label
    margin: float | None  # the distance to the nearest wall, where walls are flat


class Rule(Protocol):
    def read(self, point: Doubles) -> Reading: ...

    def cells(self, box: Box) -> Cells: ...


def _reading(name: str, values: Doubles, scores: Doubles, margin: float | None = None) -> Reading:
    ranks, ties = scores.argsort(kind="stable"), np.flatnonzero(scores == scores.min())
    return Reading(name, values, ranks.tolist(), ties.tolist(), margin)


@dataclass(frozen=True, eq=False)
class Nearest:
    """The nearest center, after all is multiplied by `factor` if there is one."""

    centers: Doubles
    factor: Doubles | None = None

    def _place(self, points: Doubles) -> Doubles:
        return points if self.factor is None else (points - self.centers[0]) @ self.factor

    @cached_property
    def _sites(self) -> Doubles:
        return self._place(self.centers)

    def read(self, point: Doubles) -> Reading:
        placed = self._place(point[None])
        squares, margin = open_rows(placed).all_squares(self._sites)[0], Partition(self._sites).margin(placed)[0]
        name = "distance" if self.factor is None else "Mahalanobis distance"
        return _reading(name, np.sqrt(squares), squares, float(margin) if margin < np.inf else None)

    def cells(self, box: Box) -> Cells:
        corners = self._place(shapely.get_coordinates(shapely.box(*box)))
        left, bottom, right, top = np.r_[corners.min(axis=0), corners.max(axis=0)].tolist()
        shapes = Voronoi(self._sites, (left, bottom, right, top)).to_shapely()
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        if self.factor is not None:
            points = points @ np.linalg.inv(self.factor) + self.centers[0]
        rings = np.split(points, owners.searchsorted(np.arange(1, len(shapes))))
        return [[ring] * (len(ring) > 0) for ring in rings]


@dataclass(frozen=True, eq=False)
class Lowest:
    """The lowest of some smooth scores, so that walls can curve."""

    name: str
    scores: Callable[[Doubles], Doubles]  # (n, k), from rows
    shown: Callable[[Doubles], Doubles] = np.asarray  # the values that `name` names, from scores

    def read(self, point: Doubles) -> Reading:
        scores = self.scores(point[None])[0]
        return _reading(self.name, self.shown(scores), scores)

    def cells(self, box: Box) -> Cells:
        """Traced on a grid, where a cluster's lead over the best of the others crosses 0."""
        from contourpy import contour_generator

        width = int(np.clip((_GRID * (box[2] - box[0]) / (box[3] - box[1])) ** 0.5, 20, _GRID / 20))
        x, y = np.linspace(box[0], box[2], width), np.linspace(box[1], box[3], _GRID // width)
        scores = np.ascontiguousarray(
            self.scores(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)).T.clip(max=1e300)
        )
        labels, best = scores.argmin(axis=0), scores.min(axis=0)
        second = np.where(np.arange(len(scores))[:, None] == labels, 2e300, scores).min(axis=0)
        cells = []
        for j, own in enumerate(scores):
            lead = (np.where(labels == j, second, best) - own).reshape(len(y), len(x))
            rings, starts = contour_generator(x, y, lead, fill_type="ChunkCombinedOffset").filled(0, np.inf)[:2]
            cells.append([] if rings[0] is None else np.split(rings[0], np.asarray(starts[0])[1:-1]))
        return cells
