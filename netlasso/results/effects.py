"""Shared effects in the user's units and names: as grids for JSON, and a row per cell for files."""

from typing import Any

import numpy as np
import polars as pl

import solver
from netlasso.contents.contents import Contents
from netlasso.design.columns import Column
from netlasso.design.encoding import Encoding
from netlasso.results import fields
from netlasso.results.listing import Listing
from netlasso.results.typical import typical_rows
from netlasso.tables import dates
from solver.arrays import Floats
from solver.shared.purifying import purified

Knot = float | str | None

_AXIS_COLUMNS = (("column", "knot"), ("column_2", "knot_2"))
_TEXT_COLUMNS = {name: pl.String for names in _AXIS_COLUMNS for name in names}
_CELLS_PER_EFFECT = 300


def grids(contents: Contents) -> list[dict[str, Any]]:
    return [_grid(contents.manifest.encoding, *each) for each in enumerate(_effects(contents))]


def cells(contents: Contents) -> Listing:
    """Its length counts effects, and each gives many rows."""
    encoding, effects = contents.manifest.encoding, list(enumerate(_effects(contents)))
    no_values = fields.numbers(np.empty((0, encoding.n_outputs)), encoding.output_keys)
    template = pl.DataFrame(schema={"effect": pl.Int32} | _TEXT_COLUMNS).with_columns(value=no_values)

    def items(at: slice) -> pl.DataFrame:
        return pl.concat([template, *(_cells(encoding, *each) for each in effects[at])], how="diagonal")

    return Listing(len(effects), items, _CELLS_PER_EFFECT * encoding.n_outputs)


def type_of(column: Column) -> str:
    return "category" if column.kind == "code" else column.kind


def knots_of(column: Column, knots: Floats) -> list[Knot]:
    return [*(_knot(column, value) for value in knots.tolist()), None]


def as_texts(knots: list[Knot]) -> list[str | None]:
    """Without an exponent, a negative number does not look like a formula."""
    return [np.format_float_positional(k, trim="-") if isinstance(k, float) else k for k in knots]


def by_output(values: Floats, keys: list[str] | None) -> Any:
    """From an array whose last dimension is the output."""
    outputs = np.moveaxis(values, -1, 0).tolist()
    return outputs[0] if keys is None else dict(zip(keys, outputs, strict=True))


def _cells(encoding: Encoding, place: int, effect: solver.Effect) -> pl.DataFrame:
    values = fields.numbers(effect.values.reshape(-1, encoding.n_outputs), encoding.output_keys)
    frame = values.to_frame("value").with_columns(effect=place)
    slots = np.indices(effect.values.shape[:-1]).reshape(len(effect.axes), -1)
    for (name, knot), (column, knots), at in zip(_AXIS_COLUMNS, _axes(encoding, effect), slots, strict=False):
        frame = frame.with_columns(
            pl.lit(column.name).alias(name), pl.Series(knot, as_texts(knots)).gather(at)
        )
    return frame


def _effects(contents: Contents) -> tuple[solver.Effect, ...]:
    """As fitted, a grid may hold most of a column's effect, and leave its curve flat."""
    encoding = contents.manifest.encoding
    if (fitted := encoding.effects) is None or all(len(each.axes) == 1 for each in fitted.effects):
        return fitted.effects if fitted else ()
    return purified(fitted, encoding.shared_values(contents.design().values[typical_rows(contents)])).effects


def _grid(encoding: Encoding, place: int, effect: solver.Effect) -> dict[str, Any]:
    axes = _axes(encoding, effect)
    return {
        "effect": place,
        "columns": [column.name for column, _ in axes],
        "types": [type_of(column) for column, _ in axes],
        "knots": [knots for _, knots in axes],
        "values": by_output(effect.values, encoding.output_keys),
    }


def _axes(encoding: Encoding, effect: solver.Effect) -> list[tuple[Column, list[Knot]]]:
    columns = [encoding.shared_columns[place] for place in effect.columns]
    return [(column, knots_of(column, axis.knots)) for column, axis in zip(columns, effect.axes, strict=True)]


def _knot(column: Column, value: float) -> Knot:
    if column.categories:
        return column.categories[int(value)]
    return dates.spell(value) if column.kind == "date" else value
