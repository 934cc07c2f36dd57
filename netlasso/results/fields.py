"""Arrays as the fields of a list's items. NaN and negative places become null."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from solver.arrays import Floats

Integers = NDArray[np.integer]


def numbers(
    values: Floats, *keys: Sequence[str] | None, length: int | None = None, may_be_null: bool = True
) -> pl.Series:
    """From a flat row per item: objects for each level of `keys` but None, then lists of `length`."""
    levels = [level for level in keys if level is not None]
    shape = [*map(len, levels), *([length] if length else [])]
    return pl.Series(_nested(values.reshape(len(values), *shape), levels, may_be_null))


def whole(values: Integers) -> pl.Series:
    return pl.Series(pa.array(values, mask=values < 0))


def chosen(names: pl.Series, places: Integers) -> pl.Series:
    return names.gather(whole(places))


def lists(objects: Mapping[str, pl.Series], indptr: Integers) -> pl.Series:
    """Item `i` is a list of the objects from `indptr[i]` to `indptr[i + 1]`."""
    members = [column.to_arrow(compat_level=pl.CompatLevel.newest()) for column in objects.values()]
    return pl.Series(
        pa.LargeListArray.from_arrays(indptr, pa.StructArray.from_arrays(members, list(objects)))
    )


def _nested(values: Floats, levels: Sequence[Sequence[str]], may_be_null: bool) -> pa.Array:
    """An item that starts with NaN is null, if it may be."""
    if values.ndim == 1:
        return pa.array(values, from_pandas=True)
    is_null = pa.array(np.isnan(values.reshape(-1, math.prod(values.shape[1:]))[:, 0]) & may_be_null)
    if not levels:
        return pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1], mask=is_null)
    members = [_nested(values[:, at], levels[1:], may_be_null) for at in range(values.shape[1])]
    return pa.StructArray.from_arrays(members, levels[0], mask=is_null)
