"""A JSON batch of new nodes as queries."""

import difflib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.node_ids import UNKNOWN, Positions
from netlasso.errors import Invalid, quoted
from netlasso.scoring import batch_json, queries
from netlasso.scoring.batch_json import NewNode
from netlasso.scoring.links import Links
from netlasso.scoring.queries import Gathered, Lookup, Method, Queries
from netlasso.tables.table import Table, respelled
from netlasso.tables.values import table_of
from solver.arrays import Flags

# The least takes a millisecond or two to parse. Wide rows get more, since each column has a fixed cost.
_LEAST_BLOCK_BYTES, _MOST_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**17, 2**21, 2**12

_Row = Mapping[str, Any]


def read(contents: Contents, file: BinaryIO, explain: bool = False) -> Queries:
    lookup, gathered = Lookup(contents, explain), Gathered()
    wanted_bytes = _BLOCK_BYTES_PER_COLUMN * len(queries.columns_of(contents.manifest))
    method: Method = "weber"
    for first, batch in batch_json.parse(file, min(max(wanted_bytes, _LEAST_BLOCK_BYTES), _MOST_BLOCK_BYTES)):
        queries.check_size(first + len(batch["nodes"]))
        gathered.add(_queries(lookup, batch["nodes"], first))
        method = batch.get("method", method)
    return gathered.queries(method, explain)


def _queries(lookup: Lookup, nodes: Sequence[NewNode], first: int) -> Queries:
    """`first` is the place of the first of these nodes in the batch."""
    names = pl.Series([node.get("node") for node in nodes], dtype=pl.String)
    known, neighbors = _find(lookup, nodes, first)
    # An empty list of neighbors says that there are none.
    is_placed = (known == UNKNOWN) & np.array([node.get("neighbors") is None for node in nodes], np.bool_)
    if not lookup.contents.graph.place_columns:
        _refuse_strangers(names, (known == UNKNOWN) & (np.diff(neighbors.indptr) == 0), is_placed, first)
    table = _table(lookup.contents, [node.get("values") or {} for node in nodes], is_placed, first)
    return Queries.of(lookup, table, names, known, neighbors, is_placed)


def _find(lookup: Lookup, nodes: Sequence[NewNode], first: int) -> tuple[Positions, Links]:
    """The position of each, and its given neighbors. Beside those, an id is only a label."""
    lists = [node.get("neighbors") or () for node in nodes]
    own_ids = [None if given else node.get("node") for node, given in zip(nodes, lists, strict=True)]
    ids = [neighbor["node"] for given in lists for neighbor in given]
    weights = np.array([neighbor.get("weight", 1.0) for given in lists for neighbor in given], np.float64)
    found = lookup.find(pl.Series([*own_ids, *ids], dtype=pl.String))
    links = Links(np.array([0, *map(len, lists)]).cumsum(), found[len(nodes) :], weights)
    if (is_unknown := links.nodes == UNKNOWN).any():
        at = int(is_unknown.argmax())
        row = int(links.indptr.searchsorted(at, "right")) - 1
        field = f"nodes[{first + row}].neighbors[{at - links.indptr[row]}].node"
        raise _unknown(field, ids[at], "Spell its id as the graph does.")
    return found[: len(nodes)], links


def _refuse_strangers(names: pl.Series, is_new: Flags, is_placed: Flags, first: int) -> None:
    """Without places, only their neighbors can tell of new nodes."""
    for row in np.flatnonzero(is_new).tolist():
        field = f"nodes[{first + row}]"
        if names[row] is not None:
            raise _unknown(f"{field}.node", names[row], "If it is new, give its `neighbors`.")
        if is_placed[row]:
            raise _refusal(field, "Give its `neighbors` in the job's graph, or the id of a known `node`.")


def _table(contents: Contents, rows: Sequence[_Row], is_placed: Flags, first: int) -> Table:
    features, places = (
        [column.name for column in contents.manifest.encoding.all_columns],
        contents.graph.place_columns,
    )
    has_places = is_placed.any() or any(name in row for name in places for row in rows)
    wanted = dict.fromkeys([*places, *features] if has_places else features)

    def absent(name: str, row: int) -> Any:
        if name not in features and not (is_placed[row] and name in contents.graph.needed_columns):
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
        reason = f"The column {name!r} is absent.{hint} {advice}"
        raise _refusal(f"nodes[{first + row}].values", reason, column=name)

    cells = {
        name: [row[name] if name in row else absent(name, at) for at, row in enumerate(rows)]
        for name in wanted
    }
    return table_of(cells, len(rows), partial(_bad_value, first))


def _bad_value(first: int, column: str, row: int, reason: str) -> Invalid:
    return _refusal(f"nodes[{first + row}].values.{column}", reason, column=column)


def _unknown(field: str, name: str, advice: str) -> Invalid:
    return _refusal(field, f"The job has no node {quoted([name])}. {advice}", value=name)


def _refusal(field: str, reason: str, **members: object) -> Invalid:
    return Invalid(f"{field}: {reason}", field=field, **members)
