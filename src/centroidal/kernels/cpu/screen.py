"""The register tile: lower bounds on the squared distances from TILE rows to a run of centers.

Lanes run across rows, so the argmin needs no shuffle. A tile is `[HEADER + words][TILE]`, and its scores are
`[slot][TILE]`. In the frame, for each of the three screens,

    score  <=  |x - c|^2  <=  score + width

docs/exactness.md has the derivation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import gather, load, spaced, store
from centroidal.kernels.cpu.encoding import (
    BIAS,
    CENTER_RESIDUAL,
    CENTER_STEP,
    HEADER,
    LEAST_SQUARE,
    NORM,
    NORM_LEVELS,
    OFFSET,
    RESIDUAL,
    ROUNDER,
    SLOT,
    SQUARE,
    STEP,
    Frame,
    Panel,
    encode_rows,
)
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints
from centroidal.kernels.cpu.matrix import (
    Matrix,
    by_columns,
    by_rows,
    note_rows,
    prefetch_row,
    read_column,
    read_four_columns,
    read_run,
)
from centroidal.kernels.cpu.vector import (
    BLOCK,
    TILE,
    Lanes,
    as_floats,
    as_integers,
    compress,
    convert,
    fma,
    lane_numbers,
    lowest,
    maximum,
    packed_dot,
    population,
    splat,
    sqrt,
    two_lowest,
)
from centroidal.runtime.cpu import TARGET
from centroidal.runtime.jit import inline

_COMPRESSES = TARGET.name == "avx512"
_INFINITY = 0x7F800000  # as float32 bits
_REACH = 3  # the header's spare vector holds |x| + residual, which bounds the norm of the quantized row
_UNDERFLOW = 2.0**-100  # more than all that float32 can lose near zero


class Source(NamedTuple):
    """The rows, and their 8-bit codes where a coded panel needs them."""

    X: Matrix
    frame: Frame
    codes: Floats  # (n, HEADER + words), or no rows: then each chunk is coded afresh, in Scratch.codes
    fresh: bool  # this pass has to write the codes


class Scratch(NamedTuple):
    """One thread's working memory, for one chunk of rows at a time. Python keeps all seats' along a first axis."""

    tile: Floats
    scores: Floats
    values: Floats  # one row, padded with zeros to a multiple of 16
    codes: Floats
    queue: Ints  # the rows that reach the screen, counted from the chunk's first
    homes: Ints  # for each row, the group of its label; -1 if its bounds have settled it
    places: NDArray[np.int64]  # [2][TILE]: for `note_rows`
    minima: Floats  # [group][TILE]
    winners: Ints  # [TILE], as are the distances
    distances: Doubles
    counts: NDArray[np.int64]  # of the work done


PACKED, SCORED, RECHECKED, UNSAFE = range(4)  # in Scratch.counts


@inline
def take_seat(s: Scratch, seat: int) -> Scratch:
    return Scratch(
        s.tile[seat], s.scores[seat], s.values[seat], s.codes[seat], s.queue[seat], s.homes[seat], s.places[seat],
        s.minima[seat], s.winners[seat], s.distances[seat], s.counts[seat],
    )  # fmt: skip


@inline
def chunk_codes(source: Source, panel: Panel, scratch: Scratch, start: int, stop: int) -> tuple[Floats, int]:
    """The array that holds the codes of rows start to stop, and the place of the first."""
    codes, first = (source.codes, start) if len(source.codes) else (scratch.codes, 0)
    if panel.bits == 8 and source.fresh:
        encode_rows(source.X, source.frame, start, stop, codes, first, scratch.values)
    return codes, first


@inline
def enqueue(queue: Ints, count: int, first: int, chosen: int) -> int:
    """Append first + i for each set bit i of `chosen`. Returns the new count."""
    if _COMPRESSES:
        for lane in range(0, TILE, 16):
            store(queue, count, compress(lane_numbers(16) + (first + lane), chosen >> lane))
            count += population(chosen >> lane & 0xFFFF)
        return count
    while chosen:
        queue[np.uint64(count)] = first + lowest(chosen)
        count += 1
        chosen &= chosen - 1
    return count


@inline
def enqueue_all(queue: Ints, count: int) -> int:
    for at in range(0, count, TILE):
        store(queue, at, lane_numbers(TILE) + at)
    return count


@inline
def lanes_below(count: int) -> int:
    """The bits of a tile's first `count` lanes."""
    return (1 << min(count, TILE)) - 1


