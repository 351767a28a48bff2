"""Shards that are read in place: a .npy file, or an array that may be a memory map."""

import mmap
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files.arrays import read_array

_REACH = 2**21  # the system may map pages this far from one that is read


def backing_map(array: Any) -> np.memmap[Any, Any] | None:
    """The memory map of which an array is a view."""
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    return array if isinstance(array, np.memmap) else None


def _unmap(rows: NDArray[Any], pages: Any) -> None:
    """Hand the pages under some rows back to the system's cache. They are mapped again when they are next read."""
    if hasattr(pages, "madvise") and rows.size:
        origin = np.frombuffer(pages, np.uint8).ctypes.data
        low, high = (address - origin for address in np.lib.array_utils.byte_bounds(rows))
        low = max(0, low // _REACH - 1) * _REACH
        pages.madvise(mmap.MADV_DONTNEED, low, high - low)


def _native(rows: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    return rows if rows.dtype == dtype and rows.flags.aligned else rows.astype(dtype)


def usable_type(*kinds: np.dtype[Any]) -> np.dtype[Any]:
    common = np.result_type(*kinds)
    return common.newbyteorder("=") if common.itemsize <= 8 else np.dtype(np.float64)


class ArrayShard:
    """Implements `Shard`. A copy-on-write map keeps its pages, which may hold changes."""

    is_mapped, is_weighted = True, False

    def __init__(self, array: NDArray[Any]) -> None:
        whole = backing_map(array)
        self.name, self._array, self.dtype = "", np.asarray(array).reshape(len(array), -1), usable_type(array.dtype)
        self.shape: tuple[int, int] = self._array.shape
        self._pages = whole.base if whole is not None and whole.mode != "c" else None
        self.is_mapped = self.dtype == array.dtype

    def read(self, start: int, stop: int) -> tuple[NDArray[Any], None]:
        return _native(self._array[start:stop], self.dtype), None

    def release(self, start: int, stop: int) -> None:
        _unmap(self._array[start:stop], self._pages)


class NpyShard:
    """Implements `Shard`. The file is mapped only while some of its rows are held."""

    def __init__(self, path: Path) -> None:
        array = read_array(path, path, may_be_empty=True)
        whole, self.name, self._path, self._stamp = backing_map(array), str(path), path.resolve(), _stamp(path)
        self._layout = array.shape, array.dtype, 0 if whole is None else whole.offset, array.strides
        self.shape: tuple[int, int] = array.shape
        self.dtype, self.is_weighted = usable_type(array.dtype), False
        self._columns: list[int] | slice = slice(None)
        self._weight: int | None = None
        self._pages: Any = None

    def select(self, columns: list[int], weight: int | None) -> None:
        if columns != list(range(self.shape[1])):
            self._columns, self.shape = columns, (self.shape[0], len(columns))
        self._weight, self.is_weighted = weight, weight is not None

    @property
    def is_mapped(self) -> bool:
        return self.dtype == self._layout[1] and isinstance(self._columns, slice)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pages": None}

    def _view(self, pages: mmap.mmap) -> NDArray[Any]:
        shape, dtype, offset, strides = self._layout
        return np.ndarray(shape, dtype, pages, offset, strides)

    def read(self, start: int, stop: int) -> tuple[NDArray[Any], NDArray[Any] | None]:
        if _stamp(self._path) != self._stamp:  # reading past a new end would kill the process
            raise ValueError(f"{self.name} has changed while it was being read.")
        if not (pages := self._pages and self._pages()):
            with self._path.open("rb") as file:
                pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._pages = weakref.ref(pages)
        rows = self._view(pages)[start:stop]
        weights = None if self._weight is None else rows[:, self._weight].astype(np.float64)
        return _native(rows[:, self._columns], self.dtype), weights

    def release(self, start: int, stop: int) -> None:
        if pages := self._pages and self._pages():
            _unmap(self._view(pages)[start:stop], pages)


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
