"""A file as a grid of cells in DuckDB.

Columns are c0, c1 ..., and rows keep their order, so nothing from the file ever becomes part of a query.
"""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from centroidal.runtime import pool


@dataclasses.dataclass
class Lines:
    """A large text file with no quotes, in which each line that is not blank is a row."""

    path: Path
    delimiter: str
    query: Callable[[int], str]  # for the rows below so many lines. Unlike OFFSET, it lets several threads parse
    above: int = 0

    def skip(self, rows: int) -> str:
        with self.path.open(encoding="utf-8") as file:
            filled = (at for at, line in enumerate(file, 1) if line.strip(f" \u00a0\n{self.delimiter}"))
            self.above = max(itertools.islice(filled, rows), default=0)
        return self.query(self.above)


@dataclasses.dataclass
class Sheet:
    db: duckdb.DuckDBPyConnection  # holds `grid`, and its rows of data as `cells`
    folder: Path
    kinds: list[str]  # each column's: "text", "number", "vector" or "other"
    header: Sequence[str | None] | None = None
    delimiter: str = ","
    encoding: str = "utf-8"
    typed: Sequence[Sequence[Any]] | None = None  # a workbook's own values, for the rows of `cells`
    lines: Lines | None = None
    notes: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self.skip(0)

    @property
    def width(self) -> int:
        return len(self.kinds)

    def skip(self, count: int) -> None:
        """Say how many rows stand above the data."""
        query = f"FROM grid OFFSET {count}" if count else "FROM grid"
        self.db.execute(f"CREATE OR REPLACE VIEW cells AS {self.lines.skip(count) if self.lines else query}")
        self.typed = self.typed and self.typed[count:]

    def rows(self, count: int) -> list[tuple[Any, ...]]:
        """The first ones."""
        return self.db.execute(f"FROM cells LIMIT {count}").fetchall()

    def columns(self, expressions: Sequence[str]) -> list[NDArray[Any]]:
        """SQL expressions' values in each row, from one pass."""
        listed = ", ".join(f"{expression} AS v{at}" for at, expression in enumerate(expressions))
        return list(self.db.execute(f"SELECT {listed} FROM cells").fetchnumpy().values()) if expressions else []

    def cell(self, row: int, column: int) -> str:
        return self.db.execute(f"SELECT c{column}::VARCHAR FROM cells LIMIT 1 OFFSET {row}").fetchall()[0][0]


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@contextlib.contextmanager
def database(folder: Path, name: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """What it finds wrong with the file, at any time, is raised as ValueError."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": str(folder / "spill"),
        "threads": pool.size(),
    }
    with duckdb.connect(config=settings) as db:
        db.execute("SET enable_progress_bar = false")
        try:
            yield db
        except duckdb.Error as error:
            cause = " ".join(str(error).partition("Possible")[0].partition("LINE ")[0].split())
            raise ValueError(f"{name} is not a well-formed table. {cause.replace(str(folder), '')[:400]}") from error
