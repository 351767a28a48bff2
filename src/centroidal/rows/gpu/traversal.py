"""Each row's distance to a growing set of centers, on a GPU: for k-means++, and for farthest-first."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from centroidal.rows import limits
from centroidal.rows.gpu.coding import Tensor
from centroidal.rows.gpu.matrix import DeviceMatrix
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime.device import to_device, to_host

_PICKS = 64  # between two looks from the host


def weighted(values: Tensor, weights: Tensor | None) -> Tensor:
    return values if weights is None else values * weights


def draw(odds: Tensor, shares: Doubles) -> Indices:
    """The rows at the given shares of the running sum. It is taken in integers: in floats its rounding would vary."""
    running = (odds / odds.max().clamp(min=1e-300) * (2.0**62 / len(odds))).ceil().long().cumsum(0)
    targets = (to_device(shares, odds.device) * running[-1]).long().minimum(running[-1] - 1)
    return to_host(torch.searchsorted(running, targets, right=True))


class DeviceCover:
    """Implements `Cover`."""

    def __init__(self, matrix: DeviceMatrix, weights: Tensor | None, squares: Tensor | None) -> None:
        self._matrix, self._weights, self._started = matrix, weights, squares is not None
        self._squares = torch.ones(matrix.n, dtype=torch.float64, device=matrix.device) if squares is None else squares
        self._trials: list[int] = []

    def _on_device(self, indices: Indices) -> Tensor:
        return to_device(indices, self._matrix.device)

    def draw(self, shares: Doubles) -> Indices:
        return draw(weighted(self._squares, self._weights), shares)

    def squares(self, rows: Indices) -> Doubles:
        return to_host(self._squares[self._on_device(rows)])

    def offer(self, trials: Indices) -> None:
        self._trials, self._tried = trials.tolist(), None  # which frees the earlier ones first
        self._tried = self._matrix.measure(self._matrix.values(self._on_device(trials)).contiguous())

    def gains(self, places: Indices) -> Doubles:
        tried: Any = self._tried
        saved = (weighted((self._squares - tried[at]).clamp_(min=0), self._weights).sum() for at in places.tolist())
        return to_host(torch.stack(list(saved)))

    def add(self, row: int) -> float:
        if not self._started:
            self.offer(np.array([row]))
        tried: Any = self._tried
        squares = tried[self._trials.index(row)]
        self._squares, self._started = self._squares.minimum(squares) if self._started else squares.clone(), True
        cost = float(weighted(self._squares, self._weights).sum())
        return cost if cost < np.inf else limits.refuse_overflow()


class DeviceFrontier:
    """Implements `Frontier`. The GPU picks many rows in turn before the host hears of any."""

    def __init__(
        self, matrix: DeviceMatrix, labels: Tensor, squares: Tensor, count: int, give: Callable[..., Any]
    ) -> None:
        self._matrix, self._labels, self._squares, self._count, self._give = matrix, labels, squares, count, give

    def advance(self, most: int, floor: float) -> tuple[Indices, Doubles]:
        found = []
        for label in range(self._count, self._count + min(most, _PICKS)):
            radius, row = self._squares.max(dim=0, keepdim=True)  # the first of equals
            squares = self._matrix.measure(self._matrix.values(row).contiguous())[0]
            nearer = (squares < self._squares) & (radius > floor)
            self._labels.masked_fill_(nearer, label)
            self._squares = torch.where(nearer, squares, self._squares)
            found.append(torch.cat([row.double(), radius]))
        rows, radii = to_host(torch.stack(found)).T
        self._count += int(np.count_nonzero(radii > floor))
        return rows[radii > floor].astype(np.int64), radii[radii > floor]

    def witness(self) -> tuple[int, float]:
        square, row = self._squares.max(dim=0)
        return int(row), float(square)

    def state(self) -> tuple[Any, Any]:
        return self._give(self._labels), self._give(self._squares)
