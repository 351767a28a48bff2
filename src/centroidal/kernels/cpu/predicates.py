"""Orientation and in-circle tests with exact signs: a float64 filter, for circles one in two words, then expansions.

The filters' constants are Shewchuk's, rounded up. Coordinates are 0 or between SMALLEST and LARGEST in magnitude, so
that no product of four differences leaves the normal range.
"""

import numpy as np

from centroidal.kernels.cpu.exact import Doubles
from centroidal.kernels.cpu.expansions import add_product, estimate, pair_product, pair_sum, set_difference, two_sum
from centroidal.runtime.jit import inline

LARGEST, SMALLEST = 2.0**200, 2.0**-200
# The work array has three points' x and y less those of a fourth, and then these. Its rows hold 3 x 16 x 16 x 2 terms.
_LIFT, _CROSS, _TOTAL = 6, 7, 8
WORK_SHAPE = (9, 1540)
_U = 2.0**-53

Point = tuple[float, float]


@inline
def point_at(points: Doubles, at: int) -> Point:
    return points[np.uint64(at), 0], points[np.uint64(at), 1]


@inline
def _relate(work: Doubles, place: int, point: Point, origin: Point) -> None:
    for axis in range(2):
        set_difference(work, 2 * place + axis, point[axis], origin[axis])


@inline
def _cross(work: Doubles, first: int, second: int) -> None:
    work[_CROSS, 0] = 0
    for axis in range(2):
        add_product(work, _CROSS, 2 * first + axis, 2 * second + 1 - axis, 1.0 - 2 * axis)


@inline
def _lift(work: Doubles, place: int) -> None:
    work[_LIFT, 0] = 0
    for axis in range(2):
        add_product(work, _LIFT, 2 * place + axis, 2 * place + axis, 1.0)


@inline
def _exact_orientation(a: Point, b: Point, c: Point, work: Doubles) -> float:
    for place in range(2):
        _relate(work, place, b if place else a, c)
    _cross(work, 0, 1)
    return estimate(work, _CROSS)


@inline
def orientation(a: Point, b: Point, c: Point, work: Doubles) -> float:
    """Positive if a, b, c turn left, and 0 if they are on a line."""
    left, right = (a[0] - c[0]) * (b[1] - c[1]), (a[1] - c[1]) * (b[0] - c[0])
    if abs(left - right) >= 4 * _U * (abs(left) + abs(right)):
        return left - right
    return _exact_orientation(a, b, c, work)


@inline
def _in_two_words(a: Point, b: Point, c: Point, d: Point) -> float:
    xs = two_sum(a[0], -d[0]), two_sum(b[0], -d[0]), two_sum(c[0], -d[0])
    ys = two_sum(a[1], -d[1]), two_sum(b[1], -d[1]), two_sum(c[1], -d[1])
    total = (0.0, 0.0)
    for _ in range(3):
        lift = pair_sum(pair_product(xs[0], xs[0]), pair_product(ys[0], ys[0]), 1.0)
        cross = pair_sum(pair_product(xs[1], ys[2]), pair_product(ys[1], xs[2]), -1.0)
        total = pair_sum(total, pair_product(lift, cross), 1.0)
        xs, ys = (xs[1], xs[2], xs[0]), (ys[1], ys[2], ys[0])
    return total[0]


@inline
def in_circle(a: Point, b: Point, c: Point, d: Point, work: Doubles) -> float:
    """Positive if d is inside the circle through a, b and c, which turn left, and 0 if it is on it."""
    ax, ay, bx, by, cx, cy = a[0] - d[0], a[1] - d[1], b[0] - d[0], b[1] - d[1], c[0] - d[0], c[1] - d[1]
    lift_a, lift_b, lift_c = ax * ax + ay * ay, bx * bx + by * by, cx * cx + cy * cy
    value = lift_a * (bx * cy - by * cx) + lift_b * (cx * ay - cy * ax) + lift_c * (ax * by - ay * bx)
    if abs(value) > 12 * _U * (lift_a * (lift_b + lift_c) + lift_b * lift_c):  # that sum bounds the terms' magnitudes
        return value
    size = lift_a * (abs(bx * cy) + abs(by * cx)) + lift_b * (abs(cx * ay) + abs(cy * ax))
    size += lift_c * (abs(ax * by) + abs(ay * bx))
    if abs(value) >= 12 * _U * size:
        return value
    corners = (a, b, c)
    for turn in range(3):  # an upright rectangle, as grids are full of
        p, q, r = corners[turn], corners[(turn + 1) % 3], corners[(turn + 2) % 3]
        if (p[0] == q[0] and p[1] == r[1] and d[0] == r[0] and d[1] == q[1]) or (
            p[0] == r[0] and p[1] == q[1] and d[0] == q[0] and d[1] == r[1]
        ):
            return 0.0
    value = _in_two_words(a, b, c, d)
    if abs(value) > 256 * _U * _U * size + 2.0**-1000:  # its steps err by under 64 u^2 of the size in all
        return value
    for turn in range(3):
        _relate(work, turn, corners[turn], d)
    work[_TOTAL, 0] = 0
    for turn in range(3):
        _lift(work, turn)
        _cross(work, (turn + 1) % 3, (turn + 2) % 3)
        add_product(work, _TOTAL, _LIFT, _CROSS, 1.0)
    return estimate(work, _TOTAL)


@inline
def circumcenter(a: Point, b: Point, c: Point, work: Doubles) -> Point:
    """Its offset from c is right to about 2^-40 of the radius, however thin the triangle."""
    ax, ay, bx, by = a[0] - c[0], a[1] - c[1], b[0] - c[0], b[1] - c[1]
    lift_a, lift_b, area = ax * ax + ay * ay, bx * bx + by * by, ax * by - ay * bx
    x, y = lift_a * by - lift_b * ay, lift_b * ax - lift_a * bx
    size = lift_a * (abs(bx) + abs(by)) + lift_b * (abs(ax) + abs(ay))
    if 1024 * abs(area) < abs(ax * by) + abs(ay * bx) or 1024 * (abs(x) + abs(y)) < size:
        area = _exact_orientation(a, b, c, work)
        for axis in range(2):  # y first, from the differences in x
            work[_TOTAL, 0] = 0
            for place in range(2):
                _lift(work, place)
                add_product(work, _TOTAL, _LIFT, 2 * (1 - place) + axis, 1.0 if place != axis else -1.0)
            x, y = estimate(work, _TOTAL), x
    return c[0] + x / (2 * area), c[1] + y / (2 * area)
