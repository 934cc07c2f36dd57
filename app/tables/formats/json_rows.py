"""JSON: a list of flat objects, bare or under one key."""

import json
import re
from itertools import chain
from typing import Any

import polars as pl

from app.errors import Invalid, quoted
from app.tables.encoding import decode
from app.tables.limits import check_width
from app.tables.schemas import Reading, ReadOptions
from app.tables.shape import Shape, check_names
from app.tables.table import Table, trimmed

# A CSV file can start with a GUID in braces, or with a name in brackets.
_START = re.compile(rb"\{(?![\w-]+\})|\[\s*[\[{\]]")


def recognizes(data: bytes) -> bool:
    head = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return _START.match(head) is not None


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    text, encoding = decode(data)
    rows = _rows(_parse(text), shape.json_key)
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_width(len(keys))
    check_names(keys)
    try:
        cells = pl.DataFrame({key: _column(rows, key, shape) for key in keys})
    except UnicodeEncodeError:
        raise Invalid("The JSON holds half of a surrogate pair. Remove that escape.", field="body") from None
    reading = Reading(format="json", encoding=encoding, decimal=options.decimal or ".")
    return Table(cells, pl.int_range(1, len(rows) + 1, dtype=pl.UInt32, eager=True), reading)


def _parse(text: str) -> Any:
    try:
        # Numbers stay text, so that a 64-bit id is never rounded.
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        detail = f"Line {error.lineno}, character {error.colno} is not valid JSON: {error.msg}."
        raise Invalid(detail, field="body", line=error.lineno) from None
    except RecursionError:
        raise Invalid("The JSON is nested too deeply. Send a list of flat objects.", field="body") from None


def _rows(document: Any, key: str) -> list[dict[str, Any]]:
    mend = f'Send {{"{key}": [{{...}}, ...]}}.'
    if isinstance(document, dict):
        if list(document) != [key]:
            found = quoted(document) or "none"
            raise Invalid(f"The JSON must have the one key {key!r}, but has {found}. {mend}", field=key)
        document = document[key]
    if not isinstance(document, list) or not document:
        raise Invalid(f"{key!r} is not a list of one or more objects. {mend}", field=key)
    for index, row in enumerate(document):
        if not isinstance(row, dict) or not row:
            raise Invalid(f"Row {index + 1} is not an object with values. {mend}", field=f"{key}[{index}]")
    return document


def _column(rows: list[dict[str, Any]], key: str, shape: Shape) -> pl.Series:
    default = shape.json_defaults.get(key)
    values = [row.get(key, default) for row in rows]
    if not set(map(type, values)) <= {str, type(None)}:
        values = [_cell(value, key, line) for line, value in enumerate(values, start=1)]
    cells = pl.Series(key, values, pl.String)
    if cells.str.contains("\0", literal=True).any():
        raise Invalid(f"Column {key!r} holds a NUL character. Remove it.", column=key)
    return trimmed(cells)


def _cell(value: str | bool | list[Any] | dict[str, Any] | None, key: str, line: int) -> str | None:
    if isinstance(value, list | dict):
        detail = f"Row {line}, column {key!r} is a list or an object. Give each value a column of its own."
        raise Invalid(detail, column=key, line=line)
    return json.dumps(value) if isinstance(value, bool) else value
