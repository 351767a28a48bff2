"""k-means++: what each of TRIALS rows would save as a center.

A row's bit in `hopes` says that the screen could not rule a trial out. Only there does `tried` (TRIALS, n) hold a
squared distance. Sums over rows are made by a count of programs that depends on n alone.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.encoding import INFINITY, SLACK
from centroidal.kernels.gpu.exact import pair_squares
from centroidal.kernels.gpu.queues import enqueue
from centroidal.kernels.gpu.screen import DOWN, FLOOR, dots

TRIALS = tl.constexpr(32)


@triton.jit(do_not_specialize=["count", "n"])
def hope(
    count: int, codes: tl.tensor, row_scales: tl.tensor, row_norms: tl.tensor, panel: tl.tensor, scales: tl.tensor,
    biases: tl.tensor, peaks: tl.tensor, zoom: tl.tensor, squares: tl.tensor, hopes: tl.tensor, queue: tl.tensor,
    counter: tl.tensor, n: int, DEPTH: tl.constexpr, STEP: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Screen the first `count` trials, and queue the rows that have any hope."""
    places, slots = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS), tl.arange(0, TRIALS)
    rows = tl.minimum(places, n - 1)
    lines, norm = codes + rows[:, None] * DEPTH + tl.arange(0, STEP)[None, :], tl.load(row_norms + rows)
    scores = dots(lines, tl.load(lines), panel, slots, DEPTH, STEP) * tl.load(scales + slots)[None, :]
    scores = scores * (-2 * tl.load(row_scales + rows))[:, None] + tl.load(biases + slots)[None, :]
    square = tl.minimum(tl.load(squares + rows) * tl.load(zoom) * tl.load(zoom), 2.0**100).to(tl.float32)
    limit = tl.where(norm < INFINITY, square / DOWN + FLOOR - (1 - tl.load(peaks + SLACK)) * norm, INFINITY)
    bits = tl.sum(tl.where((scores <= limit[:, None]) & (slots < count)[None, :], 1 << slots[None, :], 0), 1)
    tl.store(hopes + rows, bits, places < n)
    enqueue(queue, counter, rows, (places < n) & (bits != 0))


@triton.jit(do_not_specialize=["n"])
def try_hopes(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, centers: tl.tensor, hopes: tl.tensor,
    queue: tl.tensor, counter: tl.tensor, tried: tl.tensor, n: int, UNIT: tl.constexpr, ROWS: tl.constexpr,
    STEP: tl.constexpr,
) -> None:  # fmt: skip
    count = tl.load(counter)
    for start in range(tl.program_id(0).to(tl.int64) * ROWS, count, tl.num_programs(0) * ROWS):
        places = start + tl.arange(0, ROWS)
        rows = tl.load(queue + places, places < count, 0).to(tl.int64)
        bits = tl.load(hopes + rows, places < count, 0)
        while tl.max((bits != 0).to(tl.int32), 0) > 0:
            lowest = bits & -bits
            trial = tl.maximum((lowest.to(tl.float32).to(tl.int32, bitcast=True) >> 23 & 255) - 127, 0)
            found = pair_squares(X, factors, down, across, d, centers, rows, trial, bits != 0, UNIT, ROWS, STEP)
            tl.store(tried + trial.to(tl.int64) * n + rows, found, bits != 0)
            bits ^= lowest


@triton.jit(do_not_specialize=["chosen", "n"])
def survey(
    chosen: int, squares: tl.tensor, weights: tl.tensor, hopes: tl.tensor, tried: tl.tensor, gains: tl.tensor,
    costs: tl.tensor, n: int, WEIGHTED: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Make a center of the trial that is `chosen`, if that is not -1. Then sum each trial's gain, and the cost."""
    slots = tl.arange(0, TRIALS)
    gain, cost = tl.zeros((TRIALS, ROWS), tl.float64), tl.zeros((ROWS,), tl.float64)
    for start in range(tl.program_id(0).to(tl.int64) * ROWS, n, tl.num_programs(0) * ROWS):
        rows = start + tl.arange(0, ROWS)
        bits, square = tl.load(hopes + rows, rows < n, 0), tl.load(squares + rows, rows < n, 0.0)
        places = tried + slots[:, None].to(tl.int64) * n + rows[None, :]
        offered = tl.load(places, bits[None, :] >> slots[:, None] & 1 != 0, INFINITY)
        taken = tl.min(tl.where(slots[:, None] == chosen, offered, INFINITY), 0)
        tl.store(squares + rows, taken, taken < square)  # a warp that reads it afterwards comes to the same
        square = tl.minimum(square, taken)
        saved = tl.maximum(square[None, :] - offered, 0.0)
        if WEIGHTED:
            shares = tl.load(weights + rows, rows < n, 0.0)
            saved, square = saved * shares[None, :], square * shares
        gain, cost = gain + saved, cost + square
    tl.store(gains + tl.program_id(0) * TRIALS + slots, tl.sum(gain, 1))
    tl.store(costs + tl.program_id(0), tl.sum(cost, 0))


@triton.jit(do_not_specialize=["parts"])
def report(
    gains: tl.tensor, costs: tl.tensor, squares: tl.tensor, trials: tl.tensor, counter: tl.tensor, out: tl.tensor,
    parts: int, PARTS: tl.constexpr,
) -> None:  # fmt: skip
    """Write each trial's gain, then each one's squared distance, then the cost. Empty the queue."""
    which, slots = tl.arange(0, PARTS), tl.arange(0, TRIALS)
    found = tl.load(gains + which[:, None] * TRIALS + slots[None, :], (which < parts)[:, None], 0.0)
    tl.store(out + slots, tl.sum(found, 0))
    tl.store(out + TRIALS + slots, tl.load(squares + tl.load(trials + slots)))
    tl.store(out + 2 * TRIALS, tl.sum(tl.load(costs + which, which < parts, 0.0), 0))
    tl.store(counter, 0)
