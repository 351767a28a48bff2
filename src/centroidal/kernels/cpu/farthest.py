"""Farthest-first: eagerly among all rows, or among a pool, where a row meets the picks when it seems the farthest."""

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.matrix import Matrix, read
from centroidal.kernels.cpu.norms import squared_length
from centroidal.runtime.jit import inline, kernel

Longs = NDArray[np.int64]


@inline
def _ahead(square: float, row: int, other_square: float, other_row: int) -> bool:
    return square > other_square or (square == other_square and row < other_row)


@kernel
def pick_eagerly(
    X: Matrix, p: float, squares: Doubles, labels: Ints, label: int, floor: float, center: Doubles, picks: Longs,
    radii: Doubles,
) -> int:  # fmt: skip
    """Pick rows beyond `floor`, with labels from `label` on, and measure all rows from each. Returns the count."""
    top = count = 0
    for row in range(len(squares)):
        top = row if squares[row] > squares[top] else top
    while count < len(picks) and squares[top] > floor:
        picks[count], radii[count], highest = top, squares[top], -1.0
        for column in range(X.shape[1]):
            center[0, column] = read(X, top, column)
        for row in range(len(squares)):
            square, before = squared_length(X, row, center, 0, p), squares[row]
            labels[row], squares[row] = label + count if square < before else labels[row], min(square, before)
            if squares[row] > highest:
                highest, top = squares[row], row
        count += 1
    return count


@inline
def _sink(heap: Longs, squares: Doubles, at: int) -> None:
    row, met, square = heap[at, 0], heap[at, 1], squares[at]
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and _ahead(
            squares[child + 1], heap[child + 1, 0], squares[child], heap[child, 0]
        )
        if not _ahead(squares[child], heap[child, 0], square, row):
            break
        heap[at, 0], heap[at, 1], squares[at], at = heap[child, 0], heap[child, 1], squares[child], child
    heap[at, 0], heap[at, 1], squares[at] = row, met, square


@kernel
def pick_lazily(
    X: Matrix, p: float, heap: Longs, squares: Doubles, bar: tuple[float, int], work: int, centers: Doubles,
    picks: Longs, radii: Doubles,
) -> int:  # fmt: skip
    """Pick while a pick is ahead of `bar`, the square and the row of the best outside the pool. Returns the count.

    Each entry of the heap is a row, and the count of picks that its square allows for. They come in any order.
    """
    for at in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, squares, at)
    count = 0
    while count < len(picks) and work > 0 and _ahead(squares[0], heap[0, 0], bar[0], bar[1]):
        row, met, before = heap[0, 0], heap[0, 1], squares[0]
        while met < count and squares[0] == before:
            squares[0], met = min(squared_length(X, row, centers, met, p), before), met + 1
        work -= met - heap[0, 1]
        if squares[0] == before:
            for column in range(X.shape[1]):
                centers[count, column] = read(X, row, column)
            picks[count], radii[count], squares[0] = row, before, -1
            count += 1
        heap[0, 1] = met
        _sink(heap, squares, 0)
    return count
