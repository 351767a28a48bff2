"""The one place that picks a `Rows` for the user's data."""

from typing import Any

import numpy as np

from centroidal.rows import memory, small, sparse
from centroidal.rows.protocol import Doubles, Rows


def open_rows(data: Any, weights: Doubles | None = None, unit: bool = False) -> Rows:
    """The rows of a matrix, or of a tidy sparse one. If `unit`, their directions."""
    if not isinstance(data, np.ndarray):
        return sparse.SparseRows(sparse.unit_rows(data) if unit else data, weights)
    is_small = len(data) * (data.shape[1] + 15) <= small.MOST_WORK
    return (small.SmallRows if is_small else memory.MemoryRows)(memory.unit_rows(data) if unit else data, weights)
