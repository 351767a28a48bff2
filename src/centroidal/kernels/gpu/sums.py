"""Each cluster's sums in float64, in an order that depends on the labels alone.

A *line* has d + 2 values: the weighted sum of x - a, the weight, and the weighted sum of |x - a|^2, where the *anchor*
a is the cluster's center when it was last summed afresh. A *piece* is the line of some of one cluster's rows.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.exact import read
from centroidal.kernels.gpu.queues import COUNTERS, OVERFLOWED

BUCKET = tl.constexpr(128)  # the most changes that one piece takes
# Places in the report, which has k values of each and then the counters.
MASS, COST, MOVED, STALE = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2), tl.constexpr(3)
FIELDS = tl.constexpr(4)


@triton.jit
def _write_piece(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, weights: tl.tensor, entries: tl.tensor,
    count: int, anchor: tl.tensor, line: tl.tensor, WEIGHTED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr,
    STEP: tl.constexpr,
) -> None:  # fmt: skip
    """An entry is a row to add, or the complement of one to take away."""
    cost, mass = tl.zeros((ROWS, STEP), tl.float64), tl.zeros((ROWS, 1), tl.float64)
    for at in range(0, d, STEP):
        columns, total = at + tl.arange(0, STEP), tl.zeros((ROWS, STEP), tl.float64)
        middle, mass = tl.load(anchor + columns, columns < d, 0.0), tl.zeros((ROWS, 1), tl.float64)
        for first in range(0, count, ROWS):
            places = first + tl.arange(0, ROWS)
            entry = tl.load(entries + places, places < count, 0).to(tl.int64)
            rows, live = tl.where(entry < 0, ~entry, entry), (places < count)[:, None] & (columns < d)[None, :]
            shares = tl.where(places < count, tl.where(entry < 0, -1, 1), 0).to(tl.float64)[:, None]
            if WEIGHTED:
                shares *= tl.load(weights + rows)[:, None]
            gaps = read(X, factors, down, across, rows, columns, live, UNIT) - middle[None, :]
            total, cost, mass = total + gaps * shares, cost + gaps * shares * gaps, mass + shares
        tl.store(line + columns, tl.sum(total, 0), columns < d)
    tl.store(line + d, tl.sum(mass))
    tl.store(line + d + 1, tl.sum(cost))


@triton.jit(do_not_specialize=["k"])
def sum_members(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, weights: tl.tensor, anchors: tl.tensor,
    pieces: tl.tensor, order: tl.tensor, starts: tl.tensor, first_pieces: tl.tensor, owners: tl.tensor, k: int,
    SIZE: tl.constexpr, WEIGHTED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """`order` lists the rows by cluster, and a piece has up to SIZE of them."""
    piece = tl.program_id(0).to(tl.int64)
    owner = tl.load(owners + piece)
    if owner < k:
        start = tl.load(starts + owner) + (piece - tl.load(first_pieces + owner)) * SIZE
        count = tl.minimum(tl.load(starts + owner + 1) - start, SIZE).to(tl.int32)
        _write_piece(
            X, factors, down, across, d, weights, order + start, count, anchors + owner * d, pieces + piece * (d + 2),
            WEIGHTED, UNIT, ROWS, STEP,
        )  # fmt: skip


@triton.jit
def _file(
    entries: tl.tensor, sizes: tl.tensor, counters: tl.tensor, bucket: tl.tensor, entry: tl.tensor, wanted: tl.tensor
) -> None:
    place = tl.atomic_add(sizes + bucket, 1, wanted, sem="relaxed")
    tl.store(entries + bucket.to(tl.int64) * BUCKET + place, entry, wanted & (place < BUCKET))
    tl.store(counters + OVERFLOWED + 0 * place, 1, wanted & (place == BUCKET))


@triton.jit(do_not_specialize=["n", "parts"])
def file_changes(
    labels: tl.tensor, summed: tl.tensor, entries: tl.tensor, sizes: tl.tensor, counters: tl.tensor, n: int,
    parts: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """List each row whose label is not the one that was `summed`, in one of the `parts` buckets of both clusters."""
    places = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    new, old, rows = (
        tl.load(labels + places, places < n, 0),
        tl.load(summed + places, places < n, 0),
        places.to(tl.int32),
    )
    _file(entries, sizes, counters, new * parts + rows % parts, rows, new != old)
    _file(entries, sizes, counters, old * parts + rows % parts, ~rows, new != old)
    tl.store(summed + places, new, new != old)


@triton.jit(do_not_specialize=["parts"])
def sum_changes(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, weights: tl.tensor, anchors: tl.tensor,
    pieces: tl.tensor, entries: tl.tensor, sizes: tl.tensor, counters: tl.tensor, parts: int,
    WEIGHTED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Make a piece of each bucket, and empty it. It was filled in any order, so it is sorted first."""
    piece, places = tl.program_id(0).to(tl.int64), tl.arange(0, BUCKET)
    count = tl.where(tl.load(counters + OVERFLOWED) > 0, 0, tl.load(sizes + piece))
    bucket = entries + piece * BUCKET
    if count > 1:
        tl.store(bucket + places, tl.sort(tl.load(bucket + places, places < count, 2**31 - 1)), places < count)
    tl.debug_barrier()
    tl.store(sizes + piece, 0)
    _write_piece(
        X, factors, down, across, d, weights, bucket, count, anchors + piece // parts * d, pieces + piece * (d + 2),
        WEIGHTED, UNIT, ROWS, STEP,
    )  # fmt: skip


