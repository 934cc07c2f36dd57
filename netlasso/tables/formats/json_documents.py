"""JSON and JSON Lines: parse the text, and find the rows in it."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables.charsets import decode
from netlasso.tables.expected import Shape
from netlasso.tables.formats import geojson
from netlasso.tables.formats.json_rows import require_objects, tabulate
from netlasso.tables.limits import check_json, check_json_size
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.table import Table

_CONTENT = re.compile(r"\S")
# It starts each value of a text sequence (RFC 7464).
_RECORD_SEPARATOR = b"\x1e"
# What networkx and D3 write beside the edges.
_NODE_LINK_KEYS = {"directed", "multigraph", "graph", "nodes"}


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    check_json_size(len(data))
    if data.startswith(_RECORD_SEPARATOR):
        data = data.replace(_RECORD_SEPARATOR, b" ")
    text, encoding = decode(data, options.encoding)
    documents, lines = _parse(text)
    reading = Reading(format="json", encoding=encoding)
    if geojson.recognizes(documents[0]):
        return geojson.read(documents, reading, shape)
    if len(documents) > 1 or _is_row(documents[0], shape):
        for line, document in zip(lines, documents, strict=True):
            if not isinstance(document, dict) or not document:
                raise Invalid(f"Line {line} is not an object with values. Write one a line.", line=line)
        return tabulate(documents, reading.model_copy(update={"format": "json_lines"}), shape, lines)
    if shape.is_edge_list and isinstance(documents[0], dict) and "nodes" in documents[0]:
        return _read_node_link(documents[0], reading, shape)
    return tabulate(_rows(documents[0], shape.json_key), reading, shape)


def _parse(text: str) -> tuple[list[Any], list[int]]:
    """Each value at the top level, and the line on which it starts."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    check_json(text.encode())
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    documents, lines, line, previous, end = [], [], 1, 0, 0
    try:
        while found := _CONTENT.search(text, end):
            line += text.count("\n", previous, previous := found.start())
            document, end = decoder.raw_decode(text, previous)
            documents.append(document)
            lines.append(line)
    except json.JSONDecodeError as error:
        detail = f"Line {error.lineno}, character {error.colno} is not valid JSON: {error.msg}."
        raise Invalid(detail, field="body", line=error.lineno) from None
    except Invalid:
        raise
    except ValueError:
        raise Invalid("The JSON has a number with thousands of digits. Quote it.", field="body") from None
    return documents, lines


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Invalid(f"A JSON object has the key {quoted([key])} twice. Remove one.", field="body")
    return members


def _is_row(document: Any, shape: Shape) -> bool:
    """Whether this is JSON Lines of a single line."""
    return (
        isinstance(document, dict)
        and shape.json_key not in document
        and not any(isinstance(value, list | dict) for value in document.values())
    )


def _rows(document: Any, key: str) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        if list(document) != [key]:
            raise Invalid(
                f"The JSON must have the one key {key!r}, but has {quoted(document)}. "
                f'Send {{"{key}": [{{...}}, ...]}}, the list alone, or an object a line.',
                field=key,
            )
        document = document[key]
    return require_objects(document, key)


def _read_node_link(document: dict[str, Any], reading: Reading, shape: Shape) -> Table:
    key = "links" if "links" in document else shape.json_key
    edges = _rows({name: value for name, value in document.items() if name not in _NODE_LINK_KEYS}, key)
    listed = require_objects(document["nodes"], "nodes")
    attribute = shape.node_attribute or next(
        (name for name in ("id", "name", "label") if any(name in node for node in listed)), None
    )
    nodes = _node_ids(listed, attribute, reading, shape)
    table = tabulate(edges, reading, shape)
    ends = [table.text(end) for end in ("source", "target") if end in table.columns]
    known = _node_ids(listed, "id", reading, shape) if any("id" in node for node in listed) else nodes
    # D3 counts the nodes from 0, instead of naming them. Beside ids that are numbers, that cannot be seen.
    has_number_ids = any("id" in node for node in listed) and known.str.contains("^[0-9]+$").any()
    if not has_number_ids and all(table.cells[end.name].dtype.is_integer() for end in ends):
        known = _node_ids(listed, None, reading, shape)
        advice = f"the nodes are counted from 0 to {len(nodes) - 1}, and this is none of them."
    else:
        advice = "no node has this `id`. Name each end as `nodes` does, and list every node there."
    for end in ends:
        if len(strays := (~end.is_in(known.implode())).arg_true()):
            raise table.refusal(end.name, strays[0], advice)
    if not known.equals(nodes):
        for ids in (known, nodes):
            if len(twins := (~ids.is_first_distinct()).arg_true()):
                detail = f"Two nodes are called {quoted([ids[twins[0]]])}. Give each its own `id`."
                raise Invalid(detail, field=f"nodes[{twins[0]}]")
        table = replace(table, cells=table.cells.with_columns(end.replace(known, nodes) for end in ends))
    return replace(table, nodes=nodes)


def _node_ids(
    nodes: list[dict[str, Any]], attribute: str | None, reading: Reading, shape: Shape
) -> pl.Series:
    """Without an attribute, their places from 0."""
    cells = range(len(nodes)) if attribute is None else [node.get(attribute) for node in nodes]
    ids = tabulate([{"id": cell} for cell in cells], reading, shape).text("id")
    if ids.has_nulls():
        index = ids.is_null().arg_true()[0]
        raise Invalid(f"Node {index + 1} has no `{attribute}`. Give each node one.", field=f"nodes[{index}]")
    return ids
