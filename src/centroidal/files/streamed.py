"""Results for rows that are not in memory, written as they come."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files.export import free_names
from centroidal.files.output import replacing
from centroidal.files.streams import STANDARD

ENDINGS = (".npy", ".parquet", ".csv")


def write_array(path: Path, n: int, chunks: Iterable[NDArray[Any]], dtype: type) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (n,)}
        )
        for chunk in chunks:
            file.write(np.ascontiguousarray(chunk, dtype).data)


def _tables(shards: Sequence[Any], chunks: Iterable[Mapping[str, NDArray[Any]]], flat: bool) -> Iterator[Any]:
    """A Parquet shard's own columns come first: all, or if `flat` those that hold no lists."""
    import pyarrow as pa

    own = ((shard.name, batch) for shard in shards if hasattr(shard, "batches") for batch in shard.batches())
    batch: Any = ()
    schema = None
    for chunk in chunks:
        found = pa.table(
            {key: pa.array(values, mask=~(values >= -(key != "runner_up"))) for key, values in chunk.items()}
        )
        while len(found) and shards and hasattr(shards[0], "batches"):
            if not len(batch):
                name, whole = next(own)
                batch = pa.table(whole).select(
                    [f.name for f in whole.schema if not (flat and pa.types.is_nested(f.type))]
                )
                schema = schema or batch.schema
                if set(batch.schema.names) != set(schema.names):
                    raise ValueError(f"{name} has other columns than the first shard, so its rows cannot join theirs.")
                batch = batch.select(schema.names).cast(schema)
            count = min(len(batch), len(found)) if batch.num_columns else len(found)
            names = free_names(found.schema.names, batch.schema.names)
            yield pa.table(batch[:count].columns + found[:count].columns, batch.schema.names + names)
            batch, found = batch[count:], found[count:]
        if len(found):
            yield found


def write_table(path: Path, shards: Sequence[Any], chunks: Iterable[Mapping[str, NDArray[Any]]]) -> None:
    """Parquet or CSV. NaN, and a runner-up of -1, leave a cell empty."""
    from pyarrow import csv, parquet

    flat = path.suffix.lower() != ".parquet"
    with contextlib.ExitStack() as stack:
        target = (
            sys.stdout.buffer
            if path == STANDARD
            else stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        )
        writer = None
        for table in _tables(shards, chunks, flat):
            options = {"write_options": csv.WriteOptions(quoting_style="needed")} if flat else {}
            writer = writer or stack.enter_context(
                (csv.CSVWriter if flat else parquet.ParquetWriter)(target, table.schema, **options)
            )
            writer.write_table(table)
