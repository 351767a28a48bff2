"""The passes of `Rows` over blocks. Each block is a `MemoryRows`, and only summaries are merged."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from centroidal.kernels.cpu.matrix import SMALL
from centroidal.rows import limits
from centroidal.rows.frontier import Flags, reach
from centroidal.rows.memory import MemoryRows, unit_rows
from centroidal.rows.norms import NormPoints
from centroidal.rows.protocol import Centers, Doubles, Frontier, Indices, Sample, Tally
from centroidal.rows.spread import ranking
from centroidal.rows.spread.blocks import Blocks, gathered
from centroidal.rows.spread.frontier import SpreadFrontier
from centroidal.rows.spread.store import Array, Block, Summary, join
from centroidal.rows.spread.weights import Weights, draw_across
from centroidal.rows.steady import steadied

Opener = Callable[[Array, Any], Any]  # from a block and its weights to its `Points`
_LEAST_BOUNDS = 32  # bytes for each row


def host_rows(unit: bool, X: Array, weights: Doubles | None) -> MemoryRows:
    return MemoryRows(unit_rows(X) if unit else X, weights)


def norm_points(p: float, X: Array, weights: Doubles | None) -> NormPoints:
    limits.check_values(X)
    return NormPoints(X, p)


def _opened(opener: Opener, block: Block) -> Any:
    return opener(block.X, block.weights)


def _refuse(block: Block, open_block: Callable[[Block], Any]) -> Summary:
    limits.check_values(block.X)
    open_block(block)
    return ()


def _tally(block: Block, open_block: Callable[[Block], MemoryRows], centers: Centers, owner: str, n: int) -> Summary:
    """With an `owner`, the block keeps its bounds if there is room. The sums are the same either way."""
    shelf = block.shelf if owner else None
    rows = shelf.take(owner, block.start) if shelf else None
    if rows is None:
        rows, is_free = open_block(block), block.is_mapped and block.function is None and block.X.size > SMALL
        held = 0 if is_free else block.X[0].nbytes if block.X.size > SMALL else block.X[0].size * 8
        spare = min(max(shelf.budget / n - held, _LEAST_BOUNDS), block.X[0].nbytes + 64) if shelf else 0
        if shelf and shelf.reserve(owner, block.start, len(block.X) * (held + spare + 16) + 16 * centers.size):
            rows.ration(spare)
        else:
            shelf = None
    tally = rows.recount(centers) if shelf else rows.tally(centers)
    if shelf:
        shelf.put(owner, block.start, rows)
    return tally.mass, tally.means, np.array([block.start]), np.array([tally.cost]), np.array([tally.mass.sum()])


def _merge_tallies(first: Summary, second: Summary) -> Summary:
    """A mean moves by its share of the gap, so that equal means stay as they are."""
    mass = first[0] + second[0]
    means = second[1] - first[1]
    means *= np.divide(second[0], mass, out=np.zeros_like(mass), where=mass > 0)[:, None]
    means += first[1]
    means[first[0] == 0] = second[1][first[0] == 0]
    return mass, means, *join(first[2:], second[2:])


def _farthest(block: Block, open_block: Callable[[Block], MemoryRows], centers: Centers) -> Summary:
    (rows := open_block(block)).assign(centers)
    found, squares = rows.farthest()
    return block.start + found, squares


def _merge_farthest(first: Summary, second: Summary) -> Summary:
    return np.where(second[1] > first[1], second[0], first[0]), np.maximum(first[1], second[1])


def _lifted_squares(open_block: Callable[[Block], Any], centers: Centers, level: float, block: Block) -> Doubles:
    return reach(open_block(block), centers)[1] + level


def _ask(opener: Opener, name: str, centers: Centers, X: Array, *labels: Array) -> Array:
    return getattr(opener(X, None), name)(centers, *labels)


class SpreadRows:
    """Implements `Streamed`. A result with a value for each row is `Blocks`, and costs nothing until it is used.

    `weights` are those of X's store, if it has any.
    """

    def __init__(self, X: Blocks, weights: Weights | None, opener: Opener, unit: bool = False) -> None:
        self.X, self.spread_weights, self._opener = X, weights, opener
        self.open_block = partial(_opened, opener)
        self.shape, self.density = (len(X), X.shape[1]), float(X.shape[1])
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 and not unit else np.float64)
        self.mass = float(len(X)) if weights is None else weights.sum()
        self._sums: Tally | None = None
        self.first = 0 if weights is None else weights.first
        self._owner, self._latest = secrets.token_hex(8), (np.empty((0, 0)), np.empty(0), np.empty(0), np.empty(0))

    @property
    def weights(self) -> Doubles | None:
        """Gathered, which is for few rows."""
        return gathered(self.X, self.spread_weights, "This")[1] if self.spread_weights else None

    def subset(self, indices: Indices) -> Any:
        values, *weights = self.X.gather(indices, self.spread_weights is not None)
        return self._in_memory(values, weights[0] if weights else None)

    def _in_memory(self, values: Array, weights: Doubles | None) -> Any:
        try:
            limits.check_values(values)
            return self._opener(values, weights)
        except ValueError:  # which counts among these rows alone
            self.X.fold(_refuse, join, self.open_block)
            raise

    def take(self, indices: Indices) -> Centers:
        return (
            self.subset(indices).take(np.arange(len(indices)))
            if len(indices)
            else np.empty((0, self.shape[1]), self.dtype)
        )

    def sample(self, count: int, most: int, seed: int, centers: Centers | None = None, usual: float = 0.0) -> Sample:
        rates = count / 2 / self.mass, count / 2 / self.shape[0]
        indices, weights = ranking.sample(self.X, self.open_block, rates, most, seed, centers, usual)
        return Sample(indices, weights, self._in_memory(self.X[indices], weights))

    def _tally(self, centers: Centers, owner: str) -> tuple[Tally, Summary]:
        mass, means, *blocks = self.X.fold(_tally, _merge_tallies, self.open_block, centers, owner, len(self.X))
        cost = float(blocks[1].sum())
        return Tally(mass, means, cost if cost < np.inf else limits.refuse_overflow()), tuple(blocks)

    def tally(self, centers: Centers) -> Tally:
        return self._tally(centers, "")[0]

    def assign(self, centers: Centers) -> Tally:
        tally, (starts, costs, masses) = self._tally(
            centers, "" if self.X.store.device else f"{self._owner} {len(centers)}"
        )
        self._latest = np.array(centers, np.float64), starts, costs, masses
        self._sums = steadied(tally, self._sums)
        return self._sums

    def draw(self, shares: Doubles) -> Indices:
        centers, starts, costs, masses = self._latest
        level = costs.sum() / masses.sum() or 1.0
        odds = partial(_lifted_squares, self.open_block, centers, level)
        return draw_across(self.X, starts, costs + level * masses, shares, odds)

    def labels(self) -> Any:
        return self.nearest(self._latest[0])

    def farthest(self) -> tuple[Indices, Doubles]:
        rows, squares = self.X.fold(_farthest, _merge_farthest, self.open_block, self._latest[0])
        return rows, squares

    def extremes(
        self, centers: Centers, count: int, ceiling: float = np.inf, owner: str = ""
    ) -> tuple[Indices, Doubles]:
        return ranking.extremes(self.X, self.open_block, centers, count, ceiling, owner)

    def quantile(self, centers: Centers, spare: float) -> float:
        return ranking.quantile(self.X, self.open_block, centers, spare)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        """Rows with no weight are barred, and no others."""
        return SpreadFrontier(self, given)

    def nearest(self, centers: Centers) -> Any:
        return self.X.map(partial(_ask, self._opener, "nearest", centers))

    def squared_distances(self, centers: Centers, labels: Any) -> Any:
        return self.X.map(partial(_ask, self._opener, "squared_distances", centers), labels)

    def all_squares(self, centers: Centers) -> Any:
        return self.X.map(partial(_ask, self._opener, "all_squares", centers))

    def distances(self, centers: Centers) -> Any:
        return self.X.map(partial(_ask, self._opener, "distances", centers))
