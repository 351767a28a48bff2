"""A user's file as a matrix to cluster: which columns and rows it takes, and the way back to the file's rows."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files import arrays, selection, streams
from centroidal.files.formats import open_sheet
from centroidal.files.header import column_names
from centroidal.files.numbers import Decimal, read_columns, read_vectors
from centroidal.files.selection import choose, listing
from centroidal.files.sheet import Sheet, database


@dataclasses.dataclass(frozen=True)
class Request:
    columns: Sequence[str] | None = None  # by default, those that hold measurements
    weight: str | None = None
    decimal: Decimal | None = None
    sheet: str | None = None

    def places(self, names: list[str]) -> tuple[list[int], list[int]]:
        """Of the columns that are asked for, and of the weight if there is one."""
        weight = choose(names, [self.weight]) if self.weight else []
        others = [at for at in range(len(names)) if at not in weight]
        return choose(names, self.columns) if self.columns else others, weight


@dataclasses.dataclass(frozen=True)
class Table:
    values: Any  # the rows and columns in use: an array, or `Blocks`
    columns: list[str]
    fields: list[str]  # the file's own columns among those; one of vectors is many `columns`
    weights: Any  # of the same kind, or None
    used: NDArray[np.bool_]  # for each row of the file
    mixed_units: bool  # the columns are separate measurements, not the axes of one space
    width: int | None  # of a file whose columns have no names
    notes: list[str]  # what was left out, and why
    sheet: Any  # gives the whole file; for an array, with its columns only if asked
    shards: Sequence[Any] = ()  # in its place, if the rows are streamed

    def file_rows(self, rows: Any) -> Any:
        """The file's numbers for some of the rows in use."""
        return rows if self.shards else np.flatnonzero(self.used)[rows]


def vector_length(columns: list[str], fields: list[str]) -> int | None:
    return None if columns == fields else len(columns)


def _from_array(array: NDArray[Any], request: Request, sheet: Callable[[bool], Sheet]) -> Table:
    names = column_names(None, array.shape[1])
    places, weight = request.places(names)
    values, fields = array if places == list(range(len(names))) else array[:, places], [names[at] for at in places]
    weights = array[:, weight[0]].astype(np.float64) if weight else None
    return Table(values, fields, fields, weights, np.ones(len(array), bool), False, len(names), [], sheet)


