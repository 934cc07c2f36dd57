"""Tell an edge list's header from its first edge."""

import re

import polars as pl

from netlasso.edge_lists import names
from netlasso.edge_lists.matrix import heads_matrix
from netlasso.tables.expected import Header, judge_by_numbers
from netlasso.tables.formats.neighbor_lists import RELATION_NAME
from netlasso.tables.numbers import is_number
from netlasso.tables.table import is_missing_number

_HEADER_WORDS = re.compile(
    r"(?:^|[\W_])(?:id|node|vertex|source|target|from|to|neighbou?r|parent|child|user|name|weight)s?[\d\W_]*$"
    r"|^(?:source|target|from|to|neighbou?r)[\W_]",
    re.IGNORECASE,
)
_SAMPLE_ROWS = 100


def judge_header(named: set[str], row: pl.Series, below: pl.DataFrame) -> Header:
    """Lean towards an edge: a header read as one adds a stray pair of nodes, but the reverse loses data."""
    cells = row.drop_nulls().to_list()
    if named.intersection(cells) or names.usual_ends(cells, None, None) or heads_matrix(row, below):
        return Header.CERTAIN
    ends = row.head(2)
    if _heads_frame(row, below):
        return Header.LIKELY
    if is_number(ends).any() or len(cells) < 2:
        return Header.NO
    if len(cells) > 2 and RELATION_NAME.search(cells[1]) and cells[1] not in below.to_series(1):
        return Header.LIKELY
    if names.find("weight", row.slice(2).drop_nulls().to_list()) or {*map(names.plain, cells)} == {
        "id1",
        "id2",
    }:
        return Header.CERTAIN
    ids = pl.concat(below.get_columns()[:2])
    # `node1` is an id if it, or the like of it such as `node7`, comes again.
    if (
        ids.is_in(ends.implode()).any()
        or _mask_digits(ids.head(_SAMPLE_ROWS)).is_in(_mask_digits(ends).implode()).any()
    ):
        return Header.NO
    if all(_HEADER_WORDS.search(cell) for cell in ends.drop_nulls()):
        return Header.LIKELY
    if below.height and is_number(ids).all() and not is_missing_number(ends).any():
        return Header.LIKELY
    return judge_by_numbers(row.slice(2), below.select(below.columns[2:]))


def _heads_frame(row: pl.Series, below: pl.DataFrame) -> bool:
    """pandas and R leave their index unnamed, and pandas numbers the columns that have no name."""
    if len(row) < 2 or below.is_empty() or row.slice(1).has_nulls():
        return False
    first, second = (is_number(column) for column in below[:_SAMPLE_ROWS, :2])
    if row[0] == "0":
        return names.counts_rows(row) and not (first | second).any()
    if len(row) < 3 or not (row[0] is None or names.is_edge_id(row[0]) or names.is_any_id(row[0])):
        return False
    if is_number(row).any():
        return row[0] is None and row[1] == "0" and names.counts_rows(row.slice(1))
    if first.all() or names.is_edge_id(row[0] or "") or (row[0] is None and second.all()):
        return True
    # Above words, only their never coming again tells names from ids. A node may well be called `x`.
    cells = pl.concat(below.head(_SAMPLE_ROWS).get_columns())
    return (row[0] is None or names.plain(row[0]).endswith("id")) and not row.is_in(cells.implode()).any()


def _mask_digits(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all("[0-9]+", "0")
