"""One assignment after another on a GPU. From each to the next, the centers need not leave it."""

import functools
from typing import Any, cast

import numpy as np
import torch

from centroidal.rows import limits
from centroidal.rows.gpu.coding import Codes
from centroidal.rows.gpu.labeling import Labeling
from centroidal.rows.gpu.launch import Tensor
from centroidal.rows.gpu.sums import ClusterSums
from centroidal.rows.protocol import Centers, Doubles, Placing, Tally
from centroidal.runtime.device import to_device, to_host


class Resident:
    """Centers that come to the host only when NumPy asks for them."""

    def __init__(self, tensor: Tensor, dtype: np.dtype[Any]) -> None:
        self.tensor, self._dtype = tensor, dtype

    @functools.cached_property
    def _values(self) -> Centers:
        return to_host(self.tensor.float() if self._dtype == np.float32 else self.tensor)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Centers:
        return np.array(self._values, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.tensor)


def on_device(centers: Any, device: Any) -> Tensor:
    """In their own type. It may be no copy."""
    return centers.tensor if isinstance(centers, Resident) else to_device(centers, device)


class DeviceTally(Tally):
    """Its means are fetched only if they are asked for."""

    _run: "Run"

    def __init__(self, run: "Run") -> None:
        vars(self).update(mass=run.report.mass, cost=run.report.cost, _run=run)

    @functools.cached_property
    def means(self) -> Doubles:
        return to_host(self._run.sums.means)

    def move(self, centers: Centers, rules: Placing) -> tuple[Centers, bool]:
        run = self._run
        if rules.spherical != run.labeling.codes.matrix.unit:
            return super().move(np.asarray(centers), rules)
        if rules.fixed:
            run.labeling.ahead[: rules.fixed] = run.offer.tensor[: rules.fixed] = run.labeling.centers[: rules.fixed]
        return cast(Centers, run.offer), bool(np.count_nonzero(run.report.moved[rules.fixed :]))


class Run:
    """`offer` is a copy of the places that lie ahead of the latest centers."""

    def __init__(self, codes: Codes, centers: Centers, weights: Tensor | None, dtype: np.dtype[Any]) -> None:
        self.labeling = Labeling(codes, on_device(centers, codes.matrix.device).to(torch.float64, copy=True))
        self.sums, self._dtype = ClusterSums(self.labeling, weights, dtype == np.float32), dtype
        self.sums.afresh()
        self._hear()

    def _hear(self) -> None:
        self.offer = Resident(self.labeling.ahead.clone(), self._dtype)
        self.report = self.sums.report()

    def advance(self, centers: Centers) -> None:
        if cast(Resident, centers) is not self.offer:
            self.labeling.ahead.copy_(on_device(centers, self.labeling.ahead.device))
        self.labeling.advance()
        self.sums.update()
        self._hear()
        if not self.report.is_sound:
            self.sums.afresh()
            self._hear()

    def tally(self) -> Tally:
        return DeviceTally(self) if self.report.cost < np.inf else limits.refuse_overflow()
