"""The assignment pass: for each chunk of rows, bounds, then the screen, then float64 for close calls, then the sums."""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.access import gather, load, reinterpret, scatter, store
from centroidal.kernels.cpu.bounds import UP, Bounds, loosen, note_loser, queue_group, root_below
from centroidal.kernels.cpu.encoding import WILD, Panel
from centroidal.kernels.cpu.exact import SAFE_MAX, Doubles, Floats, Ints, squared_distance
from centroidal.kernels.cpu.matrix import prefetch_row
from centroidal.kernels.cpu.screen import (
    PACKED,
    RECHECKED,
    SCORED,
    UNSAFE,
    Scratch,
    Source,
    ceiling,
    chunk_codes,
    close_queue,
    enqueue_all,
    is_run,
    lanes_below,
    pack,
    sweep,
    take_seat,
)
from centroidal.kernels.cpu.sums import Ledger, post
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import TILE, Lanes, bits, lowest, maximum, minimum, splat, sqrt, where
from centroidal.runtime.jit import inline


class Schedule(NamedTuple):
    """How one pass proceeds. Nothing here changes a label or a sum."""

    warm: bool  # the bounds hold for the previous centers
    fused: bool  # post each chunk to the ledger while it is in the cache
    visit_cost: float  # of screening one group alone, as a share of screening all
    crowded: float  # past this share of open rows, screening the rest costs less than picking these out
    times: tuple[float, float, float]  # of packing a row, of a score and of a float64 distance


class Contest(NamedTuple):
    """One tile of rows against the groups `low` to `high`."""

    start: int  # the chunk's first row
    at: int  # the tile's place in the queue
    live: int  # its lanes that are not padding
    low: int
    high: int
    visiting: bool  # each row's present center is in another group, and defends its label


@inline
def _put(array: Floats | Ints, base: int, queue: Ints, at: int, values: Lanes) -> None:
    """array[base + queue[at : at + TILE]] = values"""
    if is_run(queue, at):
        store(array, base + queue[np.uint64(at)], values)
    else:
        scatter(array, base, load(queue, at, TILE), values)


@inline
def _settle(
    source: Source, centers: Doubles, panel: Panel, bounds: Bounds, scratch: Scratch, contest: Contest, close: int,
    limit: Lanes,
) -> None:  # fmt: skip
    """Decide the `close` lanes in float64, among the centers that score at most `limit`."""
    X, queue, winners, distances = source.X, scratch.queue, scratch.winners, scratch.distances
    keep, squared_scale = len(bounds.upper) > 0, source.frame.scale * source.frame.scale
    size, base = bounds.group_size, contest.low * bounds.group_size
    store(winners, 0, splat(np.int32(-1), TILE))

    # List the candidates, as slot * TILE + lane, and bound the rest. The list overwrites scores already read.
    listed, count = reinterpret(scratch.scores, np.int32), 0
    for group in range(contest.low, contest.high):
        if not close & ~bits(limit < load(scratch.minima, group * TILE, TILE)):
            continue
        rest = splat(np.float32(np.inf), TILE)
        for slot in range(group * size, min((group + 1) * size, len(centers))):
            score = load(scratch.scores, (slot - base) * TILE, TILE)
            beaten = limit < score
            rest = where(beaten, minimum(score, rest), rest)
            todo = close & ~bits(beaten)
            while todo:
                listed[count] = slot * TILE + lowest(todo)
                count, todo = count + 1, todo & (todo - 1)
        if keep:
            _put(bounds.lower, group * bounds.lower.shape[1] + contest.start, queue, contest.at, root_below(rest))

    entry = 0
    while entry < count:
        slot, lane = listed[entry] // TILE, listed[entry] % TILE
        row, center, holder = contest.start + queue[contest.at + lane], panel.order[slot], winners[lane]
        if holder < 0 and contest.visiting:
            center = bounds.labels[row]
        else:
            entry += 1
        distance = squared_distance(X, row, centers, center)
        scratch.counts[RECHECKED] += 1
        if holder < 0 or distance < distances[lane] or (distance == distances[lane] and center < holder):
            winners[lane], center = center, holder
            distances[lane], distance = distance, distances[lane]
        if keep and holder >= 0:
            note_loser(bounds, row, center, distance * squared_scale)

    while close:
        lane, close = lowest(close), close & (close - 1)
        if winners[lane] < 0:  # a visitor's best score was within the limit only when rounded down
            continue
        row = contest.start + queue[contest.at + lane]
        bounds.labels[row] = winners[lane]
        scratch.counts[UNSAFE] += not distances[lane] < SAFE_MAX
        if keep:
            bounds.upper[row] = np.sqrt(distances[lane] * squared_scale) * UP + 2.0**-50


