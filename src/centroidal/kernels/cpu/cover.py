"""Each row's exact distance to a growing set of centers, and what each of a few trial centers would gain.

Sums are kept for each *page* of rows, in row order, so they depend on neither the threads nor the screen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import gather, load, store
from centroidal.kernels.cpu.bounds import UP
from centroidal.kernels.cpu.encoding import WILD, Panel
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints, squared_distance
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.kernels.cpu.screen import (
    PACKED,
    RECHECKED,
    Scratch,
    Source,
    chunk_codes,
    close_queue,
    enqueue,
    lanes_below,
    pack,
    sweep,
    take_seat,
)
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import TILE, bits, lowest, splat, total
from centroidal.runtime.jit import inline, kernel

PAGE = 1024
MAX_TRIALS = 32


class Reach(NamedTuple):
    """Arrays over rows are padded with zeros to whole tiles."""

    weights: Doubles  # (n,), or empty for all ones
    squares: Doubles  # (n,): the squared distance to the nearest center
    ceilings: Floats  # (n,): the same in the frame, rounded up
    owners: Ints  # (n,): that center
    wins: Ints  # (n,): a bit for each trial that is nearer
    sheltered: Floats  # (k,): no trial can take a row whose ceiling is below its owner's value here
    costs: Doubles  # (pages,)
    gains: Doubles  # (pages, MAX_TRIALS)


@inline
def _weight(reach: Reach, row: int) -> float:
    return reach.weights[row] if len(reach.weights) else 1.0


@kernel
def shelter(centers: Doubles, trials: Doubles, scale: float, sheltered: Floats) -> None:
    """A row within half the distance from its center to every trial stays (the triangle inequality)."""
    for center in range(len(centers)):
        least = np.inf
        for trial in range(len(trials)):
            least = min(least, squared_distance(centers, center, trials, trial))
        sheltered[center] = min(least * scale * scale / 4 / UP, WILD)


@Shared
def try_trials(
    seat: int, begin: int, end: int, source: Source, trials: Doubles, panel: Panel, reach: Reach, scratches: Scratch
) -> float:
    """Mark the rows that each trial would take, and sum its gains."""
    scratch = take_seat(scratches, seat)
    for start in range(begin, end, PAGE):
        stop, page = min(start + PAGE, end), start // PAGE
        codes, first = chunk_codes(source, panel, scratch, start, stop)
        store(reach.gains, page * MAX_TRIALS, splat(0.0, MAX_TRIALS))
        count = 0
        for at in range(start, stop, TILE):
            store(reach.wins, at, splat(np.int32(0), TILE))
            safe = load(reach.ceilings, at, TILE) < gather(reach.sheltered, 0, load(reach.owners, at, TILE))
            count = enqueue(scratch.queue, count, at - start, ~bits(safe) & lanes_below(stop - at))
        close_queue(scratch.queue, count)
        scratch.counts[PACKED] += count
        for at in range(0, count, TILE):
            floor = pack(source, panel, scratch, start, codes, first, at, count)
            sweep(scratch, panel, floor, 0, len(trials), 0)
            limit = gather(reach.ceilings, start, load(scratch.queue, at, TILE))
            for trial in range(len(trials)):
                beaten = (limit < load(scratch.scores, trial * TILE, TILE)) & (floor < WILD)
                todo = ~bits(beaten) & lanes_below(count - at)
                while todo:
                    row, todo = start + scratch.queue[at + lowest(todo)], todo & (todo - 1)
                    gain = reach.squares[row] - squared_distance(source.X, row, trials, trial)
                    scratch.counts[RECHECKED] += 1
                    if gain > 0:
                        reach.gains[page, trial] += _weight(reach, row) * gain
                        reach.wins[row] |= np.int32(1 << trial)
    return 0.0


@Shared
def accept(
    _: int, begin: int, end: int, X: Matrix, trials: Doubles, trial: int, center: int, scale: float, reach: Reach
) -> float:
    """Hand the rows that `trial` wins to it, as the given center, and revise what the other trials gain from them."""
    for start in range(begin, end, PAGE):
        stop, changed = min(start + PAGE, end), False
        reach.gains[start // PAGE, trial] = 0
        for at in range(start, stop, TILE):
            todo = ~bits((load(reach.wins, at, TILE) & (1 << trial)) == 0) & lanes_below(stop - at)
            changed |= todo != 0
            while todo:
                row, todo = at + lowest(todo), todo & (todo - 1)
                old, new, which, marks = reach.squares[row], 0.0, trial, 0
                rivals = reach.wins[row] & 0xFFFFFFFF & ~(1 << trial)
                while which >= 0:
                    square = squared_distance(X, row, trials, which)
                    if which == trial:
                        new = square
                    else:
                        reach.gains[start // PAGE, which] -= _weight(reach, row) * (old - max(new, square))
                        marks |= (square < new) << which
                    which, rivals = lowest(rivals) if rivals else -1, rivals & (rivals - 1)
                reach.squares[row], reach.owners[row], reach.wins[row] = new, center, marks
                reach.ceilings[row] = new * scale * scale * UP + 2.0**-100
        if changed:
            lanes, cost = splat(0.0, 8), 0.0
            for at in range(start, stop - 7, 8):
                squares = load(reach.squares, at, 8)
                lanes = lanes + (squares * load(reach.weights, at, 8) if len(reach.weights) else squares)
            for row in range(stop - (stop - start) % 8, stop):
                cost += _weight(reach, row) * reach.squares[row]
            reach.costs[start // PAGE] = cost + total(lanes)
    return 0.0


@kernel
def locate(reach: Reach, n: int, shares: Doubles, rows: NDArray[np.int64]) -> None:
    """Find the rows at which the running cost passes the given shares of the whole. None of them costs 0."""
    whole = 0.0
    for page in range(len(reach.costs)):
        whole += reach.costs[page]
    for draw in range(len(shares)):
        left, found = shares[draw] * whole, 0
        for page in range(len(reach.costs)):
            if reach.costs[page] > 0:
                found = page
                if left < reach.costs[page]:
                    break
                left -= reach.costs[page]
        for row in range(found * PAGE, min((found + 1) * PAGE, n)):
            cost = _weight(reach, row) * reach.squares[row]
            if cost > 0:
                rows[draw] = row
                left -= cost
                if left < 0:
                    break
