"""What each of a model's columns holds, and what is typical of it."""

from typing import Any, NamedTuple

import numpy as np

from netlasso.contents.contents import Contents
from netlasso.design.columns import Column
from netlasso.results.effects import type_of
from netlasso.results.typical import typical_rows
from solver.arrays import Floats


class Profile(NamedTuple):
    """In the column's values: a date is its days since 1970, and a category its place."""

    # The median, or the commonest category.
    typical: float
    # The quartiles, or the ends where those are equal.
    low: float
    high: float

    @classmethod
    def of(cls, column: Column, cells: Floats) -> Profile:
        if not len(known := cells[~np.isnan(cells)]):
            return cls(np.nan, np.nan, np.nan)
        if column.is_one_hot:
            return cls(0.0, 0.0, 0.0)
        low, typical, high = np.quantile(known, [0.25, 0.5, 0.75], method="lower").tolist()
        return cls(typical, low, high) if low < high else cls(typical, known.min(), known.max())


def profiles(contents: Contents) -> list[Profile]:
    """One for each of the encoding's `columns`."""
    values = contents.design().values[typical_rows(contents)]
    return [Profile.of(*each) for each in zip(contents.manifest.encoding.columns, values.T, strict=True)]


def described(contents: Contents) -> list[dict[str, Any]]:
    """The columns that a new row brings, those of its place first."""
    encoding, design = contents.manifest.encoding, contents.design()
    found = {column.name: _described(column) for column in [*encoding.place_columns, *encoding.all_columns]}
    for column in encoding.place_columns:
        found[column.name]["is_place"] = True
    for column, cells, profile in zip(encoding.columns, design.values.T, profiles(contents), strict=True):
        if not column.is_one_hot:
            labeled = cells[design.labeled_rows]
            found[column.name] |= {"min": float(np.nanmin(labeled)), "max": float(np.nanmax(labeled))}
            found[column.name] |= {"typical": profile.typical, "spread": profile.high - profile.low}
    return list(found.values())


def _described(column: Column) -> dict[str, Any]:
    about = {"column": column.name, "type": type_of(column), "categories": column.categories}
    return about | {"is_place": False} | dict.fromkeys(["min", "max", "typical", "spread"])
