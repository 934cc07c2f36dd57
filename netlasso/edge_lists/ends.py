"""Which two columns hold the ends of the edges. A wrong pair makes a fine graph, so a doubt is a refusal."""

from dataclasses import replace

import polars as pl

from netlasso.edge_lists import names
from netlasso.errors import Invalid, quoted
from netlasso.tables.formats.neighbor_lists import RELATION_NAME
from netlasso.tables.numbers import is_number
from netlasso.tables.table import Table

JSON = ("json", "json_lines")

_SAMPLE_ROWS = 20_000
# Weights that are whole numbers mostly take a few values, and ids many.
_FEW_VALUES = 5


def choose_ends(table: Table, source: str | None, target: str | None, weight: str | None) -> tuple[str, str]:
    """The columns that the caller named, else those with usual names, else the first that can be ends."""
    free = [name for name in table.columns if name not in (source, target, weight)]
    if usual := names.usual_ends(free, source, target, weak=table.reading.header):
        return usual
    n_needed = (source is None) + (target is None)
    sample = replace(table, cells=table.cells.head(_SAMPLE_ROWS), lines=table.lines.head(_SAMPLE_ROWS))
    kept = _less_index_and_relation(sample, free) if len(free) > n_needed else free
    # Among more columns than that, the first ones are a guess that could pass unnoticed.
    is_guess = len(kept) > n_needed and bool(
        table.reading.format in JSON
        or (weight and table.reading.header)
        or (n_needed == 2 and _has_rival(sample, *kept[:3]))
    )
    is_misfit = kept != free and any(_is_measure(sample, column) for column in kept[:n_needed])
    if len(kept) < n_needed or is_guess or is_misfit:
        first = pl.Series([sample.text(name)[0] or "" for name in table.columns[:12]], dtype=pl.String)
        example = f" Line {table.line(0)} has {quoted(first)}."
        if not table.reading.header and not is_number(first).any():
            example += " If that is a header, pass `header=true`."
        raise Invalid(
            f"An edge list needs a column for each end of an edge, and this one has {quoted(table.columns)}."
            f"{example} Name the two `source` and `target`, or pass `source=` and `target=`.",
            field="source",
        )
    return source or kept.pop(0), target or kept.pop(0)


def is_bookkeeping(table: Table, column: str) -> bool:
    """Whether a column beside the ends numbers the edges or names their kind, and so is no weight."""
    if not table.reading.header:
        return column == table.columns[0] and names.counts_rows(table.text(column))
    if RELATION_NAME.search(column):
        return table.type_of(column) == "text"
    is_index = column == table.columns[0] and names.is_unnamed(column)
    return is_index or names.is_edge_id(column) or names.plain(column) in ("id", "fid", "index")


def _less_index_and_relation(table: Table, free: list[str]) -> list[str]:
    kept = free[1:] if free[0] == table.columns[0] and _is_index(table, free) else free[:]
    if len(kept) > 2 and RELATION_NAME.search(kept[1]):
        del kept[1]
    return kept


def _is_index(table: Table, free: list[str]) -> bool:
    first, second, *rest = free
    if table.reading.header and names.is_unnamed(first):
        return not names.is_unnamed(second) and table.type_of(first) == "number"
    if names.is_edge_id(first):
        return True
    if not rest or table.type_of(rest[0]) != "text" or not table.text(first).is_unique().all():
        return False
    is_counter = names.is_any_id(first) or names.counts_rows(table.text(first))
    return is_counter and not _n_shared(table, first, second) and _n_shared(table, second, rest[0]) > 0


def _has_rival(table: Table, first: str, second: str, third: str) -> bool:
    """Whether the third column could be an end as well as one of the first two."""
    if _is_measure(table, third):
        return False
    n_first, n_second, n_third = (table.text(column).n_unique() for column in (first, second, third))
    n_joined = _n_shared(table, first, second)
    if table.type_of(third) == "text":
        n_rivals = max(_n_shared(table, first, third), _n_shared(table, second, third))
        return n_rivals > n_joined or (not n_joined and n_third >= min(n_first, n_second))
    if table.type_of(second) == "text":
        # As in `1 activates 2`.
        return table.type_of(first) == "number" and n_second < n_third and _n_shared(table, first, third) > 0
    has_unique_first = n_first == table.n_rows
    if has_unique_first and names.is_any_id(first):
        return n_third * 2 >= n_second
    is_usual = len(table.columns) == 3 and not table.reading.header
    if n_third < max(n_second / 2, _FEW_VALUES if is_usual else 2):
        return False
    if _is_chain(table, first, second):
        return _is_chain(table, second, third)
    is_apart = has_unique_first and table.type_of(first) == "text" and not n_joined
    return is_apart or names.counts_rows(table.text(first)) or _n_shared(table, second, third) > n_joined


def _is_chain(table: Table, source: str, target: str) -> bool:
    return table.text(source)[1:].equals(table.text(target)[:-1])


def _is_measure(table: Table, column: str) -> bool:
    kind = table.type_of(column)
    if kind != "number":
        return kind != "text"
    return names.is_measure(column) or not table.text(column).str.contains(r"^[0-9]+$").all()


def _n_shared(table: Table, one: str, other: str) -> int:
    ids: pl.Series = table.text(one).unique()
    return int(ids.is_in(table.text(other).implode()).sum())
