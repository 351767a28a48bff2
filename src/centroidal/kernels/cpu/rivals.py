"""Each row's rivals: its second nearest site, and the nearest wall of its cell.

The screen's scores bound both from below for every site, and float64 measures only those that the bounds leave open.
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.access import gather, load, store
from centroidal.kernels.cpu.encoding import WILD, Panel
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints, squared_distance
from centroidal.kernels.cpu.matrix import Matrix, read_tail
from centroidal.kernels.cpu.screen import (
    Scratch,
    Source,
    ceiling,
    close_queue,
    enqueue_all,
    lanes_below,
    pack,
    sweep,
    take_seat,
)
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import (
    TILE,
    bits,
    convert,
    fma,
    lane_numbers,
    lowest,
    maximum,
    splat,
    sqrt,
    total,
    where,
)
from centroidal.runtime.jit import inline, kernel

_UP = 1 + 2.0**-18


class Rivals(NamedTuple):
    sites: Doubles
    labels: Ints
    margins: Doubles  # these start as infinite
    runners_up: Ints  # empty if they are not wanted
    squares: Doubles  # to the runners-up


@inline
def _to_wall(X: Matrix, row: int, sites: Doubles, own: int, other: int) -> float:
    along = squares = splat(0.0, 8)
    for column in range(0, X.shape[1], 8):
        home = read_tail(sites, own, column, 8)
        normal = read_tail(sites, other, column, 8) - home
        along = fma(normal, fma(normal, 0.5, home - convert(read_tail(X, row, column, 8), np.float64)), along)
        squares = fma(normal, normal, squares)
    return max(total(along) / np.sqrt(total(squares)), 0.0) if total(squares) else np.inf


@inline
def _meet(X: Matrix, r: Rivals, row: int, other: int, walls: bool) -> float:
    """Measure a row against another site or its wall. Returns the least so far."""
    own = r.labels[row]
    if walls:
        r.margins[row] = min(r.margins[row], _to_wall(X, row, r.sites, own, other))
        return r.margins[row]
    square = squared_distance(X, row, r.sites, other) if other != own else np.inf
    if square < r.squares[row] or (square == r.squares[row] and other < r.runners_up[row]):
        r.squares[row], r.runners_up[row] = square, other
    return r.squares[row]


@kernel
def meet_directly(X: Matrix, r: Rivals) -> None:
    """For a few rows, with no screen."""
    for row in range(X.shape[0]):
        for other in range(len(r.sites)):
            for turn in range(2 if len(r.runners_up) else 1):
                _meet(X, r, row, other, turn == 0)


@inline
def _search(source: Source, r: Rivals, scratch: Scratch, first: int, count: int, walls: bool) -> None:
    """For a tile whose scores are lower bounds: each row meets its lowest, and then all that could still be lower."""
    scores, limits, k = scratch.scores, scratch.minima, len(r.sites)
    unit = source.frame.scale if walls else source.frame.scale * source.frame.scale
    least, leader = splat(np.float32(np.inf), TILE), splat(np.int32(0), TILE)
    for slot in range(k):
        score = load(scores, slot * TILE, TILE)
        least, leader = where(score < least, score, least), where(score < least, slot, leader)
    store(scratch.winners, 0, leader)
    for lane in range(count):
        limits[lane] = _meet(source.X, r, first + lane, scratch.winners[lane], walls) * unit * _UP + 2.0**-100
    for slot in range(k):
        todo = lanes_below(count) & ~bits((load(limits, 0, TILE) < load(scores, slot * TILE, TILE)) | (leader == slot))
        while todo:
            lane, todo = lowest(todo), todo & (todo - 1)
            limits[lane] = _meet(source.X, r, first + lane, slot, walls) * unit * _UP + 2.0**-100


@Shared
def meet(
    seat: int, start: int, stop: int, source: Source, panel: Panel, r: Rivals, inverses: Floats, scratches: Scratch
) -> float:
    """The margin to site j is (D_j^2 - D^2) / 2g, where g is its distance from the row's own site.

    `inverses` has 1 / 2g in the frame, or no more, for each pair of sites. If it is empty, g is at most D_j + D.
    """
    scratch, k = take_seat(scratches, seat), len(r.sites)
    close_queue(scratch.queue, enqueue_all(scratch.queue, stop - start))
    for at in range(0, stop - start, TILE):
        floor = pack(source, panel, scratch, start, source.codes, 0, at, stop - start)
        sweep(scratch, panel, floor, 0, k, 0)
        own = gather(r.labels, start, load(scratch.queue, at, TILE))
        score = gather(scratch.scores, 0, own * TILE + lane_numbers(TILE))
        tame, upper = (floor < WILD) & (score < WILD), ceiling(scratch.tile, panel, maximum(score, 0), own)
        for turn in range(0 if len(r.runners_up) else 1, 2):
            for slot in range(k):
                score = load(scratch.scores, slot * TILE, TILE)
                if turn and len(inverses):
                    score = (score - upper) * gather(inverses, slot, own * inverses.shape[1])
                elif turn:
                    score = (sqrt(maximum(score, 0)) - sqrt(upper) * _UP) * 0.5
                store(scratch.scores, slot * TILE, where(own == slot, np.inf, where(tame, score, -np.inf)))
            _search(source, r, scratch, start + at, min(TILE, stop - start - at), turn == 1)
    return 0.0
