"""The register tile: lower bounds on the squared distances from TILE rows to a run of centers.

Lanes run across rows, so the argmin needs no shuffle. A tile is `[HEADER + words][TILE]`, and its scores are
`[slot][TILE]`. In the frame, for either screen,

    floor + score  <=  |x - c|^2  <=  floor + score + width

where `floor` belongs to the row and `width` to the pair. docs/exactness.md has the derivation.
"""

from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.encoding import (
    BIAS,
    CENTER_RESIDUAL,
    CENTER_STEP,
    HEADER,
    NORM,
    OFFSET,
    RESIDUAL,
    SQUARE,
    STEP,
    Frame,
    Panel,
    encode_rows,
)
from centroidal.kernels.cpu.exact import Floats, Ints
from centroidal.kernels.cpu.matrix import Matrix, by_rows, read_column, read_four_columns
from centroidal.kernels.cpu.vector import (
    BLOCK,
    TILE,
    Lanes,
    as_integers,
    byte_dot,
    convert,
    each,
    fma,
    gather,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from centroidal.runtime.jit import inline

EVERY_LANE = 2**TILE - 1
_REACH = 3  # the header's spare vector holds |x| + residual, which bounds the norm of the quantized row
_UNDERFLOW = 2.0**-100  # more than all that float32 can lose near zero


class Source(NamedTuple):
    """The rows, and their 8-bit codes where a coded panel needs them."""

    X: Matrix
    frame: Frame
    codes: Floats  # (n, HEADER + words), or no rows: then each chunk is coded afresh, in Scratch.codes
    fresh: bool  # this pass has to write the codes


class Scratch(NamedTuple):
    """One thread's working memory, for one chunk of rows at a time."""

    tile: Floats
    scores: Floats
    values: Floats  # one row, padded with zeros to a multiple of 16
    codes: Floats
    queue: Ints  # the rows that reach the screen, counted from the chunk's first
    homes: Ints  # for each row, the group of its label; -1 if its bounds have settled it
    minima: Floats  # [group][TILE]
    winners: Ints  # [TILE], as are the distances
    distances: np.ndarray[tuple[int], np.dtype[np.float64]]


@inline
def chunk_codes(source: Source, panel: Panel, scratch: Scratch, start: int, stop: int) -> tuple[Floats, int]:
    """The array that holds the codes of rows start to stop, and the place of the first."""
    codes, first = (source.codes, start) if len(source.codes) else (scratch.codes, 0)
    if panel.coded and source.fresh:
        encode_rows(source.X, source.frame, start, stop, codes, first, scratch.values)
    return codes, first


@inline
def enqueue(queue: Ints, count: int, first: int, chosen: int) -> int:
    """Append first + i for each set bit i of `chosen`. Returns the new count."""
    if chosen == EVERY_LANE:
        store(queue, count, lane_numbers() + first)
        return count + TILE
    while chosen:
        queue[np.uint64(count)] = first + lowest(chosen)
        count += 1
        chosen &= chosen - 1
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
def pack(source: Source, panel: Panel, scratch: Scratch, start: int, codes: Floats, first: int, at: int) -> Lanes:
    """Make the tile of the rows start + queue[at : at + TILE]. Returns their floors."""
    X, frame, tile = source.X, source.frame, scratch.tile
    d = X.shape[1]
    if panel.coded:
        for word in range(0, codes.shape[1], 4):
            store(tile, word * TILE, read_four_columns(codes, first, scratch.queue, at, word))
        squares = load(tile, SQUARE * TILE, TILE)
        store(tile, _REACH * TILE, sqrt(squares) + load(tile, RESIDUAL * TILE, TILE))
    else:
        if d >= 4 and by_rows(X):
            for near in range(0, d, 4):
                column = min(near, d - 4)
                moved = read_four_columns(X, start, scratch.queue, at, column) - each(frame.origin, column, 1, 4)
                store(tile, (HEADER + column) * TILE, convert(moved * frame.scale, np.float32))
        else:
            rows = load(scratch.queue, at, TILE)
            for column in range(d):
                single = read_column(X, start, rows, column) - frame.origin[column]
                store(tile, (HEADER + column) * TILE, convert(single * frame.scale, np.float32))
        squares = splat(np.float32(0), TILE)
        for column in range(d):
            x = load(tile, (HEADER + column) * TILE, TILE)
            squares = fma(x, x, squares)
        store(tile, SQUARE * TILE, squares)
    return fma(squares, 1 - frame.slack, -_UNDERFLOW)


@inline
def _float_scores(tile: Floats, panel: Panel, slot: int) -> Lanes:
    stride = panel.words.shape[1]
    scores = each(panel.terms, BIAS * panel.terms.shape[1] + slot, 1, BLOCK)
    for word in range(panel.depth):
        centers = each(panel.words, slot * stride + word, stride, BLOCK)
        scores = fma(centers, load(tile, (HEADER + word) * TILE, TILE), scores)
    return scores


@inline
def _coded_scores(tile: Floats, panel: Panel, slot: int) -> Lanes:
    terms, slots, stride = panel.terms, panel.terms.shape[1], panel.words.shape[1]
    dots = as_integers(each(terms, OFFSET * slots + slot, 1, BLOCK))
    for word in range(panel.depth):
        centers = each(panel.words, slot * stride + word, stride, BLOCK)
        dots = byte_dot(load(tile, (HEADER + word) * TILE, TILE), centers, dots)
    steps = each(terms, CENTER_STEP * slots + slot, 1, BLOCK) * load(tile, STEP * TILE, TILE)
    scores = fma(convert(dots, np.float32), steps, each(terms, BIAS * slots + slot, 1, BLOCK))
    scores = fma(each(terms, NORM * slots + slot, 1, BLOCK), load(tile, RESIDUAL * TILE, TILE) * -2, scores)
    return fma(each(terms, CENTER_RESIDUAL * slots + slot, 1, BLOCK), load(tile, _REACH * TILE, TILE) * -2, scores)


@inline
def sweep(scratch: Scratch, panel: Panel, low: int, high: int, base: int) -> tuple[Lanes, Lanes, Lanes]:
    """Score the slots low to high, into scores[slot - base]. Returns each row's two lowest and the lowest's slot."""
    best = second = splat(np.float32(np.inf), TILE)
    leader = splat(np.int32(low), TILE)
    for slot in range(low, high, BLOCK):
        block = _coded_scores(scratch.tile, panel, slot) if panel.coded else _float_scores(scratch.tile, panel, slot)
        store(scratch.scores, (slot - base) * TILE, block)
        for level in range(BLOCK):
            score = load(scratch.scores, (slot - base + level) * TILE, TILE)
            leader = where(score < best, slot + level, leader)
            second, best = minimum(maximum(score, best), second), minimum(score, best)
    return best, second, leader


@inline
def width(tile: Floats, frame: Frame, panel: Panel, slots: Lanes) -> Lanes:
    """How far each row's squared distance to the center in its slot can lie above floor + score."""
    count = panel.terms.shape[1]
    norms = gather(panel.terms, NORM * count, slots)
    result = fma(fma(norms, norms, load(tile, SQUARE * TILE, TILE)), 2 * frame.slack, 2 * _UNDERFLOW)
    if panel.coded:
        lost = gather(panel.terms, CENTER_RESIDUAL * count, slots) * load(tile, _REACH * TILE, TILE)
        result = fma(fma(norms, load(tile, RESIDUAL * TILE, TILE), lost), 4, result)
    return result
