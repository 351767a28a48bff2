"""The sums of a labeling's clusters, kept up as rows change cluster."""

import functools

import numpy as np
import torch

from centroidal.kernels.gpu import queues, sums
from centroidal.rows.gpu.labeling import Labeling
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, power_of_two
from centroidal.rows.gpu.matrix import EXACT, tile_of
from centroidal.rows.protocol import Doubles
from centroidal.runtime.device import to_host

_PIECE = 256  # rows of one cluster, and the usual count of those whose changes share a bucket


class Report:
    """What the host hears of an assignment. Unless it `is_sound`, the clusters have to be summed afresh."""

    def __init__(self, values: Doubles, k: int) -> None:
        fields, self.counters = values[: sums.FIELDS.value * k].reshape(-1, k), values[sums.FIELDS.value * k :]
        self.mass, self.moved = fields[sums.MASS.value], fields[sums.MOVED.value]
        self.cost = float(fields[sums.COST.value].sum())
        lost = self.counters[queues.OVERFLOWED.value] or np.count_nonzero(fields[sums.STALE.value])
        self.is_sound = not lost and self.cost < np.inf


class ClusterSums:
    """If `narrow`, the places ahead of the centers are rounded to float32."""

    def __init__(self, labeling: Labeling, weights: Tensor | None, narrow: bool) -> None:
        matrix, (k, d) = labeling.codes.matrix, labeling.centers.shape
        self._labeling, self._matrix, self._k = labeling, matrix, k
        self.means, self._anchors, self._summed = matrix.new(k, d), matrix.new(k, d), torch.empty_like(labeling.labels)
        self._totals, self._peaks = matrix.new(k, d + 2), matrix.new(k, 2)
        self._report = matrix.new(sums.FIELDS.value * k + queues.COUNTERS.value)
        self._source = *matrix.source, self._anchors if weights is None else weights, self._anchors
        self._constants = weights is not None, matrix.unit
        self._conclude = Launch(
            sums.conclude, k, self._totals, self._peaks, self._anchors, labeling.centers, self.means, labeling.ahead,
            labeling.counters, self._report, d, k, narrow, matrix.unit, power_of_two(d, 512), **EXACT,
            num_warps=1 if d <= 128 else 4,
        )  # fmt: skip

    def _adding(self, pieces: Tensor, first_pieces: Tensor) -> Launch:
        width = pieces.shape[1]
        rows, step = (64, 32) if len(pieces) > 32 * self._k else (4, power_of_two(width, 256))
        grid = self._k, blocks(width, step)
        return Launch(sums.add_pieces, grid, pieces, first_pieces, self._totals, width, rows, step)

    def afresh(self) -> None:
        matrix, k, labels = self._matrix, self._k, self._labeling.labels
        self._anchors.copy_(self._labeling.centers)
        self._summed.copy_(labels)
        self._totals.zero_()
        self._peaks.zero_()
        ranked, order = (labels.short() if k < 2**15 else labels).sort(stable=True)
        starts = torch.searchsorted(ranked, torch.arange(k + 1, dtype=ranked.dtype, device=matrix.device))
        first_pieces = torch.nn.functional.pad(((starts.diff() + _PIECE - 1) // _PIECE).cumsum(0), (1, 0))
        most = matrix.n // _PIECE + min(k, matrix.n)
        owners = torch.searchsorted(first_pieces[1:], torch.arange(most, device=matrix.device), right=True)
        pieces = matrix.new(most, matrix.d + 2)
        Launch(
            sums.sum_members, most, *self._source, pieces, order, starts, first_pieces, owners, k, _PIECE,
            *self._constants, *self._tile(2048), **EXACT,
        )()  # fmt: skip
        self._adding(pieces, first_pieces)()
        self._conclude()

    def _tile(self, values: int) -> tuple[int, int]:
        rows, step = tile_of(self._matrix.d, values)
        return min(rows, 128), step

    @functools.cached_property
    def _updating(self) -> tuple[Launch, ...]:
        matrix, k, labeling = self._matrix, self._k, self._labeling
        parts = blocks(matrix.n, k * _PIECE) | 1  # odd, as rows often repeat a pattern of even length
        pieces = matrix.new(k * parts, matrix.d + 2)
        entries = matrix.new(k * parts, sums.BUCKET.value, dtype=torch.int32)
        buckets = entries, matrix.new(k * parts, dtype=torch.int32).zero_(), labeling.counters
        labels = labeling.labels, self._summed
        return (
            Launch(sums.file_changes, blocks(matrix.n, 1024), *labels, *buckets, matrix.n, parts, 1024),
            Launch(
                sums.sum_changes, k * parts, *self._source, pieces, *buckets, parts, *self._constants, *self._tile(512),
                num_warps=1, **EXACT,
            ),
            self._adding(pieces, torch.arange(0, k * parts + 1, parts, device=matrix.device)),
            self._conclude,
        )  # fmt: skip

    def update(self) -> None:
        """From the rows that have changed cluster. The report tells whether that was enough."""
        for launch in self._updating:
            launch()

    def report(self) -> Report:
        """This is where the host waits."""
        return Report(to_host(self._report).copy(), self._k)
