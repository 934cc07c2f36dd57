"""A JSON batch as queries. A node's `neighbors` win, then a known `node`, then its place."""

import difflib
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from app.inference.predictor import Predictor
from app.inference.queries import Links, Queries
from app.inference.reading import check_size
from app.inference.schemas import Batch, NewNode
from app.places import points
from app.places.schemas import Recipe
from netlasso.design.columns import Column, read_columns
from netlasso.design.node_ids import UNKNOWN
from netlasso.errors import Invalid, from_validation, quoted
from netlasso.tables import json_limits
from netlasso.tables.values import table_of
from solver.arrays import Floats

BATCH = TypeAdapter(Batch)

_Row = Mapping[str, Any]


def parse(body: bytes, predictor: Predictor, wants_points: bool) -> Queries:
    """With `wants_points`, the places of nodes with given neighbors are read too, where they have one."""
    json_limits.check(body)
    try:
        batch = BATCH.validate_json(body)
    except ValidationError as error:
        raise from_validation(error.errors()) from None
    nodes, recipe = batch["nodes"], predictor.fit.spec.recipe
    check_size(len(nodes))
    rows = [node.get("values") or {} for node in nodes]
    links, is_known, is_placed = _link(nodes, predictor)
    if recipe is not None and (wants_points or any(is_placed)):
        wanted = [
            placed or (wants_points and all(column in row for column in recipe.columns))
            for row, placed in zip(rows, is_placed, strict=True)
        ]
        places = _points(rows, wanted, recipe)
    else:
        places = np.empty((len(rows), 0))
    mend = "Send its value, or null to have it imputed."
    return Queries(
        [node.get("node") for node in nodes],
        _values(rows, predictor.fit.encoding.columns, mend),
        links,
        np.array(is_known, np.bool_),
        np.array(is_placed, np.bool_),
        places,
        batch.get("method", "weber"),
    )


def _link(nodes: Sequence[NewNode], predictor: Predictor) -> tuple[Links, list[bool], list[bool]]:
    """The links that the request gives, and which nodes are known, and which are to be placed."""
    ids: list[str] = []
    weights: list[float] = []
    counts: list[int] = []
    for node in nodes:
        if neighbors := node.get("neighbors"):
            for neighbor in neighbors:
                ids.append(neighbor["node"])
                weights.append(neighbor.get("weight", 1.0))
            counts.append(len(neighbors))
        elif (name := node.get("node")) is not None:
            ids.append(name)
            weights.append(1.0)
            counts.append(1)
        else:
            counts.append(0)
    starts, positions = list(accumulate(counts, initial=0)), predictor.find(ids)
    can_place, has_unknown = predictor.locator is not None, UNKNOWN in positions
    is_known, is_placed = [False] * len(nodes), [False] * len(nodes)
    for place, node in enumerate(nodes):
        start = starts[place]
        if node.get("neighbors"):
            if has_unknown and UNKNOWN in positions[start : starts[place + 1]]:
                at = positions.index(UNKNOWN, start)
                field = f"nodes[{place}].neighbors[{at - start}].node"
                raise _unknown(field, ids[at], "Spell its id as the graph does.")
        elif counts[place] and positions[start] != UNKNOWN:
            is_known[place] = True
        elif can_place:
            is_placed[place] = node.get("neighbors") is None
        elif counts[place]:
            raise _unknown(f"nodes[{place}].node", ids[start], "If it is new, give its `neighbors`.")
        elif node.get("neighbors") is None:
            reason = "Give its `neighbors` in the job's graph, or the id of a known `node`."
            raise _refusal(f"nodes[{place}]", reason)
    links = Links(np.array(starts), np.array(positions, np.int64), np.array(weights, np.float64))
    return links.only(links.nodes != UNKNOWN) if has_unknown else links, is_known, is_placed


def _points(rows: Sequence[_Row], wanted: Sequence[bool], recipe: Recipe) -> Floats:
    nowhere = dict.fromkeys(recipe.columns)
    records = [row if is_wanted else nowhere for row, is_wanted in zip(rows, wanted, strict=True)]
    mend = "It places a new node. Send its value, or the node's `neighbors`, or the id of a known `node`."
    found = _values(records, [Column(name, "number") for name in recipe.columns], mend)
    return points.checked(found, recipe, _bad_value)


def _values(rows: Sequence[_Row], columns: Sequence[Column], mend: str) -> Floats:
    try:
        cells = {column.name: [row[column.name] for row in rows] for column in columns}
        return read_columns(table_of(cells, len(rows), _bad_value), columns)
    except KeyError as error:
        name, known = error.args[0], {column.name for column in columns}
        place = next(place for place, row in enumerate(rows) if name not in row)
        close = difflib.get_close_matches(name, rows[place].keys() - known, n=1, cutoff=0.4)
        hint = f" Is {quoted(close)} meant to be it?" if close else ""
        reason = f"The column {name!r} is absent.{hint} {mend}"
        raise _refusal(f"nodes[{place}].values", reason, column=name) from None


def _bad_value(column: str, place: int, reason: str) -> Invalid:
    return _refusal(f"nodes[{place}].values.{column}", reason, column=column)


def _unknown(field: str, name: str, mend: str) -> Invalid:
    return _refusal(field, f"The job has no node {quoted([name])}. {mend}", value=name)


def _refusal(field: str, reason: str, **members: object) -> Invalid:
    return Invalid(f"{field}: {reason}", field=field, **members)