@inline
def close_queue(queue: Ints, count: int) -> None:
    """Fill the last tile by repeating the last row."""
    if count:
        store(queue, count, splat(queue[count - 1], TILE))


@inline
def is_run(queue: Ints, at: int) -> bool:
    """Whether a tile's rows are consecutive."""
    last = queue[np.uint64(at + TILE - 1)]
    return last - queue[np.uint64(at)] == TILE - 1 and queue[np.uint64(at + TILE - 2)] != last


@inline
def _look_ahead(X: Matrix, base: int, queue: Ints, at: int, count: int, column: int, asked: int) -> int:
    """Prefetch the next tile's rows at the pace at which this one is read. The hardware cannot foresee that order."""
    while X.shape[1] > 8 and asked * X.shape[1] < (column + 4) * TILE and at + TILE + asked < count:
        prefetch_row(X, base + queue[np.uint64(at + TILE + asked)])
        asked += 1
    return asked


@inline
def _pack_floats(source: Source, scratch: Scratch, start: int, at: int, count: int) -> Lanes:
    """Returns the rows' squared norms."""
    X, frame, tile, queue = source.X, source.frame, scratch.tile, scratch.queue
    d, asked = X.shape[1], 0
    if by_rows(X) and (d >= 4 or start + queue[at + TILE - 1] + 4 <= X.shape[0]):  # narrow rows are read past their end
        note_rows(X, start, load(queue, at, TILE), scratch.places)
        for near in range(0, d, 4):
            asked = _look_ahead(X, start, queue, at, count, near, asked)
            column = max(min(near, d - 4), 0)
            moved = read_four_columns(X, scratch.places, column) - spaced(frame.origin, column, 1, 4, TILE)
            store(tile, (HEADER + column) * TILE, convert(moved * frame.scale, np.float32))
    else:
        rows, run = load(queue, at, TILE), by_columns(X) and is_run(queue, at)
        for column in range(d):
            single = read_run(X, start + queue[at], column) if run else read_column(X, start, rows, column)
            store(tile, (HEADER + column) * TILE, convert((single - frame.origin[column]) * frame.scale, np.float32))
    store(tile, (HEADER + d) * TILE, splat(np.float32(0), TILE))
    even = odd = splat(np.float32(0), TILE)
    for column in range(0, d, 2):
        x, y = load(tile, (HEADER + column) * TILE, TILE), load(tile, (HEADER + column + 1) * TILE, TILE)
        even, odd = fma(x, x, even), fma(y, y, odd)
    return even + odd


@inline
def _halve(tile: Floats, depth: int, squares: Lanes) -> None:
    """Turn a float32 tile into a 16-bit one."""
    steps = sqrt(maximum(squares, LEAST_SQUARE)) * (1 / NORM_LEVELS)
    store(tile, STEP * TILE, steps)
    inverse = splat(np.float32(1), TILE) / steps
    for word in range(depth):
        low = as_integers(fma(load(tile, (HEADER + 2 * word) * TILE, TILE), inverse, ROUNDER))
        high = as_integers(fma(load(tile, (HEADER + 2 * word + 1) * TILE, TILE), inverse, ROUNDER))
        store(tile, (HEADER + word) * TILE, as_floats(low & 0xFFFF | high * 0x10000))


@inline
def pack(
    source: Source, panel: Panel, scratch: Scratch, start: int, codes: Floats, first: int, at: int, count: int
) -> Lanes:
    """Make the tile of the rows start + queue[at : at + TILE]. Returns their *floors*: their share of each score."""
    tile, asked = scratch.tile, 0
    if panel.bits == 8:
        note_rows(codes, first, load(scratch.queue, at, TILE), scratch.places)
        for word in range(0, codes.shape[1], 4):
            asked = _look_ahead(codes, first, scratch.queue, at, count, word, asked)
            store(tile, word * TILE, read_four_columns(codes, scratch.places, word))
        squares = load(tile, SQUARE * TILE, TILE)
        store(tile, _REACH * TILE, sqrt(squares) + load(tile, RESIDUAL * TILE, TILE))
    else:
        squares = _pack_floats(source, scratch, start, at, count)
        store(tile, SQUARE * TILE, squares)
        if panel.bits == 16:
            _halve(tile, panel.depth, squares)
    return fma(squares, 1 - panel.slack, -_UNDERFLOW)


