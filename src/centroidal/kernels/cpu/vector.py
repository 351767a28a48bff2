"""Vectors for Numba.

A `Vec` has `lanes` values. A *block* is a `Vec` of `depth` such vectors, all held in registers. Arithmetic and
comparisons work lane by lane and broadcast: a scalar over a vector, and a vector over a block. Lane counts
are compile-time constants.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from centroidal.kernels.cpu import instructions as llvm
from centroidal.runtime.cpu import TARGET

TILE = TARGET.tile
BLOCK = TARGET.block

Lanes = Any  # a Vec, in a kernel's annotations
operation = intrinsic(prefer_literal=True)


class Vec(types.Type):
    """The Numba type of a vector or a block."""

    def __init__(self, dtype: Any, lanes: int, depth: int = 1) -> None:
        self.dtype, self.lanes, self.depth = dtype, lanes, depth
        super().__init__(f"Vec({dtype}, {lanes}, {depth})")


@register_model(Vec)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vec) -> None:
        vector = llvm.vector_of(manager.lookup(kind.dtype).get_value_type(), kind.lanes)
        super().__init__(manager, kind, vector if kind.depth == 1 else llvm.array_of(vector, kind.depth))


def stack(b: Any, vectors: Sequence[Any]) -> Any:
    """The IR value of the Vec that holds `vectors`."""
    return vectors[0] if len(vectors) == 1 else cgutils.pack_array(b, vectors)


def unstack(c: Any, b: Any, kind: Any, value: Any, shape: Vec) -> list[Any]:
    if not isinstance(kind, Vec):
        return [llvm.splat(b, c.cast(b, value, kind, shape.dtype), shape.lanes)] * shape.depth
    return [value] * shape.depth if kind.depth == 1 else cgutils.unpack_tuple(b, value, kind.depth)


def _broadest(*kinds: Any) -> Vec:
    return max((kind for kind in kinds if isinstance(kind, Vec)), key=lambda v: (v.depth, v.dtype != types.boolean))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that broadcasts its arguments and applies `emit(builder, is_float, *vectors)` at each depth."""

    def generate(c: Any, b: Any, signature: Any, values: Any) -> Any:
        shape = _broadest(*signature.args)
        columns = [unstack(c, b, kind, value, shape) for kind, value in zip(signature.args, values, strict=True)]
        real = isinstance(shape.dtype, types.Float)
        return stack(b, [emit(b, real, *vectors) for vectors in zip(*columns, strict=True)])

    return generate


def _define(function: Any, emit: Callable[..., Any], dtype: Any = None) -> None:
    @type_callable(function)
    def _(_: Any) -> Any:
        def result(first: Any, second: Any) -> Vec | None:
            if not isinstance(first, Vec):
                return None
            shape = _broadest(first, second)
            return Vec(dtype or shape.dtype, shape.lanes, shape.depth)

        return result

    lower_builtin(function, Vec, types.Any)(_lanewise(emit))


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda b, real, x, y: (b.fcmp_ordered if real else b.icmp_signed)(symbol, x, y)


_define(operator.add, lambda b, real, x, y: (b.fadd if real else b.add)(x, y))
_define(operator.sub, lambda b, real, x, y: (b.fsub if real else b.sub)(x, y))
_define(operator.mul, lambda b, real, x, y: (b.fmul if real else b.mul)(x, y))
_define(operator.truediv, lambda b, _, x, y: b.fdiv(x, y))
_define(operator.and_, lambda b, _, x, y: b.and_(x, y))
_define(operator.or_, lambda b, _, x, y: b.or_(x, y))
_define(operator.lt, _compare("<"), types.boolean)
_define(operator.eq, _compare("=="), types.boolean)


def _extreme(name: str, symbol: str) -> Callable[..., Any]:
    # Each form is one instruction on its architecture. They differ on NaN, which no caller relies on.
    def emit(b: Any, real: bool, x: Any, y: Any) -> Any:
        if real and TARGET.name == "neon":
            return llvm.math(b, name, x, y)
        return b.select(_compare(symbol)(b, real, x, y), x, y)

    return _lanewise(emit)


@operation
def minimum(_: Any, x: Any, y: Any) -> Any:
    return _broadest(x, y)(x, y), _extreme("minimum", "<")


@operation
def maximum(_: Any, x: Any, y: Any) -> Any:
    return _broadest(x, y)(x, y), _extreme("maximum", ">")


@operation
def two_lowest(_: Any, block: Any, best: Any, second: Any) -> Any:
    """The two lowest in each integer lane, among a block's vectors and the two lowest so far."""

    def generate(c: Any, b: Any, signature: Any, values: Any) -> Any:
        low, high = values[1:]
        for v in unstack(c, b, block, values[0], block):
            low, high = llvm.math(b, "smin", low, v), llvm.math(b, "smin", high, llvm.math(b, "smax", low, v))
        return c.make_tuple(b, signature.return_type, [low, high])

    return types.UniTuple(best, 2)(block, best, second), generate


