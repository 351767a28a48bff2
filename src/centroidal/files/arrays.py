"""NumPy's .npy files as tables."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from centroidal.files.header import column_names
from centroidal.files.output import replacing
from centroidal.files.table import Table, choose, complete_rows


def is_array_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == np.lib.format.MAGIC_PREFIX or path.suffix.lower() == ".npy"


def open_array(path: Path, wanted: Sequence[str] | None) -> Table:
    """Map the file into memory. A vector is one column."""
    try:
        array = np.asarray(np.lib.format.open_memmap(path, "r"))
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy file of numbers: {error}") from error
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{path} holds {array.dtype} of shape {array.shape}, not rows of real numbers.")
    array = array.reshape(len(array), -1)
    names = column_names(None, array.shape[1])

    def write(out: Path, labels: NDArray[np.int32]) -> None:
        with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow([*names, "cluster"])
            for row, label in zip(array, labels, strict=True):
                writer.writerow([*row.astype(str), label if label >= 0 else ""])

    columns = choose(names, wanted) if wanted else range(len(names))
    values = array[:, columns] if wanted else array
    return complete_rows(Table(values, [names[at] for at in columns], np.ones(len(array), bool), False, [], write))
