"""A file as a grid of cells in DuckDB.

Columns are c0, c1 ..., and rows keep their order, so nothing from the file ever becomes part of a query.
"""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from centroidal.runtime import pool


@dataclasses.dataclass
class Sheet:
    db: duckdb.DuckDBPyConnection  # holds `grid`, and its rows of data as `cells`
    folder: Path
    kinds: list[str]  # each column's: "text", "number", "vector" or "other"
    header: Sequence[str | None] | None = None
    delimiter: str = ","
    encoding: str = "utf-8"
    typed: Sequence[Sequence[Any]] | None = None  # a workbook's own values, for the rows of `cells`
    notes: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self.skip(0)

    @property
    def width(self) -> int:
        return len(self.kinds)

    def skip(self, count: int) -> None:
        """Say how many rows stand above the data."""
        self.db.execute(f"CREATE OR REPLACE VIEW cells AS FROM grid {f'OFFSET {count}' if count else ''}")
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