@operation
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z, rounded once or twice as the processor prefers."""
    return _broadest(x, y, z)(x, y, z), _lanewise(lambda b, _, *v: llvm.math(b, "fmuladd", *v))


@operation
def packed_dot(_: Any, rows: Any, centers: Any, sums: Any, size: Any) -> Any:
    """sums + the dot product of the integers of `size` bits that each lane of `rows` and of `centers` holds."""
    generate = _lanewise(lambda b, _, x, c, total, __: llvm.packed_dot(b, x, c, total, size.literal_value))
    return sums(rows, centers, sums, size), generate


@operation
def where(_: Any, mask: Any, x: Any, y: Any) -> Any:
    return _broadest(x, y)(mask, x, y), _lanewise(lambda b, _, *v: b.select(*v))


@operation
def negate(_: Any, mask: Any) -> Any:
    """The other lanes of a mask. `negate(x < y)` includes those where either side is NaN."""
    return mask(mask), _lanewise(lambda b, _, v: b.not_(v))


@operation
def sqrt(_: Any, x: Any) -> Any:
    return x(x), _lanewise(lambda b, _, v: llvm.math(b, "sqrt", v))


@operation
def power(_: Any, x: Any, exponent: Any) -> Any:
    return x(x, exponent), _lanewise(lambda b, _, *v: llvm.math(b, "pow", *v))


@operation
def into_exponent(_: Any, x: Any) -> Any:
    """The float64 lanes whose exponents are the lowest bits of those of x."""

    def emit(b: Any, _: bool, v: Any) -> Any:
        words = llvm.vector_of(llvm.I64, x.lanes)
        return b.bitcast(b.shl(b.bitcast(v, words), words([52] * x.lanes)), v.type)

    return x(x), _lanewise(emit)


@operation
def stacked_sum(_: Any, block: Any) -> Any:
    """The sum of a block's float vectors."""
    result = Vec(block.dtype, block.lanes)
    return result(block), lambda c, b, _, v: functools.reduce(b.fadd, unstack(c, b, block, v[0], block))


@operation
def absolute(_: Any, x: Any) -> Any:
    return x(x), _lanewise(lambda b, _, v: llvm.math(b, "fabs", v))


@operation
def convert(_: Any, x: Any, dtype: Any) -> Any:
    """Convert a float to a float, or a signed integer to a float."""
    result = Vec(dtype.instance_type, x.lanes, x.depth)

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        if x == result:
            return values[0]
        kind = c.get_value_type(Vec(result.dtype, x.lanes))
        real = b.fpext if result.dtype == types.float64 else b.fptrunc
        emit = real if isinstance(x.dtype, types.Float) else b.sitofp
        return stack(b, [emit(v, kind) for v in unstack(c, b, x, values[0], x)])

    return result(x, dtype), generate


@operation
def as_integers(_: Any, x: Any) -> Any:
    """The bits of float32 lanes, as int32."""
    kind = llvm.vector_of(llvm.I32, x.lanes)
    return Vec(types.int32, x.lanes, x.depth)(x), _lanewise(lambda b, _, v: b.bitcast(v, kind))


@operation
def as_floats(_: Any, x: Any) -> Any:
    """The bits of int32 lanes, as float32."""
    kind = llvm.vector_of(llvm.F32, x.lanes)
    return Vec(types.float32, x.lanes, x.depth)(x), _lanewise(lambda b, _, v: b.bitcast(v, kind))


@operation
def low_bytes(_: Any, x: Any) -> Any:
    """The lowest byte of each 32-bit lane, four to a float32 word."""

    def generate(c: Any, b: Any, signature: Any, values: Any) -> Any:
        words = b.bitcast(values[0], llvm.vector_of(llvm.I32, x.lanes))
        return b.bitcast(b.trunc(words, llvm.vector_of(llvm.I8, x.lanes)), c.get_value_type(signature.return_type))

    return Vec(types.float32, x.lanes // 4)(x), generate


@operation
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    result = Vec(types.unliteral(scalar), lanes.literal_value)
    return result(result.dtype, lanes), lambda c, b, _, values: llvm.splat(b, values[0], result.lanes)


@operation
def lane_numbers(_: Any, lanes: Any) -> Any:
    """0, 1, 2 ..."""
    count = lanes.literal_value
    return Vec(types.int32, count)(lanes), lambda *_: llvm.vector_of(llvm.I32, count)(list(range(count)))


@operation
def lane(_: Any, x: Any, position: Any) -> Any:
    return x.dtype(x, types.intp), lambda c, b, _, values: b.extract_element(*values)


@operation
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 lowest."""
    return types.int64(mask), lambda c, b, _, values: llvm.mask_bits(b, values[0])


@operation
def compress(_: Any, x: Any, word: Any) -> Any:
    """The lanes whose bits are set, moved to the front. Zeros follow them."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        return llvm.math(
            b, "experimental.vector.compress", values[0], llvm.bits_mask(b, values[1], x.lanes), values[0].type(None)
        )

    return x(x, types.int64), generate


@operation
def lowest(_: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda c, b, _, values: b.cttz(values[0], llvm.I1(1))


@operation
def population(_: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.int64), lambda c, b, _, values: b.ctpop(values[0])


def _reduction(x: Vec, combine: Callable[..., Any]) -> Any:
    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        v, step = values[0], 1
        while step < x.lanes:
            v = combine(b, v, llvm.shuffle(b, v, v, [at ^ step for at in range(x.lanes)]))
            step *= 2
        return b.extract_element(v, llvm.I32(0))

    return x.dtype(x), generate


@operation
def total(_: Any, x: Any) -> Any:
    """The sum of float lanes, neighbors first: ((0 + 1) + (2 + 3)) + ..."""
    return _reduction(x, lambda b, p, q: b.fadd(p, q))


@operation
def largest(_: Any, x: Any) -> Any:
    return _reduction(x, lambda b, p, q: b.select(b.fcmp_ordered(">", p, q), p, q))


@operation
def smallest(_: Any, x: Any) -> Any:
    return _reduction(x, lambda b, p, q: b.select(b.fcmp_ordered("<", p, q), p, q))


@operation
def lanes_of(_: Any, x: Any) -> Any:
    return types.int64(x), lambda *_: llvm.I64(x.lanes)
