"""Which rows have to be screened again, once the centers have moved.

One lower bound for each row, less the largest drift (Hamerly, 2010), soon prunes nothing among many centers. So the
*movers*, the few that drifted most, are screened against every row, and the bound allows only for the others.
`drifts` has each center's, in the frame, and then the largest among those others.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.encoding import INFINITY, SLACK
from centroidal.kernels.gpu.queues import ACTIVE, COUNTERS, enqueue
from centroidal.kernels.gpu.screen import DOWN, NONE, UP, dots, root_below


@triton.jit(do_not_specialize=["k"])
def shift(
    ahead: tl.tensor, centers: tl.tensor, d: int, frame: tl.tensor, drifts: tl.tensor, counters: tl.tensor, k: int,
    ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Move the centers to their places `ahead`, and clear the counters."""
    slots, zoom = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS), tl.load(frame + d)
    total, moved = tl.zeros((ROWS, STEP), tl.float64), tl.zeros((ROWS, STEP), tl.int32)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        places, live = slots[:, None] * d + columns[None, :], (slots < k)[:, None] & (columns < d)[None, :]
        new = tl.load(ahead + places, live, 0.0)
        gaps = new - tl.load(centers + places, live, 0.0)
        total, moved = total + (gaps * zoom) * (gaps * zoom), moved | (gaps != 0).to(tl.int32)
        tl.store(centers + places, new, live & (gaps != 0))
    drift = tl.sqrt(tl.sum(total, 1)).to(tl.float32) * UP + 2.0**-60
    tl.store(drifts + slots, tl.where(tl.max(moved, 1) > 0, drift, 0.0), slots < k)
    if tl.program_id(0) == 0:
        tl.store(counters + tl.arange(0, COUNTERS), 0)


@triton.jit(do_not_specialize=["k", "count"])
def rank(drifts: tl.tensor, movers: tl.tensor, k: int, count: int, ROWS: tl.constexpr, STEP: tl.constexpr) -> None:
    """List `count` movers, which are fewer than k."""
    slots = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    own, before = tl.load(drifts + slots, slots < k, -1.0), tl.zeros((ROWS, STEP), tl.int32)
    for at in range(0, k, STEP):
        others = at + tl.arange(0, STEP)[None, :]
        theirs = tl.load(drifts + others, others < k, -1.0)
        before += tl.where(others < slots[:, None], theirs >= own[:, None], theirs > own[:, None]).to(tl.int32)
    ranks = tl.sum(before, 1)
    tl.store(movers + ranks, slots, ranks < count)
    tl.store(drifts + k + 0 * ranks, own, ranks == count)


@triton.jit(do_not_specialize=["n", "k", "count"])
def loosen(
    codes: tl.tensor, row_scales: tl.tensor, row_norms: tl.tensor,
    panel: tl.tensor, scales: tl.tensor, biases: tl.tensor, peaks: tl.tensor,
    labels: tl.tensor, upper: tl.tensor, lower: tl.tensor, counters: tl.tensor, active: tl.tensor,
    drifts: tl.tensor, movers: tl.tensor, n: int, k: int, count: int,
    MOVERS: tl.constexpr, DEPTH: tl.constexpr, STEP: tl.constexpr, ROWS: tl.constexpr, LANES: tl.constexpr,
) -> None:  # fmt: skip
    """Renew the bounds, and queue the rows that they leave in doubt."""
    places = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live, rows = places < n, tl.minimum(places, n - 1)
    label = tl.load(labels + rows)
    above = (tl.load(upper + rows) + tl.load(drifts + label)) * UP
    below = tl.maximum(tl.load(lower + rows) - tl.load(drifts + k), 0.0) * DOWN
    if MOVERS:
        factors, lines = -2 * tl.load(row_scales + rows), codes + rows[:, None] * DEPTH + tl.arange(0, STEP)[None, :]
        held, lowest = tl.load(lines), tl.full((ROWS,), NONE, tl.float32)
        for first in range(0, count, LANES):
            slots = tl.load(movers + first + tl.arange(0, LANES))
            bias = tl.where(tl.load(drifts + slots) > 0, tl.load(biases + slots), NONE)
            scores = dots(lines, held, panel, slots, DEPTH, STEP) * tl.load(scales + slots)[None, :]
            scores = tl.where(slots[None, :] == label[:, None], NONE, scores * factors[:, None] + bias[None, :])
            lowest = tl.minimum(lowest, tl.min(scores, 1))
        norm = tl.load(row_norms + rows)
        nearest = root_below(lowest + (1 - tl.load(peaks + SLACK)) * norm)
        below = tl.where(norm < INFINITY, tl.minimum(below, nearest), 0.0)
    tl.debug_barrier()  # several warps may have read one row's bounds
    tl.store(upper + rows, above, live)
    tl.store(lower + rows, below, live)
    enqueue(active, counters + ACTIVE, rows, live & (above >= below))
