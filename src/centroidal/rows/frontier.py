"""Three ways to keep each row's distance to a growing set of centers, and to take the farthest rows in turn."""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu import buckets, matrix
from centroidal.kernels.cpu.buckets import LEAF, Tree
from centroidal.kernels.cpu.farthest import pick_eagerly, pick_lazily
from centroidal.kernels.cpu.matrix import Matrix
from centroidal.rows import limits, order
from centroidal.rows.protocol import Centers, Doubles, Frontier, Indices, Labels, Points
from centroidal.rows.screening import aligned
from centroidal.runtime import pool

Flags = NDArray[np.bool_]
_PASS_TIME = 200e3  # of setting up a batch and its pass, in nanoseconds
_SAMPLE = 2048  # squares from which the level of a pool is guessed


def dense_frontier(points: Points, X: Matrix, p: float, given: Centers, barred: Flags | None) -> Frontier:
    """For the rows of a matrix under a p-norm."""
    low = p == 2 and X.shape[1] <= order.MAX_COLUMNS
    return (_Bucketed if low else _Batched)(points, X, p, given, barred)


def reach(points: Points, centers: Centers) -> tuple[Labels, Doubles]:
    """Each row's nearest center, and its squared distance."""
    labels = points.nearest(centers) if len(centers) > 1 else np.zeros(points.shape[0], np.int32)
    return labels, points.squared_distances(centers, labels)


class Stepwise:
    """Implements `Frontier`, with one pass for each pick."""

    def __init__(self, points: Points, given: Centers, barred: Flags | None) -> None:
        self._points, self._count = points, len(given)
        self._labels, self._squares = reach(points, given)
        if not self._squares.max() < np.inf:
            points.nearest(given)  # names the cause
            limits.refuse_overflow()
        if barred is not None:
            self._squares[barred] = -1

    def _foresee(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        rows = self._squares.argmax(axis=0, keepdims=True)
        rows = rows[self._squares[rows] > floor]
        return rows, self._squares[rows]

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        rows, radii = self._foresee(most, floor)
        if len(rows):
            labels, squares = reach(self._points, self._points.take(rows))
            np.putmask(self._labels, squares < self._squares, labels + self._count)
            np.minimum(self._squares, squares, out=self._squares)
            self._squares[rows], self._count = 0, self._count + len(rows)
        return rows, radii

    def witness(self) -> tuple[int, float]:
        row = int((squares := self.state()[1]).argmax())
        return row, float(squares[row])

    def state(self) -> tuple[Labels, Doubles]:
        return self._labels, self._squares


class _Batched(Stepwise):
    """Picks among the farthest rows for as long as none outside them can be next, and then makes one pass.

    Batches grow as the count of centers does. Among few rows the first would not pay, so picks go one by one.
    """

    def __init__(self, points: Points, X: Matrix, p: float, given: Centers, barred: Flags | None) -> None:
        super().__init__(points, given, barred)
        self._X, self._p, self._widening = X, p, 1

    def _eager_picks(self, most: int) -> int:
        n, time = len(self._X), 3 + self._points.density / 5
        return min(most, int(2 * _PASS_TIME / n / time) - self._count)

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        if (count := self._eager_picks(most)) <= 0:
            return super().advance(most, floor)
        rows, radii, center = np.empty(count, np.int64), np.empty(count), np.empty((1, self._X.shape[1]))
        X, state = matrix.view(self._X), (self._squares, self._labels, self._count)
        count = pick_eagerly(X, self._p, *state, floor, center, rows, radii)
        self._count += count
        return rows[:count], radii[:count]

    def _foresee(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        squares, (n, d) = self._squares, self._X.shape
        size = min(n, max(256, min(n // 16, 64 * most, 2**17)) * self._widening)
        some = squares[:: max(1, min(n // _SAMPLE, size // 16))]
        place = len(some) - 1 - (size - 1) * len(some) // n
        level = max(floor, np.partition(some, place)[place])
        rows, bar = np.flatnonzero(squares > level), (level, -1)
        if level > floor:
            ties = np.append(np.flatnonzero(squares == level), n)
            room = min(max(size - len(rows), 0), len(ties) - 1)
            rows, bar = np.concatenate([rows, ties[:room]]), (level, int(ties[room]))
        if not len(rows):
            return rows, np.empty(0)
        heap, most = np.stack([rows, np.zeros_like(rows)], axis=1), min(most, len(rows), 1 + 2**22 // d)
        picks, radii = np.empty(most, np.int64), np.empty(most)
        work = int(min(8 * n + 10_000, 4 * pool.SLICE / (5 + d / 8)))
        count = pick_lazily(
            matrix.view(self._X), self._p, heap, squares[rows], bar, work, np.empty((most, d)), picks, radii
        )
        if count < min(most, self._count / 4) and size < min(n / 3, 2**17):  # the pool was full of near copies
            self._widening *= 2
        return picks[:count], radii[:count]


class _Bucketed(_Batched):
    """Plants a tree of boxes once enough picks are asked for."""

    _tree: Tree | None = None
    _read = 0  # centers when the leaves were last read

    def _plant(self) -> Tree:
        X, (n, d) = self._X, self._X.shape
        leaves, inner = -(-n // LEAF), 1
        while 7 * inner + 1 < leaves:
            inner = 8 * inner + 1
        boxes = np.empty((inner, 2, d, 8))
        boxes[:, 0], boxes[:, 1] = np.inf, -np.inf
        tree = Tree(
            order.curve_order(X[:]),
            aligned((leaves, d, LEAF), matrix.working_type(X.dtype).type),
            aligned((leaves * LEAF,), np.float64),
            aligned((leaves * LEAF,), np.int32),
            boxes,
            peaks=np.full(8 * inner, -1.0),
            tops=np.zeros(8 * inner, np.int64),
            queue=np.zeros(inner, np.int64),
        )
        buckets.fill_leaves(pool.job(leaves, 15.0 * n), matrix.view(X), self._squares, self._labels, tree)
        buckets.fill_nodes(tree)
        return tree

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        if self._tree is None and (most < 4 or self._eager_picks(most) == most):
            return super().advance(most, floor)
        self._tree = self._tree or self._plant()
        rows, radii, point = np.empty(most, np.int64), np.empty(most), np.empty(self._X.shape[1])
        count = buckets.pick(self._tree, self._count, floor, int(pool.SLICE / 2), point, rows, radii)
        self._count += count
        return rows[:count].copy(), radii[:count].copy()

    def state(self) -> tuple[Labels, Doubles]:
        if self._tree is not None and self._read != self._count:
            self._read = self._count
            n = len(self._labels)
            buckets.read_leaves(pool.job(n, 5.0 * n), self._tree, self._squares, self._labels)
        return super().state()
