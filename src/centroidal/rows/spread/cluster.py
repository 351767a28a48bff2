"""The chunks of a Dask array. They stay on the workers, and a pass is tasks on them, and a fixed tree of merges."""

import contextlib
import operator
import pickle
import secrets
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef

from centroidal.rows.spread.local import Shard, cut
from centroidal.rows.spread.shelf import Shelf
from centroidal.rows.spread.store import Array, Merge, Part, Store, Summary, Visit, frame_names, merged
from centroidal.runtime import memory, pool, progress

_FAN_IN = 16
_BLOCK_BYTES = 2**28
_MOST_REPEATED = 2**22  # bytes of a visit, over all tasks; a larger one is sent to each worker once
_SHELVES: list[Shelf] = []  # of this process, if it is a worker
Place = tuple[int, int, str, int]  # a chunk's first row, its length, its file, and its first row in that


def _shelf() -> Shelf | None:
    """A quarter of a worker's memory."""
    if not _SHELVES:
        with contextlib.suppress(ImportError, ValueError):  # this is no worker
            from distributed import get_worker

            _SHELVES.append(Shelf((get_worker().memory_manager.memory_limit or memory.total() / 4) / 4))
    return _SHELVES[0] if _SHELVES else None


def _forget() -> None:
    _SHELVES.clear()


def _visit(visit: bytes, place: Place, chunk: Any, weights: Any = None) -> Summary:
    (start, length, file, first), raw = place, np.asarray(chunk)
    if raw.ndim != 2 or len(raw) != length or (weights is not None and np.shape(weights) != (length,)):
        raise ValueError(f"The chunk from row {start} has the shape {raw.shape}, but was said to have {length} rows.")
    with pool.threads(1):  # Dask has a thread for each core
        return pickle.loads(visit)(Part(start, raw, weights, _shelf(), False, file, first))


def _column(chunk: Any, visit: bytes, places: list[Place], like: Array, block_id: tuple[int, ...]) -> Array:
    return _visit(visit, places[block_id[0]], chunk)[0] if len(chunk) else like[:0]


def _visit_batch(visit: bytes, places: list[Place], *chunks: Any) -> dict[int, Summary]:
    """By their first rows. Any weights follow the chunks."""
    return {place[0]: _visit(visit, place, *chunks[at :: len(places)]) for at, place in enumerate(places)}


def _in_order(*batches: dict[int, Summary]) -> list[Summary]:
    return [summary for _, summary in sorted(item for batch in batches for item in batch.items())]


def _merge(merge: Merge, *batches: dict[int, Summary]) -> dict[int, Summary]:
    return {min(map(min, batches)): merged(merge, _in_order(*batches))}


def _as_array(X: Any, name: str, ndim: int) -> Any:
    """With whole rows in each chunk."""
    if not isinstance(X, da.Array):
        kinds = list(X.dtypes.items()) if X.ndim == 2 else [(X.name, X.dtype)]
        for column, kind in kinds:
            if kind.kind not in "fiub":
                raise ValueError(f"Column {column!r} of {name} is not numeric: it holds {kind}.")
        X = X.astype(np.float32 if all(kind == np.float32 for _, kind in kinds) else np.float64).to_dask_array()
    if X.ndim != ndim or X.dtype.kind not in "fiub" or not isinstance(X._meta, np.ndarray):
        raise ValueError(f"{name} must be a dense {ndim}-D array of real numbers, got {X.dtype} of shape {X.shape}.")
    X = X if X.dtype.itemsize <= 8 and X.dtype.isnative else X.astype(np.float64)
    return X.rechunk({1: -1}) if ndim == 2 and X.numblocks[1] > 1 else X.copy()


def _with_sizes(X: Any) -> Any:
    return X.compute_chunk_sizes() if np.isnan(X.shape).any() else X


def _persisted(X: Any) -> Any:
    """Under new keys: the release of an earlier fit's could reach the scheduler after this request for them."""
    from distributed import Future

    graph = X.__dask_graph__()
    if len(graph) == X.npartitions and all(isinstance(node, Future) for node in graph.values()):
        return X
    return X.map_blocks(np.asarray, name=f"centroidal_rows-{secrets.token_hex(12)}", meta=X._meta).persist()


def _client() -> Any:
    return getattr(dask.base.get_scheduler(), "__self__", None)