@triton.jit
def add_pieces(
    pieces: tl.tensor, first_pieces: tl.tensor, totals: tl.tensor, width: int, ROWS: tl.constexpr, STEP: tl.constexpr
) -> None:
    """Add each cluster's pieces to its line."""
    owner, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * STEP + tl.arange(0, STEP)
    line = totals + owner * width + columns
    last, total = tl.load(first_pieces + owner + 1), tl.zeros((ROWS, STEP), tl.float64)
    before = tl.load(line, columns < width)
    for first in range(tl.load(first_pieces + owner), last, ROWS):
        lines = first + tl.arange(0, ROWS).to(tl.int64)
        live = (lines < last)[:, None] & (columns < width)[None, :]
        total += tl.load(pieces + lines[:, None] * width + columns[None, :], live, 0.0)
    tl.debug_barrier()
    tl.store(line, before + tl.sum(total, 0), columns < width)


@triton.jit(do_not_specialize=["k"])
def conclude(
    totals: tl.tensor, peaks: tl.tensor, anchors: tl.tensor, centers: tl.tensor, means: tl.tensor, ahead: tl.tensor,
    counters: tl.tensor, report: tl.tensor, d: int, k: int, NARROW: tl.constexpr, UNIT: tl.constexpr,
    STEP: tl.constexpr,
) -> None:  # fmt: skip
    """One cluster's mean, its report, and the place `ahead` that `Rules.place` would give its center.

    `peaks` has the most that its weight and its squares have been. It is stale once they have lost 12 bits of that.
    """
    owner = tl.program_id(0).to(tl.int64)
    line, start, peak = totals + owner * (d + 2), owner * d, peaks + 2 * owner
    mass, squares = tl.load(line + d), tl.load(line + d + 1)
    heaviest, dearest = tl.maximum(tl.load(peak), mass), tl.maximum(tl.load(peak + 1), squares)
    costs, lengths = tl.zeros((STEP,), tl.float64), tl.zeros((STEP,), tl.float64)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        sums, anchor = tl.load(line + columns, columns < d, 0.0), tl.load(anchors + start + columns, columns < d, 0.0)
        center = tl.load(centers + start + columns, columns < d, 0.0)
        mean = tl.where(mass > 0, anchor + sums / tl.where(mass > 0, mass, 1.0), center)
        costs, lengths = costs + (center - anchor) * (mass * (center - anchor) - 2 * sums), lengths + mean * mean
        tl.store(means + start + columns, mean, columns < d)
    cost, length, moved = squares + tl.sum(costs, 0), tl.sqrt(tl.sum(lengths, 0)), tl.zeros((STEP,), tl.int32)
    tl.debug_barrier()
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        place = tl.load(means + start + columns, columns < d, 0.0)
        center = tl.load(centers + start + columns, columns < d, 0.0)
        if UNIT:
            divisor = tl.where((tl.abs(length - 1) < 2.0**-50) | (length == 0), 1.0, length)
            place = tl.where(length > 2.0**-40, place / divisor, center)
        if NARROW:
            place = place.to(tl.float32).to(tl.float64)
        moved |= (place != center).to(tl.int32)
        tl.store(ahead + start + columns, place, columns < d)
    tl.store(peak, heaviest)
    tl.store(peak + 1, dearest)
    tl.store(report + MASS * k + owner, mass)
    tl.store(report + COST * k + owner, cost)
    tl.store(report + MOVED * k + owner, tl.max(moved, 0).to(tl.float64))
    sound = (mass >= heaviest * 2.0**-12) & (cost >= dearest * 2.0**-12)
    tl.store(report + STALE * k + owner, tl.where(sound, 0, 1).to(tl.float64))
    if owner == 0:
        which = tl.arange(0, COUNTERS)
        tl.store(report + FIELDS * k + which, tl.load(counters + which).to(tl.float64))
