"""Reads a request's table, perhaps in another process, which should not have to load the solver."""

from typing import BinaryIO

from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table


def read(file: BinaryIO, options: ReadOptions) -> Table:
    """All its columns, since any of them may be the one with dates."""
    return read_table(file.read(), options)
