"""The tensor-core screen, and the float64 that settles its close calls.

`codes` (n, DEPTH) and `panel` (slots, DEPTH) are float16. A program takes ROWS rows past all centers, a tile of LANES
at a time, and keeps in registers each lane's lowest score and the four lowest tiles. So no n x k array exists, and a
score costs two comparisons. A center that could be the nearest lies where a near lane crosses a near tile.

`upper` and `lower` bound each row's distance, in the frame, to its own center and to all others.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.encoding import INFINITY, NORM, SLACK
from centroidal.kernels.gpu.exact import pair_squares
from centroidal.kernels.gpu.queues import ACTIVE, DOUBTFUL, MEASURED, enqueue

# A doubtful row's record has a bit for each near lane, three tiles, and how many of them are near: 0 for all tiles.
RECORD, _TILES, _NEAR = tl.constexpr(8), tl.constexpr(4), tl.constexpr(7)
NONE, FLOOR = tl.constexpr(2.0**126), tl.constexpr(2.0**-58)
UP, DOWN = tl.constexpr(1 + 2.0**-20), tl.constexpr(1 - 2.0**-20)


@triton.jit
def dots(
    lines: tl.tensor, held: tl.tensor, panel: tl.tensor, slots: tl.tensor, DEPTH: tl.constexpr, STEP: tl.constexpr
) -> tl.tensor:
    """`lines` point at the rows' first STEP codes. If there are no more, they are already `held`."""
    columns = panel + slots[None, :].to(tl.int64) * DEPTH + tl.arange(0, STEP)[:, None]
    if DEPTH == STEP:
        found = tl.dot(held, tl.load(columns))
    else:
        found = tl.zeros((lines.shape[0], slots.shape[0]), tl.float32)
        for at in range(0, DEPTH, STEP):
            found = tl.dot(tl.load(lines + at), tl.load(columns + at), found)
    return found


@triton.jit
def root_below(squares: tl.tensor) -> tl.tensor:
    return tl.sqrt(tl.minimum(tl.maximum(squares - FLOOR, 0.0), NONE).to(tl.float32)) * DOWN


@triton.jit
def _root_above(squares: tl.tensor) -> tl.tensor:
    return tl.sqrt((tl.maximum(squares, 0.0) + FLOOR).to(tl.float32)) * UP


