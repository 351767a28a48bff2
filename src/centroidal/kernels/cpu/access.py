"""Vectors to and from arrays, which are contiguous and are addressed by flat index."""

from typing import Any

from numba import types
from numba.core import cgutils

from centroidal.kernels.cpu import instructions as llvm
from centroidal.kernels.cpu.vector import Vec, operation, stack, unstack


def _pointer(c: Any, b: Any, kind: Any, array: Any, at: Any, count: int = 1) -> Any:
    view = c.make_array(kind)(c, b, array)
    if c.enable_boundscheck:
        for end in (at, b.add(at, at.type(count - 1))):
            cgutils.do_boundscheck(c, b, end, view.nitems)
    return b.gep(view.data, [at])


@operation
def load(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    result = Vec(array.dtype, lanes.literal_value)

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        pointer = _pointer(c, b, array, values[0], values[1], result.lanes)
        return llvm.load(b, pointer, c.get_value_type(array.dtype), result.lanes)

    return result(array, types.intp, lanes), generate


@operation
def load_like(_: Any, array: Any, at: Any, like: Any) -> Any:
    """A vector or a block of the shape of `like`, as `store` writes it."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        pointer, kind = (
            _pointer(c, b, array, values[0], values[1], like.lanes * like.depth),
            c.get_value_type(array.dtype),
        )
        places = [b.gep(pointer, [llvm.I64(level * like.lanes)]) for level in range(like.depth)]
        return stack(b, [llvm.load(b, place, kind, like.lanes) for place in places])

    return Vec(array.dtype, like.lanes, like.depth)(array, types.intp, like), generate


@operation
def store_spaced(_: Any, array: Any, at: Any, stride: Any, x: Any) -> Any:
    """Write vector i of a block at `at + i * stride`."""

    def generate(c: Any, b: Any, _: Any, values: Any) -> None:
        for level, v in enumerate(unstack(c, b, x, values[3], x)):
            place = b.add(values[1], b.mul(values[2], llvm.I64(level)))
            llvm.store(b, _pointer(c, b, array, values[0], place, x.lanes), v)

    return types.void(array, types.intp, types.intp, Vec(array.dtype, x.lanes, x.depth)), generate


@operation
def store(_: Any, array: Any, at: Any, x: Any) -> Any:
    """Write a vector, or a block's vectors one after another."""
    if array.dtype != x.dtype:
        return None

    def generate(c: Any, b: Any, _: Any, values: Any) -> None:
        pointer = _pointer(c, b, array, values[0], values[1], x.lanes * x.depth)
        for level, v in enumerate(unstack(c, b, x, values[2], x)):
            llvm.store(b, b.gep(pointer, [llvm.I64(level * x.lanes)]), v)

    return types.void(array, types.intp, x), generate


@operation
def reinterpret(_: Any, array: Any, dtype: Any) -> Any:
    """A contiguous array's memory as a flat array of another type. NumPy's `view` is slow to compile."""
    result = types.Array(dtype.instance_type, 1, "C")

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        old, new = c.make_array(array)(c, b, values[0]), c.make_array(result)(c, b)
        size = llvm.I64(result.dtype.bitwidth // 8)
        count = b.sdiv(b.mul(old.nitems, old.itemsize), size)
        data = b.bitcast(old.data, new.data.type)
        c.populate_array(new, data=data, shape=[count], strides=[size], itemsize=size, meminfo=None)
        return new._getvalue()

    return result(array, dtype), generate


@operation
def spaced(_: Any, array: Any, at: Any, stride: Any, depth: Any, lanes: Any) -> Any:
    """A block whose vector i has `array[at + i * stride]` in every lane."""
    result = Vec(array.dtype, lanes.literal_value, depth.literal_value)

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        places = [b.add(values[1], b.mul(values[2], llvm.I64(level))) for level in range(result.depth)]
        return stack(b, [llvm.splat(b, b.load(_pointer(c, b, array, values[0], p)), result.lanes) for p in places])

    return result(array, types.intp, types.intp, depth, lanes), generate


def _check_offsets(c: Any, b: Any, kind: Any, array: Any, at: Any, offsets: Any) -> None:
    for i in range(offsets.type.count if c.enable_boundscheck else 0):
        _pointer(c, b, kind, array, b.add(at, b.sext(b.extract_element(offsets, llvm.I32(i)), llvm.I64)))


@operation
def gather(_: Any, array: Any, at: Any, offsets: Any) -> Any:
    """array[at + offsets]"""

    def generate(c: Any, b: Any, _: Any, values: Any) -> Any:
        _check_offsets(c, b, array, *values)
        return llvm.gather(b, _pointer(c, b, array, *values[:2]), c.get_value_type(array.dtype), values[2])

    return Vec(array.dtype, offsets.lanes)(array, types.intp, offsets), generate


@operation
def scatter(_: Any, array: Any, at: Any, offsets: Any, x: Any) -> Any:
    """array[at + offsets] = x"""

    def generate(c: Any, b: Any, _: Any, values: Any) -> None:
        _check_offsets(c, b, array, *values[:3])
        llvm.scatter(b, _pointer(c, b, array, *values[:2]), *values[2:])

    return types.void(array, types.intp, offsets, Vec(array.dtype, offsets.lanes)), generate
