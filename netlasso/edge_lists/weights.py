"""The weights of edges, from a column of similarities or of distances."""

import numpy as np
from numpy.typing import NDArray

from netlasso.edge_lists import names
from netlasso.edge_lists.schemas import WeightIs
from netlasso.errors import Invalid
from netlasso.tables.table import Table


def read_weights(
    table: Table, column: str | None, weight_is: WeightIs | None, is_edge: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], float | None]:
    """Each row's weight, and if they were distances, the one that became a half."""
    if column is None:
        if weight_is == "distance":
            detail = (
                "`weight_is=distance` needs a column of distances. Name one with `weight`, or leave it out."
            )
            raise Invalid(detail, field="weight_is")
        return np.ones(table.n_rows), None
    values = table.numbers(column)
    if weight_is is None and (doubt := _doubt(table, column, values, is_edge)):
        raise Invalid(
            f"{doubt}, but a larger weight binds its nodes harder. Pass `weight_is=distance` if larger means "
            "less alike, or `weight_is=similarity` to take the numbers as they are.",
            field="weight_is",
            column=column,
        )
    if len(rows := np.flatnonzero(~(values >= 0))):
        fault = "negative" if values[rows[0]] < 0 else "missing"
        is_table = not table.reading.is_matrix
        advice = "Give a number of 0 or more" + ", or pass an empty `weight=` for equal weights" * is_table
        raise table.refusal(column, rows[0], f"the weight is {fault}. {advice}.")
    if weight_is != "distance":
        return values, None
    from solver import closeness  # Nothing else that reads a file loads the solver.

    apart = values[is_edge & (values > 0)]
    scale = float(np.median(apart, overwrite_input=True)) if len(apart) else 1.0
    return closeness(values, scale), scale


def _doubt(table: Table, column: str, values: NDArray[np.float64], is_edge: NDArray[np.bool_]) -> str | None:
    if names.is_distance(column):
        return f"The column {column!r} is named like a distance"
    if table.reading.format == "gwt" and np.ptp(values) > 0:
        return "A GWT file often holds distances"
    if table.reading.is_matrix and table.nodes is not None and is_edge.all() and np.ptp(values) > 0:
        n_pairs = len(table.nodes) * (len(table.nodes) - 1)
        if len(values) in (n_pairs, n_pairs // 2) and table.text("source").n_unique() >= len(table.nodes) - 1:
            return "A matrix that has every pair and a diagonal of 0 often holds distances"
    return None
