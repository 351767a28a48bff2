"""A job's input and output when its rows are streamed from disk, or lie on a Dask cluster."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.estimators import catalog, sources
from centroidal.estimators.streaming import portable
from centroidal.files import shards, streamed
from centroidal.files.output import check_destinations
from centroidal.files.table import Request, Table
from centroidal.rows.spread.local import LocalStore

_MOST_SWELLING = 100  # of a Parquet file, when it is decoded


@dataclass(frozen=True)
class Home:
    """The options that say where the rows are to be while they are used."""

    memory_limit: sources.MemoryLimit = None
    scheduler: str | None = None
    always: bool = False  # stream even what would fit in memory
    once: bool = False  # one pass is all that is needed


def _find(path: Path, request: Request, home: Home) -> shards.Shards | None:
    """None if the file is to be read whole."""
    limit, forced = sources.as_limit(home.memory_limit), home.always or home.scheduler or shards.is_many(path)
    if not forced:
        kind, size = (shards.kind_of(path), path.stat().st_size) if path.is_file() else (None, 0)
        if not kind or sources.fits(size * (_MOST_SWELLING if kind == "parquet" else 1), limit):
            return None
    found = shards.open_shards(path, request)
    size = (
        sum(shard.shape[0] for shard in found.shards)
        * len(found.columns)
        * (8 if found.mixed_units else found.shards[0].dtype.itemsize)
    )
    return found if forced or found.width or not sources.fits(size, limit) else None


@contextlib.contextmanager
def _connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("--scheduler needs Dask: install Centroidal with its [dask] extra.") from error
    with Client(address, timeout=10) as client:
        if not client.nthreads():
            client.wait_for_workers(1, timeout=30)
        yield


@contextlib.contextmanager
def open_streamed(path: Path, request: Request, home: Home) -> Iterator[Table | None]:
    """A table whose values are `Blocks`, or None if the file is to be read whole."""
    if not (found := _find(path, request, home)):
        yield None
        return
    limit = sources.as_limit(home.memory_limit)
    with _connected(home.scheduler) if home.scheduler else contextlib.nullcontext():
        if home.scheduler:
            from centroidal.rows.spread.cluster import from_shards

        store = from_shards(found.shards, limit, home.once) if home.scheduler else LocalStore(found.shards, None, limit)
        with sources.in_blocks(store) as pair:
            values, weights = pair
            yield Table(
                values, found.columns, found.fields, weights, np.broadcast_to(True, len(values)), found.mixed_units,
                found.width, found.notes, None, found.shards,
            )  # fmt: skip


def check_output(out: Path | None, table: Table, source: Path) -> None:
    """Also refuses a file that the next run would take for a shard."""
    if out and table.shards:
        check_destinations([(out, streamed.ENDINGS)], [Path(shard.name) for shard in table.shards])
        inside = source.resolve() in out.resolve().parents or out.resolve().match(str(source.absolute()))
        if inside and out.suffix.lower() != ".csv":
            raise ValueError(f"{out} would lie among the shards of {source}: write it somewhere else.")


def write_rows(table: Table, path: Path, estimator: Any, X: Any) -> None:
    """As for a table in memory, .npy gets the labels alone."""
    if path.suffix.lower() == ".npy":
        streamed.write_array(path, len(X), estimator.predict(X).stream(), np.int32)
    else:
        found = X.map(partial(catalog.measure_rows, portable(estimator))).stream()
        streamed.write_table(path, table.shards, (catalog.as_columns(estimator, chunk) for chunk in found))


def write_picks(path: Path, rows: Any, radii: Any) -> None:
    if path.suffix.lower() == ".npy":
        streamed.write_array(path, len(rows), [rows], np.int64)
    else:
        streamed.write_table(path, (), [{"index": rows, "radius": radii}])
