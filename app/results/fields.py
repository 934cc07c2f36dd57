"""The fields of a list of items, a column at a time.

Each can be a series, or plain values: for a handful of items, a call of polars costs more than all the rest.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from solver.arrays import Floats

Integers = NDArray[np.integer]


class Field(Protocol):
    def series(self) -> pl.Series: ...

    def plain(self) -> list[Any]: ...


class Numbers(NamedTuple):
    """An item's values, nested under one level of objects for each of `keys`. An axis beyond those is a list.

    An item that starts with NaN is null.
    """

    values: Floats
    keys: Sequence[Sequence[str]] = ()

    @classmethod
    def under(cls, values: Floats, *keys: Sequence[str] | None) -> "Numbers":
        """From a flat row per item. A level that is None is left out."""
        levels = [level for level in keys if level is not None]
        return cls(values.reshape(-1, *map(len, levels)), levels)

    def series(self) -> pl.Series:
        if self.values.ndim == 1:
            return pl.Series(self.values, nan_to_null=True)
        is_null = np.isnan(self.values.reshape(-1, math.prod(self.values.shape[1:]))[:, 0])
        if not self.keys:
            return null_where(is_null, pl.Series(np.ascontiguousarray(self.values)))
        parts = {key: Numbers(self.values[:, at], self.keys[1:]) for at, key in enumerate(self.keys[0])}
        return null_where(is_null, as_frame(parts).to_struct())

    def plain(self) -> list[Any]:
        return [_nested(item, self.keys) if _is_known(item) else None for item in self.values.tolist()]


class Whole(NamedTuple):
    """A negative number is null."""

    values: Integers

    def series(self) -> pl.Series:
        column, missing = pl.Series(self.values), self.values < 0
        return column.set(pl.Series(missing), None) if missing.any() else column

    def plain(self) -> list[Any]:
        return [None if value < 0 else value for value in self.values.tolist()]


class Choices(NamedTuple):
    """Some of `names`, by their places. A negative place is null."""

    names: pl.Series
    places: Integers

    def series(self) -> pl.Series:
        return self.names.gather(Whole(self.places).series())

    def plain(self) -> list[Any]:
        return [None if place < 0 else self.names.item(place) for place in self.places.tolist()]


class Texts(NamedTuple):
    values: Sequence[str | None] | pl.Series

    def series(self) -> pl.Series:
        return pl.Series(self.values, dtype=pl.String)

    def plain(self) -> list[Any]:
        return list(self.values)


class Lists(NamedTuple):
    """Item `i` is a list of the objects from `indptr[i]` to `indptr[i + 1]`."""

    objects: Mapping[str, Field]
    indptr: Integers

    def series(self) -> pl.Series:
        lengths = np.diff(self.indptr)
        flat = as_frame(self.objects).to_struct("object").to_frame()
        owners = pl.Series("item", np.arange(len(lengths)).repeat(lengths)).set_sorted()
        lists = flat.group_by(owners, maintain_order=True).agg("object")["object"]
        if lengths.all():
            return lists
        return Choices(lists, np.where(lengths, (lengths > 0).cumsum() - 1, -1)).series().fill_null([])

    def plain(self) -> list[Any]:
        flat = as_plain(self.objects)
        return [flat[start:end] for start, end in pairwise(self.indptr.tolist())]


def as_frame(fields: Mapping[str, Field]) -> pl.DataFrame:
    return pl.DataFrame({name: field.series() for name, field in fields.items()})


def as_plain(fields: Mapping[str, Field]) -> list[dict[str, Any]]:
    items: list[dict[str, Any]] = []
    for name, field in fields.items():
        values = field.plain()
        items = items or [{} for _ in values]
        for item, value in zip(items, values, strict=True):
            item[name] = value
    return items


def keyed(name: str, values: Floats, keys: Sequence[str] | None) -> pl.Series:
    """Rows of values as objects with these keys, or without keys as numbers."""
    return Numbers.under(values, keys).series().alias(name)


def null_where(missing: NDArray[np.bool_], column: pl.Series) -> pl.Series:
    if not missing.any():
        return column
    return column.gather(pl.Series(np.arange(len(column))).set(pl.Series(missing), None))


def _is_known(item: Any) -> bool:
    return _is_known(item[0]) if isinstance(item, list) else item == item


def _nested(item: Any, keys: Sequence[Sequence[str]]) -> Any:
    if not keys:
        return item
    parts = [_nested(part, keys[1:]) for part in item] if len(keys) > 1 else item
    return dict(zip(keys[0], parts, strict=True))
