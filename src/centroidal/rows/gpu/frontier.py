"""Each row's distance to a growing set of centers, for farthest-first on a GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from centroidal.kernels.gpu import frontier
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, shared_out
from centroidal.rows.gpu.matrix import EXACT, DeviceMatrix, tile_of
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime.device import to_host

_PICKS = 128  # between two looks from the host
_PARTS = 1024


class DeviceFrontier:
    """Implements `Frontier`. The GPU picks many rows in turn before the host hears of any."""

    def __init__(
        self, matrix: DeviceMatrix, labels: Tensor, squares: Tensor, count: int, give: Callable[..., Any]
    ) -> None:
        self._labels, self._squares, self._count, self._give = labels, squares, count, give
        rows, step = tile_of(matrix.d, 2048)
        parts = shared_out(blocks(matrix.n, rows), _PARTS)
        self._found, self._floor = matrix.new(_PICKS, 2).zero_(), matrix.new(1).zero_()
        shared = *matrix.source, matrix.new(parts), matrix.new(parts, dtype=torch.int64), matrix.new(matrix.d).zero_()
        self._choose = Launch(frontier.choose, 1, *shared, self._found, parts, matrix.unit, _PARTS, 512)
        self._extend = Launch(
            frontier.extend, parts, *shared, self._found, self._floor, labels, squares, matrix.n, matrix.unit, rows,
            step, **EXACT,
        )  # fmt: skip
        self._extend(0, 0)  # which finds the peaks alone

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        self._floor.fill_(floor)
        for turn in range(picks := min(most, _PICKS)):
            self._choose(turn)
            self._extend(turn, self._count + turn)
        rows, radii = to_host(self._found[:picks]).T
        self._count += int(np.count_nonzero(radii > floor))
        return rows[radii > floor].astype(np.int64), radii[radii > floor]

    def witness(self) -> tuple[int, float]:
        self._choose(0)
        row, square = self._found[0].tolist()
        return int(row), square

    def state(self) -> tuple[Any, Any]:
        return self._give(self._labels), self._give(self._squares)
