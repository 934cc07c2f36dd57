"""A job's shared effects in the user's units and names: as grids for JSON, and a row per cell for files."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field, TypeAdapter

import solver
from app.paging import Page, decode_cursor, page_of
from app.results.fields import keyed
from app.results.schemas import Knot, SharedEffect
from netlasso.design.columns import Column
from netlasso.design.encoding import Encoding
from netlasso.tables import dates

_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0)])
_AXIS_COLUMNS = (("column", "knot"), ("column_2", "knot_2"))
_TEXT_COLUMNS = {name: pl.String for names in _AXIS_COLUMNS for name in names}


def page(encoding: Encoding, limit: int, cursor: str | None) -> Page[SharedEffect]:
    start = 0 if cursor is None else decode_cursor(cursor, _PLACE) + 1
    wanted = enumerate(_effects(encoding)[start : start + limit + 1], start)
    return page_of([_show(encoding, *each) for each in wanted], limit, key=lambda item: item.effect)


def cells(encoding: Encoding) -> Iterator[pl.DataFrame]:
    """The first frame is empty, so that a job without effects still has a header."""
    template = pl.DataFrame(schema={"effect": pl.Int32} | _TEXT_COLUMNS).with_columns(
        keyed("value", np.empty((0, encoding.n_outputs)), encoding.output_keys)
    )
    yield template
    for place, effect in enumerate(_effects(encoding)):
        frame = keyed("value", effect.values, encoding.output_keys).to_frame().with_columns(effect=place)
        slots = np.indices(effect.values.shape[:-1]).reshape(len(effect.axes), -1)
        for (name, knot), (column, knots), at in zip(
            _AXIS_COLUMNS, _axes(encoding, effect), slots, strict=False
        ):
            # Without an exponent, a negative number does not look like a formula.
            texts = [np.format_float_positional(k, trim="-") if isinstance(k, float) else k for k in knots]
            frame = frame.with_columns(pl.lit(column.name).alias(name), pl.Series(knot, texts).gather(at))
        yield pl.concat([template, frame], how="diagonal")


def _effects(encoding: Encoding) -> tuple[solver.Effect, ...]:
    return () if encoding.effects is None else encoding.effects.effects


def _show(encoding: Encoding, place: int, effect: solver.Effect) -> SharedEffect:
    axes, keys = _axes(encoding, effect), encoding.output_keys
    outputs = np.moveaxis(effect.values, -1, 0).tolist()
    return SharedEffect(
        effect=place,
        columns=[column.name for column, _ in axes],
        types=["category" if column.kind == "code" else column.kind for column, _ in axes],
        knots=[knots for _, knots in axes],
        values=outputs[0] if keys is None else dict(zip(keys, outputs, strict=True)),
    )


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
