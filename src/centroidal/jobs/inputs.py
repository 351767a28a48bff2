"""A job's input: the table, the space in which its rows are measured, and further files in that space."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.estimators.sources import FileName as FileName
from centroidal.estimators.table_model import standard_units
from centroidal.files.header import column_names
from centroidal.files.selection import choose
from centroidal.files.table import Request, Table, check_placed_width, open_table, vector_length
from centroidal.jobs.reading import Reading, Scale
from centroidal.jobs.streamed import Home, open_streamed
from centroidal.rows.products import by_blocks
from centroidal.rows.protocol import Doubles
from centroidal.rows.spread.blocks import rowwise
from centroidal.runtime import progress

_LATITUDE, _LONGITUDE = re.compile("(?i)lat(itude)?"), re.compile("(?i)lo?ng?|longitude")


def as_path(name: FileName | None) -> Path | None:
    return None if name is None else Path(name)


@dataclass(frozen=True)
class Source:
    table: Table
    metric: str
    scale: Scale
    notes: list[str]


def _on_the_globe(table: Table) -> Table | None:
    """The table with latitude first, if its two columns are named as latitude and longitude."""
    if len(table.columns) == 2 and _LONGITUDE.fullmatch(table.columns[0]) and _LATITUDE.fullmatch(table.columns[1]):
        table = replace(
            table, values=rowwise(np.fliplr, table.values), columns=table.columns[::-1], fields=table.fields[::-1]
        )
    named = len(table.columns) == 2 and _LATITUDE.fullmatch(table.columns[0]) and _LONGITUDE.fullmatch(table.columns[1])
    return table if named else None


def _check_degrees(table: Table) -> None:
    for at, (most, hint) in enumerate(
        [(90, "a latitude. Are --lat and --lon swapped?"), (360, "a longitude in degrees.")]
    ):
        if len(table.columns) == 2 and not table.shards and (beyond := np.abs(table.values[:, at]) > most).any():
            row = np.flatnonzero(table.used)[beyond.argmax()] + 1
            raise ValueError(
                f"Column {table.columns[at]!r} has {table.values[beyond.argmax(), at]:g} in data row {row}, "
                f"which is not {hint}"
            )


@contextlib.contextmanager
def open_rows_of(
    path: Path, request: Request, home: Home | None, by_place: int | None = None, vector: int | None = None
) -> Iterator[Table]:
    """As `open_table` but, given a `home`, streamed if need be."""
    whole = replace(request, columns=None) if vector or by_place else request
    with open_streamed(path, whole, home) if home else contextlib.nullcontext() as streamed:
        if not streamed:
            with open_table(path, request, by_place, vector) as table:
                yield table
            return
        check_placed_width(path, len(streamed.columns), vector or by_place)
        if by_place and not vector and list(request.columns or ()) != (names := column_names(None, by_place)):
            places = choose(names, request.columns or names)
            streamed = replace(streamed, values=streamed.values.map(partial(np.take, indices=places, axis=1)))
        yield streamed


@contextlib.contextmanager
def open_source(path: Path, reading: Reading, may_be_globe: bool = True, home: Home | None = None) -> Iterator[Source]:
    progress.report("reading", 0, 0)
    with open_rows_of(path, reading.request(), home) as table:
        metric, notes = reading.metric or ("great_circle" if reading.lat else "euclidean"), table.notes
        named = None if reading.lat or reading.xy else _on_the_globe(table)
        if named and (metric == "great_circle" or (may_be_globe and not (reading.metric or reading.scale))):
            table, metric = named, "great_circle"
        if metric == "great_circle":
            _check_degrees(table)
        plain = not table.mixed_units or reading.xy or named or metric in ("great_circle", "cosine", "hamming")
        scale = reading.scale or ("none" if plain else "standard")
        if (
            not named
            and scale == "standard"
            and all(any(map(word.fullmatch, table.columns)) for word in (_LATITUDE, _LONGITUDE))
        ):
            notes = [*notes, "Latitude and longitude were taken as plain numbers. For a map, pass --lat and --lon."]
        n, d = table.values.shape
        how = ", each standardized" if scale == "standard" else ", as places on the globe" * (metric == "great_circle")
        yield Source(
            table, metric, scale, [f"Used {n:,} row{'s' * (n > 1)} and {d:,} column{'s' * (d > 1)}{how}.", *notes]
        )


def standardize(source: Source) -> tuple[NDArray[Any], Doubles, Doubles]:
    """The rows as they are measured, the origin and the unit."""
    values, d = source.table.values, len(source.table.columns)
    if source.scale == "none":
        return values, np.zeros(d), np.ones(d)
    origin, unit = standard_units(values, source.table.weights)
    return by_blocks(values, 1 + 2**15 // d, lambda block: (block - origin) / unit), origin, unit


def rows_like(path: Path, source: Source, reading: Reading) -> NDArray[Any]:
    """All rows of a file of centers, none of which may be skipped."""
    with open_table(
        path,
        Request(source.table.fields, None, reading.decimal),
        source.table.width,
        vector_length(source.table.columns, source.table.fields),
    ) as table:
        if not table.used.all():
            raise ValueError(f"{path} lacks a value in data row {table.used.argmin() + 1}.")
        if len(table.columns) != len(source.table.columns):
            raise ValueError(f"{path} has {len(table.columns)} columns, but the data has {len(source.table.columns)}.")
        return np.array(table.values)
