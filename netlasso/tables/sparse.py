"""Columns of pandas and SciPy that stay sparse in a table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from netlasso.errors import Invalid
from netlasso.tables.table import Table

# Each makes its column dense.
Columns = Mapping[str, Callable[[], pl.Series]]


def split_off(source: Any) -> tuple[Any, Columns]:
    """A pandas frame without its sparse columns, and those. Anything else has none."""
    if not hasattr(source, "iloc"):
        return source, {}
    is_sparse = np.array(
        [hasattr(kind, "fill_value") and kind.kind in "biuf" for kind in source.dtypes], np.bool_
    )
    # One column must stay, to give the rows.
    is_sparse[:1] &= not is_sparse.all()
    columns = {str(name): partial(_dense, column.array) for name, column in source.loc[:, is_sparse].items()}
    return (source.loc[:, ~is_sparse] if columns else source), columns


def _dense(column: Any) -> pl.Series:
    """A table holds booleans as text."""
    cells = pl.Series(np.asarray(column), nan_to_null=True)
    return cells.cast(pl.String) if cells.dtype == pl.Boolean else cells


def is_matrix(value: object) -> bool:
    return hasattr(type(value), "tocsc")


def of_matrix(matrix: Any, n_rows: int) -> Columns:
    """Named `feature_0` and so on."""
    if matrix.shape[0] != n_rows or matrix.ndim != 2:
        reason = f"The matrix has the shape {matrix.shape}. Give it a row for each of the table's {n_rows:,}"
        raise Invalid(f"features: {reason}.", field="features")
    by_column = matrix.tocsc()

    def dense(place: int) -> pl.Series:
        own = slice(*by_column.indptr[place : place + 2])
        return _dense(np.bincount(by_column.indices[own], by_column.data[own], n_rows))

    return {f"feature_{place}": partial(dense, place) for place in range(matrix.shape[1])}


def joined(table: Table, columns: Columns) -> Table:
    if not columns:
        return table
    if taken := columns.keys() & set(table.columns):
        raise Invalid(f"The table has two columns named {min(taken)!r}. Rename one.", column=min(taken))
    empty = pl.Series(dtype=pl.Null).clear(table.n_rows)
    cells = pl.DataFrame([*table.cells, *map(empty.alias, columns)])
    return replace(table, cells=cells, sparse={**table.sparse, **columns})
