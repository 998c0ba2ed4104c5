"""A bounded memory of costly results, shared by all threads."""

import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from cachetools import Cache, LRUCache
from scipy import sparse

from unischema.analysis.listing import Listing
from unischema.facts.table import Facts
from unischema.model.model import Model

_Results = LRUCache[Hashable, tuple[Any, int]]
"""One owner's results, each with its size in bytes."""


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
    """Keeps at most `each` results of an owner, and `budget` bytes in all.

    An owner past its share loses its least recently used results, and beyond the budget the least
    recently active owners lose all of theirs. An owner's last two results stay however large they
    are, so that one page never computes one twice.
    """

    def __init__(self, *, each: int, budget: int) -> None:
        self._each, self._budget = each, budget
        self._owners: LRUCache[Hashable, _Results] = LRUCache(budget, _bytes_in)
        self._lock = threading.Lock()
        self._computing: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        MEMOS.append(self)

    def get[T](
        self,
        owner: Hashable,
        key: Hashable,
        compute: Callable[[], T],
        weigh: Callable[[T], int] = size_of,
    ) -> T:
        """The remembered result. Threads that ask at once wait for one computation."""
        with self._lock:
            computing = self._computing.setdefault((owner, key), threading.RLock())
        with computing:
            with self._lock:
                if key in (results := self._results(owner)):
                    return results[key][0]
            value = compute()
            size = min(weigh(value), self._budget // 2)
            with self._lock:
                results = self._results(owner)
                results[key] = value, size
                self._owners[owner] = results  # which weighs them again
            return value

    def keys(self, owner: Hashable) -> list[Any]:
        """An owner's keys, the most recently computed first."""
        with self._lock:
            return list(self._results(owner))[::-1]

    def forget(self, owner: Hashable, key: Hashable) -> None:
        with self._lock:
            if (results := self._results(owner)).pop(key, None):
                self._owners[owner] = results

    def forget_all(self, owner: Hashable) -> None:
        with self._lock:
            self._owners.pop(owner, None)

    def _results(self, owner: Hashable) -> _Results:
        # Counting every result as at least an equal share of the budget bounds their number too.
        least = self._budget // self._each
        return self._owners.get(owner) or LRUCache(self._budget, lambda kept: max(kept[1], least))


MEMOS: list[Memo] = []
"""Every memo, so that a deleted workspace can be forgotten in all of them."""


def _bytes_in(results: _Results) -> int:
    # Reading through `Cache` does not count as a use.
    return sum(Cache.__getitem__(results, key)[1] for key in results)
