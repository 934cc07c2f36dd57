"""What has been loaded of fits, in a cache that is bounded in bytes."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import ParamSpec, Protocol, TypeVar, cast

import cachetools
import polars as pl

from app.config import settings


class _Sized(Protocol):
    def estimated_size(self) -> float: ...


_Arguments = ParamSpec("_Arguments")
_Loaded = TypeVar("_Loaded", bound=_Sized)
_ENTRY_OVERHEAD_BYTES = 4096


def size_of(entry: _Sized) -> float:
    # polars counts text, but not the 16 bytes that point to each piece of it.
    if isinstance(entry, pl.DataFrame):
        return sum(map(size_of, entry))
    if isinstance(entry, pl.Series) and entry.dtype == pl.String:
        return entry.estimated_size() + 16 * len(entry)
    return entry.estimated_size()


_loading = threading.Condition()
_cache: cachetools.LRUCache[Hashable, _Sized] = cachetools.LRUCache(
    settings().model_cache_bytes, getsizeof=lambda entry: int(size_of(entry)) + _ENTRY_OVERHEAD_BYTES
)


def cached(load: Callable[_Arguments, _Loaded]) -> Callable[_Arguments, _Loaded]:
    """Requests for the same entry share one load. An entry larger than the cache is loaded each time."""
    loader: Callable[_Arguments, _Loaded]
    loader = cachetools.cached(_cache, key=lambda *arguments: (loader, *arguments), condition=_loading)(load)
    return loader


def peek(loader: Callable[..., _Loaded], *arguments: Hashable) -> _Loaded | None:
    """What a `cached` function would return, if it need not load it."""
    with _loading:
        return cast(_Loaded | None, _cache.get((loader, *arguments)))


def remember(entry: _Loaded, loader: Callable[..., _Loaded], *arguments: Hashable) -> None:
    """Have a `cached` function return `entry`, unless that is larger than the cache."""
    with _loading, suppress(ValueError):
        _cache[loader, *arguments] = entry
