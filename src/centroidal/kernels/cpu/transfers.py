"""Hartigan's method on a model-sized set of weighted points, and trial swaps that it completes.

Moving a point of weight w, at squared distances a and b, from a cluster of mass A to one of mass B saves

    w * (leave - join),    leave = a * A / (A - w),    join = b * B / (B + w)

(Hartigan and Wong, "A K-Means Clustering Algorithm", 1979). Each point keeps its `leave` and a lower bound on its best
`join`. A cluster that has changed is *dirty* until it has been scanned against all points, so a swap costs only what
its neighborhood does. Everything is float64, padded to whole vectors, with lanes across points or across clusters.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, reinterpret, store
from centroidal.kernels.cpu.exact import Doubles
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import Lanes, bits, fma, lane_numbers, lowest, minimum, smallest, splat, total, where
from centroidal.runtime.jit import inline

LANES = 16
# A state has one table with a column for each point, and one with a column for each cluster. These are their rows.
LABEL, SQUARE, LEAVE, JOIN, POINT_ROWS = range(5)
MASS, COUNT, DIRTY, CENTER = range(4)  # the center's coordinates come last
IMMOVABLE = 1e100  # the mass of a fixed center; weights sum to 1
COST, WORK = range(2)  # a trial's results
_HOPE = 6.0  # a trial is given up when it is behind by more than this many times its last round's saving


class Cloud(NamedTuple):
    points: Doubles  # [point // LANES][column][point % LANES]
    weights: Doubles  # (m,); padding has weight 0 and label -1


class State(NamedTuple):
    points: Doubles  # (POINT_ROWS, m)
    clusters: Doubles  # (CENTER + d, k); padding lies far away


class Trials(NamedTuple):
    """Each trial moves one center onto one point. A center of -1 stands for going on with the state as it is."""

    swaps: NDArray[np.int64]  # (t, 2): the center and the point
    results: Doubles  # (t, 2); the cost is infinite if the trial was given up
    most_work: float  # for one trial, in the units of the next two
    scan_time: float
    weigh_time: float


@inline
def _squares(many: Doubles, at: int, stride: int, one: Doubles, which: int, step: int, d: int) -> Lanes:
    """The squared distances from LANES vectors to one. Each is given by a flat index, and the step between columns."""
    result, single = splat(0.0, LANES), reinterpret(one, np.float64)
    for column in range(d):
        gap = load(many, at + column * stride, LANES) - single[np.uint64(which + column * step)]
        result = fma(gap, gap, result)
    return result


@inline
def _move(cloud: Cloud, state: State, point: int, target: int) -> None:
    table, cluster, sign = state.clusters, np.uint64(state.points[LABEL, point]), -1.0
    for _ in range(2):
        weight = sign * cloud.weights[point]
        table[COUNT, cluster] += sign
        table[MASS, cluster] = max(table[MASS, cluster] + weight, 1e-300) if table[COUNT, cluster] else 0.0
        table[DIRTY, cluster] = 1
        share = weight / table[MASS, cluster] if table[COUNT, cluster] else 0.0
        for row in range(cloud.points.shape[1]):
            center = table[np.uint64(CENTER + row), cluster]
            table[np.uint64(CENTER + row), cluster] = center + share * (
                cloud.points[point // LANES, row, point % LANES] - center
            )
        cluster, sign = np.uint64(target), 1.0
    state.points[LABEL, point], state.points[LEAVE, point], state.points[JOIN, point] = target, 0.0, 0.0


@inline
def _weigh(cloud: Cloud, state: State, point: int) -> tuple[float, float, Any]:
    """A point's `leave`, its best `join`, and the cluster that offers it."""
    table, weight, home = state.clusters, cloud.weights[point], np.int64(state.points[LABEL, point])
    k, d = table.shape[1], cloud.points.shape[1]
    first = point // LANES * LANES * d + point % LANES
    leave, join, rival = 0.0, np.inf, home
    for at in range(0, k, LANES):
        squares = _squares(table, CENTER * k + at, k, cloud.points, first, LANES, d)
        masses, own = load(table, MASS * k + at, LANES), lane_numbers(LANES) == home - at
        offers = squares * (masses / (masses + where(own, splat(-weight, LANES), weight)))
        if bits(own) and table[COUNT, home] > 1 and table[MASS, home] > weight:
            leave = total(where(own, offers, 0.0))
        offers = where(own, np.inf, offers)
        if bits(offers < join):
            join = smallest(offers)
            rival = at + lowest(bits(offers == join))
    return leave, join, rival


