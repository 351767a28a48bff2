"""A tabu search for k candidates that cover every demand.

Each move swaps a center for a candidate that covers some open demand. Demands that stay open grow heavier, which lifts
the search out of its hollows (Zhang et al., "Vertex Weighting-Based Tabu Search for p-Center Problem", 2020). The worth
of every swap is kept up to date (Resende and Werneck, "A fast swap-based local search procedure", 2007): candidate c in
place of the center in slot j covers `gains[c] + rescues[c, j] - losses[j]` more weight. With many slots, a
candidate's rescues are summed when they are needed instead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, store
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints
from centroidal.kernels.cpu.vector import Lanes, bits, convert, largest, lowest, maximum, splat
from centroidal.runtime.jit import inline, kernel

OPEN, TURN, COIN, LAST_SLOT, LAST_OUT = range(5)  # in Search.counters


class Lists(NamedTuple):
    """The rows of a sparse matrix of ones."""

    starts: Ints
    items: Ints


class Search(NamedTuple):
    """Arrays over slots are padded to a multiple of 16."""

    reachers: Lists  # of each demand: the candidates that cover it
    reached: Lists  # of each candidate
    masses: Doubles  # of the demands
    weights: Ints
    raises: Ints  # what a demand gains for staying open
    limits: Ints  # and the most that it may weigh
    chosen: Ints  # (k,): the candidate in each slot
    counts: Ints  # of the centers that cover each demand
    holders: Ints  # their slots, combined by exclusive or
    opened: Ints  # the demands that none covers
    places: Ints  # of each in that list
    gains: Ints
    rescues: Ints  # (candidates, slots), or one row to sum in
    losses: Ints  # the weight that a slot alone covers
    changed: Ints  # the turn in which each slot last did
    prices: Floats  # of emptying each slot
    counters: NDArray[np.int64]


@inline
def _account(s: Search, demand: int, weight: int) -> int:
    """Add weight to the sums that a demand is part of. Returns the work."""
    if s.counts[demand] > 1:
        return 1
    first, last, slot = s.reachers.starts[demand], s.reachers.starts[demand + 1], np.uint64(s.holders[demand])
    if s.counts[demand]:
        s.losses[slot] += weight
        for at in range(first, last if len(s.rescues) == len(s.gains) else first):
            s.rescues[np.uint64(s.reachers.items[np.uint64(at)]), slot] += weight
    else:
        for at in range(first, last):
            s.gains[np.uint64(s.reachers.items[np.uint64(at)])] += weight
    return 8 + last - first


@inline
def _replace(s: Search, slot: int, old: int, new: int) -> int:
    """Put a new candidate in a slot, which is empty if `old` is negative. Both lists are sorted: walk them together."""
    at, stop, work = s.reached.starts[new], s.reached.starts[new + 1], 0
    other, other_stop = (s.reached.starts[old], s.reached.starts[old + 1]) if old >= 0 else (at, at)
    while at < stop or other < other_stop:
        coming = s.reached.items[np.uint64(at)] if at < stop else len(s.counts)
        going = s.reached.items[np.uint64(other)] if other < other_stop else len(s.counts)
        at, other, work = at + (coming <= going), other + (going <= coming), work + 3
        if coming == going:
            continue
        demand = min(coming, going)
        work += _account(s, demand, -s.weights[demand])
        if s.counts[demand] == 0:
            s.counters[OPEN] -= 1
            last = s.opened[s.counters[OPEN]]
            s.opened[s.places[demand]], s.places[last] = last, s.places[demand]
        s.counts[demand] += 1 if coming < going else -1
        s.holders[demand] ^= slot
        if s.counts[demand] == 0:
            s.opened[s.counters[OPEN]], s.places[demand] = demand, s.counters[OPEN]
            s.counters[OPEN] += 1
        work += _account(s, demand, s.weights[demand])
    s.chosen[slot] = new
    return work


@inline
def _draw(s: Search, count: int) -> int:
    s.counters[COIN] = s.counters[COIN] * 6364136223846793005 + 1442695040888963407
    return (s.counters[COIN] >> 33 & 0x7FFFFFFF) * count >> 31


@inline
def _savings(s: Search, candidate: int, at: int) -> Lanes:
    return convert(load(s.rescues, candidate * len(s.losses) + at, 16), np.float32) - load(s.prices, at, 16)


@inline
def _top_saving(s: Search, row: int) -> float:
    most = splat(np.float32(-np.inf), 16)
    for at in range(0, len(s.losses), 16):
        most = maximum(_savings(s, row, at), most)
    return largest(most)


@inline
def _slot_of(s: Search, row: int, saving: float) -> int:
    slot = 0
    for at in range(0, len(s.losses), 16):
        ties = bits(_savings(s, row, at) == saving)
        slot = at + lowest(ties) if ties else slot
    return slot


@inline
def _sum_rescues(s: Search, candidate: int, saving: float, slot: int) -> tuple[float, int]:
    """The best saving and its slot, given the best of those that need no rescue."""
    first, last = s.reached.starts[candidate], s.reached.starts[candidate + 1]
    for at in range(first, last):
        demand = np.uint64(s.reached.items[np.uint64(at)])
        if s.counts[demand] == 1:
            holder = np.uint64(s.holders[demand])
            s.rescues[0, holder] += s.weights[demand]
            if s.rescues[0, holder] - s.prices[holder] > saving:
                saving, slot = s.rescues[0, holder] - s.prices[holder], s.holders[demand]
    for at in range(first, last):
        demand = np.uint64(s.reached.items[np.uint64(at)])
        s.rescues[0, np.uint64(s.holders[demand] if s.counts[demand] == 1 else 0)] = 0
    return saving, slot


@inline
def _best_swap(s: Search, demand: int) -> tuple[int, int, float, int]:
    """The candidate, the slot, the worth and the work. The last move may not be undone.

    Ties go to the slot that has rested longest, and then to chance.
    """
    slots, turn, kept = len(s.losses), s.counters[TURN], len(s.rescues) == len(s.gains)
    for at in range(0, slots, 16):
        recency = convert(load(s.changed, at, 16), np.float32) * (0.5 / turn)
        store(s.prices, at, convert(load(s.losses, at, 16), np.float32) + recency)
    if len(s.chosen) > 2:
        s.prices[s.counters[LAST_SLOT]] = 2.0**40
    plain = 0.0 if kept else _top_saving(s, 0)
    cheapest = 0 if kept else _slot_of(s, 0, plain)
    first, count = s.reachers.starts[demand], s.reachers.starts[demand + 1] - s.reachers.starts[demand]
    best, winner, saving, slot, offset, work = -np.inf, 0, 0.0, 0, _draw(s, count), 10 + slots // 4
    for step in range(count):
        candidate = s.reachers.items[np.uint64(first + offset + step - count * (offset + step >= count))]
        if kept:
            top, place, work = _top_saving(s, candidate), 0, work + 5 + slots // 8
        else:
            top, place = _sum_rescues(s, candidate, plain, cheapest)
            work += 10 + 5 * (s.reached.starts[candidate + 1] - s.reached.starts[candidate])
        worth = top + s.gains[np.uint64(candidate)] - 2.0**40 * (candidate == s.counters[LAST_OUT])
        if worth > best:
            best, winner, saving, slot = worth, candidate, top, place
    return winner, _slot_of(s, winner, saving) if kept else slot, best, work


@kernel
def search(s: Search, spare: float, budget: int) -> tuple[bool, int]:
    """Swap until the open demands have a mass of at most `spare`, or the budget ends. Returns which, and the work."""
    work, fresh = 0, s.counters[TURN] == 0
    for demand in range(len(s.counts) * fresh):
        work += _account(s, demand, s.weights[demand])
    filled = 0 if fresh else len(s.chosen)
    while work < budget or filled < len(s.chosen):
        slot, old, new, worth = filled, -1, s.chosen[min(filled, len(s.chosen) - 1)], 1.0
        if filled < len(s.chosen):
            filled += 1
        else:
            mass = 0.0
            for at in range(s.counters[OPEN]):
                mass += s.masses[s.opened[at]]
            if mass <= spare:
                return True, work
            demand = s.opened[_draw(s, s.counters[OPEN])]
            new, slot, worth, spent = _best_swap(s, demand)
            old, work = s.chosen[slot], work + 150 + s.counters[OPEN] + spent
        work += _replace(s, slot, old, new)
        s.counters[TURN] += 1
        s.counters[LAST_SLOT], s.counters[LAST_OUT], s.changed[slot] = slot, old, s.counters[TURN]
        for _ in range(min(s.counters[OPEN], 4) if worth <= 0 else 0):
            demand = s.opened[_draw(s, s.counters[OPEN])]
            if s.weights[demand] < s.limits[demand]:
                s.weights[demand] += s.raises[demand]
                work += _account(s, demand, s.raises[demand])
    return False, work
