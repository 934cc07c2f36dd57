"""Flat JSON objects as a table."""

import json
from itertools import chain
from typing import Any

import polars as pl

from netlasso.errors import Invalid
from netlasso.tables.formats.cells import clean_cells, clean_names, row_numbers
from netlasso.tables.limits import check_grid
from netlasso.tables.schemas import Reading
from netlasso.tables.shape import Shape
from netlasso.tables.table import Table

Row = dict[str, Any]


def require_objects(rows: Any, key: str) -> list[Row]:
    mend = f'Send {{"{key}": [{{...}}, ...]}}.'
    if not isinstance(rows, list) or not rows:
        raise Invalid(f"{key!r} is not a list of one or more objects. {mend}", field=key)
    for index, row in enumerate(rows):
        if not isinstance(row, dict) or not row:
            raise Invalid(f"Row {index + 1} is not an object with values. {mend}", field=f"{key}[{index}]")
    return rows


def tabulate(rows: list[Row], reading: Reading, shape: Shape, lines: list[int] | None = None) -> Table:
    numbers = row_numbers(len(rows)) if lines is None else pl.Series(lines, dtype=pl.UInt32)
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_grid(len(rows), len(keys))
    columns = []
    try:
        for key, name in zip(keys, clean_names(keys), strict=True):
            default = shape.defaults.get(name.lower())
            values = [row.get(key, default) for row in rows]
            if not set(map(type, values)) <= {str, type(None)}:
                values = [
                    _cell(value, key, line, reading) for value, line in zip(values, numbers, strict=True)
                ]
            columns.append(clean_cells(pl.Series(name, values, pl.String)))
    except UnicodeEncodeError:
        raise Invalid("The JSON holds half of a surrogate pair. Remove that escape.", field="body") from None
    return Table(pl.DataFrame(columns), numbers, reading)


def _cell(value: str | bool | list[Any] | Row | None, key: str, line: int, reading: Reading) -> str | None:
    if isinstance(value, list | dict):
        raise Invalid(
            f"{reading.place} {line}, column {key!r} is a list or an object. "
            "Give each value a column of its own.",
            column=key,
            line=line,
        )
    return json.dumps(value) if isinstance(value, bool) else value
