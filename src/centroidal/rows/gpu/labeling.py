"""Labels on a GPU, and the bounds that keep them as the centers move. Nothing here waits for the GPU."""

import functools

import torch

from centroidal.kernels.gpu import bounds, queues, screen
from centroidal.rows.gpu.coding import Codes, Panel
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, power_of_two, shared_out
from centroidal.rows.gpu.matrix import EXACT, tile_of
from centroidal.runtime.device import is_interpreted

_ROWS, _MOST_LANES = 128, 128  # of a tile
_SCREENERS, _SETTLERS = 1056, 4224  # programs
_CENTERS_TO_A_MOVER = 12


class Labeling:
    """The nearest of some centers, which it takes for its own."""

    def __init__(self, codes: Codes, centers: Tensor) -> None:
        matrix, n, k = codes.matrix, codes.matrix.n, len(centers)
        self.codes, self.centers, self.ahead = codes, centers, torch.empty_like(centers)
        self._lanes = power_of_two(max(k, 32), _MOST_LANES)
        self._options = {"num_warps": 8, "num_stages": 2 if codes.depth == codes.step else 3}
        self._panel = Panel(codes, centers, self._lanes)
        self.labels = matrix.new(n, dtype=torch.int32)
        self.counters = matrix.new(queues.COUNTERS.value, dtype=torch.int64)
        self.counters.zero_()[queues.ACTIVE.value].fill_(n)
        self._state = (self.labels, *(matrix.new(n, dtype=torch.float32) for _ in range(2)), self.counters)
        self._active = torch.arange(n, dtype=torch.int32, device=matrix.device)
        queue = matrix.new(n, dtype=torch.int32), matrix.new(n, screen.RECORD.value, dtype=torch.int32)
        step = tile_of(matrix.d, 1)[1]
        self._screen = Launch(
            screen.screen, shared_out(blocks(n, _ROWS), _SCREENERS), *codes.tensors, *self._panel.tensors,
            *self._state, self._active, *queue, blocks(k, self._lanes), codes.depth, codes.step, _ROWS,
            self._lanes, **self._options,
        )  # fmt: skip
        self._settle = Launch(
            screen.settle, shared_out(n, _SETTLERS), *matrix.source, centers, codes.frame, *self._state, *queue, k,
            self._lanes, matrix.unit, 64 if is_interpreted() else 4, step, num_warps=1, **EXACT,
        )  # fmt: skip
        for launch in self._panel.fill, self._screen, self._settle:
            launch()

    @functools.cached_property
    def _pruning(self) -> tuple[Launch, ...]:
        codes, panel, matrix, (k, d) = self.codes, self._panel, self.codes.matrix, self.centers.shape
        count = self._lanes * max(1, k // (_CENTERS_TO_A_MOVER * self._lanes)) if k > 3 * self._lanes else 0
        drifts, movers = matrix.new(k + 1, dtype=torch.float32), matrix.new(count + 1, dtype=torch.int32)
        tile, ranked = tile_of(d, 512), tile_of(128, 512)[0]
        rows, options = (_ROWS, self._options) if count else (1024, {})
        return (
            Launch(
                bounds.shift, blocks(k, tile[0]), self.ahead, self.centers, d, codes.frame, drifts, self.counters, k,
                *tile,
            ),
            panel.fill,
            Launch(bounds.rank, blocks(k, ranked), drifts, movers, k, count, ranked, 512),
            Launch(
                bounds.loosen, blocks(matrix.n, rows), *codes.tensors, panel.codes, panel.scales, panel.biases,
                panel.peaks, *self._state, self._active, drifts, movers, matrix.n, k, count, count > 0, codes.depth,
                codes.step, rows, self._lanes, **options,
            ),
        )  # fmt: skip

    def advance(self) -> None:
        """Move the centers to the places that are `ahead`."""
        for launch in *self._pruning, self._screen, self._settle:
            launch()
