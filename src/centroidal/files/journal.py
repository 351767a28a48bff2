"""A checkpoint: the result of each pass of a fit so far, in an SQLite file, where each is written whole or not at all.

A fit is a deterministic function of its seed and of those results. So it resumes by running again from the start, with
passes answered from the file, and ends with the bits of a fit that was never stopped.
"""

import contextlib
import dataclasses
import hashlib
import io
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.rows.spread.store import Summary, Visit

_APPLICATION = 0x43454E54  # marks the file as ours
_PIECE = 2**26  # bytes; SQLite limits a value's size


def digest(*values: Any) -> str:
    """Of the numbers in nested values."""
    total = hashlib.sha256()

    def feed(value: Any) -> None:
        if isinstance(value, (np.ndarray, np.generic, int, float)):
            total.update(np.ascontiguousarray(value).tobytes())
        elif isinstance(value, (list, tuple)) or (dataclasses.is_dataclass(value) and not callable(value)):
            for item in value if isinstance(value, (list, tuple)) else vars(value).values():
                feed(item)

    feed(values)
    return total.hexdigest()


class Checkpoint:
    """Implements `Journal`."""

    def __init__(self, db: sqlite3.Connection, path: Path, identity: str, seed: int) -> None:
        self._db, self._step = db, 0
        if db.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
            with db:
                db.execute("BEGIN")
                db.execute(f"PRAGMA application_id = {_APPLICATION}")
                db.execute("CREATE TABLE fit (identity TEXT, seed INTEGER)")
                db.execute("CREATE TABLE passes (step, piece, question, checksum, answer, PRIMARY KEY (step, piece))")
                db.execute("INSERT INTO fit VALUES (?, ?)", (identity, seed))
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            raise sqlite3.DatabaseError("it is another database")
        known, self.seed = db.execute("SELECT identity, seed FROM fit").fetchone()
        if known != identity:
            raise ValueError(
                f"{path} is the checkpoint of a fit with other data, settings or version. Delete it to start anew."
            )

    def recall(self, visit: Visit, run: Callable[[], Summary]) -> Summary:
        """An answer that is damaged, or to another question, is dropped with all that follow it."""
        self._step, question = self._step + 1, f"{visit.task.__name__} {visit.step} {digest(visit.arguments)}"
        query = "SELECT checksum, CAST(answer AS BLOB) FROM passes WHERE step = ? AND question = ? ORDER BY piece"
        pieces = self._db.execute(query, (self._step, question)).fetchall()
        if pieces and pieces[0][0] == hashlib.sha256(content := b"".join(piece for _, piece in pieces)).digest():
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                return tuple(arrays.values())
        np.savez(file := io.BytesIO(), *(summary := run()))
        checksum = hashlib.sha256(view := file.getbuffer()).digest()
        with self._db:
            self._db.execute("DELETE FROM passes WHERE step >= ?", (self._step,))
            rows = ((self._step, at, question, checksum, view[at : at + _PIECE]) for at in range(0, len(view), _PIECE))
            self._db.executemany("INSERT INTO passes VALUES (?, ?, ?, ?, ?)", rows)
        return summary


@contextlib.contextmanager
def checkpoint(path: Path, identity: str, seed: int) -> Iterator[Checkpoint]:
    """An earlier run's seed takes the place of this one. The file is deleted when the block ends well."""
    try:
        with contextlib.closing(sqlite3.connect(path.resolve())) as db:
            yield Checkpoint(db, path, identity, seed)
    except sqlite3.Error as error:
        raise ValueError(f"{path} cannot be used as a checkpoint: {error}.") from error
    path.unlink()
