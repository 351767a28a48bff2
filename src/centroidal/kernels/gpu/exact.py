"""Distances in float64, from the user's matrix in place, whatever its type and strides.

With UNIT, each row is multiplied by its factor as it is read. Centers are a contiguous float64 matrix.
"""

import triton
import triton.language as tl


@triton.jit
def read(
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
def pair_squares(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, centers: tl.tensor, rows: tl.tensor,
    labels: tl.tensor, valid: tl.tensor, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Of ROWS pairs of a row and a center."""
    total = tl.zeros((ROWS, STEP), tl.float64)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        live = valid[:, None] & (columns < d)[None, :]
        gaps = read(X, factors, down, across, rows, columns, live, UNIT)
        gaps -= tl.load(centers + labels[:, None].to(tl.int64) * d + columns[None, :], live, 0.0)
        total += gaps * gaps
    return tl.sum(total, 1)


@triton.jit(do_not_specialize=["n"])
def measure(
    X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, centers: tl.tensor, labels: tl.tensor,
    out: tl.tensor, n: int, LABELLED: tl.constexpr, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """From each row to the center of its label or, unless LABELLED, to each center: `out` is then (k, n)."""
    k = tl.num_programs(0) // tl.cdiv(n, ROWS)  # neighboring programs share their rows, which the cache then holds
    center, places = tl.program_id(0) % k, (tl.program_id(0) // k).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    rows = tl.minimum(places, n - 1)
    own = tl.load(labels + rows) if LABELLED else tl.zeros((ROWS,), tl.int32) + center
    squares = pair_squares(X, factors, down, across, d, centers, rows, own, places < n, UNIT, ROWS, STEP)
    tl.store(out + center.to(tl.int64) * n + places, squares, places < n)
