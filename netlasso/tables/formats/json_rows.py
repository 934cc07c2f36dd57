"""Flat JSON objects as a table."""

from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from netlasso.errors import Invalid
from netlasso.tables.expected import Shape
from netlasso.tables.formats.cells import check_text, clean_names, row_numbers
from netlasso.tables.limits import check_grid
from netlasso.tables.schemas import Reading
from netlasso.tables.table import Table
from netlasso.tables.values import column_of

Row = dict[str, Any]


def require_objects(rows: Any, key: str) -> list[Row]:
    advice = f'Send {{"{key}": [{{...}}, ...]}}.'
    if not isinstance(rows, list) or not rows:
        raise Invalid(f"{key!r} is not a list of one or more objects. {advice}", field=key)
    for index, row in enumerate(rows):
        if not isinstance(row, dict) or not row:
            raise Invalid(f"Row {index + 1} is not an object with values. {advice}", field=f"{key}[{index}]")
    return rows


def tabulate(rows: list[Row], reading: Reading, shape: Shape, lines: list[int] | None = None) -> Table:
    numbers = row_numbers(len(rows)) if lines is None else pl.Series(lines, dtype=pl.UInt32)
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_grid(len(rows), len(keys))

    def refuse(key: str, row: int, _: str) -> Invalid:
        cell = f"{reading.place} {numbers[row]}, column {key!r}"
        advice = "Give each value a column of its own."
        return Invalid(f"{cell} is a list or an object. {advice}", column=key, line=numbers[row])

    columns = []
    try:
        for key, name in zip(keys, clean_names(keys), strict=True):
            default = shape.defaults.get(name.lower())
            values = [row.get(key, default) for row in rows]
            columns.append(check_text(column_of(name, values, partial(refuse, key))))
    except UnicodeEncodeError:
        raise Invalid("The JSON holds half of a surrogate pair. Remove that escape.", field="body") from None
    return Table(pl.DataFrame(columns), numbers, reading)
