"""Distances and sums in float64, from the user's matrix in place, whatever its type and strides.

With UNIT, each row is multiplied by its factor as it is read. Centers are a contiguous float64 matrix.
"""

import triton
import triton.language as tl

from centroidal.kernels.gpu.screen import CANDIDATES, DOUBTFUL


@triton.jit
def _read(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, rows: tl.tensor, columns: tl.tensor, live: tl.tensor,
    UNIT: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """(rows, columns), with 0 where it is not `live`. Rows are int64, and valid even there."""
    values = tl.load(X + rows[:, None] * down + columns[None, :].to(tl.int64) * across, live, 0)
    if values.dtype == tl.bfloat16:
        values = values.to(tl.float32)
    wide = values.to(tl.float64)
    if UNIT:
        wide *= tl.load(factors + rows)[:, None]
    return wide


@triton.jit
def _squares(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, centers: tl.tensor, d: int, rows: tl.tensor,
    labels: tl.tensor, valid: tl.tensor, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Of ROWS pairs of a row and a center."""
    total = tl.zeros((ROWS, STEP), tl.float64)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        live = valid[:, None] & (columns < d)[None, :]
        gaps = _read(X, factors, down, across, rows, columns, live, UNIT)
        gaps -= tl.load(centers + labels[:, None].to(tl.int64) * d + columns[None, :], live, 0.0)
        total += gaps * gaps
    return tl.sum(total, 1)


@triton.jit
def measure(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, centers: tl.tensor, d: int, labels: tl.tensor,
    out: tl.tensor, n: int, LABELLED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """From each row to the center of its label or, unless LABELLED, to each center: `out` is then (k, n)."""
    blocks = tl.cdiv(n, ROWS)
    center, places = tl.program_id(0) // blocks, (tl.program_id(0) % blocks).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    rows = tl.minimum(places, n - 1)
    own = tl.load(labels + rows) if LABELLED else tl.zeros((ROWS,), tl.int32) + center
    squares = _squares(X, factors, down, across, centers, d, rows, own, places < n, UNIT, ROWS, STEP)
    tl.store(out + center.to(tl.int64) * n + places, squares, places < n)


@triton.jit
def settle(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, centers: tl.tensor, d: int, doubtful: tl.tensor,
    counters: tl.tensor, candidates: tl.tensor, sizes: tl.tensor, labels: tl.tensor, k: int, UNIT: tl.constexpr,
    ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Decide the queued rows. The programs share the queue, whose length the host never learns."""
    for place in range(tl.program_id(0), tl.load(counters + DOUBTFUL), tl.num_programs(0)):
        row = tl.load(doubtful + place).to(tl.int64)
        size = tl.load(sizes + row).to(tl.int32)
        count = tl.where(size > 0, size, k)
        lowest, winners = tl.full((ROWS,), float("inf"), tl.float64), tl.zeros((ROWS,), tl.int32)
        for first in range(0, count, ROWS):
            slots = first + tl.arange(0, ROWS)
            tried = tl.where(size > 0, tl.load(candidates + row * CANDIDATES + slots, slots < size, 0), slots)
            rows = tl.zeros((ROWS,), tl.int64) + row
            squares = _squares(X, factors, down, across, centers, d, rows, tried, slots < count, UNIT, ROWS, STEP)
            better = (slots < count) & (squares < lowest)
            lowest, winners = tl.where(better, squares, lowest), tl.where(better, tried, winners)
        tl.store(labels + row, tl.min(tl.where(lowest == tl.min(lowest, 0), winners, k), 0))


@triton.jit
def sum_pieces(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, centers: tl.tensor, d: int, weights: tl.tensor,
    order: tl.tensor, starts: tl.tensor, first_pieces: tl.tensor, owners: tl.tensor, pieces: tl.tensor,
    squares: tl.tensor, k: int, WEIGHTED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """`order` lists the rows by cluster, and a piece is up to ROWS of one cluster's.

    Its line of `pieces` gets the weighted sum of x - c, the weight and the cost. Each row gets its square.
    """
    piece = tl.program_id(0).to(tl.int64)
    owner = tl.load(owners + piece)
    if owner < k:
        places = tl.load(starts + owner) + (piece - tl.load(first_pieces + owner)) * ROWS + tl.arange(0, ROWS)
        valid = places < tl.load(starts + owner + 1)
        rows, line = tl.load(order + places, valid, 0), pieces + piece * (d + 2)
        shares = tl.load(weights + rows, valid, 0.0) if WEIGHTED else valid.to(tl.int32).to(tl.float64)
        total = tl.zeros((ROWS,), tl.float64)
        for at in range(0, d, STEP):
            columns = at + tl.arange(0, STEP)
            live = valid[:, None] & (columns < d)[None, :]
            center = tl.load(centers + owner * d + columns, columns < d, 0.0)
            gaps = tl.where(live, _read(X, factors, down, across, rows, columns, live, UNIT) - center[None, :], 0.0)
            total += tl.sum(gaps * gaps, 1)
            tl.store(line + columns, tl.sum(gaps * shares[:, None], 0), columns < d)
        tl.store(squares + rows, total, valid)
        tl.store(line + d, tl.sum(shares, 0))
        tl.store(line + d + 1, tl.sum(shares * total, 0))


@triton.jit
def sum_clusters(
    pieces: tl.tensor, first_pieces: tl.tensor, totals: tl.tensor, width: int, ROWS: tl.constexpr, STEP: tl.constexpr
) -> None:
    """Add each cluster's pieces, in an order that depends on their count alone."""
    owner, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * STEP + tl.arange(0, STEP)
    last, total = tl.load(first_pieces + owner + 1), tl.zeros((ROWS, STEP), tl.float64)
    for first in range(tl.load(first_pieces + owner), last, ROWS):
        lines = first + tl.arange(0, ROWS).to(tl.int64)
        live = (lines < last)[:, None] & (columns < width)[None, :]
        total += tl.load(pieces + lines[:, None] * width + columns[None, :], live, 0.0)
    tl.store(totals + owner * width + columns, tl.sum(total, 0), columns < width)
