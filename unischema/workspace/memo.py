"""A bounded memory of costly results, shared by all threads."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from unischema.analysis.listing import Listing
from unischema.facts.table import Facts
from unischema.model.model import Model

T = TypeVar("T")


def size_of(value: Any) -> int:
    """Roughly the bytes of a result, without the facts and models that it merely points to."""
    if isinstance(value, Facts | Model):
        return 0
    if isinstance(value, np.ndarray | pd.Index | pd.Series):
        return int(value.nbytes)
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if sparse.issparse(value):
        return 12 * int(value.nnz)
    if isinstance(value, Listing) or (is_dataclass(value) and hasattr(value, "__dict__")):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) and value:
        return sum(map(size_of, value[:50])) * len(value) // len(value[:50])
    return sys.getsizeof(value)


class Memo:
    """Forgets the least recently used beyond `each` results of an owner, or `budget` bytes in all.

    The last two results always stay, so that one page never computes a large one twice.
    """

    def __init__(self, *, each: int, budget: int) -> None:
        self._each, self._budget = each, budget
        self._kept: OrderedDict[tuple[Hashable, Hashable], tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get(
        self,
        owner: Hashable,
        key: Hashable,
        compute: Callable[[], T],
        weigh: Callable[[T], int] = size_of,
    ) -> T:
        """The remembered result. Threads that ask at once wait for one computation."""
        place = owner, key
        with self._lock:
            turn = self._turns.setdefault(place, threading.RLock())
        with turn:
            with self._lock:
                if place in self._kept:
                    self._kept.move_to_end(place)
                    return self._kept[place][0]
            value = compute()
            size = weigh(value)
            with self._lock:
                self._kept[place] = value, size
                self._trim(owner)
            return value

    def keys(self, owner: Hashable) -> list[Any]:
        """An owner's keys, the most recently used first."""
        with self._lock:
            return [key for whose, key in reversed(self._kept) if whose == owner]

    def forget(self, owner: Hashable, key: Hashable) -> None:
        with self._lock:
            self._kept.pop((owner, key), None)

    def _trim(self, owner: Hashable) -> None:
        for place in [place for place in self._kept if place[0] == owner][: -self._each]:
            del self._kept[place]
        total = sum(size for _, size in self._kept.values())
        while total > self._budget and len(self._kept) > 2:
            total -= self._kept.popitem(last=False)[1][1]
