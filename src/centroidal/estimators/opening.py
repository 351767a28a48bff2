"""Bring any input to where it is to be used, on the host or on a GPU, and hand results back in kind."""

import contextlib
from collections.abc import Iterator
from typing import Any

from centroidal.estimators import checks
from centroidal.estimators.sources import MemoryLimit, as_limit, may_lie_elsewhere, on_host
from centroidal.rows.spread.blocks import Blocks, block_rows
from centroidal.rows.spread.local import block_bytes
from centroidal.rows.spread.store import frame_names
from centroidal.runtime import device
from centroidal.runtime.device import OnDevice

_DEVICE_TYPES = ("float16", "bfloat16", "float32", "float64", "uint8", "int8", "int16", "int32", "int64")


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
        data, weights = stack.enter_context(on_host(X, weights, limit, always, once, names))
        if not isinstance(data, Blocks):
            if _fits_device(matrix := checks.as_matrix(data), place, as_limit(limit)):
                yield OnDevice(device.to_device(matrix, place), None, frame_names(data)), weights
                return
            data, weights = stack.enter_context(on_host(data, weights, limit, True, once, None))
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
        return on_host(X, weights, limit, always, once, names)
    return contextlib.nullcontext((X, weights))


def wants_gpu(X: Any, on: Any) -> bool:
    return not isinstance(X, OnDevice) and (device.is_on_gpu(X) if on is None else str(on) != "cpu")


def is_plain(X: Any, on: Any) -> bool:
    """Whether `opened` would leave X as it is."""
    return not (may_lie_elsewhere(X) or wants_gpu(X, on))


def delivered(value: Any, X: Any) -> Any:
    """An array of results for the user who gave the rows X."""
    if isinstance(value, Blocks):
        return value.deliver()
    return X.give(value) if isinstance(X, OnDevice) else value
