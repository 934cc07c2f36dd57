"""The JSON of a batch, parsed some nodes at a time into typed dicts, which are faster than models.

Parsing holds the GIL, and its objects take many times the room of their text.
"""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, BinaryIO, NamedTuple, NotRequired, TypedDict

import pydantic_core
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from netlasso.errors import Invalid, from_validation
from netlasso.limits import limits
from netlasso.scoring.queries import Method
from netlasso.tables.json_outline import outlines
from netlasso.tables.limits import check_json_size, check_nesting

_HEAD_BYTES = 65_536
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
# A later piece starts at a comma. After this, with its spare node, it is a batch of its own.
_OPENING = b'{"nodes":[{}'
_CLOSINGS = {ord("["): b"]}", ord("{"): b"}}"}
_NODES_DEPTH = 2
_POSITION = re.compile(r"line (\d+) column (\d+)$")


@with_config(_CONFIG)
class Neighbor(TypedDict):
    node: Annotated[str, Field(examples=["806"])]
    weight: NotRequired[Annotated[float, Field(ge=0, le=1e100, allow_inf_nan=False, examples=[2.0])]]


@with_config(_CONFIG)
class NewNode(TypedDict, total=False):
    node: str | None
    neighbors: list[Neighbor] | None
    values: dict[str, Any] | None


@with_config(_CONFIG)
class Batch(TypedDict):
    nodes: list[NewNode]
    method: NotRequired[
        Annotated[Method, Field(description="`weber` minimizes the job's penalty; `mean` averages.")]
    ]


BATCH = TypeAdapter(Batch)


class _Start(NamedTuple):
    """How much of the batch lies before a piece."""

    nodes: int = 0
    lines: int = 0
    columns: int = 0

    def after(self, text: bytes, n_nodes: int) -> _Start:
        earlier, newline, last_line = text.rpartition(b"\n")
        lines = self.lines + earlier.count(b"\n") + len(newline)
        return _Start(self.nodes + n_nodes, lines, len(last_line) + (0 if newline else self.columns))

    @property
    def opening(self) -> bytes:
        return _OPENING if any(self) else b""


def is_batch(file: BinaryIO) -> bool:
    """Any JSON object that is not a table is meant as a batch, and is refused as one."""
    head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    file.seek(0)
    try:
        first = pydantic_core.from_json(head, allow_partial=True)
    except ValueError:
        return False
    if not isinstance(first, dict) or isinstance(first.get("nodes"), list):
        return isinstance(first, dict)
    is_json_line = bool(first) and not any(isinstance(value, list | dict) for value in first.values())
    return not is_json_line and first.keys().isdisjoint({"rows", "features", "geometry"})


def parse(file: BinaryIO, block_bytes: int) -> Iterator[tuple[int, Batch]]:
    """Batches of about that many bytes, each with the number of nodes before it. Any may have `method`."""
    check_json_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    start, text, closing = _Start(), b"", b""
    for block, marks, places, depths in outlines(iter(partial(file.read, block_bytes), b"")):
        check_nesting(int(depths.max(initial=0)), "body")
        is_outer = depths == _NODES_DEPTH
        commas = places[is_outer & (marks == ord(","))]
        if len(text) + (commas[0] if len(commas) else len(block)) > limits().max_node_bytes:
            raise _too_long(start, text + block)
        end = int(commas[-1]) if len(commas) and len(block) == block_bytes else None
        outer = marks[is_outer & (places < (end or len(block)))].tobytes()
        if (opened := max(outer.rfind(b"["), outer.rfind(b"{"))) >= 0:
            closing = _CLOSINGS[outer[opened]]
        text += block[:end]
        if end is not None:
            batch = _validated(start, text + closing)
            yield start.nodes, batch
            start, text = start.after(text, len(batch["nodes"])), block[end:]
    yield start.nodes, _validated(start, text)


def _validated(start: _Start, text: bytes) -> Batch:
    try:
        batch = BATCH.validate_json(start.opening + text)
    except ValidationError as error:
        raise from_validation([_in_whole(start, dict(each)) for each in error.errors()]) from None
    del batch["nodes"][: bool(start.opening)]
    return batch


def _in_whole(start: _Start, error: dict[str, Any]) -> dict[str, Any]:
    """An error of a piece, with its place in the whole batch."""

    def moved(position: re.Match[str]) -> str:
        line, column = map(int, position.groups())
        shift = start.columns - len(start.opening) if line == 1 else 0
        return f"line {start.lines + line} column {column + shift}"

    if error["type"] == "json_invalid":
        return error | {"ctx": {"error": _POSITION.sub(moved, error["ctx"]["error"])}}
    match error["loc"]:
        case ("nodes", int(row), *rest):
            return error | {"loc": ("nodes", start.nodes + row - bool(start.opening), *rest)}
    return error


def _too_long(start: _Start, text: bytes) -> Exception:
    """A stray quote or bracket also hides where a node ends."""
    try:
        pydantic_core.from_json(start.opening + text, allow_partial=True)
    except ValueError:
        try:
            _validated(start, text)
        except Invalid as error:
            return error
    field = f"nodes[{start.nodes}]"
    advice = "Send fewer neighbors or values"
    return limits().refusal("max_node_bytes", f"{field}: This node has too many bytes", advice, field)
