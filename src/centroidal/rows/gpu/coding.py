"""Rows and centers as the screen takes them: moved into the frame, and rounded to float16 under a scale each."""

from dataclasses import dataclass
from typing import Any

import torch

from centroidal.rows.plan import round_up
from centroidal.rows.protocol import MAX_TRIALS

Tensor = Any
LANES = 64  # centers to a tile
MOST_COLUMNS = 2**16  # the slack grows with the depth
FAR_ROW, FAR_CENTER = 2.0**70, 2.0**80  # squared norms in the frame, past which float32 is not trusted
_FLOOR = 2.0**-60


def depth_of(d: int, split: bool) -> int:
    """A power of two that one step takes whole, or else a multiple of the step."""
    depth = 3 * d if split else d
    return max(16, 1 << (depth - 1).bit_length()) if depth <= 128 else round_up(depth, 64)


def starts_split(d: int) -> bool:
    """With few columns, neighboring centers differ by less than float16 can tell, and the depth is spare."""
    return 3 * d <= 64


def row_bytes(d: int, split: bool) -> int:
    """That the passes need for each row, besides the row itself."""
    return 2 * depth_of(d, split) + 8 * MAX_TRIALS + 128 + d // 8


@dataclass(frozen=True)
class Coded:
    codes: Tensor  # (n, depth)
    scales: Tensor  # float32
    norms: Tensor  # squared, in float64; infinite for a far vector, whose code is 0
    error: Tensor  # the largest share of its length by which a vector has been moved


def _halves(values: Tensor) -> Tensor:
    """With no subnormal, so that nothing depends on how the hardware treats one."""
    return torch.where(values.abs() < 2.0**-14, 0, values).to(torch.float16)


def encode(moved: Tensor, far: float, split: bool, as_centers: bool) -> Coded:
    """If `split`, a value is a high and a low half, laid out so that one dot product has all terms but low x low."""
    norms = (moved * moved).sum(dim=1)
    is_far = ~(norms < far)
    moved = moved.masked_fill(is_far[:, None], 0)
    peaks = moved.abs().amax(dim=1).clamp(min=2.0**-30)
    scales = ((peaks.view(torch.int64) >> 52) - 13 << 52).view(torch.float64)  # puts the peak between 2^13 and 2^14
    values = moved / scales[:, None]
    high = _halves(values)
    parts, rest = [high], values - high
    if split:
        low = _halves(rest)
        parts, rest = [high, low, high] if as_centers else [high, high, low], rest - low
    codes = torch.zeros((len(moved), depth_of(moved.shape[1], split)), dtype=torch.float16, device=moved.device)
    codes[:, : len(parts) * moved.shape[1]] = torch.cat(parts, dim=1)
    norms = norms.masked_fill(is_far, torch.inf)
    return Coded(codes, scales.float(), norms, ((rest * rest).sum(dim=1) * scales**2 / (norms + _FLOOR)).max().sqrt())


@dataclass(frozen=True)
class Panel:
    """Centers in whole tiles."""

    tensors: tuple[Tensor, ...]  # the codes, scales, biases and squared norms, and the slack
    tiles: int
    mask: int


def make_panel(moved: Tensor, split: bool, row_error: Tensor) -> Panel:
    k, tiles = len(moved), -(-len(moved) // LANES)
    coded = encode(torch.nn.functional.pad(moved, (0, 0, 0, tiles * LANES - k)), FAR_CENTER, split, as_centers=True)
    bits, rounding = (tiles - 1).bit_length(), row_error + coded.error + row_error * coded.error
    slack = 1.01 * (rounding + (coded.codes.shape[1] + 2 ** (bits + 1) + 16) * 2.0**-22)
    biases = torch.where(coded.norms < FAR_CENTER, (1 - slack) * coded.norms, FAR_CENTER / 4).float()
    biases[k:] = 2.0**120
    return Panel((coded.codes, coded.scales, biases, coded.norms.float(), slack.float()), tiles, 2**bits - 1)
