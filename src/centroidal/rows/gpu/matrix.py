"""A matrix on a GPU."""

from typing import Any

import numpy as np
import torch

from centroidal.kernels.gpu import exact
from centroidal.rows import limits
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, power_of_two
from centroidal.runtime.device import is_interpreted, to_host

EXACT = {"enable_fp_fusion": False}  # so that a unit row is rounded before a center is subtracted


def tile_of(d: int, values: int) -> tuple[int, int]:
    """The rows and the columns that a program takes at a time, for about so many values."""
    step = power_of_two(d, 128)
    return 1024 if is_interpreted() else min(values // step, 256), step  # the interpreter is slow for each program


class DeviceMatrix:
    """Its values are checked at once. If `unit`, it stands for its rows' directions."""

    def __init__(self, X: Tensor, unit: bool) -> None:
        self.X, self.device, (self.n, self.d) = X, X.device, X.shape
        self.unit, self._factors = False, self.new(1)
        lengths = self.measure(self.new(1, self.d).zero_())[0]
        if not float(lengths.max()) <= limits.LARGEST**2:
            for row in (~(lengths <= limits.LARGEST**2)).nonzero()[:1000, 0].tolist():
                if len(wrong := np.flatnonzero(~(np.abs(values := to_host(X[row].double())) <= limits.LARGEST))):
                    limits.refuse_value(values[wrong[0]], row, wrong[0])
        if unit and float(lengths.min()) < limits.SMALLEST_SPREAD**2:
            limits.inverse_lengths(to_host(lengths), "X")
        self.unit, self._factors = unit, 1 / lengths.sqrt() if unit else self._factors

    def new(self, *shape: int, dtype: Any = torch.float64) -> Tensor:
        """With no values yet."""
        return torch.empty(shape, dtype=dtype, device=self.device)

    def values(self, rows: Any) -> Tensor:
        """In float64."""
        return self.X[rows].double() * self._factors[rows, None] if self.unit else self.X[rows].double()

    @property
    def source(self) -> tuple[Any, ...]:
        """The first arguments of the kernels that read it."""
        return self.X, self._factors, *self.X.stride(), self.d

    def measure(self, centers: Tensor, labels: Tensor | None = None) -> Tensor:
        """Squared distances, of shape (k, n) or with labels (1, n)."""
        out, (rows, step) = self.new(len(centers) if labels is None else 1, self.n), tile_of(self.d, 2048)
        Launch(
            exact.measure, len(out) * blocks(self.n, rows), *self.source, centers, out if labels is None else labels,
            out, self.n, labels is not None, self.unit, rows, step, **EXACT,
        )()  # fmt: skip
        return out
