"""Text with a delimiter between its cells, or with spaces."""

import functools
import glob
import re
from pathlib import Path

import duckdb

from centroidal.files import streams
from centroidal.files.sheet import Lines, Sheet, literal

_LONGEST_LINE = 4 * 2**20
_MOST_HELD = 32 * 2**20  # bytes. A larger file is parsed anew for each pass
_OPTIONS = (
    "header = false, all_varchar = true, null_padding = true, comment = '', hive_partitioning = false, "
    "compression = 'none', "
    f"max_line_size = {_LONGEST_LINE}, buffer_size = {2 * _LONGEST_LINE}"
)


def _mostly(db: duckdb.DuckDBPyConnection, pattern: str) -> bool:
    """Whether most of the first rows have a cell, among their first few, that matches."""
    rows = db.execute(r"SELECT COLUMNS('^c\d$') FROM parsed LIMIT 200").fetchall()
    return 2 * sum(bool(re.search(pattern, "\n".join(filter(None, row)))) for row in rows) > len(rows)


def _query(text: Path, quotes: bool, delimiter: str, width: int, skip: int) -> str:
    columns = ", ".join(f"'c{at}': 'VARCHAR'" for at in range(width))
    filled = ", ".join(f"nullif(trim(c{at}), '')" for at in range(width))
    return f"""FROM read_csv({literal(glob.escape(str(text)))}, {_OPTIONS}, auto_detect = false, skip = {skip},
        delim = {literal(delimiter)}, quote = '"', escape = '"', columns = {{{columns}}}, parallel = {not quotes})
        WHERE coalesce({filled}) IS NOT NULL"""


def _parse(db: duckdb.DuckDBPyConnection, text: Path, quotes: bool, delimiter: str | None) -> tuple[str, int]:
    source, hint = literal(glob.escape(str(text))), f", delim = {literal(delimiter)}" if delimiter else ""
    found, width = db.execute(f"SELECT Delimiter, len(Columns) FROM sniff_csv({source}, {_OPTIONS}{hint})").fetchall()[
        0
    ]
    db.execute(f"CREATE OR REPLACE VIEW parsed AS {_query(text, quotes, found, width, 0)}")
    return found, width


def load(db: duckdb.DuckDBPyConnection, folder: Path, text: Path, quotes: bool, delimiter: str | None = None) -> Sheet:
    """Every row that has a cell, from a file in UTF-8."""
    known, query = delimiter is not None, "FROM parsed"
    delimiter, width = _parse(db, text, quotes, delimiter)
    for other in ";\t" * bool(
        re.search(b"[;\t]", streams.head(text, 2**16))
    ):  # with no header to go by, decimal commas can pass for the delimiter
        if delimiter == "," and not known and _mostly(db, f"(?m)^-?[0-9.]+{other}-?[0-9]"):
            delimiter, width = _parse(db, text, quotes, other)
    number = r"(?:[-+.0-9eE]++|(?i:nan?|inf))"
    if width == 1 and not known and _mostly(db, rf"^\s*({number}\s+)+{number}\s*$"):
        split = r"SELECT regexp_extract_all(c0, '\S+') AS row FROM parsed WHERE NOT starts_with(trim(c0), '#')"
        delimiter, width = " ", db.sql(f"SELECT max(len(row)) FROM ({split})").fetchall()[0][0]
        query = f"SELECT {', '.join(f'row[{at + 1}] AS c{at}' for at in range(width))} FROM ({split})"
    large, lines = text.stat().st_size > _MOST_HELD, None
    db.execute(f"CREATE {'VIEW' if large else 'TABLE'} grid AS {query}")
    if large and not quotes and delimiter != " ":
        lines = Lines(text, delimiter, functools.partial(_query, text, quotes, delimiter, width))
    return Sheet(db, folder, ["text"] * width, delimiter=delimiter, lines=lines)
