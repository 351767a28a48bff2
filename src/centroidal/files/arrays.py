"""NumPy's .npy files as tables."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from centroidal.files import streams
from centroidal.files.header import column_names
from centroidal.files.sheet import Sheet


def is_array_file(path: Path, name: Path) -> bool:
    return streams.head(path, 6) == np.lib.format.MAGIC_PREFIX or name.suffix.lower() == ".npy"


def read_array(path: Path, name: Path, may_be_empty: bool = False) -> NDArray[Any]:
    """Map the file into memory. A vector is one column."""
    try:
        array = np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, EOFError, TokenError, SyntaxError, TypeError, OverflowError) as error:
        raise ValueError(f"{name} is not a whole .npy file of numbers: {error}") from error
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not (array.size or may_be_empty):
        raise ValueError(f"{name} holds {array.dtype} of shape {array.shape}, not rows of real numbers.")
    return array[:, None] if array.ndim == 1 else array


def array_sheet(db: duckdb.DuckDBPyConnection, folder: Path, array: NDArray[Any]) -> Sheet:
    """To be written out. It may have no columns."""
    kind = np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("=")
    columns = {f"c{at}": np.ascontiguousarray(column, kind) for at, column in enumerate(array.T)}
    db.register("grid", columns or {"none": np.empty(0)})
    return Sheet(db, folder, ["number"] * len(columns), column_names(None, len(columns)))
