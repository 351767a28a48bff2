"""Rows in a matrix on a GPU."""

from typing import Any

import numpy as np
import torch

from centroidal.kernels.gpu.queues import MEASURED
from centroidal.rows.frontier import Flags
from centroidal.rows.gpu import coding, cover
from centroidal.rows.gpu.frontier import DeviceFrontier
from centroidal.rows.gpu.labeling import Labeling
from centroidal.rows.gpu.launch import Tensor
from centroidal.rows.gpu.matrix import DeviceMatrix
from centroidal.rows.gpu.run import Run
from centroidal.rows.protocol import Centers, Cover, Doubles, Frontier, Indices, Tally
from centroidal.runtime import device
from centroidal.runtime.device import OnDevice, to_device, to_host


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
        self._split = coding.starts_split(d)
        self._codes: coding.Codes | None = None
        self._latest: Run | None = None
        self.work = np.zeros(3)  # rows screened, rows settled, and distances that settled them, in all tallies

    def _sent(self, values: Any, dtype: type = np.float64) -> Tensor:
        return to_device(np.require(values, dtype, "W"), self._matrix.device)

    def _give(self, values: Tensor) -> Any:
        return values if self._stays else to_host(values)

    def take(self, indices: Indices) -> Centers:
        return np.ascontiguousarray(to_host(self._matrix.values(self._sent(indices, np.int64))), self.dtype)

    def subset(self, indices: Indices) -> "DeviceRows":
        rows = OnDevice(self._matrix.X[self._sent(indices, np.int64)])
        return DeviceRows(rows, None if self.weights is None else self.weights[indices], self._unit)

    def _coded(self, centers: Centers) -> coding.Codes:
        if self._codes is None:
            self._codes = coding.Codes(self._matrix, np.asarray(centers), self._split)
        return self._codes

    def _run(self, centers: Centers) -> Run:
        return Run(self._coded(centers), centers, self._weights, self.dtype)

    def _review(self, run: Run) -> Tally:
        """Values are split from now on, if float16 alone has left more to float64 than that would cost."""
        (n, d), counters = self.shape, run.report.counters
        self.work += counters[:3]
        coarse = counters[MEASURED.value] > n * (1 + len(run.report.mass) / 500) and 3 * d <= coding.MOST_COLUMNS
        if coarse and not self._split and device.free_bytes(self._matrix.device) > n * coding.row_bytes(d, True):
            self._split, self._codes = True, None
        return run.tally()

    def assign(self, centers: Centers) -> Tally:
        run = self._latest
        if run and run.labeling.codes is self._codes and len(run.report.mass) == len(centers):
            run.advance(centers)
        else:
            run = self._latest = None  # which frees it first
            run = self._latest = self._run(centers)
        return self._review(run)

    def tally(self, centers: Centers) -> Tally:
        return self._review(self._run(centers))

    def _state(self) -> Labeling:
        assert self._latest is not None, "nothing has been assigned yet"
        return self._latest.labeling

    def labels(self) -> Any:
        return self._give(self._state().labels)

    def _squares(self, labeling: Labeling) -> Tensor:
        return self._matrix.measure(labeling.centers, labeling.labels)[0]

    def draw(self, shares: Doubles) -> Indices:
        squares, mass = self._squares(self._state()), self.shape[0] if self.weights is None else self.weights.sum()
        level = float(cover.weighted(squares, self._weights).sum()) / mass or 1.0
        return cover.draw(cover.weighted(squares + level, self._weights), shares)

    def farthest(self) -> tuple[Indices, Doubles]:
        state, n = self._state(), self.shape[0]
        squares, labels = self._squares(state), state.labels.long()
        if self._weights is not None:
            squares *= self._weights > 0
        most = squares.new_zeros(len(state.centers)).scatter_reduce(0, labels, squares, "amax")
        records = torch.where(squares == most[labels], torch.arange(n, device=labels.device), n - 1)
        return to_host(labels.new_full(most.shape, n - 1).scatter_reduce(0, labels, records, "amin")), to_host(most)

    def _label(self, centers: Centers) -> Labeling:
        return Labeling(self._coded(centers), self._sent(centers))

    def _reach(self, centers: Centers) -> tuple[Tensor, Tensor]:
        """Each row's nearest center, and its squared distance."""
        if len(centers) == 1:  # not worth the codes
            squares = self._matrix.measure(self._sent(centers))[0]
            return torch.zeros_like(squares, dtype=torch.int32), squares
        labeling = self._label(centers)
        return labeling.labels, self._squares(labeling)

    def cover(self, k: int, given: Centers) -> Cover:
        codes = self._coded(given if len(given) else self.take(np.zeros(1, np.int64)))
        return cover.DeviceCover(codes, self._weights, self._reach(given)[1] if len(given) else None)

    def frontier(self, given: Centers, barred: Flags | None) -> Frontier:
        labels, squares = self._reach(given)
        squares = squares if barred is None else squares.masked_fill(self._sent(barred, np.uint8) > 0, -1)
        return DeviceFrontier(self._matrix, labels, squares, len(given), self._give)

    def nearest(self, centers: Centers) -> Any:
        return self._give(self._label(centers).labels)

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