def _from_sheet(sheet: Sheet, name: Path, request: Request) -> Table:
    if not (first_rows := sheet.rows(max(20, min(1000, 50_000 // sheet.width)))):
        raise ValueError(f"{name} has no rows of data.")
    selection.check_width(sheet)
    names, omitted = column_names(sheet.header, sheet.width), dict[str, list[str]]()
    places, weight = request.places(names)
    vectors = [at for at in places if sheet.kinds[at] == "vector"]
    if len(vectors) > 1 or (vectors and request.columns and len(places) > 1):
        raise ValueError(
            f"Choose one column of vectors, alone, with --columns: {listing([names[at] for at in vectors])}."
        )
    if vectors and len(places) > 1:
        omitted["beside vectors"] = [names[at] for at in places if at not in vectors]
    places = [] if vectors else places
    asked = list(dict.fromkeys(places + weight))
    readings = dict(zip(asked, read_columns(sheet, names, asked, request.decimal), strict=True))
    for at in () if request.columns else places.copy():
        if reason := selection.reason_to_omit(names, at, readings[at], first_rows):
            omitted.setdefault(reason, []).append(names[at])
            places.remove(at)
            del readings[at]
    notes = sheet.notes + [f"Left out: {'; '.join(f'{listing(v)} ({why})' for why, v in omitted.items())}."] * bool(
        omitted
    )
    if not (places or vectors):
        raise ValueError(f"{name} has no column of measurements to cluster. {' '.join(notes[-1:])}")
    selection.check_totals({names[at]: reading for at, reading in readings.items()})
    for at in readings:
        selection.check_cells(sheet, names[at], at, readings[at])
    weights, fields = readings[weight[0]].values if weight else None, [names[at] for at in vectors or places]
    if vectors:
        values = read_vectors(sheet, fields[0], vectors[0])
    else:  # column by column, so that no value is held twice
        values = np.empty((len(readings[places[0]].values), len(places)), order="F")
        for column, at in enumerate(places):
            values[:, column] = readings.pop(at).values
    columns = [f"{fields[0]}[{at}]" for at in range(values.shape[1])] if vectors else fields
    width = None if sheet.header else sheet.width
    return Table(
        values, columns, fields, weights, np.ones(len(values), bool), not vectors, width, notes, lambda _: sheet
    )


def _complete_rows(table: Table, weight: str | None) -> Table:
    """Skip the rows that lack a value."""
    weights = np.zeros(len(table.values)) if table.weights is None else table.weights
    if (weights < 0).any():
        raise ValueError(f"Column {weight!r} has a negative weight in data row {(weights < 0).argmax() + 1}.")
    if table.weights is not None and not 0 < np.nansum(weights[~np.isnan(table.values).any(axis=1)]) < np.inf:
        raise ValueError(f"The weights in column {weight!r} must be finite, and not all 0 or missing.")
    if not (np.isnan(weights.min()) or (table.values.dtype.kind == "f" and np.isnan(table.values.min()))):
        return table
    gaps = np.c_[np.isnan(table.values), np.isnan(weights)]
    used, counts = ~gaps.any(axis=1), zip([*table.columns, weight], gaps.sum(axis=0), strict=True)
    where = listing(
        [f"{name} ({count:,})" for name, count in counts if count] if table.fields == table.columns else table.fields
    )
    if not used.any():
        raise ValueError(f"Every row lacks a value, in {where}. Choose other columns with --columns.")
    skipped = int(np.count_nonzero(~used))
    notes = [*table.notes, f"Skipped {skipped:,} row{'s' * (skipped > 1)} with missing values, in {where}."]
    kept = None if table.weights is None else weights[used]
    return dataclasses.replace(table, values=table.values[used], weights=kept, used=used, notes=notes)


def check_placed_width(name: Path, width: int, expected: int | None) -> None:
    if expected and width != expected:
        raise ValueError(f"{name} has {width} columns, but {expected} are expected: with no names, they go by place.")


def _placed(request: Request, name: Path, width: int, expected: int | None, names: list[str] | None = None) -> Request:
    """The request for a file that has to be as wide as one with no header, in this file's own names."""
    check_placed_width(name, width, expected)
    places = choose(column_names(None, width), request.columns or ()) if names else []
    return dataclasses.replace(request, columns=[names[at] for at in places]) if names else request


@contextlib.contextmanager
def open_table(name: Path, request: Request, by_place: int | None = None, vector: int | None = None) -> Iterator[Table]:
    """A file of any kind that is read, or "-" for standard input.

    `by_place` is the width that it must have. An array may stand in for a column of vectors of the length `vector`.
    """
    with (
        tempfile.TemporaryDirectory(prefix="centroidal-", ignore_cleanup_errors=True) as scratch,
        database(folder := Path(scratch), name) as db,
    ):
        path = streams.unpacked(name, folder)
        if arrays.is_array_file(path, name):
            array = arrays.read_array(path, name)
            request = _placed(
                dataclasses.replace(request, columns=None) if vector else request,
                name,
                array.shape[1],
                vector or by_place,
            )
            table = _from_array(
                array, request, lambda whole: arrays.array_sheet(db, folder, array if whole else array[:, :0])
            )
        else:
            sheet = open_sheet(db, path, name, folder, request.sheet)
            if by_place and sheet.kinds.count("vector") == 1:  # as for an array
                request = dataclasses.replace(request, columns=None)
            elif by_place:
                request = _placed(request, name, sheet.width, by_place, column_names(sheet.header, sheet.width))
            table = _from_sheet(sheet, name, request)
        table = _complete_rows(table, request.weight)
        yield table
