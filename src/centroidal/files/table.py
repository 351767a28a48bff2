"""A user's file as a matrix to cluster: which columns and rows it takes, and the way back to the file's rows."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files.header import column_names, take_header
from centroidal.files.numbers import Decimal, Reading, read_columns
from centroidal.files.sheet import Sheet, open_sheet

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index|unnamed: 0|cluster(_\d+)?)|.*[a-z](ID|Id)")


@dataclasses.dataclass(frozen=True)
class Table:
    values: NDArray[Any]  # the rows and columns in use
    columns: list[str]
    used: NDArray[np.bool_]  # for each row of the file
    mixed_units: bool  # the columns are separate measurements, not the axes of one space
    notes: list[str]  # what was left out, and why
    write: Callable[[Path, NDArray[np.int32]], None]  # every row of the file, with its label; -1 leaves that empty


def choose(names: list[str], wanted: Sequence[str]) -> list[int]:
    """The places of the columns that the user has named."""
    for name in wanted:
        if name not in names:
            raise ValueError(f"There is no column {name!r}. The columns are {listing(names)}.")
    return [names.index(name) for name in dict.fromkeys(wanted)]


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:20])
    return shown if len(names) <= 20 else f"{shown} and {len(names) - 20:,} more"


def _reason_to_omit(sheet: Sheet, name: str, column: int, reading: Reading) -> str | None:
    values = reading.values
    if reading.count <= len(reading.words):
        return "text" if len(reading.words) else "empty"
    if _IDENTIFIER.fullmatch(name) or (column == 0 and len(values) > 9 and (np.diff(values) == 1).all()):
        return "identifier"
    if sheet.db.sql(f"FROM (FROM cells LIMIT 1000) WHERE regexp_full_match(c{column}, '0[0-9]{{2,}}')").fetchall():
        return "identifier"
    return "constant" if np.nanmin(values) == np.nanmax(values) and not len(reading.words) else None


def _check_width(sheet: Sheet, header: list[str | None] | None) -> None:
    """A cell past the header's last name means that its row, or the header, is out of line."""
    if header and not (header[-1] or "").strip():
        named = max(at for at, name in enumerate(header) if (name or "").strip()) + 1
        beyond = ", ".join(f"c{at}" for at in range(named, sheet.width))
        if len(rows := np.flatnonzero(sheet.column(f"trim(concat({beyond})) <> ''"))):
            raise ValueError(
                f"There are more cells in data row {rows[0] + 1} than names in the header. Name every column, and put "
                f"quotes around cells that hold {sheet.delimiter!r}."
            )


def _check_cells(sheet: Sheet, name: str, column: int, reading: Reading) -> None:
    faults = np.union1d(reading.words, np.flatnonzero(np.isinf(reading.values)))
    if len(faults):
        raise ValueError(
            f"Column {name!r} has {sheet.cell(int(faults[0]), column)[:60]!r} in data row {faults[0] + 1}, which is "
            "not a finite number. Correct or empty that cell, or choose other columns with --columns."
        )


def _check_totals(values: NDArray[np.float64]) -> None:
    last, above = values[-1], values[:-1]
    sums = np.nansum(above, axis=0)
    telling = ~np.isnan(last) & (np.abs(sums) > 1.5 * np.nan_to_num(np.abs(above)).max(axis=0, initial=0))
    agreeing = np.count_nonzero(np.isclose(last, sums, rtol=1e-4, atol=0) & telling)
    if len(above) > 3 and 2 * agreeing > np.count_nonzero(telling):
        raise ValueError(f"The last row, data row {len(values)}, holds the totals of the rows above it. Remove it.")


def _free_name(names: list[str]) -> str:
    return next(name for n in range(1, len(names) + 2) if (name := "cluster" + f"_{n}" * (n > 1)) not in names)


@contextlib.contextmanager
def open_text_table(path: Path, wanted: Sequence[str] | None, decimal: Decimal | None) -> Iterator[Table]:
    """Take the `wanted` columns or else those that hold measurements, and the rows that have a value in each."""
    with open_sheet(path) as sheet:
        header, titles = take_header(sheet)
        if not sheet.rows(1):
            raise ValueError(f"{path} has no rows of data.")
        names = column_names(header, sheet.width)
        _check_width(sheet, header)
        notes = [f"Passed over {titles} title row{'s' * (titles > 1)} above the header."] * (titles > 0)
        notes += ["The file has no header, so its columns are named by their places."] * (header is None)
        columns = choose(names, wanted) if wanted else list(range(sheet.width))
        readings = dict(zip(columns, read_columns(sheet, names, columns, decimal), strict=True))
        omitted: dict[str, list[str]] = {}
        for column in () if wanted else columns:
            if reason := _reason_to_omit(sheet, names[column], column, readings[column]):
                omitted.setdefault(reason, []).append(names[column])
                del readings[column]
        if omitted:
            notes.append(f"Left out: {'; '.join(f'{listing(group)} ({why})' for why, group in omitted.items())}.")
        if not readings:
            raise ValueError(f"{path} has no column of measurements to cluster. {notes[-1]}")
        values = np.column_stack([reading.values for reading in readings.values()])
        _check_totals(values)
        for column, reading in readings.items():
            _check_cells(sheet, names[column], column, reading)

        def write(out: Path, labels: NDArray[np.int32]) -> None:
            sheet.write(out, header and [*header, _free_name(names)], labels)

        yield complete_rows(
            Table(values, [names[at] for at in readings], np.ones(len(values), bool), True, notes, write)
        )


def complete_rows(table: Table) -> Table:
    """Skip the rows that lack a value."""
    if table.values.dtype.kind != "f" or not np.isnan(table.values.min()):
        return table
    gaps = np.isnan(table.values)
    used = ~gaps.any(axis=1)
    where = listing(
        [f"{name} ({count:,})" for name, count in zip(table.columns, gaps.sum(axis=0), strict=True) if count]
    )
    if not used.any():
        raise ValueError(f"Every row lacks a value, in {where}. Choose other columns with --columns.")
    skipped = int(np.count_nonzero(~used))
    note = f"Skipped {skipped:,} row{'s' * (skipped > 1)} with missing values, in {where}."
    return dataclasses.replace(table, values=table.values[used], used=used, notes=[*table.notes, note])
