"""Reads a batch's file, within the limit on rows. A process of its own may do so, and needs no solver."""

from collections.abc import Collection
from dataclasses import replace
from typing import BinaryIO

import polars as pl

from app.config import settings
from netlasso.errors import TooLarge
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table


def check_size(n_rows: int) -> None:
    if n_rows > (limit := settings().max_predict_rows):
        raise TooLarge(
            f"The batch has {n_rows:,} rows, over the limit of {limit:,}. "
            "Send it in parts, or raise NETLASSO_MAX_PREDICT_ROWS.",
            field="body",
            limit=limit,
        )


def read(data: bytes, options: ReadOptions) -> Table:
    table = read_table(data, options)
    check_size(table.n_rows)
    return table


def read_only(file: BinaryIO, options: ReadOptions, columns: Collection[str]) -> Table:
    """The other columns keep just their names, which the refusal of a misspelled one suggests."""
    table = read(file.read(), options)
    unused = [pl.lit(None).alias(name) for name in table.columns if name not in columns]
    return replace(table, cells=table.cells.with_columns(unused))
