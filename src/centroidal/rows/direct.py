"""Rows that keep no bounds and no running sums: each pass finds every label and every mean anew."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.rows import residuals
from centroidal.rows.frontier import Flags, Stepwise
from centroidal.rows.protocol import Centers, Cover, Doubles, Frontier, Indices, Labels, Rows, Tally


class DirectRows(Rows):
    """Implements most of `Rows`, from the abstract passes."""

    def __init__(self, X: Any, weights: Doubles | None) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.weights = weights
        self._latest: tuple[Tally, Labels, Doubles] | None = None

    @abstractmethod
    def _cluster(self, centers: Centers, spare: Doubles | None) -> tuple[Doubles, Doubles, Labels, Doubles]:
        """The mass and means, which may overwrite `spare`, and each row's label and squared distance."""

    def _pass(self, centers: Centers, spare: Doubles | None) -> tuple[Tally, Labels, Doubles]:
        mass, means, labels, squares = self._cluster(centers, spare)
        return Tally(mass, means, residuals.total(squares, self.weights)), labels, squares

    def _state(self) -> tuple[Tally, Labels, Doubles]:
        assert self._latest is not None, "nothing has been assigned yet"
        return self._latest

    def tally(self, centers: Centers) -> Tally:
        return self._pass(centers, None)[0]

    def assign(self, centers: Centers) -> Tally:
        spare = self._latest[0].means if self._latest and self._latest[0].means.shape == centers.shape else None
        self._latest = self._pass(centers, spare)
        return self._latest[0]

    def labels(self) -> Labels:
        return self._state()[1]

    def draw(self, shares: Doubles) -> Indices:
        return residuals.draw_mixed(self._state()[2].copy(), self.weights, shares)

    def farthest(self) -> tuple[Indices, Doubles]:
        tally, labels, squares = self._state()
        squares = squares if self.weights is None else squares * (self.weights > 0)
        rows, most = residuals.highest(labels, squares, len(tally.mass))
        return rows, most.clip(0)

    def cover(self, k: int, given: Centers) -> Cover:
        return _DirectCover(self, self._cluster(given, None)[3] if len(given) else None)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        return Stepwise(self, given, barred)

    def distances(self, centers: Centers) -> NDArray[np.floating[Any]]:
        squares = self.all_squares(centers)
        return np.sqrt(squares, out=squares).astype(self.dtype, copy=False)


class _DirectCover:
    def __init__(self, rows: DirectRows, squares: Doubles | None) -> None:
        self._rows, self._started = rows, squares is not None
        self._squares = np.ones(rows.shape[0]) if squares is None else squares
        self._trials: list[int] = []
        self._tried = np.empty((0, 0))

    def draw(self, shares: Doubles) -> Indices:
        return residuals.draw(self._squares.copy(), self._rows.weights, shares)

    def squares(self, rows: Indices) -> Doubles:
        return self._squares[rows]

    def offer(self, trials: Indices) -> None:
        self._trials, self._tried = trials.tolist(), self._rows.all_squares(self._rows.take(trials)).T.copy()

    def gains(self, places: Indices) -> Doubles:
        saved = np.maximum(self._squares - self._tried[places], 0)
        return (saved if self._rows.weights is None else saved * self._rows.weights).sum(axis=1)

    def add(self, row: int) -> float:
        if not self._started:
            self.offer(np.array([row]))
        tried = self._tried[self._trials.index(row)]
        self._squares, self._started = np.minimum(self._squares, tried) if self._started else tried, True
        return residuals.total(self._squares, self._rows.weights)
