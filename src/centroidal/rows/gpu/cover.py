"""Each row's distance to a growing set of centers, for k-means++ on a GPU."""

import numpy as np
import torch

from centroidal.kernels.gpu import cover
from centroidal.rows import limits
from centroidal.rows.gpu.coding import Codes, Panel
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, shared_out
from centroidal.rows.gpu.matrix import EXACT, tile_of
from centroidal.rows.protocol import Doubles, Indices
from centroidal.runtime.device import is_interpreted, to_device, to_host

_TRIALS = cover.TRIALS.value
_PARTS, _MEASURERS = 512, 2112  # programs


def weighted(values: Tensor, weights: Tensor | None) -> Tensor:
    return values if weights is None else values * weights


def draw(odds: Tensor, shares: Doubles) -> Indices:
    """The rows at the given shares of the running sum. It is taken in integers: in floats its rounding would vary."""
    running = (odds / odds.max().clamp(min=1e-300) * (2.0**62 / len(odds))).ceil().long().cumsum(0)
    targets = (to_device(shares, odds.device) * running[-1]).long().minimum(running[-1] - 1)
    return to_host(torch.searchsorted(running, targets, right=True))


class DeviceCover:
    """Implements `Cover`. The host waits once for each change, and hears then all that it may ask of the trials."""

    def __init__(self, codes: Codes, weights: Tensor | None, squares: Tensor | None) -> None:
        matrix, n = codes.matrix, codes.matrix.n
        self._matrix, self._weights, self._started = matrix, weights, squares is not None
        self._squares = squares = matrix.new(n).fill_(1) if squares is None else squares
        self._trials, self._centers = matrix.new(_TRIALS, dtype=torch.int64), matrix.new(_TRIALS, matrix.d)
        self._places: dict[int, int] = {}  # of the trials, by row
        self._panel = panel = Panel(codes, self._centers, _TRIALS)
        hopes, queue = (matrix.new(n, dtype=torch.int32) for _ in range(2))
        tried, counter = matrix.new(_TRIALS, n), matrix.new(1, dtype=torch.int64).zero_()
        rows = 1024 if is_interpreted() else 128
        self._hope = Launch(
            cover.hope, blocks(n, rows), *codes.tensors, panel.codes, panel.scales, panel.biases, panel.peaks,
            codes.frame[-1:].clone(), squares, hopes, queue, counter, n, codes.depth, codes.step, rows,
        )  # fmt: skip
        tile, parts = tile_of(matrix.d, 1024), shared_out(blocks(n, rows), _PARTS)
        self._try = Launch(
            cover.try_hopes, shared_out(blocks(n, tile[0]), _MEASURERS), *matrix.source, self._centers, hopes, queue,
            counter, tried, n, matrix.unit, *tile, **EXACT,
        )  # fmt: skip
        sums, self._out = (matrix.new(parts, _TRIALS), matrix.new(parts)), matrix.new(2 * _TRIALS + 1)
        self._survey = Launch(
            cover.survey, parts, squares, squares if weights is None else weights, hopes, tried, *sums, n,
            weights is not None, rows,
        )  # fmt: skip
        self._report = Launch(
            cover.report, 1, *sums, squares, self._trials, counter, self._out, parts, _PARTS, num_warps=16
        )

    def _hear(self, chosen: int) -> None:
        self._survey(chosen)
        self._report()
        self._heard = to_host(self._out).copy()

    def draw(self, shares: Doubles) -> Indices:
        return draw(weighted(self._squares, self._weights), shares)

    def squares(self, rows: Indices) -> Doubles:
        return self._heard[[_TRIALS + self._places[row] for row in rows.tolist()]]

    def offer(self, trials: Indices) -> None:
        self._places = {row: place for place, row in enumerate(trials.tolist())}
        self._trials.copy_(torch.from_numpy(np.resize(trials, _TRIALS)))
        self._centers.copy_(self._matrix.values(self._trials))
        self._panel.fill()
        self._hope(len(trials))
        self._try()
        self._hear(-1)

    def gains(self, places: Indices) -> Doubles:
        return self._heard[places]

    def add(self, row: int) -> float:
        if self._started:
            self._hear(self._places[row])
            cost = float(self._heard[-1])
        else:
            self._squares.copy_(self._matrix.measure(self._matrix.values(slice(row, row + 1)).contiguous())[0])
            self._started, cost = True, float(weighted(self._squares, self._weights).sum())
        return cost if cost < np.inf else limits.refuse_overflow()
