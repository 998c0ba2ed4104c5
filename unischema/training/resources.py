"""What a training takes from the machine: memory, which it checks first, and BLAS's threads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from unischema.errors import UnischemaError
from unischema.threads import serial_blas
from unischema.training.plan import Fit

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_REMEDY = "Use fewer dimensions or components, or drop rare patterns."


@contextmanager
def resources_for(fits: list[Fit]) -> Iterator[None]:
    """Refuse fits that are too large before they take the memory, and run the others."""
    needed, free = sum(fit.memory for fit in fits), free_memory()
    if needed > free:
        raise UnischemaError(
            f"This training needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {_REMEDY}"
        )
    try:
        with serial_blas:
            yield
    except MemoryError as error:
        raise UnischemaError(f"Training ran out of memory. {_REMEDY}") from error


def free_memory() -> int:
    """The bytes that this process may still take: of the machine, its container and its own cap."""
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    if sys.platform == "linux":
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(cap - used.vms)
        if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
            free.append(int(limit) - used.rss)
    return max(0, min(free))
