"""What has been loaded of models."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any, cast

import cachetools
import polars as pl

_ENTRY_OVERHEAD_BYTES = 4096
# All that one model has, with a few of its steps.
_ENTRIES_OF_ONE_MODEL = 20


class Cache:
    """Bounded in bytes, for many models. Without `max_bytes` it serves one, however large."""

    def __init__(self, max_bytes: int | None = None) -> None:
        entries: cachetools.LRUCache[Hashable, Any] = (
            cachetools.LRUCache(_ENTRIES_OF_ONE_MODEL)
            if max_bytes is None
            else cachetools.LRUCache(max_bytes, lambda entry: _size_of(entry) + _ENTRY_OVERHEAD_BYTES)
        )
        keep = cachetools.cached(entries, key=lambda key, load: key, condition=threading.Condition())
        self._get = keep(lambda key, load: load())

    def get[Loaded](self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        """Calls with the same key share one load. What is larger than the cache is loaded each time."""
        return cast(Loaded, self._get(key, load))


def _size_of(value: Any) -> int:
    if isinstance(value, pl.Series):
        # polars counts text, but not the 16 bytes that point to each piece of it.
        return int(value.estimated_size()) + 16 * len(value) * (value.dtype == pl.String)
    members: Iterable[Any] = ()
    if isinstance(value, pl.DataFrame | tuple):
        members = value
    elif isinstance(value, Mapping):
        members = value.values()
    elif is_dataclass(value):
        members = vars(value).values()
    return int(getattr(value, "nbytes", 0)) + sum(map(_size_of, members))
