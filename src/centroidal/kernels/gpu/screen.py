"""The tensor-core screen, and the bounds that choose its rows. docs/exactness.md derives the slack.

`codes` (n, DEPTH) and `panel` (slots, DEPTH) are float16, and each row has a scale of its own. A program takes ROWS
rows past all centers, LANES at a time. Each lane keeps its two lowest scores in registers, with the tile's number in
their lowest bits, so the loop has no reduction and no n x k array exists.
"""

import triton
import triton.language as tl

CANDIDATES = tl.constexpr(8)  # that a row may pass on; with more, it is settled against every center
ACTIVE, DOUBTFUL, CROWDED = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)  # the places of the counters
_NONE, _FLOOR, _DOWN = tl.constexpr(2.0**126), tl.constexpr(2.0**-58), tl.constexpr(1 - 2.0**-20)


@triton.jit
def _enqueue(queue: tl.tensor, counter: tl.tensor, rows: tl.tensor, wanted: tl.tensor) -> None:
    """The order of the queue varies from run to run, and nothing depends on it."""
    flags = wanted.to(tl.int32)
    first = tl.atomic_add(counter, tl.sum(flags, 0))
    tl.store(queue + first + tl.cumsum(flags, 0) - 1, rows.to(tl.int32), mask=wanted)


@triton.jit
def loosen(
    squares: tl.tensor, labels: tl.tensor, lower: tl.tensor, drifts: tl.tensor, active: tl.tensor, counters: tl.tensor,
    n: int, k: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Hamerly's test. `drifts` has each center's, then the largest, then the frame's scale."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    live, scale = rows < n, tl.load(drifts + k + 1)
    upper = tl.sqrt(tl.load(squares + rows, live, 0.0)) + tl.load(drifts + tl.load(labels + rows, live, 0))
    bound = tl.maximum(tl.load(lower + rows, live, 0.0).to(tl.float64) - tl.load(drifts + k) * scale, 0.0) * _DOWN
    bound = tl.where(bound > 2.0**-60, bound, 0.0)
    tl.store(lower + rows, bound.to(tl.float32), live)
    _enqueue(active, counters + ACTIVE, rows, live & ~(upper * scale < bound * _DOWN))


@triton.jit
def screen(
    codes: tl.tensor, row_scales: tl.tensor, row_norms: tl.tensor,
    panel: tl.tensor, scales: tl.tensor, biases: tl.tensor, norms: tl.tensor, slack: tl.tensor,
    active: tl.tensor, counters: tl.tensor, labels: tl.tensor, lower: tl.tensor,
    doubtful: tl.tensor, candidates: tl.tensor, sizes: tl.tensor,
    tiles: int, mask: int, DEPTH: tl.constexpr, STEP: tl.constexpr, ROWS: tl.constexpr, LANES: tl.constexpr,
) -> None:  # fmt: skip
    """Label the active rows, or queue them with their candidates. A size of 0 stands for all centers."""
    first, count = tl.program_id(0).to(tl.int64) * ROWS, tl.load(counters + ACTIVE)
    if first < count:
        places, lanes, steps = first + tl.arange(0, ROWS), tl.arange(0, LANES), tl.arange(0, STEP)
        live = places < count
        rows = tl.load(active + places, live, 0).to(tl.int64)
        factors, lines = -2 * tl.load(row_scales + rows), codes + rows[:, None] * DEPTH + steps[None, :]
        if DEPTH == STEP:
            held = tl.load(lines)
        best, second = tl.full((ROWS, LANES), _NONE, tl.float32), tl.full((ROWS, LANES), _NONE, tl.float32)
        for tile in range(tiles):
            slots = tile * LANES + lanes
            columns = panel + slots[None, :].to(tl.int64) * DEPTH + steps[:, None]
            if DEPTH == STEP:
                dots = tl.dot(held, tl.load(columns))
            else:
                dots = tl.zeros((ROWS, LANES), tl.float32)
                for at in range(0, DEPTH, STEP):
                    dots = tl.dot(tl.load(lines + at), tl.load(columns + at), dots)
            scores = dots * tl.load(scales + slots)[None, :] * factors[:, None] + tl.load(biases + slots)[None, :]
            keys = (scores.to(tl.int32, bitcast=True) & ~mask | tile).to(tl.float32, bitcast=True)
            second = tl.minimum(second, tl.maximum(best, keys))
            best = tl.minimum(best, keys)
        centers = (best.to(tl.int32, bitcast=True) & mask) * LANES + lanes[None, :]
        lowest, hidden = tl.min(best, 1), tl.min(second, 1)
        label = tl.max(tl.where(best == lowest[:, None], centers, 0), 1)
        share, norm = tl.load(slack), tl.load(row_norms + rows)
        limit = lowest + 2 * share * (norm + tl.load(norms + label)) + _FLOOR
        near = (best <= limit[:, None]).to(tl.int32)
        size = tl.sum(near, 1)
        crowded = (hidden <= limit) | (size > CANDIDATES)  # a lane's third score is not known
        unsure = live & (crowded | (size > 1))
        runner_up = tl.minimum(tl.min(tl.where(near > 0, _NONE, best), 1), hidden) + (1 - share) * norm - _FLOOR
        tl.store(labels + rows, label, live)
        tl.store(lower + rows, tl.where(unsure, 0.0, tl.sqrt(tl.maximum(runner_up, 0.0)) * _DOWN), live)
        tl.store(sizes + rows, tl.where(crowded, 0, size).to(tl.int8), unsure)
        listed = (unsure & ~crowded)[:, None] & (near > 0)
        tl.store(candidates + rows[:, None] * CANDIDATES + tl.cumsum(near, 1) - 1, centers, listed)
        tl.atomic_add(counters + CROWDED, tl.sum((live & crowded).to(tl.int32), 0))
        _enqueue(doubtful, counters + DOUBTFUL, rows, unsure)
