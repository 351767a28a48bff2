"""A matrix, or a column, that is never held whole. Helpers here take it and an array alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from centroidal.rows.spread.store import (
    ROW_OVERHEAD,
    Array,
    Block,
    Function,
    Merge,
    Store,
    Summary,
    Visit,
    add,
    join,
    located,
)

_FEWEST_ROWS = 64  # to a block


@dataclass(frozen=True)
class _Composed:
    outer: Callable[..., Array]
    inner: tuple[Function | None, ...]

    def __call__(self, raw: Array) -> Array:
        return self.outer(*(raw if function is None else function(raw) for function in self.inner))


def _take(block: Block, rows: Array, weighted: bool) -> Summary:
    here = block.among(rows)
    some = block.raw[here if len(here) else [0]]
    try:
        values = some if block.function is None else block.function(some)
    except ValueError:
        values = block.X[here]  # fails too, and names the row
    return (values[: len(here)], *([block.weights[here]] if weighted and block.weights is not None else []))


def _everything(block: Block) -> Summary:
    return (block.X,)


class Blocks:
    """The rows of a store, each passed through a function. Indexing gathers rows."""

    def __init__(self, store: Store, function: Function | None = None, width: int = 0) -> None:
        self.store, self.function = store, function
        with located(store.head):
            self._head = store.head.raw if function is None else function(store.head.raw)
        self.shape: tuple[int, ...] = (int(store.starts[-1]), *self._head.shape[1:])
        self.dtype, self.width = self._head.dtype, max(width, self._head.nbytes)
        self.extremes: Summary | None = None  # once the values have been checked

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError("This call needs the rows in memory.")

    def map(self, function: Callable[..., Array], *others: "Blocks") -> "Blocks":
        """The function takes a block of this, and the same rows of any others from the same store."""
        sources = (self, *others)
        composed = _Composed(function, tuple(source.function for source in sources))
        return Blocks(self.store, composed, max(source.width for source in sources))

    def _visit(self, task: Callable[..., Summary], merge: Merge, arguments: tuple[Any, ...], sparse: bool) -> Visit:
        width = max([self.width, *(other.width for other in arguments if isinstance(other, Blocks))])
        sent = tuple(other.function if isinstance(other, Blocks) else other for other in arguments)
        return Visit(task, merge, sent, self.function, block_rows(self.store.block_bytes, width), sparse)

    def fold(self, task: Callable[..., Summary], merge: Merge, *arguments: Any, rows: Array | None = None) -> Summary:
        """One pass: `task(block, *arguments)` for each block, or only in the parts that hold some `rows`.

        Other `Blocks` among the arguments arrive as functions of `block.raw`.
        """
        store, visit = self.store, self._visit(task, merge, arguments, rows is not None)
        parts = (
            store.filled_parts() if rows is None else (np.unique(store.starts.searchsorted(rows, "right")) - 1).tolist()
        )

        def run() -> Summary:
            store.passes += 1
            return store.fold(visit, parts)

        return store.journal.recall(visit, run) if store.journal else run()

    def gather(self, indices: Array, weighted: bool = False) -> Summary:
        """Those rows and, if asked and there are any, their weights."""
        rows, places = np.unique(indices if len(indices) else [0], return_inverse=True)
        return tuple(part[places[: len(indices)]] for part in self.fold(_take, join, rows, weighted, rows=rows))

    def __getitem__(self, rows: Any) -> Any:
        indices = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows, np.int64)
        found = self.gather(indices.ravel())[0] if indices.any() else np.repeat(self._head, indices.size, axis=0)
        return found if indices.ndim else found[0]

    def stream(self) -> Iterator[Array]:
        return (summary[0] for summary in self.store.each(self._visit(_everything, join, (), False)))

    def deliver(self) -> Any:
        return self.store.deliver(self._visit(_everything, join, (), False), self._head)


def block_rows(size: float, width: int) -> int:
    return max(_FEWEST_ROWS, int(size / (width + ROW_OVERHEAD)))


def rowwise(function: Callable[..., Any], values: Any, *others: Any) -> Any:
    """`function(values, *others)`, which works row by row. On `Blocks` it is put off until a pass needs it."""
    return values.map(function, *others) if isinstance(values, Blocks) else function(values, *others)


def look_up(table: Array, labels: Any) -> Any:
    """`table[labels]`"""
    return rowwise(table.__getitem__, labels)


def _count(block: Block, k: int, weighted: bool) -> Summary:
    return (count_labels(block.X, k, block.weights if weighted else None),)


def count_labels(labels: Any, k: int, weights: Any = None) -> Array:
    """The rows, or the weight, with each of the labels from 0 to k - 1. The label -1 is left out."""
    if isinstance(labels, Blocks):
        return labels.fold(_count, add, k, weights is not None)[0]
    return np.bincount(labels + 1, weights, k + 1)[1:]


def gathered(X: Any, weights: Any, purpose: str) -> tuple[Array, Any]:
    """The rows and their weights in memory, if they fit."""
    if not isinstance(X, Blocks):
        return X, weights
    if (size := len(X) * X.width) > max(X.store.limit / 4, 2**24):
        raise ValueError(f"{purpose} needs all rows in memory, but their {size / 1e9:.3g} GB would pass memory_limit.")
    rows, *rest = X.gather(np.arange(len(X)), weights is not None)
    return rows, rest[0] if rest else None
