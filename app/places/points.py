"""Where rows and nodes lie, from the columns that a recipe names. NaN is an empty cell."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from app.places.schemas import Coordinates, Recipe
from netlasso.design.columns import read_numbers
from netlasso.design.design import Design
from netlasso.errors import Invalid, quoted
from netlasso.tables.schemas import ColumnType
from netlasso.tables.table import Refuse, Table
from solver.arrays import Floats

MAX_NEIGHBOR_PAIRS = 200_000_000

# Longitudes are counted either from -180 or from 0.
_LEAST_DEGREES, _MOST_DEGREES = np.array([-90.0, -180.0]), np.array([90.0, 360.0])


def check_columns(recipe: Recipe, types: Mapping[str, ColumnType]) -> None:
    for column, uses in Counter(recipe.columns).items():
        if uses > 1:
            reason = "is named twice. Name each column once"
        elif types[column] == "empty":
            reason = "is empty, so it places no node. Name another"
        elif types[column] != "number":
            reason = f"holds {types[column]} values, and distances need numbers. Name a column of numbers"
        else:
            continue
        raise Invalid(f"graph: The column {column!r} {reason}.", field="graph", column=column)


def of_rows(table: Table, recipe: Recipe) -> Floats:
    return checked(read_numbers(table, recipe.columns), recipe, table.refusal)


def checked(points: Floats, recipe: Recipe, refuse: Refuse) -> Floats:
    """Refuse what is not on the globe. Half a pair of coordinates is no place at all."""
    if not isinstance(recipe, Coordinates):
        return points
    if np.count_nonzero(outside := (points < _LEAST_DEGREES) | (points > _MOST_DEGREES)):
        row, axis = divmod(int(outside.argmax()), 2)
        raise refuse(recipe.columns[axis], row, _why_off_the_globe(recipe, points[row], axis))
    return np.where(np.isnan(points[:, ::-1]), np.nan, points)


def of_nodes(table: Table, recipe: Recipe, design: Design) -> Floats:
    """A node lies where its rows do. They may leave a cell empty, but not differ."""
    if (n_pairs := len(design.nodes) * min(recipe.k, len(design.nodes))) > MAX_NEIGHBOR_PAIRS:
        raise Invalid(
            f"graph.k: {len(design.nodes):,} nodes would pick {n_pairs:,} neighbors, and the limit is "
            f"{MAX_NEIGHBOR_PAIRS:,}. Lower it.",
            field="graph.k",
        )
    rows = of_rows(table, recipe)
    points = np.full((len(design.nodes), rows.shape[1]), np.nan)
    if len(rows) == len(points):
        points[design.row_nodes] = rows
    else:
        for axis, column in enumerate(recipe.columns):
            _agree(table, column, design, rows[:, axis], points[:, axis])
    if (is_empty := np.isnan(points).all(axis=0)).any():
        columns = [column for column, empty in zip(recipe.columns, is_empty, strict=True) if empty]
        raise Invalid(f"graph: No row has a place in {quoted(columns)}. Name other columns.", field="graph")
    return points


def _agree(table: Table, column: str, design: Design, values: Floats, of_nodes: Floats) -> None:
    """Write each node's one value to `of_nodes`."""
    filled = np.flatnonzero(~np.isnan(values))
    nodes = design.row_nodes[filled]
    first = np.full(len(of_nodes), len(values))
    np.minimum.at(first, nodes, filled)
    if (differs := values[filled] != values[first[nodes]]).any():
        at = int(differs.argmax())
        node, earlier = design.nodes[int(nodes[at])], int(first[nodes[at]])
        reason = (
            f"Node {quoted([node])} has {quoted([table.text(column)[earlier]])} on line {table.line(earlier)}"
            ', and its rows must agree on its place. Correct it, or set "node": null to make each row a node.'
        )
        raise table.refusal(column, filled[at], reason)
    of_nodes[nodes] = values[filled]


def _why_off_the_globe(recipe: Coordinates, point: Floats, axis: int) -> str:
    latitude, longitude = point
    value, name = ((latitude, "latitude"), (longitude, "longitude"))[axis]
    fault = f"A {name} lies from {_LEAST_DEGREES[axis]:g} to {_MOST_DEGREES[axis]:g}, and this is {value:g}."
    if axis == 0 and _LEAST_DEGREES[1] <= latitude <= _MOST_DEGREES[1] and not abs(longitude) > 90:
        return f"{fault} Are {recipe.latitude!r} and {recipe.longitude!r} swapped?"
    return f'{fault} Give degrees. For projected coordinates, build the graph from "columns".'
