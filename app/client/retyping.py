"""Ids and classes are text to the service. They go back to the types that the user's frame had."""

import polars as pl

from netlasso.tables.schemas import StoredType

_ID_TYPES = {"integer": pl.Int64, "unsigned": pl.UInt64}
_CLASS_TYPES = {**_ID_TYPES, "float": pl.Float64}


def ids(cells: pl.Series, stored: StoredType | None) -> pl.Series:
    """They stay text if one would change, as `007` from the graph would."""
    if stored in _ID_TYPES:
        numbers = cells.cast(_ID_TYPES[stored], strict=False)
        if numbers.cast(pl.String).equals(cells):
            return numbers
    return cells


def classes(cells: pl.Series, stored: StoredType | None) -> pl.Series:
    if stored == "boolean":
        return cells == "true"
    return cells.cast(_CLASS_TYPES[stored]) if stored in _CLASS_TYPES else cells
