"""The Delaunay triangulation of points in the plane."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from centroidal.kernels.cpu import predicates, triangles
from centroidal.kernels.cpu.exact import Ints
from centroidal.kernels.cpu.triangles import MOST_POINTS as MOST_POINTS
from centroidal.rows.order import curve_order
from centroidal.rows.protocol import Doubles
from centroidal.runtime import pool

WIDEST_RANGE = 1e120  # the largest magnitude of a coordinate over the smallest that is not 0
_SLICE = 16_384  # points between two looks for Ctrl-C


def exponent_for(points: Doubles) -> int:
    """Of the power of two that brings the points, with no rounding, into the range of the predicates."""
    return math.frexp(predicates.LARGEST)[1] - 1 - math.frexp(max(points.max(), -points.min()))[1]


@dataclass(frozen=True, eq=False)
class Delaunay:
    """All indices are those of the input. Of equal points, the first stands for all."""

    points: Doubles  # (n, 2)
    triangles: Ints  # (m, 3), each counterclockwise
    neighbors: Ints  # (m, 3): the triangle opposite each corner, or -1
    hull: Ints  # (h,): counterclockwise from the lowest index, with the points on its sides; on a line, in order
    owners: Ints  # (n,): the first point that equals each

    @functools.cached_property
    def circumcenters(self) -> Doubles:
        """Of shape (m, 2)."""
        out, exponent = np.empty((len(self.triangles), 2)), exponent_for(self.points)
        if len(out):
            job = pool.job(len(out), 40.0 * len(out))
            work = np.empty((job.seats, *predicates.WORK_SHAPE))
            triangles.find_circumcenters(job, np.ldexp(self.points, exponent), self.triangles, work, out)
        return np.ldexp(out, -exponent, out=out)


def _on_a_line(points: Doubles) -> Delaunay:
    _, firsts, places = np.unique(points + 0.0, axis=0, return_index=True, return_inverse=True)
    none = np.empty((0, 3), np.int32)
    return Delaunay(points, none, none.copy(), firsts.astype(np.int32), firsts[places.ravel()].astype(np.int32))


def triangulate(points: Doubles) -> Delaunay:
    n, scaled = len(points), np.ldexp(points, exponent_for(points))
    order = curve_order(scaled, staged=True)
    scaled = scaled.take(order, axis=0)
    mesh, (stack, rim, cavity) = np.empty(16 * n + 32, np.int32), np.empty((3, 2 * n + 4), np.int32)
    owners, state, work = np.empty(n, np.int32), np.zeros(2, np.int32), np.empty(predicates.WORK_SHAPE)
    builder = triangles.Builder(scaled, mesh, owners, stack, rim, cavity, state, work)
    if not triangles.begin(builder):
        return _on_a_line(points)
    for start in range(0, n, _SLICE):
        triangles.insert(builder, start, min(start + _SLICE, n))

    mesh, names, firsts = mesh[: state[triangles.END]], order.astype(np.int32), np.arange(n, dtype=np.int32)
    if len(mesh) < 16 * (n - 1):  # some points are copies
        np.minimum.at(names, owners, names.copy())
        firsts[order] = names[owners]
    count, corners = triangles.number(mesh, rim)
    found, neighbors = np.empty((count, 3), np.int32), np.empty((count, 3), np.int32)
    triangles.export(pool.job(len(mesh) // 8, len(mesh)), mesh, names, found, neighbors)
    hull = names[rim[:corners]]
    return Delaunay(points, found, neighbors, np.roll(hull, -int(hull.argmin())), firsts)
