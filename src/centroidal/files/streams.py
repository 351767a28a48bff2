"""Bytes: standard input, compression, and text in any encoding."""

import bz2
import codecs
import gzip
import lzma
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import charset_normalizer

STANDARD = Path("-")
PACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MAGIC: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
_BLOCK = 2**20


def head(path: Path, size: int = 8) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _spool(stream: Any, target: Path) -> Path:
    with target.open("wb") as file:
        shutil.copyfileobj(stream, file, _BLOCK)
    return target


def _unzip(path: Path, name: Path, target: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
        if {"[Content_Types].xml", "mimetype"} & set(members):  # a workbook
            return path
        if len(members) != 1:
            raise ValueError(f"{name} is an archive of {len(members)} files: unpack the one to read.")
        return _spool(archive.open(members[0]), target)


def unpacked(name: Path, folder: Path) -> Path:
    """A plain file with the content, which can be read many times: the same one, or a copy in the folder."""
    path = name
    if name == STANDARD:
        path = _spool(sys.stdin.buffer, folder / "piped")
    elif not name.is_file():
        with name.open("rb") as pipe:
            path = _spool(pipe, folder / "piped")
    start = head(path)
    start = b"BZh9" + start[4:] if start.startswith(b"BZh") else start  # the digit is the block size
    try:
        for magic, unpack in _MAGIC.items():
            if start.startswith(magic):
                with unpack(path) as stream:
                    return _spool(stream, folder / "unpacked")
        if start.startswith(b"\x28\xb5\x2f\xfd"):
            raise ValueError(f"{name} is compressed with Zstandard. Pipe it in: zstd -dc FILE | centroidal ... -")
        return _unzip(path, name, folder / "unpacked") if start.startswith(b"PK\x03\x04") else path
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(f"{name} cannot be unpacked: {error}") from error


def _telling_bytes(path: Path) -> bytes:
    """The start of a file, and its first few blocks that are not ASCII. A large file is not held whole."""
    blocks: list[bytes] = []
    with path.open("rb") as file:
        while len(blocks) < 5 and (block := file.read(_BLOCK // 16)):
            block += file.readline(_BLOCK) if b"\0" not in block else b""
            blocks += [block] * (not (blocks and block.isascii()))
    return b"".join(blocks)


def _has_any(path: Path, marks: bytes) -> bool:
    with path.open("rb") as file:
        return any(mark in block for block in iter(lambda: file.read(_BLOCK // 4), b"") for mark in marks)


def recode(path: Path, name: Path, target: Path) -> tuple[Path, str, bool]:
    """A text file as UTF-8 with one kind of line end, copied if need be; its former encoding; and whether it quotes."""
    match, quotes = charset_normalizer.from_bytes(_telling_bytes(path)).best(), False
    if match is None:
        raise ValueError(f"{name} is not a text file, a workbook, Parquet or NumPy's .npy.")
    encoding = "utf-8-sig" if match.raw.startswith(codecs.BOM_UTF8) else match.encoding
    if encoding == "ascii" and not _has_any(path, b'"\r'):
        return path.resolve(), encoding, False
    with path.open(encoding=encoding) as source, target.open("w", encoding="utf-8", newline="") as copy:
        try:
            while block := source.read(_BLOCK):
                quotes |= '"' in block
                copy.write(block)
        except UnicodeError as error:
            raise ValueError(f"{name} mixes text encodings: save it as UTF-8. {error}") from error
    return target, encoding, quotes
