"""Short vectors for Numba kernels.

A `Vector` is a fixed number of lanes that lives in registers. `+ - * / >` and `abs` act on every lane, and a
number beside a vector stands for itself in every lane. LLVM maps a vector of any width onto the registers
that the processor has (AVX-512, AVX2, NEON), so only the dot products are tied to an instruction set.

Positions are flat indices into C-contiguous arrays, and nothing checks them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INT = ir.IntType(32)


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """As `numpy.empty`, starting on a cache line: a load that straddles two lines costs two loads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, offset=-raw.ctypes.data % 64)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _pick(builder: Any, first: Any, lanes: Any, second: Any = None) -> Any:
    """The given lanes of `first` followed by `second`."""
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def _join(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [_pick(builder, a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    signature = ir.FunctionType(result or values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _as_vector(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    if isinstance(source, Vector):
        return value
    number = context.cast(builder, value, source, vector.dtype)
    single = builder.insert_element(ir.Constant(ir.VectorType(number.type, 1), None), number, _INT(0))
    return _pick(builder, single, [0] * vector.lanes)


def _pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    """The address of (array, position), the first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    position = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """`lanes` consecutive elements."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, vector), align=1)

    return vector(array, position, lanes), emit


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write the lanes to consecutive elements, which are of the same type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, signature, values, vector), align=1)

    return (types.void(array, position, vector), emit) if array.dtype == vector.dtype else None


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """As `astype`, between float32 and int32 or between integers. Floats must be in range."""
    source, result = vector.dtype, Vector(dtype.instance_type, vector.lanes)
    if types.float32 in (source, result.dtype):
        name = "fptosi" if source == types.float32 else "sitofp"
    else:
        name = "trunc" if result.dtype.bitwidth < source.bitwidth else "sext" if source.signed else "zext"
    return result(vector, dtype), lambda c, b, _, values: getattr(b, name)(
        values[0], c.get_value_type(result)
    )


@intrinsic
def view(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    kind = dtype.instance_type
    result = Vector(kind, vector.lanes * vector.dtype.bitwidth // kind.bitwidth)
    return result(vector, dtype), lambda c, b, _, values: b.bitcast(values[0], c.get_value_type(result))


@intrinsic
def as_bits(_: Any, mask: Any) -> Any:
    """A comparison of up to 64 lanes as an int64, with lane 0 in the lowest bit."""
    narrow, wide = ir.IntType(mask.lanes), ir.IntType(64)
    return types.int64(mask), lambda c, b, _, values: b.zext(b.bitcast(values[0], narrow), wide)


@intrinsic
def count_bits(_: Any, number: Any) -> Any:
    """How many bits are set."""
    return number(number), lambda c, b, _, values: b.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The position of the lowest set bit, of a number that is not zero."""
    return number(number), lambda c, b, _, values: b.cttz(values[0], cgutils.true_bit)


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start bringing an element's cache line from memory. A position outside the array is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _pointer(context, builder, signature, values, Vector(array.dtype, 1))
        for_reading, into_every_level, data = _INT(0), _INT(3), _INT(1)
        arguments = builder.bitcast(address, cgutils.voidptr_t), for_reading, into_every_level, data
        _call(builder, "llvm.prefetch.p0", *arguments, result=ir.VoidType())

    return types.void(array, position), emit


@intrinsic(prefer_literal=True)
def fill(_: Any, number: Any, lanes: Any) -> Any:
    """`number` in every lane."""
    vector = Vector(types.unliteral(number), lanes.literal_value)
    return vector(number, lanes), lambda c, b, _, values: _as_vector(c, b, values[0], number, vector)


@intrinsic(prefer_literal=True)
def repeat(_: Any, vector: Any, times: Any) -> Any:
    """Each lane `times` times over, as `numpy.repeat`."""
    lanes = [lane for lane in range(vector.lanes) for _ in range(times.literal_value)]
    return Vector(vector.dtype, len(lanes))(vector, times), lambda c, b, _, values: _pick(b, values[0], lanes)


@intrinsic
def concatenate(_: Any, vectors: Any) -> Any:
    """A tuple of 2, 4 or 8 vectors, end to end."""
    joined = Vector(vectors.dtype.dtype, vectors.dtype.lanes * vectors.count)
    return joined(vectors), lambda c, b, _, values: _join(b, cgutils.unpack_tuple(b, values[0]))


@intrinsic
def transpose(_: Any, vector: Any) -> Any:
    """256 lanes read as a 16 × 16 matrix, transposed by four rounds of interleaving rows."""
    low = [lane // 2 + lane % 2 * 16 for lane in range(16)]
    high = [lane + 8 for lane in low]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [_pick(builder, values[0], range(start, start + 16)) for start in range(0, 256, 16)]
        for _ in range(4):
            rows = [
                _pick(builder, rows[row], half, rows[row + 8]) for row in range(8) for half in (low, high)
            ]
        return _join(builder, rows)

    return vector(vector), emit


def _fold(builder: Any, value: Any, combine: Callable[..., Any], parts: int = 1) -> Any:
    """Fold half of each part onto the other until one lane is left, so that every processor rounds alike."""
    while half := value.type.count // parts // 2:
        firsts = [lane for lane in range(value.type.count) if lane // half % 2 == 0]
        seconds = [lane + half for lane in firsts]
        value = combine(builder, _pick(builder, value, firsts), _pick(builder, value, seconds))
    return value


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(_fold(builder, values[0], combine), _INT(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), emit))


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """The sum of each of a tuple of 2, 4 or 8 vectors, as a vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        joined = _join(builder, cgutils.unpack_tuple(builder, values[0]))
        return _fold(builder, joined, _arithmetic("add"), vectors.count)

    return Vector(vectors.dtype.dtype, vectors.count)(vectors), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`. `otherwise` is a vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0], _as_vector(context, builder, values[1], chosen, otherwise), values[2]
        )

    return otherwise(mask, chosen, otherwise), emit


def _dot_product(lanes: int, instruction: Callable[..., Any]) -> Any:
    """`function(sums, left, right)` from an instruction that takes `lanes` int32s at a time."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = signature.return_type
        operands = [
            _as_vector(context, builder, v, t, sums) for v, t in zip(values, signature.args, strict=True)
        ]
        registers = [
            [_pick(builder, operand, range(lane, lane + lanes)) for operand in operands]
            for lane in range(0, sums.lanes, lanes)
        ]
        return _join(builder, [instruction(builder, *three) for three in registers])

    return intrinsic(lambda _, sums, left, right: (sums(sums, left, right), emit))


def _multiply_pairs(builder: Any, sums: Any, *factors: Any) -> Any:
    pairs = [builder.bitcast(factor, ir.VectorType(ir.IntType(16), 16)) for factor in factors]
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", *pairs, result=sums.type))


#: Read each int32 lane as four bytes, and add unsigned `left` · signed `right` to `sums`. Needs AVX-512 VNNI.
dot_bytes = _dot_product(16, lambda builder, *three: _call(builder, "llvm.x86.avx512.vpdpbusd.512", *three))
#: Read each int32 lane as two int16s, and add `left` · `right` to `sums`. Needs AVX2.
dot_pairs = _dot_product(8, _multiply_pairs)


def sqrt(vector: Any) -> Any:
    """The square root of each lane."""


def minimum(vector: Any, other: Any) -> Any:
    """The smaller of each pair of lanes."""


def maximum(vector: Any, other: Any) -> Any:
    """The larger of each pair of lanes."""


def _lanewise(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach Numba `function(vector)` or `function(vector, vector or number)`."""

    def result_type(vector: Any, other: Any = None) -> Vector | None:
        if isinstance(vector, Vector) and (other in (None, vector) or isinstance(other, types.Number)):
            return Vector(result or vector.dtype, vector.lanes)
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args
        return emit(
            builder,
            *(_as_vector(context, builder, v, t, kinds[0]) for v, t in zip(values, kinds, strict=True)),
        )

    type_callable(function)(lambda _: result_type)
    lower_builtin(function, Vector, *[types.Any] * (arity - 1))(lower)


def _is_float(value: Any) -> bool:
    return isinstance(value.type.element, ir.FloatType)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda b, x, y: getattr(b, f"f{name}")(x, y) if _is_float(x) else getattr(b, name)(x, y)


def _greater(builder: Any, x: Any, y: Any) -> Any:
    return builder.fcmp_ordered(">", x, y) if _is_float(x) else builder.icmp_signed(">", x, y)


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(_greater(builder, y, x), x, y)


total = _reduction(_arithmetic("add"))  #: The sum of the lanes.
least = _reduction(_smaller)  #: The smallest lane.

for _name in ("add", "sub", "mul"):
    _lanewise(getattr(operator, _name), 2, _arithmetic(_name))
    _lanewise(getattr(operator, f"i{_name}"), 2, _arithmetic(_name))
_lanewise(operator.xor, 2, lambda b, x, y: b.xor(x, y))
_lanewise(operator.lshift, 2, lambda b, x, y: b.shl(x, y))
_lanewise(operator.rshift, 2, lambda b, x, y: b.ashr(x, y))
_lanewise(operator.truediv, 2, lambda b, x, y: b.fdiv(x, y))
_lanewise(operator.gt, 2, _greater, result=types.boolean)
_lanewise(minimum, 2, _smaller)
_lanewise(maximum, 2, lambda b, x, y: b.select(_greater(b, x, y), x, y))
_lanewise(abs, 1, lambda b, x: _call(b, f"llvm.fabs.v{x.type.count}f32", x))
_lanewise(sqrt, 1, lambda b, x: _call(b, f"llvm.sqrt.v{x.type.count}f32", x))