@inline
def _term(panel: Panel, term: int, slot: int) -> Lanes:
    return spaced(panel.terms, term * panel.terms.shape[1] + slot, 1, BLOCK, TILE)


@inline
def _float_scores(tile: Floats, panel: Panel, slot: int, floor: Lanes) -> Lanes:
    scores = _term(panel, BIAS, slot) + floor
    for word in range(panel.depth):
        centers = spaced(panel.words, slot * panel.depth + word * BLOCK, 1, BLOCK, TILE)
        scores = fma(centers, load(tile, (HEADER + word) * TILE, TILE), scores)
    return scores


@inline
def _coded_scores(tile: Floats, panel: Panel, slot: int, floor: Lanes) -> Lanes:
    dots = as_integers(_term(panel, OFFSET, slot))
    if panel.bits == 8:
        for word in range(panel.depth):
            centers = spaced(panel.words, slot * panel.depth + word * BLOCK, 1, BLOCK, TILE)
            dots = packed_dot(load(tile, (HEADER + word) * TILE, TILE), centers, dots, 8)
    else:
        for word in range(panel.depth):
            centers = spaced(panel.words, slot * panel.depth + word * BLOCK, 1, BLOCK, TILE)
            dots = packed_dot(load(tile, (HEADER + word) * TILE, TILE), centers, dots, 16)
    products = convert(dots, np.float32) * _term(panel, CENTER_STEP, slot)
    scores = fma(products, load(tile, STEP * TILE, TILE), _term(panel, BIAS, slot) + floor)
    if panel.bits == 8:
        scores = fma(_term(panel, NORM, slot), load(tile, RESIDUAL * TILE, TILE) * -2, scores)
        scores = fma(_term(panel, CENTER_RESIDUAL, slot), load(tile, _REACH * TILE, TILE) * -2, scores)
    return scores


@inline
def sweep(scratch: Scratch, panel: Panel, floor: Lanes, low: int, high: int, base: int) -> tuple[Lanes, Lanes, Lanes]:
    """Score the slots low to high, into scores[slot - base]. Returns each row's two lowest and the lowest's slot.

    Scores are ranked as integers, whose `min` and `max` leave the multipliers free, with the slot written over their
    lowest bits. That rounds them down. Negative ones come out in any order, and all count as 0.
    """
    tile, mask = scratch.tile, panel.slot_mask
    best = second = splat(np.int32(_INFINITY), TILE)
    for slot in range(low, high, BLOCK):
        plain = panel.bits == 32
        block = _float_scores(tile, panel, slot, floor) if plain else _coded_scores(tile, panel, slot, floor)
        store(scratch.scores, (slot - base) * TILE, block)
        best, second = two_lowest(as_integers(block) & ~mask | as_integers(_term(panel, SLOT, slot)), best, second)
    return as_floats(maximum(best & ~mask, 0)), as_floats(maximum(second & ~mask, 0)), (best & mask) + low


@inline
def ceiling(tile: Floats, panel: Panel, best: Lanes, slots: Lanes) -> Lanes:
    """An upper bound on each row's squared distance to the center in its slot, whose score was `best`."""
    count = panel.terms.shape[1]
    norms = gather(panel.terms, NORM * count, slots)
    width = fma(fma(norms, norms, load(tile, SQUARE * TILE, TILE)), 2 * panel.slack, 2 * _UNDERFLOW)
    if panel.bits == 8:
        lost = gather(panel.terms, CENTER_RESIDUAL * count, slots) * load(tile, _REACH * TILE, TILE)
        width = fma(fma(norms, load(tile, RESIDUAL * TILE, TILE), lost), 4, width)
    return fma(best, 1 + (panel.slot_mask + 3) * 2.0**-23, width)
