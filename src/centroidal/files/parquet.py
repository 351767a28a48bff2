"""A Parquet file as a shard. Rows are decoded in order, a few at a time, however large its row groups are."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from centroidal.files.header import column_names
from centroidal.files.selection import choose

_BATCH_VALUES = 2**18


@contextlib.contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is not a whole Parquet file of numbers: {error}") from error


def _number_type(kind: Any) -> np.dtype[Any]:
    return np.dtype({pa.float16(): np.float16, pa.float32(): np.float32, pa.uint8(): np.uint8}.get(kind, np.float64))


def _numbers(values: Any) -> NDArray[Any]:
    """A missing one is NaN."""
    kind = np.dtype(float) if values.null_count else _number_type(values.type)
    return values.cast(pa.from_numpy_dtype(kind), safe=False).to_numpy(zero_copy_only=False)


class ParquetShard:
    """Implements `Shard`, once its columns have been selected."""

    is_mapped, is_weighted = False, False

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path.resolve()
        with _named(self.name), self._open() as file:
            self._schema, groups = file.schema_arrow, range(file.num_row_groups)
            self._starts = np.cumsum([0, *(file.metadata.row_group(at).num_rows for at in groups)])
        self.shape, self.dtype = (int(self._starts[-1]), 0), np.dtype(np.float64)
        self._fields: list[str] = []
        self._cursor: tuple[int, Any, Iterator[Any]] | None = None  # the next row, its batch, and those to come

    def _open(self) -> Any:
        return pq.ParquetFile(self._path, buffer_size=2**16, pre_buffer=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cursor": None}

    def select(self, fields: list[str], width: int, weight: str | None) -> None:
        """One of the `fields` may be a column of vectors, as wide as all of them."""
        try:
            places = choose(column_names(self._schema.names, len(self._schema)), fields + [weight or ""] * bool(weight))
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from error
        self._fields, self.is_weighted = [self._schema.names[at] for at in places], bool(weight)
        kinds = [self._schema.types[at] for at in places[: len(fields)]]
        self.shape = self.shape[0], width
        self.dtype = np.result_type(*(_number_type(getattr(kind, "value_type", kind)) for kind in kinds))

    def batches(self, start: int = 0, fields: list[str] | None = None) -> Iterator[Any]:
        """Of all columns by default."""
        group = int(self._starts.searchsorted(start, "right")) - 1
        skipped, size = start - int(self._starts[group]), max(64, _BATCH_VALUES // (self.shape[1] or 256))
        with _named(self.name), self._open() as file:
            for at in range(group, file.num_row_groups):  # one at a time, or Arrow holds on to the earlier ones
                for batch in file.iter_batches(size, [at], fields and list(dict.fromkeys(fields)), use_threads=False):
                    if skipped < len(batch):
                        yield batch[skipped:]
                    skipped = max(0, skipped - len(batch))

    def _fill(self, batch: Any, first: int, out: NDArray[Any]) -> None:
        fields = self._fields[: len(self._fields) - self.is_weighted]
        for at, column in enumerate(map(batch.column, fields)):
            if hasattr(column.type, "value_type"):
                lengths = pc.list_value_length(column).fill_null(0).to_numpy()
                if (wrong := lengths != out.shape[1]).any():
                    raise ValueError(
                        f"{self.name} has a vector of {lengths[wrong.argmax()]} values at row "
                        f"{first + wrong.argmax()}, but the first has {out.shape[1]}."
                    )
                values, target = _numbers(column.flatten()).reshape(out.shape), out
            else:
                values, target = _numbers(column), out[:, at]
            if target.dtype.kind != "f" and values.dtype.kind == "f":
                row = first + np.isnan(values).reshape(len(out), -1).any(axis=1).argmax()
                raise ValueError(f"{self.name} lacks a value at row {row}.")
            target[:] = values

    def read(self, start: int, stop: int) -> tuple[NDArray[Any], NDArray[Any] | None]:
        cursor, self._cursor = self._cursor, None
        batch: Any
        _, batch, rest = cursor if cursor and cursor[0] == start else (start, (), self.batches(start, self._fields))
        rows, weights, at = np.empty((stop - start, self.shape[1]), self.dtype), np.empty(stop - start), 0
        while at < len(rows):
            batch = batch if len(batch) else next(rest, None)
            if batch is None:
                raise ValueError(f"{self.name} has changed while it was being read.")
            some, batch = batch[: len(rows) - at], batch[min(len(batch), len(rows) - at) :]
            with _named(self.name):
                self._fill(some, start + at, rows[at : at + len(some)])
                weights[at : at + len(some)] = _numbers(some.column(self._fields[-1])) if self.is_weighted else 1
            at += len(some)
        self._cursor = (stop, batch, rest) if stop < self.shape[0] else None
        return rows, weights if self.is_weighted else None

    def release(self, start: int, stop: int) -> None:
        """Nothing is held."""

    def write_head(self, path: Path) -> None:
        """Its first rows, as a file."""
        pq.write_table(pa.Table.from_batches([next(self.batches())]), path)
