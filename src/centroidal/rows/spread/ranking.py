"""Passes that single out rows: a sample, the farthest, and a quantile of the distances."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from centroidal.rows import limits
from centroidal.rows.frontier import reach
from centroidal.rows.protocol import Centers, Doubles, Indices
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Array, Block, Summary, add, join

OpenBlock = Callable[[Block], Any]


def _lowest(count: int, keys: Array, *others: Array) -> Summary:
    """So many entries with the lowest keys, in their present order. Of equal keys, the first are kept."""
    if len(keys) <= count:
        return keys, *others
    level = np.partition(keys, count - 1)[count - 1]
    kept = keys < level
    kept[np.flatnonzero(keys == level)[: count - np.count_nonzero(kept)]] = True
    return keys[kept], *(values[kept] for values in others)


def _merge_lowest(count: int, first: Summary, second: Summary) -> Summary:
    return _lowest(count, *join(first, second))


def _sample(
    block: Block, open_block: OpenBlock, rates: tuple[float, float], most: int, seed: int, centers: Centers | None,
    usual: float,
) -> Summary:  # fmt: skip
    weights = np.ones(len(block.raw)) if block.weights is None else block.weights
    odds = weights * rates[0] + (weights > 0) * rates[1]
    if centers is not None:
        with np.errstate(over="ignore"):
            odds *= 1 + np.minimum(reach(open_block(block), centers)[1] / max(usual, 1e-300), 1e100)
    draws = np.random.default_rng([seed, block.start]).random(len(odds))
    rows = np.flatnonzero(draws < odds)
    odds = np.minimum(odds[rows], 1)
    return _lowest(most + 1, draws[rows] / odds, block.start + rows, weights[rows] / odds)


def sample(
    X: Blocks, open_block: OpenBlock, rates: tuple[float, float], most: int, seed: int, centers: Centers | None,
    usual: float,
) -> tuple[Indices, Doubles]:  # fmt: skip
    """Each row is taken with its own odds. If that gives too many, all odds are lowered alike until `most` are left.

    A weight is divided by its row's odds, so sums are unbiased (Duffield, Lund and Thorup, "Priority sampling", 2007).
    """
    keys, rows, weights = X.fold(
        _sample, partial(_merge_lowest, most + 1), open_block, rates, most, seed, centers, usual
    )
    if len(rows) <= most:
        return rows, weights
    return np.delete(rows, keys.argmax()), np.delete(weights, keys.argmax()) / keys.max()


def _squares(block: Block, open_block: OpenBlock, centers: Centers, owner: str = "") -> Doubles:
    """Under one `owner`, centers are only ever added, so a block may keep its distances to the earlier ones."""
    shelf = block.shelf if owner else None
    squares: Any
    known, squares = (shelf and shelf.take(owner, block.start)) or (0, np.inf)
    if known < len(centers):
        squares = np.minimum(squares, reach(open_block(block), centers[known:])[1])
        if not squares.max() < np.inf:
            limits.refuse_overflow(block.X)
    if shelf and shelf.reserve(owner, block.start, squares.nbytes):
        shelf.put(owner, block.start, (len(centers), squares))
    return squares


def _extremes(block: Block, open_block: OpenBlock, centers: Centers, count: int, ceiling: float, owner: str) -> Summary:
    squares = _squares(block, open_block, centers, owner)
    rows = np.flatnonzero((squares <= ceiling) & (True if block.weights is None else block.weights > 0))
    return _lowest(count, -squares[rows], block.start + rows)


def extremes(
    X: Blocks, open_block: OpenBlock, centers: Centers, count: int, ceiling: float, owner: str
) -> tuple[Indices, Doubles]:
    keys, rows = X.fold(_extremes, partial(_merge_lowest, count), open_block, centers, count, ceiling, owner)
    order = keys.argsort(kind="stable")
    return rows[order], -keys[order]


def _histogram(block: Block, open_block: OpenBlock, centers: Centers, prefix: int, shift: int) -> Summary:
    digits = (_squares(block, open_block, centers).view(np.int64) >> shift) - (prefix << 16)
    inside = (digits >= 0) & (digits < 2**16)
    return (np.bincount(digits[inside], None if block.weights is None else block.weights[inside], 2**16) * 1.0,)


def quantile(X: Blocks, open_block: OpenBlock, centers: Centers, spare: float) -> float:
    """In four passes, each of which settles 16 bits: floats are ordered as their bits are."""
    prefix = 0
    for shift in (48, 32, 16, 0):
        masses = X.fold(_histogram, add, open_block, centers, prefix, shift)[0]
        digits = np.flatnonzero(masses)[::-1]
        running = masses[digits].cumsum()
        excused = min(int(running.searchsorted(spare, "right")), len(digits) - 1)
        prefix, spare = prefix << 16 | int(digits[excused]), spare - (running[excused - 1] if excused else 0)
    return float(np.int64(prefix).view(np.float64))
