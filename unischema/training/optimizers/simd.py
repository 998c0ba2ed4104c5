"""Eight floats at a time, for numba.

The compiler vectorizes plain loops too, but on rows of a hundred floats its overlap checks and
remainder loops make BPR up to 30% slower. These work on addresses and check nothing: a row's
length must be a multiple of `WIDTH`. LLVM maps them to the vectors that the processor has.
"""

import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, models, overload, register_model

from unischema.training.optimizers.kernels import f32, inlined

WIDTH, BYTES = 8, 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _Eight(numba.types.Type):
    pass


_eight = _Eight("eight floats")


@register_model(_Eight)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def padded(values: np.ndarray) -> np.ndarray:
    """A copy whose rows end in zeros up to a multiple of `WIDTH`, and start on a cache line."""
    shape = (*values.shape[:-1], -(-values.shape[-1] // WIDTH) * WIDTH)
    size = int(np.prod(shape))
    scratch = np.zeros(size + 16, np.float32)
    copy = scratch[-scratch.ctypes.data % 64 // 4 :][:size].reshape(shape)
    copy[..., : values.shape[-1]] = values
    return copy


@inlined
def address(table: np.ndarray, row: int) -> int:
    return np.intp(table.ctypes.data) + row * table.strides[0]  # type: ignore[return-value]


@intrinsic
def _load(context: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.PointerType()), align=4, typ=_FLOATS)

    return _eight(numba.intp), generate


@intrinsic
def _store(context: Any, at: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[1], builder.inttoptr(arguments[0], ir.PointerType()), align=4)

    return numba.void(numba.intp, _eight), generate


@intrinsic
def _spread(context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = _FLOATS(None)
        for partition in range(WIDTH):
            values = builder.insert_element(values, arguments[0], ir.IntType(32)(partition))
        return values

    return _eight(numba.float32), generate


@intrinsic
def _total(context: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        add = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{WIDTH}f32", (), kind)
        return builder.call(add, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return numba.float32(_eight), generate


@intrinsic
def _clip(context: Any, values: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, low, high = arguments  # NaN compares as false, and so survives
        values = builder.select(builder.fcmp_ordered("<", values, low), low, values)
        return builder.select(builder.fcmp_ordered(">", values, high), high, values)

    return _eight(_eight, _eight, _eight), generate


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.PointerType(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(call, [builder.inttoptr(arguments[0], pointer), word(1), word(3), word(1)])

    return numba.void(numba.intp), generate


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _eight(_eight, _eight), generate

    @overload(symbol, inline="always", strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _eight else None  # type: ignore[call-arg]


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

load: Any = _load
store: Any = _store
spread: Any = _spread
"""One float32 eight times."""
total: Any = _total
prefetch: Any = _prefetch
clip: Any = _clip


@inlined
def exp(x: Any) -> Any:
    """eˣ for x within ±30, as (1 + y + y²/2)²⁵⁶ with y = x/256: close enough for a gradient."""
    y = clip(x, spread(f32(-30)), spread(f32(30))) * spread(f32(1 / 256))
    y = spread(f32(1)) + y + spread(f32(0.5)) * y * y
    for _ in range(8):
        y = y * y
    return y


@inlined
def prefetch_row(table: np.ndarray, row: int) -> None:
    """Start loading a row that is needed a few steps from now."""
    at = address(table, row) & -64
    while at < address(table, row + 1):
        prefetch(at)
        at += 64
