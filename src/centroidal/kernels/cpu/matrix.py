"""Vector reads from a user's matrix, in place, whatever its type and layout.

Values arrive in the matrix's *working type*: float32 where that holds every value exactly, else float64.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from centroidal.kernels.cpu import instructions as llvm
from centroidal.kernels.cpu.vector import TILE, Vec, operation, stack

Matrix = Any  # a 2-D array, or `Scaled`

SMALL = 2**20  # values, up to which a matrix is copied
_HALF = np.dtype([("half", np.uint16)])  # Numba has no float16 on the CPU


class Scaled:
    """A float64 matrix that is never stored: each row of `values` times its own factor."""

    dtype = np.dtype(np.float64)

    def __init__(self, values: NDArray[Any], factors: NDArray[np.float64]) -> None:
        self.values, self.factors = values, factors
        self.shape, self.size, self.itemsize = values.shape, values.size, values.itemsize

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> NDArray[np.float64]:
        return np.multiply(self.values[rows], self.factors[rows, None], dtype=np.float64)


class _ScaledView(NamedTuple):
    values: NDArray[Any]
    factors: NDArray[np.float64]
    shape: tuple[int, ...]


def view(X: Matrix) -> Matrix:
    """X as kernels take it. Always read-only, so that one compilation serves writable arrays too."""
    if isinstance(X, Scaled):
        return _ScaledView(view(X.values), X.factors, X.shape)
    seen = X.view(_HALF if X.dtype == np.float16 else np.uint8 if X.dtype == np.bool_ else X.dtype)
    seen.flags.writeable = False
    return seen


def settled(X: Matrix) -> Matrix:
    """A small matrix as contiguous floats, which is cheaper than compiling kernels for its type and layout."""
    return np.ascontiguousarray(X[:], np.float32 if X.dtype == np.float32 else np.float64) if X.size <= SMALL else X


def doubles(centers: NDArray[Any]) -> NDArray[np.float64]:
    """Centers in the one form that kernels are compiled for."""
    result = np.ascontiguousarray(centers, np.float64)
    return result if result.flags.behaved else result.copy()


def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.float32 if dtype.itemsize <= 2 or dtype == np.float32 else np.float64)


class _Reader:
    """Emits the addresses and conversions for one matrix."""

    def __init__(self, c: Any, b: Any, kind: Any, value: Any) -> None:
        self.factors = None
        if kind != _stored(kind):
            self.factors = c.make_array(kind[1])(c, b, b.extract_value(value, 1)).data
            kind, value = kind[0], b.extract_value(value, 0)
        self.c, self.b, self.kind = c, b, kind
        self.array = c.make_array(kind)(c, b, value)
        self.half = isinstance(kind.dtype, types.Record)
        self.element = llvm.I16 if self.half else c.get_value_type(kind.dtype)
        self.size = llvm.I64(c.get_abi_sizeof(self.element))
        self.shape = cgutils.unpack_tuple(b, self.array.shape)
        self.strides = cgutils.unpack_tuple(b, self.array.strides)
        if kind.layout == "C":
            self.strides = [b.mul(self.shape[1], self.size), self.size]

    def address(self, row: Any, column: Any) -> Any:
        b = self.b
        if self.c.enable_boundscheck:
            cgutils.do_boundscheck(self.c, b, row, self.shape[0])
            cgutils.do_boundscheck(self.c, b, column, self.shape[1])
        offset = b.add(b.mul(row, self.strides[0]), b.mul(column, self.strides[1]))
        return b.gep(b.bitcast(self.array.data, llvm.I8.as_pointer()), [offset])

    def strided(self, start: Any, steps: Any, stride: Any) -> Any:
        offsets = self.b.mul(steps, llvm.splat(self.b, stride, steps.type.count))
        return llvm.gather(self.b, start, self.element, offsets, llvm.I8)

    def along_row(self, row: Any, column: Any, lanes: int) -> Any:
        if self.c.enable_boundscheck:
            self.address(row, self.b.add(column, llvm.I64(lanes - 1)))
        start = self.address(row, column)
        if self.kind.layout == "C" or lanes == 1:
            return llvm.load(self.b, start, self.element, lanes)
        return self.strided(start, llvm.vector_of(llvm.I64, lanes)(list(range(lanes))), self.strides[1])

    def finish(self, raw: Any, rows: Any) -> Any:
        """Values in the working type, from those stored in one row, or in a vector of rows."""
        b, values = self.b, self.widen(raw)
        if not self.factors:
            return values
        if rows.type == llvm.I64:
            return _times(b, values, llvm.splat(b, b.load(b.gep(self.factors, [rows])), values.type.count))
        return _times(b, values, llvm.gather(b, self.factors, llvm.F64, rows))

    def widen(self, raw: Any) -> Any:
        dtype = self.kind.dtype
        if self.half:
            return llvm.half_to_float(self.b, raw)
        if isinstance(dtype, types.Float):
            return raw
        result = self.c.get_value_type(Vec(_working(self.kind), raw.type.count))
        return (self.b.sitofp if dtype.signed else self.b.uitofp)(raw, result)


def _times(b: Any, values: Any, factors: Any) -> Any:
    return b.fmul(values if values.type == factors.type else b.fpext(values, factors.type), factors)


def _stored(kind: Any) -> Any:
    return kind if isinstance(kind, types.Array) else kind[0]


def _working(kind: Any) -> Any:
    if kind != _stored(kind):
        return types.float64
    narrow = isinstance(kind.dtype, types.Record) or kind.dtype.bitwidth <= 16 or kind.dtype == types.float32
    return types.float32 if narrow else types.float64


def _numbers(b: Any, base: Any, rows: Any) -> Any:
    return b.add(b.sext(rows, llvm.vector_of(llvm.I64, TILE)), llvm.splat(b, base, TILE))


@operation
def read(_: Any, X: Any, row: Any, column: Any) -> Any:
    """X[row, column]"""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader = _Reader(c, b, X, values[0])
        return b.extract_element(reader.finish(reader.along_row(values[1], values[2], 1), values[1]), llvm.I32(0))

    return _working(X)(X, types.intp, types.intp), generate


@operation
def read_row(_: Any, X: Any, row: Any, column: Any, lanes: Any) -> Any:
    """X[row, column : column + lanes]"""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader = _Reader(c, b, X, values[0])
        return reader.finish(reader.along_row(values[1], values[2], lanes.literal_value), values[1])

    return Vec(_working(X), lanes.literal_value)(X, types.intp, types.intp, lanes), generate


@operation
def read_tail(_: Any, X: Any, row: Any, column: Any, lanes: Any) -> Any:
    """X[row, column : column + lanes], with zeros past the row's end."""
    count = lanes.literal_value

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader = _Reader(c, b, X, values[0])
        start, left = reader.address(*values[1:3]), b.sub(reader.shape[1], values[2])
        if _stored(X).layout == "C":
            return reader.finish(llvm.load_first(b, start, reader.element, left, count), values[1])
        steps = llvm.vector_of(llvm.I64, count)(list(range(count)))
        inside = b.icmp_signed("<", steps, llvm.splat(b, left, count))
        raw = reader.strided(start, b.select(inside, steps, steps.type(None)), reader.strides[1])
        return reader.finish(b.select(inside, raw, raw.type(None)), values[1])

    return Vec(_working(X), count)(X, types.intp, types.intp, lanes), generate