@inline
def _contest(
    source: Source, k: int, panel: Panel, bounds: Bounds, scratch: Scratch, contest: Contest, floor: Lanes
) -> tuple[int, Lanes]:
    """Give a packed tile its labels and new bounds. Returns the lanes that are too close to call, and their limits."""
    queue, start, at, size = scratch.queue, contest.start, contest.at, bounds.group_size
    best = second = sibling = splat(np.float32(np.inf), TILE)  # sibling: the second lowest in the leader's group
    leader = home = splat(np.int32(0), TILE)
    for group in range(contest.low, contest.high):
        stop = min((group + 1) * size, k)
        least, next_least, slots = sweep(scratch, panel, floor, group * size, stop, contest.low * size)
        store(scratch.minima, group * TILE, least)
        leads = least < best
        leader, home, sibling = (
            where(leads, slots, leader),
            where(leads, group, home),
            where(leads, next_least, sibling),
        )
        second, best = minimum(minimum(next_least, second), maximum(least, best)), minimum(least, best)

    # A center can be the nearest only if it scores at most `limit`.
    tame = (floor < WILD) & (best < WILD)
    limit = where(tame, ceiling(scratch.tile, panel, best, leader), np.inf)
    if contest.visiting:
        upper = gather(bounds.upper, start, load(queue, at, TILE))
        limit = where(tame, minimum(upper * upper * UP, limit), limit)
        close = ~bits(limit < best)
        sibling = best
    else:
        close = ~bits(limit < second)
        _put(
            bounds.labels,
            start,
            queue,
            at,
            gather(panel.order, 0, leader) if len(bounds.upper) and len(bounds.lower) > 1 else leader,
        )
        if len(bounds.upper):
            _put(bounds.upper, start, queue, at, sqrt(limit) * UP)
    if len(bounds.upper):
        for group in range(contest.low, contest.high):
            others = where(home == group, sibling, load(scratch.minima, group * TILE, TILE))
            _put(bounds.lower, group * bounds.lower.shape[1] + start, queue, at, root_below(others))
    todo = close = close & contest.live
    while todo:
        prefetch_row(source.X, start + queue[at + lowest(todo)])
        todo &= todo - 1
    return close, limit


@Shared
def assign(
    seat: int, start: int, stop: int, source: Source, centers: Doubles, panel: Panel, bounds: Bounds, ledger: Ledger,
    schedule: Schedule, scratches: Scratch,
) -> float:  # fmt: skip
    """Label one chunk of rows."""
    scratch, groups = take_seat(scratches, seat), len(bounds.lower)
    packed, scored, rechecked = 0, 0, scratch.counts[RECHECKED]
    codes, first = chunk_codes(source, panel, scratch, start, stop)
    count, by_group = stop - start, False
    if schedule.warm:
        count, pairs = loosen(bounds, scratch, start, stop)
        by_group = groups > 1 and pairs * schedule.visit_cost < count
    if count >= schedule.crowded * (stop - start):
        count = enqueue_all(scratch.queue, stop - start)

    # Either every open row meets every center, or each meets its own group, which tightens its upper bound, and then
    # visits the groups that are still open.
    for turn in range(2 * groups if by_group else 1):
        low, high, visiting = 0, groups, turn >= groups
        if by_group:
            low = turn - groups if visiting else turn
            high = low + 1
            count = queue_group(bounds, scratch, start, stop, low, visiting)
        close_queue(scratch.queue, count)
        slots = min(high * bounds.group_size, len(centers)) - low * bounds.group_size
        # A tile is settled after the next is packed, which gives its rows time to arrive from memory.
        contest, close = Contest(start, 0, 0, low, high, visiting), 0
        floor = limit = splat(np.float32(0), TILE)
        for at in range(0, count + TILE, TILE):
            if at < count:
                floor = pack(source, panel, scratch, start, codes, first, at, count)
            if close:
                _settle(source, centers, panel, bounds, scratch, contest, close, limit)
            if at < count:
                contest = Contest(start, at, lanes_below(count - at), low, high, visiting)
                close, limit = _contest(source, len(centers), panel, bounds, scratch, contest, floor)
        packed += count
        scored += count * slots
    if schedule.fused:
        post(source.X, centers, bounds.labels, ledger, start, stop, 0, True)
    scratch.counts[PACKED] += packed
    scratch.counts[SCORED] += scored
    rechecked = scratch.counts[RECHECKED] - rechecked
    times = schedule.times
    return (stop - start) * groups + packed * times[0] + scored * times[1] + rechecked * times[2]
