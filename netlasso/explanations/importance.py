"""The columns by their mean absolute contribution, each with the curve of its whole average effect."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.columns import Column
from netlasso.explanations.curves import Curve, Curves
from netlasso.explanations.explainer import LOCATION, explainer_of, typical
from netlasso.results import effects
from netlasso.results.listing import Listing

_MOST_CURVES = 100


class _Item(NamedTuple):
    key: str
    # NaN for a column whose cells the model does not keep.
    importance: float
    column: Column | None
    curve: Curve | None


def items(contents: Contents, step: int | None) -> list[dict[str, Any]]:
    """As JSON has them."""
    keys = contents.manifest.encoding.output_keys
    ranked = contents.keep(("importance", contents.step(step)), lambda: _ranked(contents, step))
    return [_plain(item, keys) for item in ranked]


def listing(contents: Contents, step: int | None) -> Listing:
    """A file's column has one type, so there knots are text."""
    keys, numbers = contents.manifest.encoding.output_keys, pl.List(pl.Float64)
    schema = pl.Schema({"column": pl.String, "importance": pl.Float64, "type": pl.String})
    schema["knots"] = pl.List(pl.String)
    schema["values"] = numbers if keys is None else pl.Struct(dict.fromkeys(keys, numbers))
    found = [
        each | {"knots": each["knots"] and effects.as_texts(each["knots"])} for each in items(contents, step)
    ]
    return Listing.of(pl.DataFrame(found, schema))


def _ranked(contents: Contents, step: int | None) -> tuple[_Item, ...]:
    explainer, rows, encoding = (
        explainer_of(contents, step),
        typical(contents, step),
        contents.manifest.encoding,
    )
    _, of_location, *sizes = np.abs(explainer.contributions(rows)).mean(axis=(0, 1)).tolist()
    kept, columns = (
        {each.name for each in encoding.columns},
        {each.name: each for each in encoding.all_columns[::-1]},
    )
    found = [_Item(LOCATION, of_location, None, None)] + [
        _Item(key, size if name in kept else np.nan, columns[name], None)
        for key, name, size in zip(explainer.keys[2:], explainer.names, sizes, strict=True)
    ]
    found.sort(key=lambda item: np.inf if np.isnan(item.importance) else -item.importance)
    drawn = [item.column for item in found if item.column and item.column.name in kept][:_MOST_CURVES]
    curves = Curves(contents, explainer, rows, len(drawn))
    return tuple(
        item._replace(curve=curves.of(item.column)) if item.column in drawn and item.column else item
        for item in found
    )


def _plain(item: _Item, keys: list[str] | None) -> dict[str, Any]:
    key, importance, column, curve = item
    return {
        "column": key,
        "importance": None if np.isnan(importance) else importance,
        "type": LOCATION if column is None else effects.type_of(column),
        "knots": effects.knots_of(column, curve.knots) if column and curve else None,
        "values": effects.by_output(curve.values, keys) if curve else None,
    }
