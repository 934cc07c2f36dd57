"""Tell an edge list's header from its first edge, and which column is which."""

import re
from collections.abc import Sequence
from functools import partial

import polars as pl

from netlasso.edge_lists.schemas import EdgeColumns, EdgeOptions
from netlasso.errors import Invalid, quoted
from netlasso.tables.numbers import is_number
from netlasso.tables.rounded_ids import refuse_rounded_ids
from netlasso.tables.shape import Header, Shape, judge_by_numbers
from netlasso.tables.table import Table, is_missing_number, require_column

_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sourceid", "targetid"),
    ("fromid", "toid"),
    ("fromnodeid", "tonodeid"),
]
_HEADER_WORDS = re.compile(
    r"(?:^|[\W_])(?:id|node|vertex|source|target|from|to|neighbou?r|parent|child|user|name|weight)s?[\d\W_]*$"
    r"|^(?:source|target|from|to|neighbou?r)[\W_]",
    re.IGNORECASE,
)
_JSON = ("json", "json_lines")


def edge_list_shape(options: EdgeOptions) -> Shape:
    named = {name for name in (options.source, options.target, options.weight) if name}
    return Shape(
        "edges",
        is_edge_list=True,
        judge_header=partial(_judge_header, named),
        defaults={"weight": "1"},
        node_attribute=options.node,
    )


def choose_columns(table: Table, options: EdgeOptions) -> EdgeColumns:
    if options.node is not None and table.reading.format != "graphml":
        raise Invalid(
            "`node` is for GraphML files. Leave it out, or pass `source` and `target`.", field="node"
        )
    named = {field: _named_column(table, options, field) for field in ("source", "target", "weight")}
    given = [column for column in named.values() if column is not None]
    if len(set(given)) < len(given):
        raise Invalid("`source`, `target` and `weight` must name different columns.", field="target")
    weight = named["weight"] or _find("weight", [name for name in table.columns if name not in given])
    source, target = _choose_ends(table, named["source"], named["target"], weight)
    for end in (source, target):
        refuse_rounded_ids(table, end)
    extra = [
        name for name in table.columns if name not in (source, target, weight) and table.text(name).count()
    ]
    extra += table.reading.skipped_columns
    if options.weight == "":
        return EdgeColumns(
            source=source, target=target, weight=None, ignored=[*filter(None, [weight]), *extra]
        )
    if weight is None and not table.reading.header and len(extra) == 1:
        weight = extra.pop()
    # JSON edges may leave their weight out, so there a misspelled key would pass for a weight of 1.
    if extra and (weight is None or (table.reading.format in _JSON and options.weight is None)):
        raise Invalid(
            f"Besides {source!r} and {target!r}, the edge list has {quoted(extra)}. Pass `weight=<column>` "
            "to name the weight (larger means more alike), or an empty `weight=` for equal weights.",
            field="weight",
        )
    return EdgeColumns(source=source, target=target, weight=weight, ignored=extra)


def _named_column(table: Table, options: EdgeOptions, field: str) -> str | None:
    name = getattr(options, field)
    try:
        return require_column(name, table.columns) if name else None
    except Invalid as error:
        raise Invalid(error.detail, field=field, **error.members) from None


def _choose_ends(table: Table, source: str | None, target: str | None, weight: str | None) -> tuple[str, str]:
    """The columns that the caller named, else those with usual names, else the first ones."""
    free = [name for name in table.columns if name not in (source, target, weight)]
    for source_name, target_name in _END_NAMES:
        found_source, found_target = source or _find(source_name, free), target or _find(target_name, free)
        if found_source and found_target:
            return found_source, found_target
    n_needed = (source is None) + (target is None)
    # Among more columns than that, the first ones are a guess that could pass unnoticed.
    is_guess = len(free) > n_needed and (table.reading.format in _JSON or (weight and table.reading.header))
    if len(free) < n_needed or is_guess:
        raise Invalid(
            f"An edge list needs a column for each end of an edge, and this one has {quoted(table.columns)}. "
            "Name the two `source` and `target`, or pass `source=` and `target=`.",
            field="source",
        )
    return source or free.pop(0), target or free.pop(0)


def _find(usual_name: str, columns: Sequence[str]) -> str | None:
    return next((column for column in columns if _plain(column) == usual_name), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _judge_header(named: set[str], row: pl.Series, below: pl.DataFrame) -> Header:
    """Lean towards an edge: a header read as one adds a stray pair of nodes, but the reverse loses data."""
    cells = row.drop_nulls().to_list()
    names = {_plain(cell) for cell in cells}
    if named.intersection(cells) or any(names.issuperset(pair) for pair in _END_NAMES):
        return Header.CERTAIN
    ends = row.head(2)
    if is_number(ends).any() or len(cells) < 2:
        return Header.NO
    if "weight" in map(_plain, row.slice(2).drop_nulls()) or {"id1", "id2"} == names:
        return Header.CERTAIN
    ids = pl.concat(below.get_columns()[:2])
    # `node1` is an id if it, or the like of it such as `node7`, comes again.
    if (
        ids.is_in(ends.implode()).any()
        or _mask_digits(ids.head(100)).is_in(_mask_digits(ends).implode()).any()
    ):
        return Header.NO
    if all(_HEADER_WORDS.search(cell) for cell in ends.drop_nulls()):
        return Header.LIKELY
    if below.height and is_number(ids).all() and not is_missing_number(ends).any():
        return Header.LIKELY
    return judge_by_numbers(row.slice(2), below.select(below.columns[2:]))


def _mask_digits(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all("[0-9]+", "0")
