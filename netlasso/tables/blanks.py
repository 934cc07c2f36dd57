"""Cells that the caller declares missing, such as a price of 0 or `TBD`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from netlasso.tables import numbers, units
from netlasso.tables.table import Table


def empty(table: Table, declared: Sequence[str]) -> Table:
    """Each is `column=value`. A number stands for all its spellings, so `0` also empties `$0.00`."""
    for each in declared:
        column, _, value = each.rpartition("=")
        cells, wanted = table.text(column), pl.Series([value.strip()])
        matches = cells == wanted
        if (number := numbers.parse(wanted, ".").item()) is not None:
            # Stored numbers are spelled with a point.
            decimal = table.reading.decimal if table.cells[column].dtype == pl.String else "."
            matches |= numbers.parse(units.split(cells)[0], decimal) == number
        kept = pl.when(~matches.fill_null(False)).then(column).alias(column)
        table = replace(table, cells=table.cells.with_columns(kept))
    return table
