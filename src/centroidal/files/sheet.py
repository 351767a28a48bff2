"""A delimited text file as a grid of text cells in DuckDB, and the same cells written back with one more column.

Columns are c0, c1 ... and `rowid` keeps the order, so nothing from the file ever becomes part of a query.
"""

import codecs
import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import duckdb
import numpy as np
from numpy.typing import NDArray

from centroidal.files.output import replacing
from centroidal.runtime import pool

_LONGEST_LINE = 16 * 2**20


@dataclass(frozen=True)
class Sheet:
    db: duckdb.DuckDBPyConnection  # holds the table `cells`
    width: int
    delimiter: str
    encoding: str
    folder: Path

    def rows(self, count: int) -> list[tuple[Any, ...]]:
        """The first rows, each as its rowid and its cells."""
        return self.db.execute("SELECT rowid, * FROM cells ORDER BY rowid LIMIT ?", [count]).fetchall()

    def drop_through(self, rowid: int) -> None:
        self.db.execute("DELETE FROM cells WHERE rowid <= ?", [rowid])

    def column(self, expression: str) -> NDArray[Any]:
        """An SQL expression's value in each row."""
        return self.db.sql(f"SELECT {expression} AS value FROM cells").fetchnumpy()["value"]

    def cell(self, row: int, column: int) -> str:
        return self.db.execute(f"SELECT c{column} FROM cells LIMIT 1 OFFSET ?", [row]).fetchall()[0][0]

    def write(self, path: Path, header: Sequence[str | None] | None, labels: NDArray[np.int32]) -> None:
        """Write the cells and each row's label, empty where it is negative, in the source's delimiter and encoding."""
        self.db.register("labels", {"label": labels})
        query = "SELECT cells.*, nullif(label, -1)::VARCHAR FROM cells POSITIONAL JOIN labels"
        if header:
            query = f"SELECT {', '.join('?::VARCHAR' for _ in header)} UNION ALL {query}"
        text = self.folder / "out.csv"
        delimiter = "\t" if path.suffix.lower() == ".tsv" else self.delimiter
        self.db.sql(query, params=header and list(header)).write_csv(str(text), sep=delimiter, header=False)
        with (
            replacing(path) as draft,
            text.open(encoding="utf-8", newline="") as source,
            draft.open("w", encoding=self.encoding, newline="") as target,
        ):
            shutil.copyfileobj(source, target)


def _recode(path: Path, target: Path) -> str:
    """Copy a text file as UTF-8 with one kind of line end. Returns the encoding that it had."""
    match = charset_normalizer.from_path(path).best()
    if match is None:
        raise ValueError(f"{path} is not a text file. Save it as CSV or as NumPy's .npy.")
    encoding = "utf-8-sig" if match.raw.startswith(codecs.BOM_UTF8) else match.encoding
    with path.open(encoding=encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
        shutil.copyfileobj(source, copy)
    return encoding


@contextlib.contextmanager
def open_sheet(path: Path) -> Iterator[Sheet]:
    """Load every row that has a cell."""
    with tempfile.TemporaryDirectory(prefix="centroidal-") as name:
        folder = Path(name)
        text = folder / "in.csv"
        encoding = _recode(path, text)
        settings = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": name,
            "threads": pool.size(),
        }
        with duckdb.connect(config=settings) as db:  # type: ignore[arg-type]
            db.execute("SET enable_progress_bar = false")
            try:
                delimiter, width = _load(db, text)
            except duckdb.InvalidInputException as error:
                cause = str(error).partition("Possible")[0].replace(str(text), path.name)
                raise ValueError(f"{path} is not a well-formed table. {' '.join(cause.split())[:400]}") from error
            yield Sheet(db, width, delimiter, encoding, folder)


def _mostly(db: duckdb.DuckDBPyConnection, pattern: str) -> bool:
    """Whether most of the first rows have a cell that matches."""
    query = "SELECT avg(regexp_matches(concat_ws(chr(10), *COLUMNS(*)), ?)::INT) FROM (FROM cells LIMIT 200)"
    return (db.execute(query, [pattern]).fetchall()[0][0] or 0) > 0.5


def _read(db: duckdb.DuckDBPyConnection, text: Path, delimiter: str | None) -> tuple[str, int]:
    options = f"header = false, all_varchar = true, null_padding = true, comment = '', max_line_size = {_LONGEST_LINE}"
    hint = f", delim = '{delimiter}'" if delimiter else ""
    found = db.execute(f"SELECT Delimiter, len(Columns) FROM sniff_csv(?, {options}{hint})", [str(text)])
    delimiter, width = found.fetchall()[0]
    names = [f"c{at}" for at in range(width)]
    db.execute(
        f"""CREATE OR REPLACE TABLE cells AS FROM read_csv(?, {options}, auto_detect = false, delim = ?, quote = '"',
        escape = '"', columns = ?, parallel = false) WHERE trim(concat({", ".join(names)})) <> ''""",
        [str(text), delimiter, dict.fromkeys(names, "VARCHAR")],
    )
    return delimiter, width


def _load(db: duckdb.DuckDBPyConnection, text: Path) -> tuple[str, int]:
    """Make the table `cells`. Returns the delimiter and the width."""
    delimiter, width = _read(db, text, None)
    for other in ";\t":  # with no header to go by, decimal commas can pass for the delimiter
        if delimiter == "," and _mostly(db, f"(?m)^-?[0-9.]+{other}-?[0-9]"):
            delimiter, width = _read(db, text, other)
    if width == 1 and _mostly(db, r"^\s*([-+.0-9eE]+\s+)+[-+.0-9eE]+\s*$"):
        split = r"SELECT regexp_extract_all(c0, '\S+') AS row FROM cells"
        delimiter, width = " ", db.sql(f"SELECT max(len(row)) FROM ({split})").fetchall()[0][0]
        cells = ", ".join(f"row[{at + 1}] AS c{at}" for at in range(width))
        db.execute(f"CREATE OR REPLACE TABLE cells AS SELECT {cells} FROM ({split})")
    return delimiter, width
