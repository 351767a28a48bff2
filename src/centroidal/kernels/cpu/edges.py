"""The edges of a Voronoi diagram, from its Delaunay triangles."""

from typing import Any, NamedTuple

import numpy as np

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.predicates import in_circle, point_at
from centroidal.runtime.jit import inline, kernel


class Mesh(NamedTuple):
    points: Doubles  # in the range of the predicates
    triangles: Ints
    neighbors: Ints
    centers: Doubles  # of the triangles' circles, in the same unit


@inline
def _root(parents: Ints, at: Any) -> int:
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@kernel
def join_circles(mesh: Mesh, reach: float, work: Doubles, parents: Ints, start: int, stop: int) -> None:
    """Unite neighbors that have one circle, under the lowest of them. `reach` bounds the points' distances from 0."""
    for own in range(start, stop):
        x, y = point_at(mesh.centers, own)
        for side in range(3):
            other = mesh.neighbors[own, side]
            if other < own:
                continue
            gap = abs(mesh.centers[other, 0] - x) + abs(mesh.centers[other, 1] - y)
            if gap > 2.0**-36 * (abs(x) + abs(y) + reach):  # far more than the centers' errors
                continue
            far = mesh.triangles[
                other, 0 if mesh.neighbors[other, 0] == own else 1 if mesh.neighbors[other, 1] == own else 2
            ]
            a, b = point_at(mesh.points, mesh.triangles[own, 0]), point_at(mesh.points, mesh.triangles[own, 1])
            if in_circle(a, b, point_at(mesh.points, mesh.triangles[own, 2]), point_at(mesh.points, far), work) == 0:
                first, second = _root(parents, own), _root(parents, np.int64(other))
                parents[max(first, second)] = min(first, second)


@kernel
def list_edges(mesh: Mesh, parents: Ints, roots: Ints, pairs: Ints, ends: Ints) -> tuple[int, int]:
    """Turn `parents` into vertex numbers, and write each edge's sites i < j and its vertices, with i on its left.

    Returns the counts of vertices and of edges.
    """
    vertices = edges = 0
    for own in range(len(parents)):
        if parents[own] == own:
            parents[own], roots[vertices], vertices = vertices, own, vertices + 1
        else:
            parents[own] = parents[parents[own]]
    for own in range(len(parents)):
        for side in range(3):
            other = mesh.neighbors[own, side]
            left, right = parents[own], parents[other] if other >= 0 else -1
            if other < own and left != right:
                i, j = mesh.triangles[own, (side + 1) % 3], mesh.triangles[own, (side + 2) % 3]
                pairs[edges, 0], pairs[edges, 1] = min(i, j), max(i, j)
                ends[edges, 0], ends[edges, 1] = right if i < j else left, left if i < j else right
                edges += 1
    return vertices, edges


@kernel
def group_edges(pairs: Ints, starts: Ints, listed: Ints) -> None:
    """List each site's edges at listed[starts[site] : starts[site + 1]]. `starts` has n + 2 zeros."""
    for edge in range(len(pairs)):
        for side in range(2):
            starts[np.uint64(pairs[edge, side] + 2)] += 1
    for site in range(2, len(starts)):
        starts[site] += starts[site - 1]
    for edge in range(len(pairs)):
        for side in range(2):
            place = np.uint64(pairs[edge, side] + 1)
            listed[np.uint64(starts[place])] = edge
            starts[place] += 1
