"""Delaunay triangulation by insertion: each point empties the triangles whose circles hold it (Bowyer, Watson, 1981).

Triangle t takes the eight integers from 8t. A *side* h = 8t + i has the corner mesh[h] opposite it, and the side
mesh[h + TWIN] of its neighbor behind it. Corners turn left. Each side of the hull has a *ghost* triangle behind it,
whose third corner is GHOST, so that every side has a twin. The last two integers of a triangle are spare.

            corner 2
           /        \\
      side 1        side 0
         /            \\
    corner 0 - side 2 - corner 1
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.predicates import Point, circumcenter, in_circle, orientation, point_at
from centroidal.kernels.cpu.team import Shared
from centroidal.runtime.jit import inline, kernel

GHOST, TWIN, NUMBER = -1, 3, 6
MOST_POINTS = 2**27 - 1  # so that a side fits in an int32
END, RECENT = range(2)  # in Builder.state: the first free triangle, and a real one near the latest point


class Builder(NamedTuple):
    points: Doubles  # (n, 2), in the order of insertion
    mesh: Ints  # (16 n,)
    owners: Ints  # (n,): the point that stands for each, which is itself unless it is a copy
    stack: Ints  # these three are (2 n + 4,)
    rim: Ints
    cavity: Ints
    state: Ints
    work: Doubles


@inline
def _get(array: Ints, at: int) -> int:
    return np.int64(array[np.uint64(at)])  # type: ignore[return-value]


@inline
def _turn(side: int) -> tuple[int, int]:
    """The next side of the same triangle, and the one before."""
    return side - 2 if side & 2 else side + 1, side - 1 if side & 3 else side + 2


@inline
def _join(mesh: Ints, side: int, other: int) -> None:
    mesh[np.uint64(side + TWIN)], mesh[np.uint64(other + TWIN)] = other, side


@kernel
def begin(builder: Builder) -> bool:
    """Make the first triangle and its ghosts. Returns False if all points are on a line."""
    points, mesh, second = builder.points, builder.mesh, 0
    for at in range(1, len(points)):
        if not second:
            second = at if points[at, 0] != points[0, 0] or points[at, 1] != points[0, 1] else 0
            continue
        turn = orientation(point_at(points, 0), point_at(points, second), point_at(points, at), builder.work)
        if turn != 0:
            mesh[0], mesh[1], mesh[2] = 0, second if turn > 0 else at, at if turn > 0 else second
            for side in range(3):
                ghost, (after, before) = 8 + 8 * side, _turn(side)
                mesh[ghost], mesh[ghost + 1], mesh[ghost + 2] = GHOST, mesh[before], mesh[after]
                _join(mesh, side, ghost)
                _join(mesh, ghost + 1, 8 + 8 * before + 2)
            builder.state[END], builder.state[RECENT] = 32, 0
            return True
    return False


@inline
def _locate(builder: Builder, p: Point, triangle: int) -> int:
    """Walk from a real triangle to one that holds p, or to a ghost whose side of the hull p lies beyond."""
    mesh, side, left = builder.mesh, triangle, 3
    while left:
        after, before = _turn(side)
        a, b = point_at(builder.points, _get(mesh, after)), point_at(builder.points, _get(mesh, before))
        if orientation(a, b, p, builder.work) < 0:
            side = _get(mesh, side + TWIN)
            if _get(mesh, side) == GHOST:
                break
            side, left = _turn(side)[0], 2
        else:
            side, left = after, left - 1
    return side & ~7


@inline
def _conflicts(builder: Builder, triangle: int, p: Point) -> bool:
    """Whether p is inside the circle. A ghost's is the open half-plane beyond its side, and that side's inside."""
    mesh, points = builder.mesh, builder.points
    a, b, c = _get(mesh, triangle), _get(mesh, triangle + 1), _get(mesh, triangle + 2)
    if a | b | c >= 0:
        return in_circle(point_at(points, a), point_at(points, b), point_at(points, c), p, builder.work) > 0
    a, b = (b, c) if a == GHOST else (c, a) if b == GHOST else (a, b)
    q, r = point_at(points, a), point_at(points, b)
    turn = orientation(q, r, p, builder.work)
    return turn > 0 or (turn == 0 and (q[0] - p[0]) * (r[0] - p[0]) + (q[1] - p[1]) * (r[1] - p[1]) < 0)


@kernel
def insert(builder: Builder, start: int, stop: int) -> None:
    mesh, points, stack, rim, cavity = builder.mesh, builder.points, builder.stack, builder.rim, builder.cavity
    end, recent = _get(builder.state, END), _get(builder.state, RECENT)
    for new in range(start, stop):
        p = point_at(points, new)
        first, owner = _locate(builder, p, recent), -1
        for side in range(3):
            corner = _get(mesh, first + side)
            if corner != GHOST and point_at(points, corner) == p:
                owner = corner
            stack[np.uint64(2 - side)] = _get(mesh, first + side + TWIN)
        builder.owners[new] = new if owner < 0 else owner
        if owner >= 0:
            recent = first
            continue

        # The cavity has no corner inside it, so its triangles form a tree, and depth first meets its rim in order.
        cavity[0], emptied, count, height = first, 1, 0, 3
        while height:
            height -= 1
            side = _get(stack, height)
            if _conflicts(builder, side & ~7, p):
                after, before = _turn(side)
                stack[np.uint64(height)], stack[np.uint64(height + 1)] = (
                    _get(mesh, before + TWIN),
                    _get(mesh, after + TWIN),
                )
                cavity[np.uint64(emptied)], emptied, height = side & ~7, emptied + 1, height + 2
            else:
                rim[np.uint64(count)], count = side, count + 1

        cavity[np.uint64(emptied)], cavity[np.uint64(emptied + 1)], previous = end, end + 8, end + 8
        end += 16
        for at in range(count):
            triangle, side = _get(cavity, at), _get(rim, at)
            after, before = _turn(side)
            a, b = _get(mesh, before), _get(mesh, after)
            mesh[np.uint64(triangle)], mesh[np.uint64(triangle + 1)], mesh[np.uint64(triangle + 2)] = new, a, b
            _join(mesh, triangle, side)
            _join(mesh, triangle + 2, previous + 1)
            previous, recent = triangle, triangle if a | b >= 0 else recent
    builder.state[END], builder.state[RECENT] = end, recent


@kernel
def number(mesh: Ints, hull: Ints) -> tuple[int, int]:
    """Number the real triangles, and list the hull's corners, turning left. Returns the counts of both."""
    count, start = 0, 0
    for triangle in range(0, len(mesh), 8):
        real = _get(mesh, triangle) | _get(mesh, triangle + 1) | _get(mesh, triangle + 2) >= 0
        mesh[np.uint64(triangle + NUMBER)], start = count if real else -1, start if real else triangle
        count += real
    while mesh[start] != GHOST:
        start += 1
    side, corners = start, 0
    while side != start or not corners:
        after, _ = _turn(side)
        hull[corners], corners = mesh[after], corners + 1
        side = _turn(_get(mesh, _turn(after)[0] + TWIN))[1]
    return count, corners


@Shared
def export(_: int, start: int, stop: int, mesh: Ints, names: Ints, triangles: Ints, neighbors: Ints) -> float:
    for triangle in range(8 * start, 8 * stop, 8):
        row = _get(mesh, triangle + NUMBER)
        for side in range(3 if row >= 0 else 0):
            triangles[np.uint64(row), np.uint64(side)] = _get(names, _get(mesh, triangle + side))
            neighbors[np.uint64(row), np.uint64(side)] = _get(mesh, (_get(mesh, triangle + side + TWIN) & ~7) + NUMBER)
    return 0.0


@Shared
def find_circumcenters(
    seat: int, start: int, stop: int, points: Doubles, triangles: Ints, work: Doubles, out: Doubles
) -> float:
    for at in range(start, stop):
        a, b, c = (
            point_at(points, triangles[at, 0]),
            point_at(points, triangles[at, 1]),
            point_at(points, triangles[at, 2]),
        )
        out[at, 0], out[at, 1] = circumcenter(a, b, c, work[seat])
    return 0.0
