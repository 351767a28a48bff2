"""What makes a fit the same fit, so that a checkpoint may be resumed."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from centroidal.estimators.sources import FileName
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Block, Summary, join
from centroidal.runtime.device import to_host


def _checksums(block: Block) -> Summary:
    parts = [block.raw] + ([] if block.weights is None else [block.weights])
    return (np.array([zlib.crc32(np.ascontiguousarray(part).data) for part in parts]),)


@contextlib.contextmanager
def resumable(X: Blocks, path: FileName, settings: dict[str, Any], seed: int) -> Iterator[int]:
    """Record the passes over X in a checkpoint, or take them from it. Yields the seed that the fit has to use."""
    from importlib.metadata import version

    from centroidal.files import journal

    def spelled(value: Any) -> str:
        if callable(value):
            return getattr(value, "__qualname__", type(value).__name__)
        return (
            journal.digest(np.asarray(value, float))
            if np.ndim(value) and np.asarray(value).dtype.kind != "U"
            else repr(value)
        )

    words = [f"{name}={spelled(to_host(value))}" for name, value in sorted(settings.items())]
    identity = " ".join(
        [version("centroidal"), f"{X.shape} {X.dtype}", journal.digest(X.fold(_checksums, join)), *words]
    )
    with journal.checkpoint(Path(path), identity, seed) as X.store.journal:
        yield X.store.journal.seed
        X.store.journal = None