@operation
def read_run(_: Any, X: Any, row: Any, column: Any) -> Any:
    """X[row : row + TILE, column], where `by_columns(X)`."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader = _Reader(c, b, X, values[0])
        rows = _numbers(b, values[1], llvm.vector_of(llvm.I32, TILE)(list(range(TILE))))
        return reader.finish(llvm.load(b, reader.address(*values[1:]), reader.element, TILE), rows)

    return Vec(_working(X), TILE)(X, types.intp, types.intp), generate


@operation
def read_column(_: Any, X: Any, base: Any, rows: Any, column: Any) -> Any:
    """X[base + rows, column], for a vector of rows."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader = _Reader(c, b, X, values[0])
        steps = b.sext(values[2], llvm.vector_of(llvm.I64, rows.lanes))
        raw = reader.strided(reader.address(values[1], values[3]), steps, reader.strides[0])
        return reader.finish(raw, _numbers(b, values[1], values[2]))

    return Vec(_working(X), rows.lanes)(X, types.intp, rows, types.intp), generate


@operation
def note_rows(_: Any, X: Any, base: Any, rows: Any, places: Any) -> Any:
    """Write to `places` where the rows base + rows lie in X, in bytes, and then any factors of theirs."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> None:
        reader, listed = _Reader(c, b, X, values[0]), c.make_array(places)(c, b, values[3]).data
        numbers = _numbers(b, values[1], values[2])
        llvm.store(b, listed, b.mul(numbers, llvm.splat(b, reader.strides[0], TILE)))
        if reader.factors:
            llvm.store(b, b.gep(listed, [llvm.I64(TILE)]), llvm.gather(b, reader.factors, llvm.F64, numbers))

    return types.void(X, types.intp, rows, places), generate


@operation
def read_four_columns(_: Any, X: Any, places: Any, column: Any) -> Any:
    """Four columns of the rows that `note_rows` has noted, transposed: a block with one vector for each column.

    X is C-contiguous.
    """

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        reader, listed = _Reader(c, b, X, values[0]), c.make_array(places)(c, b, values[1]).data
        start = reader.address(llvm.I64(0), values[2])
        offsets = [b.load(b.gep(listed, [llvm.I64(lane)])) for lane in range(TILE)]
        if c.enable_boundscheck:
            last = b.add(b.sdiv(offsets[-1], reader.size), b.add(values[2], llvm.I64(3)))
            cgutils.do_boundscheck(c, b, last, reader.array.nitems)
        fours = [llvm.load(b, b.gep(start, [offset]), reader.element, 4) for offset in offsets]
        columns = llvm.transpose_fours(b, [reader.widen(llvm.join(b, fours[first::4])) for first in range(4)])
        if reader.factors:
            factors = llvm.load(b, b.gep(listed, [llvm.I64(TILE)]), llvm.F64, TILE)
            columns = [_times(b, column, factors) for column in columns]
        return stack(b, columns)

    return Vec(_working(X), TILE, 4)(X, places, types.intp), generate


@operation
def by_rows(_: Any, X: Any) -> Any:
    """Whether X is C-contiguous. A constant, so the branch not taken is not emitted."""
    return types.boolean(X), lambda *_: llvm.I1(_stored(X).layout == "C")


@operation
def by_columns(_: Any, X: Any) -> Any:
    """Whether X is Fortran-contiguous, as the values of a data frame mostly are."""
    return types.boolean(X), lambda *_: llvm.I1(_stored(X).layout == "F")


@operation
def prefetch_row(_: Any, X: Any, row: Any) -> Any:
    """Start to fetch a row of a C-contiguous matrix."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> None:
        if _stored(X).layout == "C":
            reader = _Reader(c, b, X, values[0])
            start = reader.address(values[1], llvm.I64(0))
            with cgutils.for_range_slice(b, llvm.I64(0), reader.strides[0], llvm.I64(64)) as (offset, _):
                llvm.prefetch(b, b.gep(start, [offset]))

    return types.void(X, types.intp), generate
