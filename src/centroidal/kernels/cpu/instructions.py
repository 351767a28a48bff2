"""LLVM's vector instructions, as plain functions of an IR builder. The only module that imports llvmlite.

Vectors may be wider than a register: LLVM splits them. Only `pause` and `packed_dot` name those of one architecture.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from centroidal.runtime.cpu import IDENTITY, TARGET

Builder = Any
Value = Any

I1, I8, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()
vector_of, array_of = ir.VectorType, ir.ArrayType


def _name(kind: Any) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{_name(kind.element)}"
    return "p0" if kind.is_pointer else kind.intrinsic_name


def call(b: Builder, name: str, result: Any, args: Sequence[Value]) -> Value:
    """Call the LLVM intrinsic `llvm.<name>`."""
    kind = ir.FunctionType(result or ir.VoidType(), [arg.type for arg in args])
    return b.call(cgutils.get_or_insert_function(b.module, kind, f"llvm.{name}"), args)


def math(b: Builder, name: str, *args: Value) -> Value:
    """Call an intrinsic whose result has the type of its first argument."""
    return call(b, f"{name}.{_name(args[0].type)}", args[0].type, args)


def shuffle(b: Builder, first: Value, second: Value, picks: Sequence[int]) -> Value:
    return b.shuffle_vector(first, second, vector_of(I32, len(picks))(list(picks)))


def splat(b: Builder, scalar: Value, lanes: int) -> Value:
    one = b.insert_element(vector_of(scalar.type, 1)(ir.Undefined), scalar, I32(0))
    return b.shuffle_vector(one, one, vector_of(I32, lanes)(None))


def join(b: Builder, parts: Sequence[Value]) -> Value:
    """Concatenate a power of two of equal vectors."""
    if len(parts) == 1:
        return parts[0]
    first, second = join(b, parts[: len(parts) // 2]), join(b, parts[len(parts) // 2 :])
    return shuffle(b, first, second, range(2 * first.type.count))


def split(b: Builder, whole: Value, lanes: int) -> list[Value]:
    return [shuffle(b, whole, whole, range(at, at + lanes)) for at in range(0, whole.type.count, lanes)]


def load(b: Builder, pointer: Value, element: Any, lanes: int) -> Value:
    kind = vector_of(element, lanes)
    return b.load(b.bitcast(pointer, kind.as_pointer()), typ=kind, align=1)


def store(b: Builder, pointer: Value, values: Value) -> None:
    b.store(values, b.bitcast(pointer, values.type.as_pointer()), align=1)


def load_first(b: Builder, pointer: Value, element: Any, count: Value, lanes: int) -> Value:
    """Load `count` elements, and zeros in place of the rest, whose memory is not touched."""
    kind = vector_of(element, lanes)
    mask = b.icmp_signed("<", vector_of(I32, lanes)(list(range(lanes))), splat(b, b.trunc(count, I32), lanes))
    return call(b, f"masked.load.{_name(kind)}.p0", kind, [b.bitcast(pointer, I8.as_pointer()), mask, kind(None)])


def _addresses(b: Builder, pointer: Value, element: Any, offsets: Value) -> Value:
    pointers = b.gep(pointer, [offsets], source_etype=element)
    pointers.type = vector_of(I8.as_pointer(), offsets.type.count)  # llvmlite does not infer this
    return pointers


def gather(b: Builder, pointer: Value, element: Any, offsets: Value, unit: Any = None) -> Value:
    """Load one `element` a lane, at offsets that count `unit`s (by default, elements)."""
    lanes = offsets.type.count
    kind, pointers = vector_of(element, lanes), _addresses(b, pointer, unit or element, offsets)
    name = f"masked.gather.{_name(kind)}.{_name(pointers.type)}"
    return call(b, name, kind, [pointers, vector_of(I1, lanes)(1), kind(None)])


def scatter(b: Builder, pointer: Value, offsets: Value, values: Value) -> None:
    pointers = _addresses(b, pointer, values.type.element, offsets)
    name = f"masked.scatter.{_name(values.type)}.{_name(pointers.type)}"
    call(b, name, None, [values, pointers, vector_of(I1, offsets.type.count)(1)])


def prefetch(b: Builder, pointer: Value) -> None:
    call(b, "prefetch.p0", None, [b.bitcast(pointer, I8.as_pointer()), I32(0), I32(2), I32(1)])


def opaque(b: Builder, word: Value) -> Value:
    """The same 64 bits, of which the optimizer knows nothing: it cannot inline the code at such an address."""
    return b.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [word], False)


def pause(b: Builder) -> None:
    """Tell the core that this thread is only waiting."""
    if IDENTITY[0].startswith("x86_64"):
        call(b, "x86.sse2.pause", None, [])
    elif TARGET.name == "neon":
        call(b, "aarch64.isb", None, [I32(15)])


def mask_bits(b: Builder, mask: Value) -> Value:
    return b.zext(b.bitcast(mask, ir.IntType(mask.type.count)), I64)


def bits_mask(b: Builder, word: Value, lanes: int) -> Value:
    return b.bitcast(b.trunc(word, ir.IntType(lanes)), vector_of(I1, lanes))


def transpose_fours(b: Builder, four: Sequence[Value]) -> list[Value]:
    """Transpose each 4 x 4 square of four vectors, with shuffles that stay inside a group of four lanes."""
    lanes = four[0].type.count

    def weave(first: Value, second: Value, pattern: Sequence[int]) -> Value:
        return shuffle(b, first, second, [at + p % 4 + p // 4 * lanes for at in range(0, lanes, 4) for p in pattern])

    halves = [(weave(four[0], four[1], p), weave(four[2], four[3], p)) for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [weave(first, second, p) for first, second in halves for p in ((0, 1, 4, 5), (2, 3, 6, 7))]


def half_to_float(b: Builder, halves: Value) -> Value:
    """Widen float16 bit patterns with integer arithmetic, which every processor has."""
    words, floats = vector_of(I32, halves.type.count), vector_of(F32, halves.type.count)
    wide = b.zext(halves, words)
    size = b.and_(wide, words(0x7FFF))
    rebias = b.select(b.icmp_signed(">=", size, words(0x7C00)), words(224 << 23), words(112 << 23))
    normal = b.add(b.shl(size, words(13)), rebias)
    subnormal = b.bitcast(b.fmul(b.sitofp(size, floats), floats(2.0**-24)), words)
    magnitude = b.select(b.icmp_signed("<", size, words(0x400)), subnormal, normal)
    return b.bitcast(b.or_(magnitude, b.shl(b.xor(wide, size), words(16))), floats)


def packed_dot(b: Builder, rows: Value, centers: Value, sums: Value, bits: int) -> Value:
    """Add to each int32 lane the dot product of the 8- or 16-bit integers in that lane of `rows` and of `centers`.

    All are signed, except for the bytes of `rows` on x86.
    """
    lanes = TARGET.lanes
    words, pairs = vector_of(I32, lanes), vector_of(I16, 2 * lanes)
    packed = vector_of(ir.IntType(bits), 32 // bits * lanes)

    def register(x: Value, c: Value, total: Value) -> Value:
        x, c = b.bitcast(x, packed), b.bitcast(c, packed)
        if TARGET.byte_dot == "vnni":
            return call(b, f"x86.avx512.{'vpdpbusd' if bits == 8 else 'vpdpwssd'}.{32 * lanes}", words, [total, x, c])
        if TARGET.byte_dot == "sdot" and bits == 8:
            return call(b, "aarch64.neon.sdot.v4i32.v16i8", words, [total, x, c])
        if TARGET.byte_dot == "avx2":
            first, second = ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512")
            if lanes == 8:
                first, second = ("avx2.pmadd.ub.sw", "avx2.pmadd.wd")
            if bits == 8:
                x, c = call(b, f"x86.{first}", pairs, [x, c]), pairs(1)
            return b.add(total, call(b, f"x86.{second}", words, [x, c]))
        return words(ir.Undefined)  # never reached: such a target has no such screen

    return join(
        b, [register(*parts) for parts in zip(*(split(b, v, lanes) for v in (rows, centers, sums)), strict=True)]
    )
