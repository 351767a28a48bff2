"""Output files: written whole or not at all, and never over an input."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".npy")


def check_destination(path: Path, source: Path) -> None:
    """Refuse a path that cannot take the output, before any work is spent on it."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder: name a file to write.")
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"Cannot write {path.suffix} files: end the name in {', '.join(_SUFFIXES[1:])}.")
    if not path.parent.is_dir():
        raise ValueError(f"The folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file: name a file to write.")
    if path.exists() and source.exists() and path.samefile(source):
        raise ValueError(f"{path} is the input file: choose another name for the output.")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft, which takes the place of `path`, and its permissions, only if the block ends well."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".centroidal-") as folder:
        draft = Path(folder, "draft")
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def write_labels(path: Path, labels: NDArray[np.int32]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, labels)
