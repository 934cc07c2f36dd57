"""What a reader must know about the kind of table that it is reading."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

from netlasso.errors import Invalid
from netlasso.tables.numbers import is_number
from netlasso.tables.table import is_missing_number

_SAMPLE_ROWS = 200


class Header(IntEnum):
    """How much a row looks like a header."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3


def number_columns(cells: pl.DataFrame) -> pl.Series:
    """A mask of the columns whose first rows are mostly numbers."""
    sample = cells.head(_SAMPLE_ROWS).unpivot().rechunk()
    counts = (
        sample.with_columns(number=is_number(sample["value"]), filled=~is_missing_number(sample["value"]))
        .group_by("variable", maintain_order=True)
        .agg(pl.col("number", "filled").sum())
    )
    return counts["number"] * 2 > counts["filled"]


def judge_by_numbers(row: pl.Series, below: pl.DataFrame) -> Header:
    """A header has words above columns of numbers; a row of data has numbers there."""
    if below.is_empty():
        return Header.POSSIBLE
    heads = row.filter(number_columns(below))
    if (~is_number(heads) & ~is_missing_number(heads)).any():
        return Header.LIKELY
    return Header.NO if is_number(heads).any() else Header.POSSIBLE


@dataclass(frozen=True)
class Shape:
    json_key: str
    # Edge lists often come without a header, and with comments anywhere.
    is_edge_list: bool = False
    # The caller has named columns of the file, so it is a table, whatever else it looks like.
    has_named_columns: bool = False
    judge_header: Callable[[pl.Series, pl.DataFrame], Header] = judge_by_numbers
    # Keys that a JSON row or a GraphML edge may leave out, with the cell that then stands in.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # The attribute of GraphML or JSON nodes that replaces their ids.
    node_attribute: str | None = None


ROWS = Shape("rows")


def check_names(names: Iterable[str]) -> None:
    """polars would take `*` and `^...$` for patterns of columns, and Postgres stores no NUL."""
    for name in names:
        if name in ("", "*") or (name.startswith("^") and name.endswith("$")) or "\0" in name:
            raise Invalid(f"{name!r} cannot be the name of a column. Rename it.", column=name)
