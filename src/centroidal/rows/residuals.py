"""What follows from each row's squared distance to its center, wherever the rows live."""

from typing import Any

import numpy as np

from centroidal.kernels.cpu.balls import find_highest
from centroidal.rows import limits
from centroidal.rows.protocol import Doubles, Indices, Labels
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Block, Summary, add
from centroidal.rows.spread.weights import Weights
from centroidal.rows.spread.weights import draw as draw


def _block_total(block: Block) -> Summary:
    return (np.array(total(block.X, block.weights)),)


def total(squares: Any, weights: Any) -> float:
    if isinstance(squares, Blocks):
        squares, weights = squares.fold(_block_total, add)[0], None
    cost = float(squares.sum() if weights is None else np.einsum("i,i->", squares, weights))
    return cost if cost < np.inf else limits.refuse_overflow()


def highest(labels: Labels, values: Doubles, k: int, sign: float = 1.0) -> tuple[Indices, Doubles]:
    """Each cluster's first row with the highest `sign * value`, and that; minus infinity for an empty cluster."""
    rows, records = np.zeros(k, np.int64), np.full(k, -np.inf)
    find_highest(labels, values, sign, rows, records)
    return rows, records


def draw_by_weight(n: int, weights: Any, shares: Doubles) -> Indices:
    """The rows at the given shares of the running weight."""
    if weights is None:
        return np.minimum((shares * n).astype(np.int64), n - 1)
    return weights.draw(shares) if isinstance(weights, Weights) else draw(weights.copy(), None, shares)


def draw_evenly(n: int, weights: Any, offsets: Doubles) -> Indices:
    """One row from each of as many equal slices of the weight as there are offsets, in [0, 1), into them."""
    return draw_by_weight(n, weights, (np.arange(len(offsets)) + offsets) / len(offsets))


def draw_mixed(squares: Doubles, weights: Doubles | None, shares: Doubles) -> Indices:
    """Draw half by weight and half by cost. Overwrites `squares`."""
    squares += np.average(squares, weights=weights) or 1.0
    return draw(squares, weights, shares)
