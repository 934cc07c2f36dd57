"""Several tables as one. Each keeps the way in which its own file writes numbers and dates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables import dates, shapes, units
from netlasso.tables.table import Table, with_text

MAX_TABLES = 1000


@dataclass(frozen=True)
class _Combined(Table):
    names: Sequence[str]
    # The first row of each table.
    starts: Sequence[int]

    def refusal(self, column: str, row: int, reason: str) -> Invalid:
        error = super().refusal(column, row, reason)
        return _in(self.names[int(np.searchsorted(self.starts, row, "right")) - 1], error)


def combine(
    tables: Sequence[Table], names: Sequence[str], used: Collection[str], as_text: Collection[str]
) -> Table:
    """With the first one's columns, of which those `used` have cells. Those `as_text` may differ in type."""
    first = tables[0]
    if len(tables) == 1:
        return first
    tables = [table.spelled_as(first.columns) for table in tables]
    polygons = {
        name: system
        for name, system in first.reading.geometry_columns.items()
        if all(name in each.columns for each in tables)
    }
    unread = pl.Series(dtype=pl.Null).clear(sum(table.n_rows for table in tables))
    cells = {
        column: _column(tables, names, column, column in as_text)
        if column in used or column in polygons
        else unread
        for column in first.columns
    }
    facts: dict[str, Any] = {
        "stored_types": {
            column: kind
            for column, kind in first.reading.stored_types.items()
            if all(table.reading.stored_types.get(column) == kind for table in tables)
        },
        "geometry_columns": polygons,
        # Each table's own words for an empty cell are gone.
        "literal_text": True,
    }
    lines = pl.concat([table.lines.cast(pl.Int64) for table in tables])
    starts = np.cumsum([0, *(table.n_rows for table in tables[:-1])]).tolist()
    return _Combined(pl.DataFrame(cells), lines, first.reading.model_copy(update=facts), names, starts)


def _column(tables: Sequence[Table], names: Sequence[str], column: str, is_text: bool) -> pl.Series:
    for table, name in zip(tables, names, strict=True):
        if column not in table.columns:
            detail = f"{name} has no column {column!r}, which {names[0]} has"
            raise Invalid(
                f"dataset: {detail}. It has {quoted(table.columns, 30)}.", field="dataset", column=column
            )
    kinds = {
        name: kind
        for table, name in zip(tables, names, strict=True)
        if (kind := table.type_of(column)) != "empty"
    }
    if not is_text:
        _refuse_unlike(column, kinds, "holds {} values")
    if (found := set(kinds.values())) == {"number"}:
        return _numbers(tables, names, column)
    if found == {"date"}:
        return _dates(tables, names, column)
    if found == {"geometry"}:
        import shapely

        own = [shapes.read(table, column, tables[0].reading.geometry_columns.get(column)) for table in tables]
        return pl.Series(shapely.to_wkb(np.concatenate(own), hex=True).tolist(), dtype=pl.String)
    return pl.concat([table.text(column) if is_text else table.categories(column) for table in tables])


def _numbers(tables: Sequence[Table], names: Sequence[str], column: str) -> pl.Series:
    if len(kinds := {table.cells.schema[column] for table in tables}) == 1 and kinds.pop().is_numeric():
        return pl.concat([table.cells[column] for table in tables])
    found = {
        name: table.unit(column)
        for table, name in zip(tables, names, strict=True)
        if table.text(column).count()
    }
    # Money and shares may go without their sign.
    is_optional = all(
        unit is None or unit == units.PERCENT or units.is_currency(unit) for unit in found.values()
    )
    _refuse_unlike(
        column,
        {name: unit or "no unit" for name, unit in found.items() if unit or not is_optional},
        "is in {}",
    )
    values, text = (
        pl.concat([table.parsed(column) for table in tables]),
        pl.concat([table.text(column) for table in tables]),
    )
    return with_text(values, text)


def _dates(tables: Sequence[Table], names: Sequence[str], column: str) -> pl.Series:
    """A file in which no day is above 12 has the order of an earlier one."""
    forms, days, order = set(), [], None
    for table, name in zip(tables, names, strict=True):
        try:
            forms.add(form := table.date_form(column, order))
            days.append(table.days(column, form))
        except Invalid as error:
            raise _in(name, error) from None
        order = order or dates.order_of(form)
    if len(forms) == 1:
        return pl.concat([table.text(column) for table in tables])
    return dates.spell_all(np.concatenate(days))


def _refuse_unlike(column: str, found: dict[str, Any], phrase: str) -> None:
    pairs = list(found.items())
    if others := [(name, each) for name, each in pairs if each != pairs[0][1]]:
        one, other = (f"{phrase.format(each)} in {name}" for name, each in (pairs[0], others[0]))
        raise Invalid(
            f"dataset: The column {column!r} {one}, and {other}. Write it alike.",
            field="dataset",
            column=column,
        )


def _in(name: str, error: Invalid) -> Invalid:
    return Invalid(f"In {name}: {error.detail}", **error.members)
