"""The weights of rows in blocks. They stay with the rows: only each block's total is known here."""

from typing import Any

import numpy as np

from centroidal.rows import limits
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Array, Block, Summary, join


def _survey(block: Block) -> Summary:
    assert block.weights is not None
    heaviest, first = limits.check_weights(block.weights), block.start + (block.weights > 0).argmax()
    return tuple(np.array([value]) for value in (block.start, block.weights.sum(), heaviest, first))


def _draw(block: Block, starts: Array, blocks: Array, shares: Array, odds: Any) -> Summary:
    here = shares[starts[blocks] == block.start]
    if not len(here):
        return (np.empty(0, np.int64),)
    return (block.start + draw(np.ones(len(block.raw)) if odds is None else odds(block), block.weights, here),)


def draw(odds: Array, weights: Array | None, shares: Array) -> Array:
    """The rows at the given shares of the running sum of odds times weight. Overwrites `odds`."""
    running = np.cumsum(odds if weights is None else np.multiply(odds, weights, out=odds), out=odds)
    return running.searchsorted(np.minimum(shares * running[-1], np.nextafter(running[-1], -1)), "right")


def draw_across(X: Blocks, starts: Array, totals: Array, shares: Array, odds: Any = None) -> Array:
    """`draw` over all blocks, given each one's start and its total of odds times weight. `odds` takes a block."""
    order, rows = shares.argsort(kind="stable"), np.empty(len(shares), np.int64)
    blocks = draw(totals.copy(), None, shares[order])
    within = (shares[order] * totals.sum() - (totals.cumsum() - totals)[blocks]) / totals[blocks]
    rows[order] = X.fold(_draw, join, starts, blocks, within.clip(0, 1), odds, rows=starts[blocks])[0]
    return rows


class Weights:
    """Reads and checks them all."""

    def __init__(self, X: Blocks) -> None:
        self._X = X
        self._starts, self._masses, heaviest, firsts = X.fold(_survey, join)
        limits.check_heaviest(float(heaviest.max()))
        self.first = int(firsts[(heaviest > 0).argmax()])  # row that has weight

    def sum(self) -> float:
        return float(self._masses.sum())

    def draw(self, shares: Array) -> Array:
        return draw_across(self._X, self._starts, self._masses, shares)
