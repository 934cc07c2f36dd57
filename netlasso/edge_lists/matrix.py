"""A table that is an adjacency matrix, as the edges that it holds."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from netlasso.edge_lists import names
from netlasso.errors import Invalid, quoted
from netlasso.tables import numbers
from netlasso.tables.table import Table, is_missing_number

_SAMPLE_NODES = 50
_TRUTHS = {
    word: digit
    for each, digit in (("true", "1"), ("false", "0"))
    for word in (each, each.title(), each.upper())
}
_ZERO = r"^[+\-]?(?:0+[.,]?0*|[.,]0+)(?:[eE][+\-]?[0-9]+)?$"
# An edge list of a few rows can be square by chance.
_FEW = 3
_ADVICE = "If it is an edge list, pass `source=` and `target=`."


def heads_matrix(row: pl.Series, below: pl.DataFrame) -> bool:
    """Whether the row has a label for each row below it, after a corner or else as their count."""
    if len(row) == below.height > _FEW:
        return names.counts_rows(row)
    if len(row) != below.height + 1 or (len(row) <= _FEW + 1 and numbers.is_number(row.head(1)).all()):
        return False
    labels = set(row.slice(1))
    return len(labels) == below.height > 1 and labels == set(below.to_series())


def as_edges(table: Table) -> Table:
    """Any other table stays as it is."""
    if table.nodes is not None or len(table.columns) < 3 or names.usual_ends(table.columns, None, None):
        return table
    n_rows = table.n_rows
    if len(table.columns) == n_rows + 1 and table.reading.header:
        # In Parquet, pandas puts its index last.
        for column in (table.columns[0], table.columns[-1]):
            labels, others = table.text(column), [name for name in table.columns if name != column]
            if (order := _columns_of(labels, others)) and _is_matrix(table, order, labels):
                return _unfold(table, order, labels)
    if len(table.columns) == n_rows and _is_matrix(table, table.columns, None):
        if table.reading.header:
            return _unfold(table, table.columns, pl.Series(table.columns))
        doubt = f"The matrix has no labels, so its nodes are 0 to {n_rows - 1}. Add labels to name them."
        labels = pl.int_range(n_rows, eager=True).cast(pl.String)
        return _unfold(replace(table, warnings=(*table.warnings, doubt)), table.columns, labels)
    _refuse_near_matrix(table)
    return table


def _columns_of(labels: pl.Series, columns: list[str]) -> list[str] | None:
    """Each row's column. R calls that of row 1 `V1` or `X1`, and puts points in place of spaces."""
    if set(labels) == set(columns):
        return labels.to_list()
    is_alike = all(
        label and re.sub(r"\W", ".", label) in (column, re.sub("^[VX]", "", column))
        for label, column in zip(labels, columns, strict=True)
    )
    return columns if is_alike and labels.is_unique().all() else None


def _is_matrix(table: Table, columns: list[str], labels: pl.Series | None) -> bool:
    """The less its labels show, the more its numbers must."""
    if (corner := _corner(table, columns)) is None:
        return False
    if labels is not None and (len(labels) > _FEW or not names.counts_rows(labels)):
        return True
    is_symmetric, has_no_loops = np.array_equal(corner, corner.T), not corner.diagonal().any()
    if labels is None and len(columns) <= _FEW:
        return is_symmetric and has_no_loops
    return is_symmetric or has_no_loops


def _corner(table: Table, columns: list[str]) -> np.ndarray | None:
    """The top left, if that is mostly numbers."""
    sample = replace(table, cells=table.cells.head(_SAMPLE_NODES))
    cells = _entries(sample, columns[:_SAMPLE_NODES])
    filled = cells.filter(~is_missing_number(cells))
    if numbers.is_number(filled).sum() < 0.8 * len(filled):
        return None
    return numbers.parse(cells, ".").fill_null(0).to_numpy().reshape(-1, sample.cells.height)


def _entries(table: Table, columns: list[str]) -> pl.Series:
    """Column after column."""
    return pl.concat([table.text(column) for column in columns]).replace(_TRUTHS)


def _unfold(table: Table, columns: list[str], labels: pl.Series) -> Table:
    cells = _entries(table, columns)
    places = (~is_missing_number(cells) & ~cells.str.contains(_ZERO)).arg_true()
    if places.is_empty():
        raise Invalid("Every entry of this adjacency matrix is 0. A graph needs an edge.", field="file")
    rows, others = places % table.n_rows, places // table.n_rows
    edges = {"source": labels.gather(rows), "target": labels.gather(others), "weight": cells.gather(places)}
    reading = table.reading.model_copy(update={"is_matrix": True})
    return replace(
        table, cells=pl.DataFrame(edges), lines=table.lines.gather(rows), reading=reading, nodes=labels
    )


def _refuse_near_matrix(table: Table) -> None:
    """Its first two columns would make a fine edge list."""
    first, *columns = table.columns
    if len(columns) <= _FEW or _corner(table, columns) is None:
        return
    labels = table.text(first).head(2 * len(columns))
    is_square = len(columns) > _FEW + 1 and table.n_rows - len(columns) in (0, 1)
    if table.reading.header and labels.is_in(columns).sum() * 2 > len(labels):
        odd = sorted(set(labels.fill_null("")) ^ set(columns)) or labels.filter(labels.is_duplicated())
        fault = f"its rows and columns differ in {quoted(odd, 5)}. Give each node one of each"
    elif is_square or (names.is_unnamed(first) and table.reading.header and table.type_of(first) == "text"):
        fault = "its rows and columns do not have the same labels. Label them alike"
    else:
        return
    raise Invalid(f"This looks like an adjacency matrix, but {fault}. {_ADVICE}", field="source")
