"""A job's results, written beside the rows of a table in memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files import export
from centroidal.files.table import Table
from centroidal.runtime import progress

REPORT_ENDINGS = (".html", ".htm")


def spread(table: Table, found: export.Columns) -> dict[str, NDArray[Any]]:
    """Values for the rows in use, as values for all of the file's rows."""
    columns = {}
    for name, values in found.items():
        columns[name] = np.full(len(table.used), np.nan if values.dtype.kind == "f" else export.BLANK, values.dtype)
        columns[name][table.used] = np.where(values < 0, export.BLANK, values) if name == "runner_up" else values
    return columns


def write_rows(table: Table, path: Path, found: export.Columns) -> None:
    progress.report("writing", 0, 0)
    export.export(table.sheet(path.suffix.lower() != ".npy"), path, spread(table, found))
