"""What a training takes from the machine: memory, which it checks first, and BLAS's threads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from unischema.errors import UnischemaError
from unischema.threads import serial_blas
from unischema.training.optimizers.learner import Fit

_OWN_GROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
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
        free += [limit - used.rss for limit in _cgroup_limits()]
    return max(0, min(free))


def _cgroup_limits() -> Iterator[int]:
    """Those of the process's own group and of each one above it, in either version of cgroups."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # not mounted here, or `max`
                yield int((_CGROUPS / controllers / folder / name).read_text())