@inline
def _scan(cloud: Cloud, state: State, cluster: int, evict: bool, center: Doubles) -> tuple[float, int]:
    """Renew what the points know of a cluster, and move those that gain, or else its members.

    Returns the saving, and the count of points weighed.
    """
    table, m, d = state.points, state.points.shape[1], cloud.points.shape[1]
    saving, weighed = 0.0, 0
    state.clusters[DIRTY, cluster] = 0
    for column in range(d):  # if it moves on the way, it is dirty again
        center[column] = state.clusters[CENTER + column, cluster]
    for at in range(0, m, LANES):
        member, mass = load(table, LABEL * m + at, LANES) == cluster, state.clusters[MASS, cluster]
        todo = bits(member)
        if not evict:
            squares = _squares(cloud.points, at * d, LANES, center, 0, 1, d)
            weights = load(cloud.weights, at, LANES)
            offers = squares * mass / (where(member, weights * -1.0, weights) + mass)
            leave, join = load(table, LEAVE * m + at, LANES), load(table, JOIN * m + at, LANES)
            join = where(member, join, minimum(offers, join))
            store(table, JOIN * m + at, join)
            if todo:
                leave = where(member, offers, leave)
                store(table, LEAVE * m + at, leave)
                store(table, SQUARE * m + at, where(member, squares, load(table, SQUARE * m + at, LANES)))
            todo = bits(join < leave)
        while todo:
            point, todo = at + lowest(todo), todo & (todo - 1)
            old, new, rival = _weigh(cloud, state, point)
            weighed += 1
            table[LEAVE, point], table[JOIN, point] = min(old, new), new
            if evict or new < old * (1 - 2.0**-30):
                _move(cloud, state, point, rival)
                saving += cloud.weights[point] * (old - new)
    return saving, weighed


@inline
def _copy(source: Doubles, target: Doubles) -> None:
    for at in range(0, source.size, LANES):
        store(target, at, load(source, at, LANES))


@Shared
def try_swaps(
    seat: int, start: int, stop: int, cloud: Cloud, base: State, seats: State, trials: Trials, centers: Doubles
) -> float:
    """Run each trial from `base`, in the seat's own state. It ends when no point gains, or is given up."""
    state = State(seats.points[seat], seats.clusters[seat])
    m, k, d, spent = len(cloud.weights), base.clusters.shape[1], cloud.points.shape[1], 0.0
    for trial in range(start, stop):
        _copy(base.points, state.points)
        _copy(base.clusters, state.clusters)
        center, point = trials.swaps[trial, 0], trials.swaps[trial, 1]
        evict, behind, work, busy = center >= 0, 0.0, m + k * d / 4, True
        while busy and work < trials.most_work:
            saving, busy, opening = 0.0, False, evict
            for cluster in range(k):
                if (cluster == center) if opening else (state.clusters[DIRTY, cluster] and work < trials.most_work):
                    saved, weighed = _scan(cloud, state, cluster, opening, centers[seat])
                    saving, work, busy = saving + saved, work + trials.scan_time + weighed * trials.weigh_time, True
            if opening:
                saving += cloud.weights[point] * _weigh(cloud, state, point)[0]
                _move(cloud, state, point, center)
            behind, evict = behind - saving, False
            if center >= 0 and not opening and behind > _HOPE * saving:
                busy = True
                break
        costs = splat(0.0, LANES)
        for at in range(0, m, LANES):
            costs = fma(load(cloud.weights, at, LANES), load(state.points, SQUARE * m + at, LANES), costs)
        trials.results[trial, COST], trials.results[trial, WORK] = np.inf if busy else total(costs), work
        spent += work
    return spent
