"""Which cells of a sheet are numbers, and what numbers: 1234.5, 1,234.5, 1.234,5, 1 234,5, $5, 5% and (5) all are."""

import re
from dataclasses import dataclass
from typing import Literal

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

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))


def is_word(cell: str | None) -> bool:
    """Whether a cell is neither missing nor a number under either decimal mark."""
    if cell is None or cell.strip().lower() in MISSING:
        return False
    bare = re.sub(_ORNAMENTS, "", cell).replace("\u2212", "-").strip("()")
    return not any(re.fullmatch(form, bare) for form in _FORMS.values())


def _read(sheet: Sheet, column: int, decimal: Decimal) -> Reading:
    cell = f"c{column}"
    bare = f"replace(regexp_replace({cell}, $p${_ORNAMENTS}$p$, '', 'g'), '\u2212', '-')"
    bare = f"regexp_replace({bare}, '^[(](.*)[)]$', '-\\1')"
    grouping = "," if decimal == "point" else "."
    digits = f"replace(regexp_replace({bare}, $p$[{grouping}{_GAPS}]$p$, '', 'g'), ',', '.')"
    plain = f"TRY_CAST({cell} AS DOUBLE)"
    # NULL stands for a word. The first two branches take nearly every cell of a clean file.
    values = sheet.column(f"""CASE
        WHEN {cell} IS NULL THEN 'nan'::DOUBLE
        WHEN {plain} IS NOT NULL AND NOT contains({cell}, '_')
            AND ({decimal == "point"} OR NOT contains({cell}, '.')) THEN {plain}
        WHEN lower(trim({cell})) IN ({", ".join(f"'{word}'" for word in MISSING)}) THEN 'nan'::DOUBLE
        WHEN regexp_full_match({bare}, $p${_FORMS[decimal]}$p$) THEN TRY_CAST({digits} AS DOUBLE) END""")
    return Reading(np.ma.filled(values, np.nan), np.flatnonzero(np.ma.getmaskarray(values)))


def read_columns(sheet: Sheet, names: list[str], columns: list[int], decimal: Decimal | None) -> list[Reading]:
    """Read each column under the decimal mark that its cells, or failing that the other columns' cells, call for."""
    if decimal:
        return [_read(sheet, column, decimal) for column in columns]
    points = [_read(sheet, column, "point") for column in columns]
    any_comma = " OR ".join(f"regexp_matches(c{column}, '[0-9],[0-9]')" for column in columns)
    if sheet.delimiter != ";" and not sheet.db.sql(f"FROM cells WHERE {any_comma} LIMIT 1").fetchall():
        return points
    commas = [_read(sheet, column, "comma") for column in columns]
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
