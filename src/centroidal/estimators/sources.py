"""Input that is not an array in memory: file names, memory maps and Dask collections."""

import contextlib
import numbers
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.estimators import checks
from centroidal.rows import limits
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.local import LocalStore
from centroidal.rows.spread.store import Store, frame_names
from centroidal.rows.spread.weights import Weights
from centroidal.runtime import device, memory, progress

MemoryLimit = int | float | str | None
FileName = str | os.PathLike[str]
NO_LIMIT = 2**62  # for rows that a caller has chosen to read whole
_IN_MEMORY = 3  # a fit in memory takes up to so many times the size of its rows


def as_limit(value: MemoryLimit) -> float:
    """In bytes."""
    if value is None:
        return min(0.75 * memory.total(), 2.0**50)
    found = re.fullmatch(r"(?i)\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", value) if isinstance(value, str) else None
    if found:
        size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2].lower() or " ")
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        size = float(value)
    else:
        raise ValueError(f"memory_limit is a count of bytes or a text such as '4GB', got {value!r}.")
    if not 1e5 <= size < np.inf:
        raise ValueError(f"memory_limit must be at least 100 kB, got {value!r}. Give its unit, as in '4GB'.")
    return size


def fits(size: float, limit: float) -> bool:
    return _IN_MEMORY * size <= limit


def may_lie_elsewhere(X: Any) -> bool:
    """A quick first look."""
    if isinstance(X, np.ndarray):
        while isinstance(X.base, np.ndarray) and not isinstance(X, np.memmap):
            X = X.base
        return isinstance(X, np.memmap)
    return isinstance(X, (str, os.PathLike)) or hasattr(type(X), "__dask_graph__")


def _weight_shard(weights: Any, n: int) -> Any:
    from centroidal.files.mapped import ArrayShard, NpyShard

    if isinstance(weights, (str, os.PathLike)):
        shard: Any = NpyShard(Path(weights))
    else:
        array = np.asarray(device.to_host(weights), None if isinstance(weights, np.ndarray) else np.float64)
        shard = ArrayShard(array if array.ndim else np.broadcast_to(array, n))
    if shard.shape != (n, 1):
        raise ValueError(f"sample_weight has shape {shard.shape}, but X has {n} rows: expected ({n},).")
    return shard


def _store(X: Any, weights: Any, limit: float, always: bool, once: bool, names: Sequence[str] | None) -> Any:
    """A `Store`, or else an array that can be used as it is."""
    if hasattr(type(X), "__dask_graph__"):
        from centroidal.rows.spread.cluster import DaskStore

        return DaskStore(X, weights, limit, once)
    from centroidal.files import arrays, mapped, shards
    from centroidal.files.table import Request

    columns, path = None, Path(X) if isinstance(X, (str, os.PathLike)) else None
    if path and not shards.is_many(path) and shards.kind_of(path) == "npy":
        X = arrays.read_array(path, path)
    if not isinstance(X, (str, os.PathLike)):
        if hasattr(X, "tocsr"):
            raise TypeError("checkpoint takes dense rows, not a sparse matrix.")
        is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fiub"
        array = X if is_matrix else checks.as_matrix(X)  # which would copy a whole map of another byte order
        if not (always or isinstance(weights, (str, os.PathLike))) and fits(array.nbytes, limit):
            return array
        columns = frame_names(X)
    if path:
        wanted = None if names is None or shards.kind_of(shards.find(path)[0]) == "npy" else list(names)
        found = shards.open_shards(path, Request(wanted))
        parts, columns = found.shards, found.columns if found.mixed_units else None
    else:
        parts = [mapped.ArrayShard(array)]
    store = LocalStore(
        parts, None if weights is None else _weight_shard(weights, sum(p.shape[0] for p in parts)), limit
    )
    store.columns = columns
    return store


@contextlib.contextmanager
def in_blocks(store: Store) -> Iterator[tuple[Blocks, Weights | None]]:
    with contextlib.closing(store), progress.on_terminal():
        X = Blocks(store)
        if X.shape[1] > limits.MAX_COLUMNS:
            raise ValueError(f"X has {X.shape[1]:,} columns, and the limit is {limits.MAX_COLUMNS:,}.")
        yield X, Weights(X) if store.is_weighted else None


@contextlib.contextmanager
def on_host(
    X: Any, weights: Any, limit: MemoryLimit, always: bool, once: bool, names: Any
) -> Iterator[tuple[Any, Any]]:
    """`Blocks` and their weights, unless the rows fit in memory."""
    needs_store = (always and not isinstance(X, Blocks)) or may_lie_elsewhere(X)
    size = as_limit(limit)
    store = _store(X, weights, size, always, once, names) if needs_store else X
    if isinstance(store, Store):
        with in_blocks(store) as pair:
            yield pair
        return
    try:
        yield store, weights
    except ValueError as error:
        if isinstance(X, (str, os.PathLike)) and "sample_weight" not in str(error):
            raise ValueError(re.sub(r"at row \d+", lambda found: f"{found[0]} of {X}", str(error))) from error
        raise