class DaskStore(Store):
    """On a distributed cluster the array is persisted while the store is open, unless it is `read_once`."""

    def __init__(
        self, X: Any, weights: Any, limit: float, read_once: bool = False, files: Sequence[tuple[str, int]] = ()
    ) -> None:
        self.limit, self.block_bytes, self._client = limit, _BLOCK_BYTES, _client()
        self.columns = frame_names(X)
        self._lazy = _as_array(X, "X", 2)
        held = self._client and not read_once
        self._arrays = [_with_sizes(_persisted(self._lazy) if held else self._lazy)]
        self._lazy._chunks = chunks = self._arrays[0].chunks
        if 0 in self._lazy.shape:
            raise ValueError(f"X must have rows and columns, but has the shape {self._lazy.shape}.")
        if weights is not None:
            self._arrays.append(self._aligned(weights, chunks[0]))
        self.starts, self.is_weighted = np.cumsum([0, *chunks[0]]), weights is not None
        spans = zip(self.starts.tolist(), chunks[0], files or [("", 0)] * len(chunks[0]), strict=False)
        self._places = [(start, length, *file) for start, length, file in spans]
        self._graph = {key: node for array in self._arrays for key, node in array.__dask_graph__().items()}
        self._threads = sum(self._client.nthreads().values()) if self._client else pool.size()
        self._homes = self._find_homes() if held else {}
        first = self.filled_parts()[0]
        row = self._get({"head": Task("head", operator.getitem, self._chunk(0, first), slice(1))}, ["head"])[0]
        self.head = Part(0, np.array(row), None, None, file=self._places[first][2])

    def _aligned(self, weights: Any, lengths: tuple[int, ...]) -> Any:
        lazy = dask.is_dask_collection(weights)
        array: Any = _with_sizes(_as_array(weights, "sample_weight", 1)) if lazy else np.asarray(weights, np.float64)
        if array.shape != (sum(lengths),):
            raise ValueError(f"sample_weight has shape {array.shape}, but X has {sum(lengths)} rows.")
        array = array.rechunk((lengths,)) if lazy else da.from_array(array, (lengths,))
        return _persisted(array) if self._client else array

    def _chunk(self, array: int, at: int) -> TaskRef:
        return TaskRef((self._arrays[array].name, at, *[0] * (array == 0)))

    def _get(self, tasks: dict[Any, Any], keys: list[Any]) -> list[Any]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return list(dask.base.get_scheduler(collections=self._arrays)(self._graph | tasks, keys))

    def _find_homes(self) -> dict[int, str]:
        """The worker that holds each chunk, for now."""
        from distributed import futures_of, wait

        wait(futures := futures_of(self._arrays[0]))
        return {key[1]: min(workers) for key, workers in self._client.who_has(futures).items() if workers}

    def _batches(self, parts: Sequence[int]) -> Iterator[list[int]]:
        """A task costs milliseconds, so it takes several of one worker's chunks, but no more than a thread's share."""
        size, by_home = -(-len(parts) // max(self._threads, 1)), defaultdict[Any, list[int]](list)
        for at in parts:
            by_home[self._homes.get(at, at)].append(at)
        return (held[at : at + size] for held in by_home.values() for at in range(0, len(held), size))

    def _tasks(self, visit: Visit, parts: Sequence[int]) -> tuple[dict[Any, Any], list[list[Any]]]:
        """And their keys, for each group of consecutive parts."""
        name, sent, tasks, groups = secrets.token_hex(12), cloudpickle.dumps(visit), dict[Any, Any](), list[list[Any]]()
        if len(sent) * len(parts) > _MOST_REPEATED:
            shared = f"centroidal_model-{name}"
            tasks[shared], sent = Task(shared, bytes, sent), TaskRef(shared)
        for first in range(0, len(parts), _FAN_IN):
            groups.append([])
            for batch in self._batches(parts[first : first + _FAN_IN]):
                groups[-1].append(key := (f"centroidal{visit.task.__name__}-{name}", batch[0]))
                chunks = (self._chunk(array, at) for array in range(len(self._arrays)) for at in batch)
                tasks[key] = Task(key, _visit_batch, sent, [self._places[at] for at in batch], *chunks)
        return tasks, groups

    def fold(self, visit: Visit, parts: Sequence[int]) -> Summary:
        progress.report(f"pass {self.passes}", 0, 0)
        tasks, groups = self._tasks(visit, parts)
        while len(groups) > 1:
            name = f"centroidal_merge-{secrets.token_hex(12)}"
            keys = [(name, at) for at in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                tasks[key] = Task(key, _merge, visit.merge, *map(TaskRef, group))
            groups = [keys[at : at + _FAN_IN] for at in range(0, len(keys), _FAN_IN)]
        return merged(visit.merge, _in_order(*self._get(tasks, groups[0])))

    def each(self, visit: Visit) -> Iterator[Summary]:
        parts, step = self.filled_parts(), 2 * max(self._threads, 1)
        for at in range(0, len(parts), step):
            progress.report("labelling", at, len(parts))
            tasks, groups = self._tasks(visit, parts[at : at + step])
            yield from _in_order(*self._get(tasks, [key for group in groups for key in group]))

    def deliver(self, visit: Visit, like: Array) -> Any:
        """Lazily, from the array as it was given, so that nothing stays persisted for its sake."""
        shape = {"chunks": (self._lazy.chunks[0], *like.shape[1:]), "drop_axis": None if like.ndim == 2 else 1}
        arguments = {"visit": cloudpickle.dumps(visit), "places": self._places, "like": like}
        return self._lazy.map_blocks(_column, dtype=like.dtype, meta=like[:0], **shape, **arguments)

    def close(self) -> None:
        self._arrays, self._graph = [], {}
        if self._client and self._client.status == "running" and self.passes:
            self._client.run(_forget, on_error="ignore")


def _read(shard: Shard, start: int, stop: int, which: int) -> Array:
    return np.array(shard.read(start, stop)[which])


def from_shards(shards: Sequence[Shard], limit: float, read_once: bool) -> DaskStore:
    """The workers read the files themselves, under the same names."""
    parts, name = cut(shards, _BLOCK_BYTES / 2), secrets.token_hex(12)
    lengths, arrays = tuple(stop - start for _, start, stop in parts), []
    for which, dtype in enumerate([shards[0].dtype, np.dtype(float)][: 1 + shards[0].is_weighted]):
        keys = [(f"read{which}-{name}", at, *[0] * (which == 0)) for at in range(len(parts))]
        graph = {key: Task(key, _read, *part, which) for key, part in zip(keys, parts, strict=True)}
        arrays.append(da.Array(graph, keys[0][0], (lengths, shards[0].shape[1:])[: 2 - which], dtype))
    files = [(shard.name, start) for shard, start, _ in parts]
    return DaskStore(arrays[0], arrays[1] if arrays[1:] else None, limit, read_once, files)
