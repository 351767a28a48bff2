"""Compiled kernels on disk: one self-checking file for each, written by rename.

There is no index and no lock. Processes that compile the same kernel at once each write a whole file, and the last
rename wins. A folder that cannot be read or written only means compiling again.
"""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

_DIGEST_SIZE = hashlib.sha256().digest_size


def folder() -> Path:
    """Where compiled kernels are kept."""
    return Path(os.environ.get("CENTROIDAL_CACHE_DIR") or platformdirs.user_cache_dir("centroidal"))


def _path(key: str) -> Path:
    return folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"


def read(key: str) -> bytes | None:
    """The bytes stored under `key`, or None if they are missing or damaged."""
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    digest, payload = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
    return payload if hashlib.sha256(payload).digest() == digest else None


def write(key: str, payload: bytes) -> None:
    """Store `payload` under `key`, whole or not at all."""
    path = _path(key)
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)
