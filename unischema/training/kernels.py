"""What the numba kernels share.

Kernels are serial and release the GIL, and run on our own threads: two of numba's parallel
regions at once can abort the process.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

f32 = np.float32
# Reordering sums lets loops use SIMD. NaN and infinity stay meaningful, so divergence shows.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable: compile in every process
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    return numba.njit(forceinline=True, **_OPTIONS)(function)


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.PointerType(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(call, [builder.inttoptr(arguments[0], pointer), word(1), word(3), word(1)])

    return numba.void(numba.intp), generate


@inlined
def prefetch_row(table: np.ndarray, row: int) -> None:
    """Start loading a row that is needed a few steps from now; memory is the bottleneck."""
    start = np.intp(table.ctypes.data) + row * table.strides[0]
    for offset in range(0, table.shape[1] * 4 + 60, 64):
        _prefetch(start + offset)  # type: ignore[call-arg]


@inlined
def draw(state: np.uint64, below: int) -> tuple[np.uint64, int]:
    """The next state of a linear congruential generator, and a number in [0, below)."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(((state >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32))  # type: ignore[return-value]
