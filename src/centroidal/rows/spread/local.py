"""Shards that this process reads itself, one part ahead of the work."""

import collections
import functools
import itertools
import math
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from centroidal.rows.spread.blocks import block_rows
from centroidal.rows.spread.shelf import Shelf
from centroidal.rows.spread.store import Array, Part, Store, Summary, Visit, merged
from centroidal.runtime import pool, progress

_LARGEST_BLOCK = 2**26  # bytes
_MOST_OPEN = 200  # shards whose maps may be kept, each of which holds a file open


class Shard(Protocol):
    name: str
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    is_mapped: bool
    is_weighted: bool

    def read(self, start: int, stop: int) -> tuple[Array, Array | None]:
        """Some rows, and their weights if it has any."""

    def release(self, start: int, stop: int) -> None:
        """Those rows have been used, and need take no memory until they are used again."""


def block_bytes(limit: float) -> float:
    return min(limit / 16, _LARGEST_BLOCK)


def cut(shards: Sequence[Shard], size: float) -> list[tuple[Shard, int, int]]:
    """Into parts of nearly equal length, which each make one block."""
    parts = []
    for shard in shards:
        n, width = shard.shape[0], shard.shape[1] * shard.dtype.itemsize
        count = -(-n // block_rows(size, width))
        parts += [(shard, n * at // count, n * (at + 1) // count) for at in range(count)]
    return parts


class LocalStore(Store):
    """Of the limit, the blocks in use take up to a quarter, bounds another, and decoded parts a third one."""

    def __init__(self, shards: Sequence[Shard], weights: Shard | None, limit: float) -> None:
        self.limit, self.block_bytes = limit, block_bytes(limit)
        self._parts, self._weights, self._kept = cut(shards, self.block_bytes), weights, shards[:_MOST_OPEN]
        self.starts = np.cumsum([0, *(stop - start for _, start, stop in self._parts)])
        self.is_weighted = weights is not None or shards[0].is_weighted
        self.close()
        shard = self._parts[0][0]
        self.head = Part(0, np.array(shard.read(0, 1)[0]), None, None, file=shard.name)

    def close(self) -> None:
        self._shelf, self._decoded = Shelf(self.limit / 4), Shelf(self.limit / 4)

    def _read(self, fetch: bool, at: int) -> Part:
        (shard, start, stop), first = self._parts[at], int(self.starts[at])
        raw, weights = read = self._decoded.take("", at) or shard.read(start, stop)
        if not shard.is_mapped and self._decoded.reserve("", at, raw.nbytes + 8 * len(raw)):
            self._decoded.put("", at, read)
        if fetch and shard.is_mapped and raw.flags.c_contiguous:
            raw.reshape(-1).view(np.uint8)[::65536].max()  # the system maps the pages around each of these
        if self._weights:
            weights = self._weights.read(first, first + stop - start)[0][:, 0].copy()
            self._weights.release(first, first + stop - start)
        shelf = self._shelf if shard in self._kept or not shard.is_mapped else None
        return Part(first, raw, weights, shelf, shard.is_mapped, shard.name, start)

    def _visits(self, visit: Visit, parts: Sequence[int]) -> Iterator[Summary]:
        """If there are parts and memory enough, each thread takes a part of its own: then nothing is left serial."""
        threads = pool.size()
        lanes = threads if 4 * threads <= len(parts) and (threads + 1) * self.block_bytes <= self.limit / 4 else 1

        def work(at: int, reading: Future[Part]) -> Summary:
            with pool.threads(threads // lanes):
                summary = visit(reading.result())
            shard, start, stop = self._parts[at]
            shard.release(start, stop)
            return summary

        reader, workers = ThreadPoolExecutor(1, "centroidal-reader"), ThreadPoolExecutor(lanes, "centroidal-visitor")
        readings = ((at, reader.submit(self._read, not visit.is_sparse, at)) for at in parts)
        # One lane is this thread, where Ctrl-C reaches it soonest.
        jobs = (
            workers.submit(work, *pair).result if lanes > 1 else functools.partial(work, *pair) for pair in readings
        )
        try:
            window = collections.deque(itertools.islice(jobs, lanes))
            for done in range(len(parts)):
                progress.report(f"pass {self.passes}", done, len(parts))
                window.extend(itertools.islice(jobs, 1))
                yield window.popleft()()
        finally:
            workers.shutdown(cancel_futures=True)
            reader.shutdown(cancel_futures=True)

    def fold(self, visit: Visit, parts: Sequence[int]) -> Summary:
        return merged(visit.merge, self._visits(visit, parts))

    def each(self, visit: Visit) -> Iterator[Summary]:
        self.passes += 1
        return self._visits(visit, self.filled_parts())

    def deliver(self, visit: Visit, like: Array) -> Array:
        """In memory if that takes little of the limit, or else mapped from a temporary file."""
        shape = (int(self.starts[-1]), *like.shape[1:])
        if math.prod(shape) * like.itemsize <= self.limit / 32:
            return np.concatenate([values for (values,) in self.each(visit)])
        with tempfile.TemporaryFile(prefix="centroidal-") as file:
            for (values,) in self.each(visit):
                file.write(np.ascontiguousarray(values, like.dtype).data)
            file.flush()
            return np.memmap(file, like.dtype, "r+", shape=shape)
