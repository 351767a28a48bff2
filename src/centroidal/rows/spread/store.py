"""What a home for blocks has to offer, and how one of its parts is visited."""

import contextlib
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from centroidal.rows.spread.shelf import Shelf

Array = NDArray[Any]
Summary = tuple[Array, ...]  # of some blocks; never as large as they are
Merge = Callable[[Summary, Summary], Summary]
Function = Callable[[Array], Array]  # gives a row of its result for each row, from that row alone
ROW_OVERHEAD = 48  # bytes that a pass may need for each row of a block


@dataclass(frozen=True)
class Part:
    """Consecutive rows that lie in one place."""

    start: int
    raw: Array
    weights: Array | None
    shelf: Shelf | None
    is_mapped: bool = False  # so that keeping it takes no memory
    file: str = ""
    first: int = 0  # its first row's number in the file


@contextlib.contextmanager
def located(part: Part, offset: int = 0) -> Iterator[None]:
    """Make an error that names a row of a block name the file's, or else the whole's."""
    try:
        yield
    except ValueError as error:
        base, file = (part.first, f" of {part.file}") if part.file else (part.start, "")
        text = re.sub(r"at row (\d+)", lambda found: f"at row {base + offset + int(found[1])}{file}", str(error))
        raise ValueError(text) from None


@dataclass(frozen=True, eq=False)
class Block:
    """As many rows of a part as a task gets at once."""

    start: int
    raw: Array
    weights: Array | None
    function: Function | None
    shelf: Shelf | None
    is_mapped: bool

    @functools.cached_property
    def X(self) -> Array:
        return self.raw if self.function is None else self.function(self.raw)

    def among(self, rows: Array) -> Array:
        """Those of some sorted row numbers that lie here, from this block's start."""
        return rows[rows.searchsorted(self.start) : rows.searchsorted(self.start + len(self.raw))] - self.start


def frame_names(X: Any) -> list[str] | None:
    """Of a data frame, if they are all text."""
    return list(X.columns) if all(isinstance(name, str) for name in getattr(X, "columns", [0])) else None


def join(*summaries: Summary) -> Summary:
    return tuple(map(np.concatenate, zip(*summaries, strict=True)))


def add(first: Summary, second: Summary) -> Summary:
    return tuple(map(np.add, first, second))


def merged(merge: Merge, summaries: Iterator[Summary] | Sequence[Summary]) -> Summary:
    """In order, with as few as possible held at once."""
    return join(*summaries) if merge is join else functools.reduce(merge, summaries)


@dataclass(frozen=True)
class Visit:
    """One pass, as it is sent to a part."""

    task: Callable[..., Summary]
    merge: Merge
    arguments: tuple[Any, ...]
    function: Function | None
    step: int  # rows to a block
    is_sparse: bool  # it reads few of the rows

    def __call__(self, part: Part) -> Summary:
        return merged(self.merge, (self._visit(part, at) for at in range(0, len(part.raw), self.step)))

    def _visit(self, part: Part, at: int) -> Summary:
        rows = slice(at, at + self.step)
        weights = None if part.weights is None else np.array(part.weights[rows], np.float64)
        block = Block(part.start + at, part.raw[rows], weights, self.function, part.shelf, part.is_mapped)
        with located(part, at):
            return self.task(block, *self.arguments)


class Journal(Protocol):
    def recall(self, visit: Visit, run: Callable[[], Summary]) -> Summary:
        """What this pass gave in an earlier run of the same fit, or else what `run` gives."""


class Store(ABC):
    starts: NDArray[np.int64]  # of the parts, and last the count of rows
    head: Part  # the first row
    columns: list[str] | None = None
    is_weighted = False
    limit: float  # bytes of memory for this process
    block_bytes: float
    journal: Journal | None = None
    device: Any = None  # the GPU through which blocks are sent, where a pass can use one
    passes = 0

    @abstractmethod
    def fold(self, visit: Visit, parts: Sequence[int]) -> Summary:
        """Visit the parts, and merge in an order that depends on them alone."""

    @abstractmethod
    def each(self, visit: Visit) -> Iterator[Summary]:
        """Visit all parts, and bring back their results one after another."""

    @abstractmethod
    def deliver(self, visit: Visit, like: Array) -> Any:
        """As an array for the user, the results of a visit that has a row like this one for each row."""

    @abstractmethod
    def close(self) -> None:
        """Drop what was kept between passes."""

    def filled_parts(self) -> list[int]:
        return [int(at) for at in np.flatnonzero(np.diff(self.starts))]
