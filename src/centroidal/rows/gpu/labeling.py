"""Assignment passes on a GPU. None waits for the host."""

from dataclasses import dataclass

import numpy as np
import torch

from centroidal.kernels.gpu import screen
from centroidal.rows.gpu import coding
from centroidal.rows.gpu.coding import LANES, Tensor
from centroidal.rows.gpu.matrix import DeviceMatrix
from centroidal.rows.screening import choose_frame
from centroidal.runtime.device import to_device, to_host

SCREEN_ROWS, SCREEN_OPTIONS = 128, {"num_warps": 8, "num_stages": 3}
_LOOSENED = 1024  # rows to a program


@dataclass
class Assigned:
    centers: Tensor
    labels: Tensor
    lower: Tensor  # on each row's distance to the other centers, in the frame
    counters: Tensor  # rows that were screened, settled, and settled against every center
    squares: Tensor = None  # once the clusters have been summed


class Screen:
    """The rows' codes."""

    def __init__(self, matrix: DeviceMatrix, centers: Tensor, split: bool) -> None:
        some = to_host(matrix.values(slice(None, None, max(1, matrix.n // 127))))
        frame = choose_frame(some, to_host(centers))
        self._origin, self._scale = to_device(frame.origin[: matrix.d].astype(np.float64), matrix.device), frame.scale
        self._matrix = matrix
        self.encode(split)

    def encode(self, split: bool) -> None:
        """The frame stays, and so do the bounds."""
        matrix, self.split = self._matrix, split
        self._codes = self._origin.new_empty((matrix.n, coding.depth_of(matrix.d, split)), dtype=torch.float16)
        self._scales, self._norms = (self._origin.new_empty(matrix.n, dtype=torch.float32) for _ in range(2))
        self._error = self._origin.new_zeros(())
        for rows in matrix.chunks():
            coded = coding.encode(self._moved(matrix.values(rows)), coding.FAR_ROW, split, as_centers=False)
            self._codes[rows], self._scales[rows], self._norms[rows] = coded.codes, coded.scales, coded.norms
            self._error = self._error.maximum(coded.error)

    def _moved(self, values: Tensor) -> Tensor:
        return (values - self._origin) * self._scale

    def assign(self, centers: Tensor, before: Assigned | None = None) -> Assigned:
        """With the bounds of an earlier assignment to as many centers, which it uses up."""
        n, k, integers = self._matrix.n, len(centers), {"dtype": torch.int32, "device": self._matrix.device}
        counters, active = torch.zeros(3, **integers), torch.arange(n, **integers)
        if before is None:
            labels, lower = torch.empty_like(active), torch.empty_like(self._norms)
            counters[:1].fill_(n)
        else:
            labels, lower = before.labels, before.lower
            drifts = torch.linalg.vector_norm(centers - before.centers, dim=1) * (1 + 2.0**-30) + 1e-150
            drifts = torch.cat([drifts, drifts.max()[None], drifts.new_full((1,), self._scale)])
            screen.loosen[(-(-n // _LOOSENED),)](
                before.squares, labels, lower, drifts, active, counters, n, k, _LOOSENED
            )
        panel, depth = coding.make_panel(self._moved(centers), self.split, self._error), self._codes.shape[1]
        doubtful, candidates = torch.empty_like(active), torch.empty((n, screen.CANDIDATES.value), **integers)
        sizes = torch.empty_like(active, dtype=torch.int8)
        screen.screen[(-(-n // SCREEN_ROWS),)](
            self._codes, self._scales, self._norms, *panel.tensors, active, counters, labels, lower, doubtful,
            candidates, sizes, panel.tiles, panel.mask, depth, depth if depth <= 128 else 64, SCREEN_ROWS, LANES,
            **SCREEN_OPTIONS,
        )  # fmt: skip
        self._matrix.settle(centers, doubtful, counters, candidates, sizes, labels)
        return Assigned(centers, labels, lower, counters)
