"""Rows in a matrix on a GPU."""

from typing import Any

import numpy as np
import torch

from centroidal.rows import limits
from centroidal.rows.frontier import Flags
from centroidal.rows.gpu import coding, traversal
from centroidal.rows.gpu.coding import Tensor
from centroidal.rows.gpu.labeling import Assigned, Screen
from centroidal.rows.gpu.matrix import DeviceMatrix
from centroidal.rows.protocol import Centers, Cover, Doubles, Frontier, Indices, Tally
from centroidal.rows.steady import steadied
from centroidal.runtime import device
from centroidal.runtime.device import OnDevice, to_device, to_host

_MOST_CROWDED = 0.02  # the share of the rows that may be settled against every center before values are split


class DeviceRows:
    """Implements `Rows`. Results for each row are tensors if the user's rows were on the GPU, and else NumPy's."""

    def __init__(self, data: OnDevice, weights: Doubles | None, unit: bool) -> None:
        n, d = data.shape
        if d > coding.MOST_COLUMNS or n >= 2**31:
            raise ValueError(
                f"The GPU takes under 2^31 rows of up to {coding.MOST_COLUMNS:,} columns, got {n:,} x {d:,}."
            )
        self.shape, self.density, self.weights = (n, d), float(d), weights
        self.dtype = np.dtype(np.float64) if unit else data.dtype
        self._matrix, self._unit, self._stays = DeviceMatrix(data.tensor, unit), unit, data.original is not None
        self._weights = None if weights is None else self._sent(weights)
        self._screen: Screen | None = None
        self._latest: Assigned | None = None
        self._sums: Tally | None = None
        self.work = np.zeros(3, np.int64)  # the counters of all assignments

    def _sent(self, values: Any, dtype: type = np.float64) -> Tensor:
        return to_device(np.array(values, dtype), self._matrix.device)

    def _give(self, values: Tensor) -> Any:
        return values if self._stays else to_host(values)

    def take(self, indices: Indices) -> Centers:
        return np.ascontiguousarray(to_host(self._matrix.values(self._sent(indices, np.int64))), self.dtype)

    def subset(self, indices: Indices) -> "DeviceRows":
        rows = OnDevice(self._matrix.X[self._sent(indices, np.int64)])
        return DeviceRows(rows, None if self.weights is None else self.weights[indices], self._unit)

    def _assign(self, centers: Centers, before: Assigned | None = None) -> Assigned:
        sent = to_device(centers, self._matrix.device).to(torch.float64, copy=True)
        self._screen = self._screen or Screen(self._matrix, sent, coding.starts_split(self.shape[1]))
        return self._screen.assign(sent, before if before and before.centers.shape == sent.shape else None)

    def _tally(self, assigned: Assigned) -> Tally:
        """All that the host needs comes over in one piece."""
        (k, d), centers = assigned.centers.shape, assigned.centers
        totals, assigned.squares = self._matrix.sums(centers, assigned.labels, self._weights)
        means = centers + totals[:, :d] / totals[:, d, None].clamp(min=2.0**-1000)
        found = to_host(torch.cat([means.flatten(), totals[:, d:].T.flatten(), assigned.counters]))
        means, mass, costs, counters = np.split(found, [k * d, k * d + k, k * d + 2 * k])
        self.work += counters.astype(np.int64)
        if not (cost := float(costs.sum())) < np.inf:
            limits.refuse_overflow()
        assert self._screen is not None
        coarse = counters[2] > _MOST_CROWDED * self.shape[0] and not self._screen.split and 3 * d <= coding.MOST_COLUMNS
        if coarse and device.free_bytes(self._matrix.device) > self.shape[0] * coding.row_bytes(d, True):
            self._screen.encode(split=True)
        return Tally(mass, means.reshape(k, d), cost)

    def assign(self, centers: Centers) -> Tally:
        self._latest = self._assign(centers, self._latest)
        self._sums = steadied(self._tally(self._latest), self._sums)
        return self._sums

    def tally(self, centers: Centers) -> Tally:
        return self._tally(self._assign(centers))

    def _state(self) -> Assigned:
        assert self._latest is not None, "nothing has been assigned yet"
        return self._latest

    def labels(self) -> Any:
        return self._give(self._state().labels)

    def draw(self, shares: Doubles) -> Indices:
        squares, mass = self._state().squares, self.shape[0] if self.weights is None else self.weights.sum()
        level = float(traversal.weighted(squares, self._weights).sum()) / mass or 1.0
        return traversal.draw(traversal.weighted(squares + level, self._weights), shares)

    def farthest(self) -> tuple[Indices, Doubles]:
        state, n = self._state(), self.shape[0]
        squares, labels = (
            state.squares if self._weights is None else state.squares * (self._weights > 0),
            state.labels.long(),
        )
        most = squares.new_zeros(len(state.centers)).scatter_reduce(0, labels, squares, "amax")
        records = torch.where(squares == most[labels], torch.arange(n, device=labels.device), n - 1)
        return to_host(labels.new_full(most.shape, n - 1).scatter_reduce(0, labels, records, "amin")), to_host(most)

    def _reach(self, centers: Centers) -> tuple[Tensor, Tensor]:
        """Each row's nearest center, and its squared distance."""
        if len(centers) == 1:  # not worth the codes
            squares = self._matrix.measure(self._sent(centers))[0]
            return torch.zeros_like(squares, dtype=torch.int32), squares
        assigned = self._assign(centers)
        return assigned.labels, self._matrix.measure(assigned.centers, assigned.labels)[0]

    def cover(self, k: int, given: Centers) -> Cover:
        return traversal.DeviceCover(self._matrix, self._weights, self._reach(given)[1] if len(given) else None)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        labels, squares = self._reach(given)
        squares = squares if barred is None else squares.masked_fill(self._sent(barred, np.uint8) > 0, -1)
        return traversal.DeviceFrontier(self._matrix, labels, squares, len(given), self._give)

    def nearest(self, centers: Centers) -> Any:
        return self._give(self._assign(centers).labels)

    def squared_distances(self, centers: Centers, labels: Any) -> Any:
        sent = self._sent(labels, np.int32) if isinstance(labels, np.ndarray) else labels
        return self._give(self._matrix.measure(self._sent(centers), sent)[0])

    def all_squares(self, centers: Centers) -> Any:
        return self._give(self._matrix.measure(self._sent(centers)).T)

    def distances(self, centers: Centers) -> Any:
        lengths = self._matrix.measure(self._sent(centers)).sqrt_().T
        return self._give(lengths.float() if self.dtype == np.float32 else lengths)


def block_rows(place: Any, unit: bool, X: Any, weights: Doubles | None) -> DeviceRows:
    """A block from the host, which may come from any thread. That thread keeps the device as its current one."""
    if place.type == "cuda":
        torch.cuda.set_device(place)
    return DeviceRows(OnDevice(to_device(X, place)), weights, unit)
