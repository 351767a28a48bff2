"""Farthest-first in a few dimensions, on a tree of boxes: a pick visits only the boxes in which it may be nearest.

Rows lie in leaves of `LEAF`, in the order of a space-filling curve. Node i has the children 8i + 1 to 8i + 8, and what
is known of a node stands at its *slot*, one less than its number, so that one vector holds all of a node's children.
Distances to boxes are summed as distances to rows are, and rounding is monotone, so they are exact lower bounds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, store
from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.matrix import Matrix, prefetch_row, read
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import (
    Lanes,
    bits,
    convert,
    largest,
    lowest,
    maximum,
    minimum,
    smallest,
    splat,
    where,
)
from centroidal.runtime.jit import inline, kernel

LEAF = 64
Longs = NDArray[np.int64]


class Tree(NamedTuple):
    """A *place* is a leaf's number times `LEAF`, plus a position in it."""

    rows: Longs  # (n,): the row at each place
    values: NDArray[np.floating]  # (leaves, d, LEAF)
    squares: Doubles  # (places,): to the nearest center; -1 where there is no row to pick
    owners: Ints  # (places,): that center
    boxes: Doubles  # (inner nodes, 2, d, 8): the lowest and the highest corners of their children
    peaks: Doubles  # (slots,): the largest square below, or -1
    tops: Longs  # (slots,): the place of the first row that has it
    queue: Longs  # (inner nodes,)


@inline
def _first_of(tree: Tree, ties: int, start: int, inner: bool) -> int:
    """The place of the first row among those at the slots, if `inner`, or else the places, start + each set bit."""
    top = -1
    while ties:
        place = tree.tops[start + lowest(ties)] if inner else start + lowest(ties)
        if top < 0 or (place < len(tree.rows) and tree.rows[place] < tree.rows[top]):
            top = place
        ties &= ties - 1
    return top


@inline
def _review_leaf(tree: Tree, leaf: int) -> None:
    most, ties, slot = splat(-1.0, 8), 0, len(tree.boxes) - 1 + leaf
    for at in range(0, LEAF, 8):
        most = maximum(load(tree.squares, leaf * LEAF + at, 8), most)
    tree.peaks[slot] = peak = largest(most)
    for at in range(0, LEAF, 8):
        ties |= bits(load(tree.squares, leaf * LEAF + at, 8) == peak) << at
    tree.tops[slot] = _first_of(tree, ties, leaf * LEAF, False)


@inline
def _summit(tree: Tree, node: int) -> tuple[float, int]:
    peaks = load(tree.peaks, 8 * node, 8)
    return largest(peaks), _first_of(tree, bits(peaks == largest(peaks)), 8 * node, True)


@inline
def _sides(tree: Tree, node: int, column: int) -> tuple[Lanes, Lanes]:
    d = tree.boxes.shape[2]
    return load(tree.boxes, (2 * node * d + column) * 8, 8), load(tree.boxes, ((2 * node + 1) * d + column) * 8, 8)


@Shared
def fill_leaves(_: int, start: int, stop: int, X: Matrix, squares: Doubles, owners: Ints, tree: Tree) -> float:
    """Copy the rows to their places. `squares` and `owners` are by row."""
    n, d = X.shape
    for leaf in range(start, stop):
        for at in range(LEAF):
            place = leaf * LEAF + at
            row = tree.rows[min(place, n - 1)]
            prefetch_row(X, tree.rows[min(place + 24, n - 1)])
            for column in range(d):
                tree.values[leaf, column, at] = read(X, row, column)
            tree.squares[place], tree.owners[place] = squares[row] if place < n else -1, owners[row]
        slot = len(tree.boxes) - 1 + leaf
        for column in range(d):
            low = high = load(tree.values, (leaf * d + column) * LEAF, 8)
            for at in range(8, LEAF, 8):
                values = load(tree.values, (leaf * d + column) * LEAF + at, 8)
                low, high = minimum(values, low), maximum(values, high)
            tree.boxes[slot // 8, 0, column, slot % 8] = smallest(low)
            tree.boxes[slot // 8, 1, column, slot % 8] = largest(high)
        _review_leaf(tree, leaf)
    return 0.0


@kernel
def fill_nodes(tree: Tree) -> None:
    d = tree.values.shape[1]
    for node in range(len(tree.boxes) - 1, 0, -1):
        tree.peaks[node - 1], tree.tops[node - 1] = _summit(tree, node)
        for column in range(d):
            low, high = _sides(tree, node, column)
            tree.boxes[(node - 1) // 8, 0, column, (node - 1) % 8] = smallest(low)
            tree.boxes[(node - 1) // 8, 1, column, (node - 1) % 8] = largest(high)


@inline
def _approach(tree: Tree, leaf: int, point: Doubles, center: int) -> None:
    d = len(point)
    for at in range(0, LEAF, 32):
        squares, place = splat(0.0, 32), leaf * LEAF + at
        for column in range(d):
            gap = convert(load(tree.values, (leaf * d + column) * LEAF + at, 32), np.float64) - point[column]
            squares = squares + gap * gap
        old = load(tree.squares, place, 32)
        if bits(squares < old):
            store(tree.squares, place, minimum(squares, old))
            store(tree.owners, place, where(squares < old, center, load(tree.owners, place, 32)))


@kernel
def pick(tree: Tree, count: int, floor: float, work: int, point: Doubles, rows: Longs, squares: Doubles) -> int:
    """Add to the `count` centers the farthest rows, while they lie beyond `floor`. Returns how many it has written."""
    d, inner = len(point), len(tree.boxes)
    for turn in range(len(rows)):
        squares[turn], top = _summit(tree, 0)
        if squares[turn] <= floor or work < 0:
            return turn
        rows[turn], head, tail = tree.rows[top], 0, 1
        for column in range(d):
            point[column] = tree.values[top // LEAF, column, top % LEAF]
        while head < tail:
            node, near = tree.queue[head], splat(0.0, 8)
            for column in range(d):
                low, high = _sides(tree, node, column)
                gap = maximum(maximum(low - point[column], splat(point[column], 8) - high), 0.0)
                near = near + gap * gap
            todo, head = bits(near < load(tree.peaks, 8 * node, 8)), head + 1
            while todo:
                slot, todo = 8 * node + lowest(todo), todo & (todo - 1)
                if slot + 1 < inner:
                    tree.queue[tail], tail = slot + 1, tail + 1
                    continue
                _approach(tree, slot + 1 - inner, point, count + turn)
                work -= LEAF
                if tree.squares[tree.tops[slot]] < tree.peaks[slot]:
                    _review_leaf(tree, slot + 1 - inner)
        for at in range(tail - 1, 0, -1):
            node = tree.queue[at]
            tree.peaks[node - 1], tree.tops[node - 1] = _summit(tree, node)
    return len(rows)


@Shared
def read_leaves(_: int, start: int, stop: int, tree: Tree, squares: Doubles, owners: Ints) -> float:
    """The inverse of `fill_leaves`, over places."""
    for place in range(start, stop):
        squares[tree.rows[place]], owners[tree.rows[place]] = tree.squares[place], tree.owners[place]
    return 0.0
