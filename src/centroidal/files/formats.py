"""Which kind of file this is, by its content, and each kind as a sheet."""

import csv
import glob
import re
from pathlib import Path
from typing import Any

import duckdb

from centroidal.files import delimited, streams
from centroidal.files.header import take_header
from centroidal.files.sheet import Sheet, literal

_NUMBER = r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)"


def _kind(name: str) -> str:
    if re.fullmatch(rf"({_NUMBER})\[\d*\]", name):
        return "vector"
    return "number" if re.fullmatch(_NUMBER, name) else {"VARCHAR": "text", "JSON": "mixed"}.get(name, "other")


def _typed(db: duckdb.DuckDBPyConnection, folder: Path, source: str) -> Sheet:
    described = db.execute(f"DESCRIBE FROM {source}").fetchall()
    kinds = [_kind(column[1]) for column in described]
    cells = (f"#{at + 1}" + " ->> '$'" * (kind == "mixed") + f" AS c{at}" for at, kind in enumerate(kinds))
    db.execute(f"CREATE VIEW grid AS SELECT {', '.join(cells)} FROM {source}")
    return Sheet(db, folder, [kind.replace("mixed", "text") for kind in kinds], [column[0] for column in described])


def _as_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else str(value)


def _workbook(db: duckdb.DuckDBPyConnection, path: Path, name: Path, folder: Path, wanted: str | None) -> Sheet:
    """The worksheet that is wanted, or else the one with the most cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted and wanted not in book.sheet_names:
            raise ValueError(f"{name} has no sheet {wanted!r}. Its sheets are {', '.join(book.sheet_names)}.")
        pages = [
            book.get_sheet_by_name(title, load_merged_cells=False)
            for title in ([wanted] if wanted else book.sheet_names)
        ]
        page = max(pages, key=lambda page: page.height * page.width)
        rows = [row for row in page.to_python() if any(str(value).strip(" ") for value in row)]
    except CalamineError as error:
        raise ValueError(f"{name} cannot be read as a workbook: {error}") from error
    with (folder / "text").open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    sheet = delimited.load(db, folder, folder / "text", True, ",")
    sheet.typed = rows
    if sum(other.height > 0 for other in pages) > 1:
        sheet.notes.append(f"Read the largest sheet, {page.name!r}. --sheet names another.")
    return sheet


def open_sheet(db: duckdb.DuckDBPyConnection, path: Path, name: Path, folder: Path, page: str | None) -> Sheet:
    """With its header found, and set apart."""
    start = streams.head(path)
    if start.startswith(b"PAR1") and not start[4:].isalnum():
        return _typed(
            db, folder, f"read_parquet({literal(glob.escape(str(path.resolve())))}, hive_partitioning = false)"
        )
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheet = _workbook(db, path, name, folder, page)
    else:
        text, encoding, quotes = streams.recode(path, name, folder / "text")
        if re.match(rb'\s*(\[\s*)?\{\s*"', streams.head(text, 200)):
            options = "records = true, sample_size = -1, map_inference_threshold = -1, hive_partitioning = false"
            options += ", dateformat = 'none', timestampformat = 'none'"  # a date stays as it was written
            return _typed(db, folder, f"read_json({literal(glob.escape(str(text)))}, {options})")
        sheet = delimited.load(db, folder, text, quotes)
        sheet.encoding = encoding
    take_header(sheet)
    return sheet
