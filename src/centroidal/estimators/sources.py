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
from centroidal.rows.spread.blocks import Blocks, block_rows
from centroidal.rows.spread.local import LocalStore, block_bytes
from centroidal.rows.spread.store import Store, column_names
from centroidal.rows.spread.weights import Weights
from centroidal.runtime import device, memory, progress
from centroidal.runtime.device import OnDevice

MemoryLimit = int | float | str | None
FileName = str | os.PathLike[str]
_DEVICE_TYPES = ("float16", "bfloat16", "float32", "float64", "uint8", "int8", "int16", "int32", "int64")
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
        array = np.asarray(weights, None if isinstance(weights, np.ndarray) else np.float64)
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
        array = (
            X
            if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fiub"
            else checks.as_matrix(X)
        )
        if not (always or isinstance(weights, (str, os.PathLike))) and fits(array.nbytes, limit):
            return array
        columns = column_names(X)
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
def _from_anywhere(
    X: Any, weights: Any, limit: MemoryLimit, always: bool, once: bool, names: Any
) -> Iterator[tuple[Any, Any]]:
    store = (
        _store(X, weights, as_limit(limit), always, once, names)
        if (always and not isinstance(X, Blocks)) or may_lie_elsewhere(X)
        else X
    )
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


def _fits_device(X: Any, place: Any, limit: float) -> bool:
    """One block has to."""
    from centroidal.rows.gpu.coding import row_bytes, starts_split

    n, d = X.shape
    if n <= block_rows(block_bytes(limit), d * X.itemsize):
        return True
    return bool(X.nbytes + n * row_bytes(d, starts_split(d)) + 2**28 < 0.9 * device.free_bytes(place))


def _placed(X: Any, place: Any) -> OnDevice:
    tensor = device.as_tensor(X)
    if tensor.ndim != 2 or 0 in tensor.shape or tensor.is_complex() or str(tensor.layout) != "torch.strided":
        raise ValueError(
            f"X must be a dense matrix of real numbers, got {tensor.dtype} of shape {tuple(tensor.shape)}."
        )
    if tensor.device != place:
        raise ValueError(f"X lies on {tensor.device}, but the device is {place}: move X, or leave out the device.")
    plain = str(tensor.dtype).removeprefix("torch.") in _DEVICE_TYPES
    return OnDevice(tensor if plain else tensor.double(), X)


@contextlib.contextmanager
def _on_gpu(
    X: Any, weights: Any, limit: MemoryLimit, always: bool, once: bool, names: Any, on: Any,
) -> Iterator[tuple[Any, Any]]:  # fmt: skip
    if hasattr(X, "tocsr"):
        raise TypeError("The GPU takes dense rows, not a sparse matrix.")
    lies_there = device.is_on_gpu(X)
    own = device.as_tensor(X).device if lies_there and not device.is_interpreted() else "cuda"
    place = device.named(own if on is None or str(on) == "cuda" else on)
    with device.using(place), contextlib.ExitStack() as stack:
        if lies_there and not always:
            yield _placed(X, place), weights
            return
        data, weights = stack.enter_context(_from_anywhere(X, weights, limit, always, once, names))
        if not isinstance(data, Blocks):
            if _fits_device(matrix := checks.as_matrix(data), place, as_limit(limit)):
                yield OnDevice(device.to_device(matrix, place), None, column_names(data)), weights
                return
            data, weights = stack.enter_context(_from_anywhere(data, device.to_host(weights), limit, True, once, None))
        data.store.device = place
        yield data, weights


def opened(
    X: Any, weights: Any, limit: MemoryLimit, always: bool = False, once: bool = False, names: Any = None,
    on: Any = "cpu",
) -> contextlib.AbstractContextManager[tuple[Any, Any]]:  # fmt: skip
    """The rows and their weights: as `Blocks` unless they fit in memory, or if `always`; as `OnDevice` for a GPU.

    `once` says that one pass is all that is needed. `names` are the columns to take from a table on disk. `on` is the
    user's `device`.
    """
    if wants_gpu(X, on):
        return _on_gpu(X, weights, limit, always, once, names, on)
    if always or limit is not None or may_lie_elsewhere(X):
        return _from_anywhere(X, weights, limit, always, once, names)
    return contextlib.nullcontext((X, weights))


def wants_gpu(X: Any, on: Any) -> bool:
    return not isinstance(X, OnDevice) and (device.is_on_gpu(X) if on is None else str(on) != "cpu")


def is_plain(X: Any, on: Any) -> bool:
    """Whether `opened` would leave X as it is."""
    return not (may_lie_elsewhere(X) or wants_gpu(X, on))


def delivered(value: Any, X: Any) -> Any:
    """An array of results for the user who gave the rows X."""
    return value.deliver() if isinstance(value, Blocks) else X.give(value) if isinstance(X, OnDevice) else value
