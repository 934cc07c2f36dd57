"""JSON and JSON Lines: parse the text, and find the rows in it."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from netlasso.errors import Invalid, quoted
from netlasso.tables.encoding import decode
from netlasso.tables.formats import geojson
from netlasso.tables.formats.json_rows import require_objects, tabulate
from netlasso.tables.limits import check_json, check_json_size
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.shape import Shape
from netlasso.tables.table import Table

_CONTENT = re.compile(r"\S")
# What networkx and D3 write beside the edges.
_NODE_LINK_KEYS = {"directed", "multigraph", "graph", "nodes"}


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    check_json_size(len(data))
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
    ids = [node.get("id") for node in require_objects(document["nodes"], "nodes")]
    nodes = tabulate([{"id": each} for each in ids], reading, shape).text("id")
    if nodes.has_nulls():
        index = nodes.is_null().arg_true()[0]
        raise Invalid(f"Node {index + 1} has no `id`. Give each node one.", field=f"nodes[{index}]")
    table = tabulate(edges, reading, shape)
    # Older files count the nodes instead of naming them.
    for end in {"source", "target"}.intersection(table.columns):
        if len(strays := (~table.text(end).is_in(nodes.implode())).arg_true()):
            raise table.refusal(end, strays[0], "no node has this `id`. Add it to `nodes`.")
    return replace(table, nodes=nodes)
