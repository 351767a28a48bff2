"""A matrix and its centers in float16, for the tensor cores."""

from typing import Any

import numpy as np
import torch

from centroidal.kernels.gpu import encoding
from centroidal.rows.gpu.launch import Launch, Tensor, blocks, power_of_two
from centroidal.rows.gpu.matrix import DeviceMatrix, tile_of
from centroidal.rows.plan import round_up
from centroidal.rows.protocol import MAX_TRIALS, Centers
from centroidal.rows.screening import choose_frame
from centroidal.runtime.device import to_device, to_host

MOST_COLUMNS = 2**16  # the slack grows with the depth
_UNUSED = 2.0**120  # the score of a slot that has no center


def depth_of(d: int, split: bool) -> int:
    """A power of two that one step takes whole, or else a multiple of the step."""
    depth = 3 * d if split else d
    return max(16, power_of_two(depth, 128)) if depth <= 128 else round_up(depth, 64)


def starts_split(d: int) -> bool:
    """With few columns, neighboring centers differ by less than float16 can tell, and the depth is spare."""
    return 3 * d <= 64


def row_bytes(d: int, split: bool) -> int:
    """That the passes need for each row, besides the row itself."""
    return 2 * depth_of(d, split) + 8 * MAX_TRIALS + 128 + d // 8


class Codes:
    """Of the rows of a matrix, in a frame that suits them and some centers."""

    def __init__(self, matrix: DeviceMatrix, centers: Centers, split: bool) -> None:
        n, d = matrix.n, matrix.d
        frame = choose_frame(to_host(matrix.values(slice(None, None, max(1, n // 127)))), centers)
        self.frame = to_device(np.append(frame.origin[:d].astype(np.float64), frame.scale), matrix.device)
        self.matrix, self.split, self.depth = matrix, split, depth_of(d, split)
        self.step = self.depth if self.depth <= 128 else 64
        codes, self.peaks = matrix.new(n, self.depth, dtype=torch.float16), matrix.new(3, dtype=torch.float32).zero_()
        if self.depth > (3 * d if split else d):
            codes.zero_()
        self.tensors = (codes, *(matrix.new(n, dtype=torch.float32) for _ in range(2)))  # and scales, and norms
        self.encoding(matrix.source, (*self.tensors, self.tensors[-1], self.peaks), as_centers=False)()

    def encoding(self, source: tuple[Any, ...], out: tuple[Tensor, ...], as_centers: bool) -> Launch:
        n, (rows, step) = len(source[0]), tile_of(self.matrix.d, 512 if as_centers else 2048)
        return Launch(
            encoding.encode, blocks(n, rows), *source, self.frame, *out, n, self.depth, self.split, as_centers,
            self.matrix.unit and not as_centers, rows, step, enable_fp_fusion=False,
        )  # fmt: skip


class Panel:
    """Some centers in whole tiles. `fill` encodes the values that they have then."""

    def __init__(self, codes: Codes, centers: Tensor, lanes: int) -> None:
        matrix, slots = codes.matrix, round_up(len(centers), lanes)
        self.codes = matrix.new(slots, codes.depth, dtype=torch.float16).zero_()
        self.scales, self.norms, self.biases = matrix.new(3, slots, dtype=torch.float32).fill_(_UNUSED)
        self.peaks = codes.peaks.clone()
        self.tensors = self.codes, self.scales, self.norms, self.biases, self.peaks
        self.fill = codes.encoding((centers, centers, matrix.d, 1, matrix.d), self.tensors, as_centers=True)
