"""Shared effects in the user's units and names: as grids for JSON, and a row per cell for files."""

from typing import Any

import numpy as np
import polars as pl

import solver
from netlasso.design.columns import Column
from netlasso.design.encoding import Encoding
from netlasso.results import fields
from netlasso.results.listing import Listing
from netlasso.tables import dates

Knot = float | str | None

_AXIS_COLUMNS = (("column", "knot"), ("column_2", "knot_2"))
_TEXT_COLUMNS = {name: pl.String for names in _AXIS_COLUMNS for name in names}
_CELLS_PER_EFFECT = 300


def grids(encoding: Encoding) -> list[dict[str, Any]]:
    return [_grid(encoding, *each) for each in enumerate(_effects(encoding))]


def cells(encoding: Encoding) -> Listing:
    """Its length counts effects, and each gives many rows."""
    effects = list(enumerate(_effects(encoding)))
    no_values = fields.numbers(np.empty((0, encoding.n_outputs)), encoding.output_keys)
    template = pl.DataFrame(schema={"effect": pl.Int32} | _TEXT_COLUMNS).with_columns(value=no_values)

    def items(at: slice) -> pl.DataFrame:
        return pl.concat([template, *(_cells(encoding, *each) for each in effects[at])], how="diagonal")

    return Listing(len(effects), items, _CELLS_PER_EFFECT * encoding.n_outputs)


def _cells(encoding: Encoding, place: int, effect: solver.Effect) -> pl.DataFrame:
    values = fields.numbers(effect.values.reshape(-1, encoding.n_outputs), encoding.output_keys)
    frame = values.to_frame("value").with_columns(effect=place)
    slots = np.indices(effect.values.shape[:-1]).reshape(len(effect.axes), -1)
    for (name, knot), (column, knots), at in zip(_AXIS_COLUMNS, _axes(encoding, effect), slots, strict=False):
        # Without an exponent, a negative number does not look like a formula.
        texts = [np.format_float_positional(k, trim="-") if isinstance(k, float) else k for k in knots]
        frame = frame.with_columns(pl.lit(column.name).alias(name), pl.Series(knot, texts).gather(at))
    return frame


def _effects(encoding: Encoding) -> tuple[solver.Effect, ...]:
    return () if encoding.effects is None else encoding.effects.effects


def _grid(encoding: Encoding, place: int, effect: solver.Effect) -> dict[str, Any]:
    axes, keys = _axes(encoding, effect), encoding.output_keys
    outputs = np.moveaxis(effect.values, -1, 0).tolist()
    return {
        "effect": place,
        "columns": [column.name for column, _ in axes],
        "types": ["category" if column.kind == "code" else column.kind for column, _ in axes],
        "knots": [knots for _, knots in axes],
        "values": outputs[0] if keys is None else dict(zip(keys, outputs, strict=True)),
    }


def _axes(encoding: Encoding, effect: solver.Effect) -> list[tuple[Column, list[Knot]]]:
    columns = [encoding.shared_columns[place] for place in effect.columns]
    return [
        (column, [*(_knot(column, value) for value in axis.knots.tolist()), None])
        for column, axis in zip(columns, effect.axes, strict=True)
    ]


def _knot(column: Column, value: float) -> Knot:
    if column.categories:
        return column.categories[int(value)]
    return dates.spell(value) if column.kind == "date" else value
