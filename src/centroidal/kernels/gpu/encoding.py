"""Rows and centers as the screen takes them: moved into the frame, and rounded to float16 under a scale each.

`frame` is the origin followed by the scale. docs/exactness.md derives the slack.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.exact import read

# Places among the peaks: the largest share of its length by which a row was moved, and the centers' largest slack
# and squared norm.
ROW_ERROR, SLACK, NORM = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)
INFINITY = tl.constexpr(float("inf"))
_FAR_ROW, _FAR_CENTER = tl.constexpr(2.0**70), tl.constexpr(2.0**80)  # squared norms past which float32 is not trusted


@triton.jit
def _framed(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, frame: tl.tensor, rows: tl.tensor,
    columns: tl.tensor, UNIT: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    inside = (columns < d)[None, :]
    origin = tl.load(frame + columns[None, :], inside, 0.0)
    return (read(X, factors, down, across, rows, columns, inside, UNIT) - origin) * tl.load(frame + d)


@triton.jit
def _halves(values: tl.tensor) -> tl.tensor:
    """With no subnormal, so that nothing depends on how the hardware treats one."""
    narrow = values.to(tl.float32)
    return tl.where(tl.abs(narrow) < 2.0**-14, 0.0, narrow).to(tl.float16)


@triton.jit
def _raise_peak(peak: tl.tensor, values: tl.tensor) -> None:
    """Floats from 0 up are in the order of their bits."""
    most, word = tl.max(values, 0), peak.to(tl.pointer_type(tl.int32))
    tl.atomic_max(word, most.to(tl.int32, bitcast=True), most > tl.load(peak), sem="relaxed")


@triton.jit(do_not_specialize=["n"])
def encode(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, frame: tl.tensor, codes: tl.tensor,
    scales: tl.tensor, norms: tl.tensor, biases: tl.tensor, peaks: tl.tensor, n: int, DEPTH: tl.constexpr,
    SPLIT: tl.constexpr, CENTERS: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """A far vector gets a code of 0 and an infinite norm. Only CENTERS have biases. Padding is left as it is.

    With SPLIT, a value is a high and a low half, laid out so that one dot product has all terms but low x low.
    """
    places = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    valid, rows = places < n, tl.minimum(places, n - 1)
    total = tl.zeros((ROWS, STEP), tl.float64)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        moved = _framed(X, factors, down, across, d, frame, rows, columns, UNIT)
        total += moved * moved
    squares = tl.sum(total, 1)
    near = squares < (_FAR_CENTER if CENTERS else _FAR_ROW)
    padded = tl.where(near, squares, 0.0) + 2.0**-60
    shift = ((padded.to(tl.int64, bitcast=True) >> 52) - 1023 >> 1) - 13  # puts the length between 2^13 and 2^14
    scale = (1023 + shift << 52).to(tl.float64, bitcast=True)
    inverse = (1023 - shift << 52).to(tl.float64, bitcast=True)
    total = tl.zeros((ROWS, STEP), tl.float64)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        moved = _framed(X, factors, down, across, d, frame, rows, columns, UNIT)
        rest = tl.where(near[:, None], moved * inverse[:, None], 0.0)
        high, lines = _halves(rest), codes + rows[:, None] * DEPTH + columns[None, :]
        live = valid[:, None] & (columns < d)[None, :]
        rest -= high.to(tl.float64)
        tl.store(lines, high, live)
        if SPLIT:
            low = _halves(rest)
            rest -= low.to(tl.float64)
            tl.store(lines + d, low if CENTERS else high, live)
            tl.store(lines + 2 * d, high if CENTERS else low, live)
        total += rest * rest
    error = tl.sqrt((tl.sum(total, 1) * scale * scale / padded).to(tl.float32))
    norm = tl.where(near, squares, INFINITY).to(tl.float32)
    tl.store(scales + rows, scale.to(tl.float32), valid)
    tl.store(norms + rows, norm, valid)
    if CENTERS:
        other = tl.load(peaks + ROW_ERROR)
        slack = 1.01 * (other + error + other * error + (DEPTH + 16) * 2.0**-22)
        tl.store(biases + rows, tl.where(near, (1 - slack) * norm, _FAR_CENTER / 4), valid)
        _raise_peak(peaks + SLACK, slack)
        _raise_peak(peaks + NORM, norm)
    else:
        _raise_peak(peaks + ROW_ERROR, error)
