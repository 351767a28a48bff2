"""The one place that picks a `Rows` for the user's data."""

from functools import partial
from typing import Any, cast

import numpy as np

from centroidal.rows import limits, memory, small, sparse
from centroidal.rows.moments import MomentRows
from centroidal.rows.norms import NormPoints
from centroidal.rows.protocol import Points, Rows
from centroidal.rows.spread import rows as spread
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.moments import SpreadMoments
from centroidal.runtime.device import OnDevice


def open_rows(data: Any, weights: Any = None, unit: bool = False) -> Rows:
    """The rows of a matrix, of one on a GPU, of a tidy sparse one, or of blocks. If `unit`, their directions."""
    if isinstance(data, OnDevice) or (isinstance(data, Blocks) and data.store.device):
        from centroidal.rows.gpu.rows import DeviceRows, block_rows

        if isinstance(data, OnDevice):
            return DeviceRows(data, weights, unit)
        return cast(Rows, spread.SpreadRows(data, weights, partial(block_rows, data.store.device, unit), unit))
    if isinstance(data, Blocks):
        return cast(Rows, spread.SpreadRows(data, weights, partial(spread.host_rows, unit), unit))
    if not isinstance(data, np.ndarray):
        return sparse.SparseRows(sparse.unit_rows(data) if unit else data, weights)
    is_small = len(data) * (data.shape[1] + 15) <= small.MOST_WORK
    return (small.SmallRows if is_small else memory.MemoryRows)(memory.unit_rows(data) if unit else data, weights)


def open_norm(data: Any, weights: Any, p: float) -> Points:
    """Dense rows under a p-norm."""
    if isinstance(data, Blocks):
        return cast(Points, spread.SpreadRows(data, weights, partial(spread.norm_points, p)))
    limits.check_values(data)
    return NormPoints(data, p)


def open_moments(data: Any, weights: Any = None) -> MomentRows:
    return SpreadMoments(data) if isinstance(data, Blocks) else MomentRows(data, weights)
