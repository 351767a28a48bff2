"""Voronoi cells inside a box, with their moments.

A cell is taken as the convex hull, by exact turns, of its edges' ends inside the box and the box's corners that it
owns. So it is a valid polygon even where rounding has put nearly equal vertices out of order. Both cells of an edge
compute its ends alike, from the two sites, which stays accurate however far away its vertices are.
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.predicates import Point, orientation, point_at
from centroidal.kernels.cpu.team import Shared
from centroidal.runtime.jit import inline

AREA, CENTROID, SPREAD, MOMENTS = 0, 1, 3, 4  # SPREAD: the mean squared distance from the centroid


class Diagram(NamedTuple):
    sites: Doubles
    vertices: Doubles
    pairs: Ints  # each edge's sites
    ends: Ints  # its vertices, or -1; the first site lies on its left
    starts: Ints  # a site's edges are listed[starts[site] : starts[site + 1]]
    listed: Ints


class Window(NamedTuple):
    low: Point
    high: Point
    owners: tuple[int, int, int, int]  # of the corners: bit 0 is x and bit 1 is y
    scale: float  # a power of two that brings the box into the range of the predicates


class Output(NamedTuple):
    moments: Doubles  # (n, MOMENTS)
    sizes: Ints  # (n,): each ring's corners
    rings: Doubles  # each site's from 2 * starts[site] + 4 * site; or empty


@inline
def _inside(diagram: Diagram, window: Window, vertex: int) -> bool:
    if vertex < 0:
        return False
    x, y = point_at(diagram.vertices, vertex)
    return window.low[0] <= x <= window.high[0] and window.low[1] <= y <= window.high[1]


@inline
def _crossing(diagram: Diagram, window: Window, edge: int, end: int) -> Point:
    """Where an edge leaves the box toward one of its ends, or NaN if it misses the box."""
    a, b = point_at(diagram.sites, diagram.pairs[edge, 0]), point_at(diagram.sites, diagram.pairs[edge, 1])
    heading, middle = (a[1] - b[1], b[0] - a[0]), ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)
    along = np.int64(abs(heading[1]) > abs(heading[0]))  # the axis that it runs closer to
    across, slope = 1 - along, heading[1 - along] / heading[along]
    sign = 1.0 if (heading[along] > 0) == (end == 1) else -1.0
    # In terms of t = sign * (the coordinate along), the last t within the box and the edge is wanted.
    first, last = (
        min(sign * window.low[along], sign * window.high[along]),
        max(sign * window.low[along], sign * window.high[along]),
    )
    near, far = diagram.ends[edge, 1 - end], diagram.ends[edge, end]
    first = max(first, sign * diagram.vertices[near, along]) if near >= 0 else first
    last = min(last, sign * diagram.vertices[far, along]) if far >= 0 else last
    entry, leaving = (
        (window.low[across], window.high[across]) if sign * slope > 0 else (window.high[across], window.low[across])
    )
    side = middle[across] + (sign * last - middle[along]) * slope
    if slope != 0:
        first = max(first, sign * (middle[along] + (entry - middle[across]) / slope))
        bound = sign * (middle[along] + (leaving - middle[across]) / slope)
        last, side = (bound, leaving) if bound <= last else (last, side)
    elif not window.low[across] <= side <= window.high[across]:
        return np.nan, np.nan
    if first > last:
        return np.nan, np.nan
    side = min(max(side, window.low[across]), window.high[across])
    return (side, sign * last) if along else (sign * last, side)


@inline
def _sort(points: Doubles, count: int) -> None:
    """By x, then y (Shell)."""
    gap = count // 8
    while True:
        gap = gap * 4 // 9 | 1
        for at in range(gap, count):
            x, y = point_at(points, at)
            while at >= gap and (x, y) < point_at(points, at - gap):
                points[np.uint64(at), 0], points[np.uint64(at), 1] = point_at(points, at - gap)
                at -= gap
            points[np.uint64(at), 0], points[np.uint64(at), 1] = x, y
        if gap == 1:
            return


@inline
def _hull(points: Doubles, count: int, ring: Doubles, work: Doubles) -> int:
    """Write the corners, turning left (Andrew's monotone chain). Returns their count, or 0 if there is no area."""
    _sort(points, count)
    size, floor = 0, 2
    for turn in range(2 * count - 1):
        p = point_at(points, turn if turn < count else 2 * count - 2 - turn)
        floor = size + 1 if turn == count else floor
        while size >= floor and orientation(point_at(ring, size - 2), point_at(ring, size - 1), p, work) <= 0:
            size -= 1
        ring[np.uint64(size), 0], ring[np.uint64(size), 1] = p
        size += 1
    return size - 1 if size > 3 else 0


@Shared
def measure_cells(
    seat: int, start: int, stop: int, diagram: Diagram, window: Window, out: Output, buffers: Doubles, work: Doubles
) -> float:
    points, ring, scale = buffers[seat, 0], buffers[seat, 1], window.scale
    for site in range(start, stop):
        count = 0
        for corner in range(4):
            if window.owners[corner] == site:
                x, y = (window.high if corner & 1 else window.low)[0], (window.high if corner & 2 else window.low)[1]
                points[count, 0], points[count, 1], count = x * scale, y * scale, count + 1
        for place in range(diagram.starts[site], diagram.starts[site + 1]):
            edge = diagram.listed[place]
            for end in range(2):
                if _inside(diagram, window, diagram.ends[edge, end]):
                    if diagram.pairs[edge, end] != site:  # the next edge starts there
                        continue
                    x, y = point_at(diagram.vertices, diagram.ends[edge, end])
                else:
                    x, y = _crossing(diagram, window, edge, end)
                points[count, 0], points[count, 1], count = x * scale, y * scale, count + (x == x)
        size = out.sizes[site] = _hull(points, count, ring, work[seat])

        area = sum_x = sum_y = second = 0.0
        for at in range(2, size):
            ax, ay, bx, by = (
                ring[at - 1, 0] - ring[0, 0],
                ring[at - 1, 1] - ring[0, 1],
                ring[at, 0] - ring[0, 0],
                ring[at, 1] - ring[0, 1],
            )
            part = max(ax * by - ay * bx, 0.0) / 2
            area, sum_x, sum_y = area + part, sum_x + part * (ax + bx), sum_y + part * (ay + by)
            second += part * (ax * (ax + bx) + bx * bx + ay * (ay + by) + by * by)
        x, y = sum_x / (3 * area), sum_y / (3 * area)
        out.moments[site, AREA], out.moments[site, SPREAD] = (
            area / scale / scale,
            (second / (6 * area) - x * x - y * y) / scale / scale,
        )
        out.moments[site, CENTROID], out.moments[site, CENTROID + 1] = (
            (ring[0, 0] + x) / scale,
            (ring[0, 1] + y) / scale,
        )
        first = 2 * diagram.starts[site] + 4 * site
        for at in range(size if len(out.rings) else 0):
            out.rings[first + at, 0], out.rings[first + at, 1] = ring[at, 0] / scale, ring[at, 1] / scale
    return 0.0
