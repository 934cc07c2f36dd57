"""Tables from what Python's callers hand over."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

import polars as pl

from netlasso.errors import Invalid, ReadingWarning
from netlasso.spec import checked
from netlasso.tables import sources, sparse
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table


def as_table(source: sources.Source | Table, reading: Mapping[str, Any]) -> Table:
    """A frame goes through the reader of Parquet, just as it does on its way to a service."""
    if sparse.is_matrix(reading.get("features")):
        table = as_table(source, {name: value for name, value in reading.items() if name != "features"})
        return sparse.joined(table, sparse.of_matrix(reading["features"], table.n_rows))
    if not isinstance(source, Table):
        dense, others = sparse.split_off(source)
        with sources.opened(dense) as file:
            table = read_table(file.read(), checked(ReadOptions, reading))
        for doubt in table.warnings:
            warnings.warn(doubt, ReadingWarning, stacklevel=3)
        return sparse.joined(table, others)
    if reading:
        raise Invalid("This table has been read already. To read it otherwise, give its file.")
    return source


def read_columns_of(file: BinaryIO, options: ReadOptions, names: Collection[str]) -> Table:
    """The other columns keep just their names, which the refusal of a misspelled one suggests."""
    table = read_table(file.read(), options).spelled_as(names)
    unused = [pl.lit(None).alias(name) for name in table.columns if name not in names]
    return replace(table, cells=table.cells.with_columns(unused))
