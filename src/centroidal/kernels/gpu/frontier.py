"""Farthest-first. Each of some programs keeps the `peaks` of its rows' squared distances, and their `holders`."""

import triton
import triton.language as tl

from centroidal.kernels.gpu.exact import pair_squares, read


@triton.jit
def _first_highest(values: tl.tensor, rows: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    most = tl.max(values, 0)
    return most, tl.min(tl.where(values == most, rows, 2**31), 0)


@triton.jit(do_not_specialize=["turn", "parts"])
def choose(
    turn: int, X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, peaks: tl.tensor, holders: tl.tensor,
    center: tl.tensor, found: tl.tensor, parts: int, UNIT: tl.constexpr, PARTS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Copy the farthest row to `center`, and write its number and its squared distance to a line of `found`."""
    which = tl.minimum(tl.arange(0, PARTS), parts - 1)
    square, row = _first_highest(tl.load(peaks + which), tl.load(holders + which))
    tl.store(found + 2 * turn, row.to(tl.float64))
    tl.store(found + 2 * turn + 1, square)
    for at in range(0, d, STEP):
        columns = at + tl.arange(0, STEP)
        live = (columns < d)[None, :]
        values = read(X, factors, down, across, row + tl.zeros((1,), tl.int64), columns, live, UNIT)
        tl.store(center + columns[None, :], values, live)


@triton.jit(do_not_specialize=["turn", "label", "n"])
def extend(
    turn: int, label: int, X: tl.tensor, factors: tl.tensor, down: int, across: int, d: int, peaks: tl.tensor,
    holders: tl.tensor, center: tl.tensor, found: tl.tensor, floor: tl.tensor, labels: tl.tensor, squares: tl.tensor,
    n: int, UNIT: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr,
) -> None:  # fmt: skip
    """Give the center its rows, if it lies beyond the floor, and renew the peaks."""
    taken, zeros = tl.load(found + 2 * turn + 1) > tl.load(floor), tl.zeros((ROWS,), tl.int64)
    highest, holder = tl.full((ROWS,), -2.0, tl.float64), zeros
    for start in range(tl.program_id(0).to(tl.int64) * ROWS, n, tl.num_programs(0) * ROWS):
        places = start + tl.arange(0, ROWS)
        rows, square = tl.minimum(places, n - 1), tl.load(squares + places, places < n, -2.0)
        new = pair_squares(X, factors, down, across, d, center, rows, zeros, places < n, UNIT, ROWS, STEP)
        new = tl.where(taken, new, square)
        tl.debug_barrier()  # several warps may have read one row's square
        tl.store(squares + places, new, new < square)
        tl.store(labels + places, label, new < square)
        square = tl.minimum(square, new)
        highest, holder = tl.maximum(highest, square), tl.where(square > highest, places, holder)
    most, row = _first_highest(highest, holder)
    tl.store(peaks + tl.program_id(0), most)
    tl.store(holders + tl.program_id(0), row)
