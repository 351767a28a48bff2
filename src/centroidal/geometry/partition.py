"""The partition of space that sites make, in any dimension."""

import functools
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from centroidal.geometry import cones, edges
from centroidal.geometry.delaunay import WIDEST_RANGE, triangulate
from centroidal.kernels.cpu.cells import Diagram
from centroidal.rows.protocol import Doubles, Indices


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell inside a box."""

    vertices: Doubles  # (m, d)
    volume: float


class Walls:
    """Which cells touch, and which are bounded. Both are decided exactly."""

    def __init__(self, sites: Doubles) -> None:
        self.sites = sites

    @functools.cached_property
    def owners(self) -> Indices:
        """The first site that equals each."""
        _, firsts, places = np.unique(self.sites + 0.0, axis=0, return_index=True, return_inverse=True)
        return firsts[places.ravel()]

    @functools.cached_property
    def _plane(self) -> Diagram | None:
        sizes = np.abs(self.sites)
        if self.sites.shape[1] > 2 or sizes[sizes > 0].min(initial=np.inf) < sizes.max() / WIDEST_RANGE:
            return None
        return edges.dual(triangulate(np.pad(self.sites, [(0, 0), (0, 2 - self.sites.shape[1])])))

    def others(self, i: int) -> Indices:
        """The sites that have a cell, but for this one."""
        return np.flatnonzero((self.owners == np.arange(len(self.sites))) & (self.owners != self.owners[i]))

    def _exact_gap(self, i: int, j: int) -> cones.Exact:
        return [Fraction(b) - Fraction(a) for a, b in zip(self.sites[i].tolist(), self.sites[j].tolist(), strict=True)]

    def neighbors(self, i: int) -> Indices:
        """About site i, wall j is w . x <= |w|^2 / 2. It bounds nothing if a sum of the others implies it (Farkas)."""
        if self._plane is not None:
            return edges.neighbors(self._plane, i).astype(np.int64)
        others, d = self.others(i), self.sites.shape[1]
        if self.owners[i] != i or not len(others):
            return others[:0]
        gaps = self.sites[others] - self.sites[i]
        unit = np.median(np.abs(gaps).max(axis=1))
        gaps /= unit
        squares = np.einsum("ij,ij->i", gaps, gaps)
        vectors = cones.unit_rows(np.vstack([np.c_[gaps, squares], np.eye(1, d + 1, d)]))

        @functools.cache
        def exact(at: int) -> cones.Exact:
            gap = self._exact_gap(i, others[at]) if at < len(others) else [Fraction()] * d
            return [*gap, sum(value * value for value in gap) or Fraction(1)]

        def touches(at: int) -> bool:
            rivals = np.count_nonzero(gaps @ gaps[at] >= squares - 2.0**-30 * np.sqrt(squares * squares[at]))
            # With no rival, the midpoint is nearer to these two sites than to any other.
            return rivals == 1 or not cones.in_cone(vectors, at, [*range(at), *range(at + 1, len(vectors))], exact)

        return others[[touches(at) for at in range(len(others))]]

    def is_bounded(self, i: int) -> bool:
        """It is if the directions to the other sites reach every axis, and the opposite of their sum."""
        others, d = self.others(i), self.sites.shape[1]
        if self.owners[i] != i or len(others) <= d:
            return bool(self.owners[i] != i)
        if self._plane is not None and d == 2:
            own = self._plane.listed[self._plane.starts[i] : self._plane.starts[i + 1]]
            return bool(self._plane.ends[own].min() >= 0)
        goals = np.vstack([-np.ones(d), np.eye(d)])
        vectors, count = cones.unit_rows(np.vstack([self.sites[others] - self.sites[i], goals])), len(others)

        @functools.cache
        def exact(at: int) -> cones.Exact:
            return self._exact_gap(i, others[at]) if at < count else [Fraction(value) for value in goals[at - count]]

        return all(cones.in_cone(vectors, count + at, list(range(count)), exact) for at in range(d + 1))

    def cell(self, i: int, low: Doubles, high: Doubles) -> Cell:
        """By SciPy's half-space intersection, about the center of the largest ball inside, in the cell's own unit."""
        from scipy.optimize import linprog
        from scipy.spatial import ConvexHull, HalfspaceIntersection

        site, d = self.sites[i], self.sites.shape[1]
        gaps, empty = self.sites[self.others(i)] - site, Cell(np.empty((0, d)), 0.0)
        directions = cones.unit_rows(gaps)
        normals = np.vstack([directions, np.eye(d), -np.eye(d)])
        offsets = np.r_[np.einsum("ij,ij->i", directions, gaps) / 2, high - site, site - low]
        unit = min(offsets[: len(gaps)].min(initial=np.inf), (high - low).min())
        aim, bounds = -np.eye(1, d + 1, d)[0], (None, None)
        ball = linprog(aim, np.c_[normals, np.ones(len(normals))], offsets / unit, bounds=bounds).x
        clearances = offsets / unit - normals @ ball[:d]
        if self.owners[i] != i or clearances.min() <= 2.0**-40:
            return empty
        if d == 1:
            corners = np.array([[-clearances[normals[:, 0] < 0].min()], [clearances[normals[:, 0] > 0].min()]])
            return Cell((corners + ball[0]) * unit + site, float(np.ptp(corners) * unit))
        hull = ConvexHull(HalfspaceIntersection(np.c_[normals, -clearances], np.zeros(d)).intersections)
        return Cell(
            np.clip((hull.points[hull.vertices] + ball[:d]) * unit + site, low, high), float(hull.volume * unit**d)
        )
