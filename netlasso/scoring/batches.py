"""A JSON batch of new nodes as queries. It is typed dicts, which parse faster than models."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NotRequired

import numpy as np
import polars as pl
import pydantic_core
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from netlasso.contents.contents import Contents
from netlasso.design.node_ids import UNKNOWN
from netlasso.errors import Invalid, from_validation, quoted
from netlasso.scoring import queries
from netlasso.scoring.links import Links
from netlasso.scoring.queries import Method, Queries
from netlasso.tables.limits import check_json
from netlasso.tables.table import Table, respelled
from netlasso.tables.values import table_of
from solver.arrays import Flags

HEAD_BYTES = 65_536

_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
_Row = Mapping[str, Any]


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


def is_batch(body: bytes) -> bool:
    """Any JSON object that is not a table is meant as a batch, and is refused as one."""
    try:
        first = pydantic_core.from_json(body[:HEAD_BYTES], allow_partial=True)
    except ValueError:
        return False
    if not isinstance(first, dict) or isinstance(first.get("nodes"), list):
        return isinstance(first, dict)
    is_json_line = bool(first) and not any(isinstance(value, list | dict) for value in first.values())
    return not is_json_line and first.keys().isdisjoint({"rows", "features", "geometry"})


def read(contents: Contents, body: bytes) -> Queries:
    check_json(body)
    try:
        batch = BATCH.validate_json(body)
    except ValidationError as error:
        raise from_validation(error.errors()) from None
    nodes = batch["nodes"]
    queries.check_size(len(nodes))
    names = pl.Series([node.get("node") for node in nodes], dtype=pl.String)
    neighbors = _given_neighbors(contents, nodes)
    has_neighbors = np.diff(neighbors.indptr) > 0
    # Beside neighbors, an id is only a label.
    ids = pl.Series([None if node.get("neighbors") else node.get("node") for node in nodes], dtype=pl.String)
    known = queries.find(contents, ids)
    # An empty list of neighbors says that there are none.
    is_placed = (known == UNKNOWN) & np.array([node.get("neighbors") is None for node in nodes], np.bool_)
    if not contents.graph.place_columns:
        _refuse_strangers(names, (known == UNKNOWN) & ~has_neighbors, is_placed)
    table = _table(contents, [node.get("values") or {} for node in nodes], is_placed)
    return Queries.of(contents, table, names, known, neighbors, is_placed, batch.get("method", "weber"))


def _given_neighbors(contents: Contents, nodes: Sequence[NewNode]) -> Links:
    lists = [node.get("neighbors") or () for node in nodes]
    ids = pl.Series([neighbor["node"] for given in lists for neighbor in given], dtype=pl.String)
    weights = np.array([neighbor.get("weight", 1.0) for given in lists for neighbor in given], np.float64)
    links = Links(np.cumsum([0, *map(len, lists)]), queries.find(contents, ids), weights)
    if (is_unknown := links.nodes == UNKNOWN).any():
        at = int(is_unknown.argmax())
        row = int(links.indptr.searchsorted(at, "right")) - 1
        field = f"nodes[{row}].neighbors[{at - links.indptr[row]}].node"
        raise _unknown(field, ids[at], "Spell its id as the graph does.")
    return links


def _refuse_strangers(names: pl.Series, is_new: Flags, is_placed: Flags) -> None:
    """Without places, only their neighbors can tell of new nodes."""
    for row in np.flatnonzero(is_new).tolist():
        if names[row] is not None:
            raise _unknown(f"nodes[{row}].node", names[row], "If it is new, give its `neighbors`.")
        if is_placed[row]:
            raise _refusal(
                f"nodes[{row}]", "Give its `neighbors` in the job's graph, or the id of a known `node`."
            )


def _table(contents: Contents, rows: Sequence[_Row], is_placed: Flags) -> Table:
    features, places = (
        [column.name for column in contents.manifest.encoding.columns],
        contents.graph.place_columns,
    )
    has_places = is_placed.any() or any(name in row for name in places for row in rows)
    wanted = dict.fromkeys([*places, *features] if has_places else features)

    def absent(name: str, row: int) -> Any:
        if name not in features and not is_placed[row]:
            return None
        others = rows[row].keys() - wanted
        if (key := respelled(name, others)) is not None:
            return rows[row][key]
        close = difflib.get_close_matches(name, others, n=1, cutoff=0.4)
        hint = f" Is {quoted(close)} meant to be it?" if close else ""
        advice = (
            "It places a new node. Send its value, or the node's `neighbors`, or the id of a known `node`."
            if name in places and is_placed[row]
            else "Send its value, or null to have it imputed."
        )
        raise _refusal(f"nodes[{row}].values", f"The column {name!r} is absent.{hint} {advice}", column=name)

    cells = {
        name: [row[name] if name in row else absent(name, at) for at, row in enumerate(rows)]
        for name in wanted
    }
    return table_of(cells, len(rows), _bad_value)


def _bad_value(column: str, row: int, reason: str) -> Invalid:
    return _refusal(f"nodes[{row}].values.{column}", reason, column=column)


def _unknown(field: str, name: str, advice: str) -> Invalid:
    return _refusal(field, f"The job has no node {quoted([name])}. {advice}", value=name)


def _refusal(field: str, reason: str, **members: object) -> Invalid:
    return Invalid(f"{field}: {reason}", field=field, **members)