@triton.jit(do_not_specialize=["tiles"])
def screen(
    codes: tl.tensor, row_scales: tl.tensor, row_norms: tl.tensor,
    panel: tl.tensor, scales: tl.tensor, norms: tl.tensor, biases: tl.tensor, peaks: tl.tensor,
    labels: tl.tensor, upper: tl.tensor, lower: tl.tensor, counters: tl.tensor, active: tl.tensor,
    doubtful: tl.tensor, records: tl.tensor, tiles: int,
    DEPTH: tl.constexpr, STEP: tl.constexpr, ROWS: tl.constexpr, LANES: tl.constexpr,
) -> None:  # fmt: skip
    """Label the active rows, or queue them with their records. Then `lower` holds for the centers that are not near."""
    count, lanes = tl.load(counters + ACTIVE), tl.arange(0, LANES)
    for start in range(tl.program_id(0).to(tl.int64) * ROWS, count, tl.num_programs(0) * ROWS):
        places = start + tl.arange(0, ROWS)
        live = places < count
        rows = tl.load(active + places, live, 0).to(tl.int64)
        factors, lines = -2 * tl.load(row_scales + rows), codes + rows[:, None] * DEPTH + tl.arange(0, STEP)[None, :]
        held = tl.load(lines)
        by_lane, lowest = tl.full((ROWS, LANES), NONE, tl.float32), tl.full((ROWS,), NONE, tl.float32)
        second, third, fourth, one = lowest, lowest, lowest, tl.zeros((ROWS,), tl.int32)
        two, three = one, one
        for tile in range(tiles):
            slots = tile * LANES + lanes
            scores = dots(lines, held, panel, slots, DEPTH, STEP) * tl.load(scales + slots)[None, :]
            scores = scores * factors[:, None] + tl.load(biases + slots)[None, :]
            by_lane, low = tl.minimum(by_lane, scores), tl.min(scores, 1)
            three = tl.where(low < second, two, tl.where(low < third, tile, three))
            two = tl.where(low < lowest, one, tl.where(low < second, tile, two))
            one = tl.where(low < lowest, tile, one)
            fourth = tl.minimum(fourth, tl.maximum(third, low))
            third = tl.minimum(third, tl.maximum(second, low))
            second = tl.minimum(second, tl.maximum(lowest, low))
            lowest = tl.minimum(lowest, low)
        lane = tl.max(tl.where(by_lane == lowest[:, None], lanes[None, :], 0), 1)
        runner_up = tl.minimum(tl.min(tl.where(lanes[None, :] == lane[:, None], NONE, by_lane), 1), second)
        label, slack, norm = one * LANES + lane, tl.load(peaks + SLACK), tl.load(row_norms + rows)
        # In a tie, the lane and the tile may be two different centers'.
        own = tl.where(runner_up > lowest, tl.load(norms + label), tl.load(peaks + NORM))
        limit = lowest + 2 * slack * (norm + own) + FLOOR
        unsure = live & (runner_up <= limit)
        tl.store(labels + rows, label, live)
        tl.store(upper + rows, _root_above(limit + (1 - slack) * norm), live)
        tl.store(lower + rows, root_below(tl.maximum(runner_up, limit) + (1 - slack) * norm), live)
        bits = tl.reshape(tl.where(by_lane <= limit[:, None], 1 << (lanes % 32)[None, :], 0), (ROWS, LANES // 32, 32))
        record = records + rows * RECORD
        tl.store(record[:, None] + tl.arange(0, LANES // 32)[None, :], tl.sum(bits, 2), unsure[:, None])
        tl.store(record + _TILES, one, unsure)
        tl.store(record + _TILES + 1, two, unsure)
        tl.store(record + _TILES + 2, three, unsure)
        near = 1 + (second <= limit).to(tl.int32) + (third <= limit).to(tl.int32)
        tl.store(record + _NEAR, tl.where(fourth <= limit, 0, near), unsure)
        enqueue(doubtful, counters + DOUBTFUL, rows, unsure)


@triton.jit(do_not_specialize=["k"])
def settle(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, centers: tl.tensor, frame: tl.tensor,
    labels: tl.tensor, upper: tl.tensor, lower: tl.tensor, counters: tl.tensor, doubtful: tl.tensor,
    records: tl.tensor, k: int, LANES: tl.constexpr, UNIT: tl.constexpr, PAIRS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Decide the queued rows, one at a time, against PAIRS centers at a time."""
    lanes, zoom, measured = tl.arange(0, LANES), tl.load(frame + d), tl.zeros((), tl.int64)
    for place in range(tl.program_id(0), tl.load(counters + DOUBTFUL).to(tl.int32), tl.num_programs(0)):
        row = tl.load(doubtful + place).to(tl.int64)
        record, bound = records + row * RECORD, tl.load(lower + row)
        flags, near = tl.load(record + lanes // 32) >> lanes % 32 & 1, tl.load(record + _NEAR)
        ranks, tiles = tl.cumsum(flags, 0), tl.where(near > 0, near, tl.cdiv(k, LANES))
        count, rows = tl.sum(flags, 0) * tiles, tl.zeros((PAIRS,), tl.int64) + row
        lowest, winners = tl.full((PAIRS,), INFINITY, tl.float64), tl.zeros((PAIRS,), tl.int32)
        second = lowest
        for first in range(0, count, PAIRS):
            pairs = first + tl.arange(0, PAIRS)
            tile = tl.where(near > 0, tl.load(record + _TILES + tl.minimum(pairs % tiles, 2)), pairs % tiles)
            tried = tile * LANES + tl.sum((ranks[None, :] <= (pairs // tiles)[:, None]).to(tl.int32), 1)
            valid = (pairs < count) & (tried < k)
            squares = pair_squares(X, factors, down, across, d, centers, rows, tried, valid, UNIT, PAIRS, STEP)
            squares = tl.where(valid, squares, INFINITY)
            better = (squares < lowest) | (squares == lowest) & (tried < winners)
            second = tl.minimum(second, tl.maximum(lowest, squares))
            lowest, winners = tl.minimum(lowest, squares), tl.where(better, tried, winners)
        least = tl.min(lowest, 0)
        label = tl.min(tl.where(lowest == least, winners, k), 0)
        runner_up = tl.min(tl.where(winners == label, second, lowest), 0)
        tl.store(labels + row, label)
        tl.store(upper + row, _root_above(least * zoom * zoom))
        tl.store(lower + row, tl.minimum(bound, root_below(runner_up * zoom * zoom)))
        measured += count
    if measured > 0:
        tl.atomic_add(counters + MEASURED, measured, sem="relaxed")
