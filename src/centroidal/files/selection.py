"""Which of a sheet's columns hold measurements, and whether their cells can be trusted."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from centroidal.files.numbers import Reading
from centroidal.files.sheet import Sheet

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|index|unnamed: 0|__index_level_\d__|zip(.?code)?|post(al)?.?code|cluster(_\d+)?)"
    r"|.*[a-z](ID|Id)"
)
_ADDED = re.compile(r"(?:distance|runner_up|margin)((?:_\d+)?)")


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:20])
    return shown if len(names) <= 20 else f"{shown} and {len(names) - 20:,} more"


def choose(names: list[str], wanted: Sequence[str]) -> list[int]:
    """The places of the columns that the user has named. Case counts only where it tells two apart."""
    places, folded = {name: at for at, name in enumerate(names)}, [name.casefold() for name in names]
    for name in wanted:
        if name not in places:
            if folded.count(name.casefold()) != 1:
                raise ValueError(f"There is no column {name!r}. The columns are {listing(names)}.")
            places[name] = folded.index(name.casefold())
    return list(dict.fromkeys(places[name] for name in wanted))


def reason_to_omit(names: list[str], column: int, reading: Reading, first_rows: list[tuple[Any, ...]]) -> str | None:
    values, name = reading.values, names[column]
    if reading.count <= len(reading.words):
        return "text" if len(reading.words) else "empty"
    if 2 * reading.count < len(values) - len(reading.words):  # or most rows would be skipped for its sake
        return "mostly empty"
    if (added := _ADDED.fullmatch(name)) and {f"cluster{added[1]}", f"runner_up{added[1]}"} <= set(names):
        return "an earlier result"
    if _IDENTIFIER.fullmatch(name) or (column == 0 and len(values) > 9 and (np.diff(values) == 1).all()):
        return "identifier"
    if any(isinstance(row[column], str) and re.fullmatch("0[0-9]{2,}", row[column]) for row in first_rows):
        return "identifier"
    return "constant" if np.nanmin(values) == np.nanmax(values) and not len(reading.words) else None


def check_width(sheet: Sheet) -> None:
    """A cell past the header's last name means that its row, or the header, is out of line."""
    if (header := sheet.header) and not (header[-1] or "").strip():
        named = max((at for at, name in enumerate(header) if (name or "").strip()), default=-1) + 1
        beyond = ", ".join(f"c{at}" for at in range(named, sheet.width))
        if len(rows := np.flatnonzero(sheet.columns([f"trim(concat({beyond})) <> ''"])[0])):
            raise ValueError(
                f"There are more cells in data row {rows[0] + 1} than names in the header. Name every column, and put "
                f"quotes around cells that hold {sheet.delimiter!r}."
            )


def check_cells(sheet: Sheet, name: str, column: int, reading: Reading) -> None:
    faults = np.union1d(reading.words, np.flatnonzero(np.isinf(reading.values)))
    if len(faults):
        raise ValueError(
            f"Column {name!r} has {sheet.cell(int(faults[0]), column)[:60]!r} in data row {faults[0] + 1}, which is "
            "not a finite number. Correct or empty that cell, or choose other columns with --columns."
        )


def check_totals(readings: dict[str, Reading]) -> None:
    """The last row is one of totals if it has the sum in most of the columns where a sum would stand out."""
    telling, agreeing, count = 0, [], 0
    for name, reading in readings.items():
        last, above, count = reading.values[-1], reading.values[:-1], len(reading.values)
        total = np.nansum(above)
        if count > 4 and not np.isnan(last) and abs(total) > 1.5 * np.fmax.reduce(np.abs(above), initial=0):
            telling += 1
            agreeing += [name] * bool(abs(last - total) <= 1e-4 * abs(total))
    if 2 * len(agreeing) > telling:
        raise ValueError(
            f"The last row, data row {count}, holds the totals of the rows above it, as in column {agreeing[0]!r}. "
            "Remove it."
        )
