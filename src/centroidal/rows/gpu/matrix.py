"""A matrix on a GPU, and the launches of the float64 kernels on it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from centroidal.kernels.gpu import exact
from centroidal.rows import limits
from centroidal.rows.gpu.coding import Tensor
from centroidal.runtime.device import is_interpreted, to_host

_CHUNK_VALUES = 2**22  # that are held in float64 at once
_SETTLERS = 4096  # programs
# With no fusion, a unit row is rounded before a center is subtracted. With four warps, registers would spill.
_OPTIONS = {"enable_fp_fusion": False, "num_warps": 8}


class DeviceMatrix:
    """Its values are checked at once. If `unit`, it stands for its rows' directions."""

    def __init__(self, X: Tensor, unit: bool) -> None:
        self.X, self.device, (self.n, self.d) = X, X.device, X.shape
        self._unit, self._factors = False, X.new_ones(1, dtype=torch.float64)
        self._step = min(64, 1 << (self.d - 1).bit_length())
        self._rows = 1024 if is_interpreted() else max(32, min(256, 2048 // self._step))  # it is slow for each program
        lengths = self.measure(self._factors.new_zeros((1, self.d)))[0]
        if not float(lengths.max()) <= limits.LARGEST**2:
            for row in (~(lengths <= limits.LARGEST**2)).nonzero()[:1000, 0].tolist():
                if len(wrong := np.flatnonzero(~(np.abs(values := to_host(X[row].double())) <= limits.LARGEST))):
                    limits.refuse_value(values[wrong[0]], row, wrong[0])
        if unit and float(lengths.min()) < limits.SMALLEST_SPREAD**2:
            limits.inverse_lengths(to_host(lengths), "X")
        self._unit, self._factors = unit, 1 / lengths.sqrt() if unit else self._factors

    def values(self, rows: Any) -> Tensor:
        """In float64."""
        return self.X[rows].double() * self._factors[rows, None] if self._unit else self.X[rows].double()

    def chunks(self) -> Iterator[slice]:
        step = 1 + _CHUNK_VALUES // self.d
        return (slice(at, at + step) for at in range(0, self.n, step))

    def _source(self, centers: Tensor) -> tuple[Any, ...]:
        return self.X, self._factors, *self.X.stride(), centers, self.d

    def measure(self, centers: Tensor, labels: Tensor | None = None) -> Tensor:
        """Squared distances, of shape (k, n) or with labels (1, n)."""
        out = centers.new_empty((len(centers) if labels is None else 1, self.n))
        exact.measure[(len(out) * -(-self.n // self._rows),)](
            *self._source(centers), out if labels is None else labels, out, self.n, labels is not None, self._unit,
            self._rows, self._step, **_OPTIONS,
        )  # fmt: skip
        return out

    def settle(self, centers: Tensor, *queue: Tensor) -> None:
        programs = 1 if is_interpreted() else min(self.n, _SETTLERS)
        exact.settle[(programs,)](*self._source(centers), *queue, len(centers), self._unit, 32, self._step, **_OPTIONS)

    def sums(self, centers: Tensor, labels: Tensor, weights: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each cluster's sum of x - c, its weight and its cost, as one line; and each row's squared distance."""
        k, width, rows = len(centers), self.d + 2, max(self._rows, 64)
        ranked, order = labels.sort(stable=True)
        starts = torch.searchsorted(ranked, torch.arange(k + 1, dtype=torch.int32, device=self.device))
        first_pieces = torch.nn.functional.pad(((starts.diff() + rows - 1) // rows).cumsum(0), (1, 0))
        most = self.n // rows + min(k, self.n)
        owners = torch.searchsorted(first_pieces[1:], torch.arange(most, device=self.device), right=True)
        pieces, totals, squares = (centers.new_empty(shape) for shape in ((most, width), (k, width), (self.n,)))
        exact.sum_pieces[(most,)](
            *self._source(centers), squares if weights is None else weights, order, starts, first_pieces, owners,
            pieces, squares, k, weights is not None, self._unit, rows, self._step, **_OPTIONS,
        )  # fmt: skip
        exact.sum_clusters[(k, -(-width // 64))](pieces, first_pieces, totals, width, 32, 64)
        return totals, squares
