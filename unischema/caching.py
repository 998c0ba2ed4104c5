"""Results that are kept for as long as what they were computed from."""

import weakref
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from cachetools import cached


def once_per[T](build: Callable[..., T]) -> Callable[..., T]:
    """Cache results for as long as the first argument, a fact table or a model, lives.

    A result must not refer to that argument, or neither would ever be freed.
    """

    @cached(weakref.WeakKeyDictionary(), key=lambda owner: owner)
    def bound_to(owner: Any) -> Callable[..., T]:
        alive = weakref.ref(owner)
        return cache(lambda *args, **kwargs: build(alive(), *args, **kwargs))

    return wraps(build)(lambda owner, *args, **kwargs: bound_to(owner)(*args, **kwargs))
