"""A file, a folder or a pattern as shards with the same columns, in order."""

import dataclasses
import glob
import re
import tempfile
from pathlib import Path
from typing import Any

from centroidal.files import arrays, streams
from centroidal.files.header import column_names
from centroidal.files.mapped import NpyShard, usable_type
from centroidal.files.table import Request, open_table

_ENDINGS = (".npy", ".parquet", ".pq")


@dataclasses.dataclass(frozen=True)
class Shards:
    """The other fields are those of `Table`."""

    shards: list[Any]
    columns: list[str]
    fields: list[str]
    mixed_units: bool
    width: int | None
    notes: list[str]


def is_many(path: Path) -> bool:
    """Whether it is a folder or a pattern."""
    return path.is_dir() or (not path.exists() and glob.has_magic(str(path)))


def kind_of(path: Path) -> str | None:
    """Of a regular file."""
    if arrays.is_array_file(path, path):
        return "npy"
    start = streams.head(path)
    return "parquet" if (start[:4] == b"PAR1" and not start[4:].isalnum()) or path.suffix.lower() in _ENDINGS else None


def find(path: Path) -> list[Path]:
    """By name, with numbers in their order. Hidden files are left out, and those from _, which hold metadata."""
    if not is_many(path):
        return [path]
    if path.is_dir():
        inside = (file for file in path.rglob("*") if file.suffix.lower() in _ENDINGS)
        files = [file for file in inside if not any(part[0] in "._" for part in file.relative_to(path).parts)]
    else:
        files = [Path(name) for name in glob.glob(str(path), recursive=True)]
    if not (files := [file for file in files if not file.is_dir()]):
        raise ValueError(f"{path} has no .npy or Parquet files." if path.is_dir() else f"No file matches {path}.")
    return sorted(
        files,
        key=lambda file: [(at % 2 and int(part), part) for at, part in enumerate(re.split("([0-9]+)", str(file)))],
    )


def _select_npy(shards: list[Any], request: Request) -> Shards:
    first = shards[0]
    for shard in shards:
        if shard.shape[1] != first.shape[1]:
            raise ValueError(f"{shard.name} has {shard.shape[1]} columns, but {first.name} has {first.shape[1]}.")
    places, weight = request.places(names := column_names(None, first.shape[1]))
    for shard in shards:
        shard.select(places, weight[0] if weight else None)
    chosen = [names[at] for at in places]
    return Shards(shards, chosen, chosen, False, len(names), [])


def _select_parquet(shards: list[Any], request: Request) -> Shards:
    """The first rows decide which columns hold measurements, as all do in a file that is read whole."""
    with tempfile.TemporaryDirectory(prefix="centroidal-") as folder:
        shards[0].write_head(head := Path(folder, "head.parquet"))
        try:
            with open_table(head, request) as table:
                notes = [note for note in table.notes if note.startswith("Left out")]
        except ValueError as error:
            raise ValueError(f"{shards[0].name}: {str(error).replace(str(head), 'it')}") from error
    for shard in shards:
        shard.select(table.fields, len(table.columns), request.weight)
    return Shards(shards, table.columns, table.fields, table.mixed_units, None, notes)


def open_shards(path: Path, request: Request) -> Shards:
    """Only headers are read. Shards of different types are read as the type that holds them all."""
    files = find(path)
    kinds = {kind_of(file): file for file in reversed(files)}
    if None in kinds:
        raise ValueError(f"{kinds[None]} is neither .npy nor Parquet. Other tables are read whole, by fit_file.")
    if len(kinds) > 1:
        raise ValueError(f"{path} has both {kinds['npy']} and {kinds['parquet']}. Name one kind, as in 'folder/*.npy'.")
    if "npy" in kinds:
        shards: list[Any] = [NpyShard(file) for file in files]
    else:
        from centroidal.files.parquet import ParquetShard

        shards = [ParquetShard(file) for file in files]
    if not (shards := [shard for shard in shards if shard.shape[0]]):
        raise ValueError(f"{path} has no rows of data.")
    found = (_select_npy if "npy" in kinds else _select_parquet)(shards, request)
    dtype = usable_type(*{shard.dtype for shard in shards})
    for shard in shards:
        shard.dtype = dtype
    return found
