"""The container of a saved model: NumPy's .npz, with a JSON header and a checksum. Nothing in it is ever run."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centroidal.files.output import replacing

FORMAT, VERSION = "centroidal", 1
Arrays = Mapping[str, NDArray[Any]]


def _checksum(model: Any, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(model, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write(path: Path, model: Any, arrays: Arrays) -> None:
    header = {"format": FORMAT, "version": VERSION, "model": model, "checksum": _checksum(model, arrays)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.array(json.dumps(header, allow_nan=False)), **arrays)  # type: ignore[arg-type]


def is_archive(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return path.suffix.lower() == ".npz"
    with zipfile.ZipFile(path) as archive:
        return "header.npy" in archive.namelist() or path.suffix.lower() == ".npz"


def read(path: Path) -> tuple[Any, Arrays]:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(str(arrays.pop("header")))
            known, version = header["format"] == FORMAT, int(header["version"])
            whole = known and (version > VERSION or header["checksum"] == _checksum(header["model"], arrays))
        except (
            ValueError, KeyError, TypeError, AttributeError, EOFError, OSError, MemoryError, RuntimeError, TokenError,
            zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise ValueError(f"{path} is damaged, or is not a saved Centroidal model ({error!r:.200}).") from error
    if not whole:
        raise ValueError(f"{path} is damaged, or is not a saved Centroidal model: its checksum does not match.")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than this release's {VERSION}: upgrade Centroidal."
        )
    return header["model"], arrays
