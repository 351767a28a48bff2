"""Which cells of a sheet are numbers, and what numbers: 1234.5, 1,234.5, 1.234,5, 1 234,5, $5, 5% and (5) all are."""

import functools
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from centroidal.files.sheet import Sheet

Decimal = Literal["point", "comma"]

MISSING = (
    "",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "nil",
    "\\n",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    ".",
)
# These patterns mean the same to Python and to DuckDB.
_SPACES = "\\s\u00a0\u202f\u2009"
_ORNAMENTS = f"^[{_SPACES}]+|[{_SPACES}]*[$\u20ac\u00a3\u00a5\u20b9%][{_SPACES}]*|[{_SPACES}]+$"
_GAPS = f"{_SPACES}'\u2019"  # between groups of three digits
_EXPONENT = "([eE][-+]?[0-9]+)?"
_FORMS: dict[Decimal, str] = {
    "point": f"[-+]?(([1-9][0-9]{{0,2}}(,[0-9]{{2}})*([,{_GAPS}][0-9]{{3}})+|[0-9]+)([.][0-9]*)?|[.][0-9]+){_EXPONENT}",
    "comma": f"[-+]?(([1-9][0-9]{{0,2}}([.{_GAPS}][0-9]{{3}})+|[0-9]+)(,[0-9]*)?|,[0-9]+){_EXPONENT}",
}


@dataclass(frozen=True)
class Reading:
    """One column under one decimal mark."""

    values: NDArray[np.float64]  # NaN where a cell is missing or is a word
    words: NDArray[np.intp]  # the rows whose cell is neither

    @functools.cached_property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))


def is_word(cell: str | None) -> bool:
    """Whether a cell is neither missing nor a number under either decimal mark."""
    if cell is None or cell.strip().lower() in MISSING:
        return False
    bare = re.sub(_ORNAMENTS, "", cell).replace("\u2212", "-").strip("()")
    return not any(re.fullmatch(form, bare) for form in _FORMS.values())


def _plain(sheet: Sheet, column: int, decimal: Decimal) -> str:
    """SQL for the cells that need no more than a cast, which are all those of a clean file. NULL stands for a word."""
    cell, kind = f"c{column}", sheet.kinds[column]
    clean = f"NOT contains({cell}, '_')" + f" AND NOT contains({cell}, '.')" * (decimal == "comma")
    value = {"text": f"WHEN {clean} THEN TRY_CAST({cell} AS DOUBLE)", "number": f"ELSE {cell}::DOUBLE"}.get(kind, "")
    return f"CASE WHEN {cell} IS NULL THEN 'nan'::DOUBLE {value} END"


def _spelled(column: int, decimal: Decimal) -> str:
    """SQL for the other cells."""
    cell = f"c{column}"
    bare = f"replace(regexp_replace({cell}, $p${_ORNAMENTS}$p$, '', 'g'), '\u2212', '-')"
    bare = f"regexp_replace({bare}, '^[(](.*)[)]$', '-\\1')"
    grouping = "," if decimal == "point" else "."
    digits = f"replace(regexp_replace({bare}, $p$[{grouping}{_GAPS}]$p$, '', 'g'), ',', '.')"
    return f"""CASE WHEN lower(trim({cell})) IN ({", ".join(f"'{word}'" for word in MISSING)}) THEN 'nan'::DOUBLE
        WHEN regexp_matches({cell}, '[A-DF-Za-df-z]') THEN NULL
        WHEN regexp_full_match({bare}, $p${_FORMS[decimal]}$p$) THEN TRY_CAST({digits} AS DOUBLE) END"""


def _read(sheet: Sheet, columns: list[int], decimal: Decimal) -> tuple[list[Reading], list[int]]:
    """Also returns the columns that a cast could not read."""
    found = dict(zip(columns, sheet.columns([_plain(sheet, column, decimal) for column in columns]), strict=True))
    hard = [column for column in columns if np.ma.is_masked(found[column]) and sheet.kinds[column] == "text"]
    again = [f"coalesce({_plain(sheet, column, decimal)}, {_spelled(column, decimal)})" for column in hard]
    found.update(zip(hard, sheet.columns(again), strict=True))
    return [Reading(np.ma.filled(v, np.nan), np.flatnonzero(np.ma.getmask(v))) for v in found.values()], hard


def read_vectors(sheet: Sheet, name: str, column: int) -> NDArray[Any]:
    """A column of lists as a matrix, with NaN for a list that is missing."""
    lengths = sheet.columns([f"coalesce(len(c{column}), 0)"])[0]
    width = int(lengths[(lengths > 0).argmax()])
    if (wrong := (lengths != width) & (lengths > 0)).any() or not width:
        raise ValueError(
            f"Column {name!r} has {lengths[wrong.argmax()]} values in data row {wrong.argmax() + 1}, but {width} in "
            "its first: vectors need one length, above 0."
        )
    flat = sheet.columns([f"unnest(c{column})"])[0]
    flat = np.ma.filled(flat if flat.dtype.kind == "f" else flat.astype(np.float64), np.nan).reshape(-1, width)
    if lengths.all():
        return flat
    values = np.full((len(lengths), width), np.nan, flat.dtype)
    values[lengths > 0] = flat
    return values


def read_columns(sheet: Sheet, names: list[str], columns: list[int], decimal: Decimal | None) -> list[Reading]:
    """Read each column under the decimal mark that its cells, or failing that the other columns' cells, call for."""
    points, hard = _read(sheet, columns, decimal or "point")
    any_comma = " OR ".join(["false", *(f"regexp_matches(c{column}, '[0-9],[0-9]')" for column in hard)])
    if decimal or (sheet.delimiter != ";" and not sheet.db.sql(f"FROM cells WHERE {any_comma} LIMIT 1").fetchall()):
        return points
    commas = _read(sheet, columns, "comma")[0]
    leads = [np.sign(comma.count - point.count) for point, comma in zip(points, commas, strict=True)]
    votes = {
        lead for lead, comma in zip(leads, commas, strict=True) if lead < 0 or lead * comma.count > len(comma.words)
    }
    usual = votes.pop() if len(votes) == 1 else -1 if sheet.delimiter == "," else 0
    readings = []
    for column, lead, point, comma in zip(columns, leads, points, commas, strict=True):
        differing = np.flatnonzero(np.abs(point.values - comma.values) > 0)
        if not (lead or usual) and len(differing) and point.count > len(point.words):
            row = int(differing[0])
            raise ValueError(
                f"Column {names[column]!r} has {sheet.cell(row, column)!r} in data row {row + 1}, which may mean "
                f"{point.values[row]:g} or {comma.values[row]:g}. Say which with --decimal point or --decimal comma."
            )
        readings.append(comma if (lead or usual) > 0 else point)
    return readings
