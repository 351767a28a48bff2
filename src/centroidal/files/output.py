"""Output files: written whole or not at all, and never over an input."""

import contextlib
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from centroidal.files.streams import STANDARD


def check_destinations(outputs: Iterable[tuple[Path | None, Collection[str]]], inputs: Iterable[Path | None]) -> None:
    """Refuse paths that cannot take the outputs, before any work is spent on them. Each comes with its endings."""
    sources, taken = [source for source in inputs if source and source.exists()], set()
    for path, endings in outputs:
        if path is None or (path == STANDARD and ".csv" in endings):
            continue
        if path == STANDARD:
            raise ValueError("Only rows can go to standard output: name a file in place of -.")
        if path.is_dir():
            raise ValueError(f"{path} is a folder: name a file to write.")
        if endings and path.suffix and not path.name.lower().endswith(tuple(endings)):
            raise ValueError(f"Cannot write {path.suffix} files: end the name in {', '.join(endings)}.")
        if not path.parent.is_dir():
            raise ValueError(f"The folder {path.parent} does not exist.")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a regular file: name a file to write.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise ValueError(f"{path} is the input file: choose another name for the output.")
        if path.resolve() in taken:
            raise ValueError(f"{path} is named for two outputs.")
        taken.add(path.resolve())


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft, which takes the place of `path`, and its permissions, only if the block ends well."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".centroidal-") as folder:
        draft = Path(folder, path.name)
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
