"""Which column of an edge list is which."""

from functools import partial

from netlasso.edge_lists import names
from netlasso.edge_lists.ends import JSON, choose_ends, is_bookkeeping
from netlasso.edge_lists.header import judge_header
from netlasso.edge_lists.schemas import EdgeColumns, EdgeOptions
from netlasso.errors import Invalid, quoted
from netlasso.tables.expected import Shape
from netlasso.tables.rounded_ids import refuse_rounded_ids
from netlasso.tables.table import Table, require_column


def edge_list_shape(options: EdgeOptions) -> Shape:
    named = {name for name in (options.source, options.target, options.weight) if name}
    return Shape(
        "edges",
        is_edge_list=True,
        has_named_columns=bool(named - {"source", "target", "weight"}),
        judge_header=partial(judge_header, named),
        defaults={"weight": "1"},
        node_attribute=options.node,
    )


def choose_columns(table: Table, options: EdgeOptions) -> EdgeColumns:
    if options.node is not None and not (table.reading.format == "graphml" or _is_node_link(table)):
        raise Invalid(
            "`node` is for GraphML and node-link JSON. Leave it out, or pass `source` and `target`.",
            field="node",
        )
    named = {field: _named_column(table, options, field) for field in ("source", "target", "weight")}
    given = [column for column in named.values() if column is not None]
    if len(set(given)) < len(given):
        raise Invalid("`source`, `target` and `weight` must name different columns.", field="target")
    weight = named["weight"] or names.find("weight", [name for name in table.columns if name not in given])
    source, target = choose_ends(table, named["source"], named["target"], weight)
    for end in (source, target):
        refuse_rounded_ids(table, end)
    extra = [
        name for name in table.columns if name not in (source, target, weight) and table.text(name).count()
    ]
    rivals = [name for name in extra if not is_bookkeeping(table, name)] + table.reading.skipped_columns
    extra += table.reading.skipped_columns
    if options.weight == "":
        return EdgeColumns(
            source=source, target=target, weight=None, ignored=[*filter(None, [weight]), *extra]
        )
    if weight is None and (weight := _implied_weight(table, options, rivals, target)):
        rivals.remove(weight)
        extra.remove(weight)
    # JSON edges may leave their weight out, so there a misspelled key would pass for a weight of 1.
    if rivals and (weight is None or (table.reading.format in JSON and options.weight is None)):
        raise Invalid(
            f"Besides {source!r} and {target!r}, the edge list has {quoted(rivals)}. Pass `weight=<column>` "
            "to name the weight, with `weight_is=distance` if larger means less alike, or an empty `weight=` "
            "for equal weights.",
            field="weight",
        )
    return EdgeColumns(source=source, target=target, weight=weight, ignored=extra)


def _named_column(table: Table, options: EdgeOptions, field: str) -> str | None:
    name = getattr(options, field)
    try:
        return require_column(name, table.columns) if name else None
    except Invalid as error:
        raise Invalid(error.detail, field=field, **error.members) from None


def _implied_weight(table: Table, options: EdgeOptions, rivals: list[str], target: str) -> str | None:
    """The only other column, if the file's form or `weight_is` shows it to be the weight."""
    if len(rivals) != 1 or (only := rivals[0]) not in table.columns:
        return None
    follows_ends = not table.reading.header and table.columns.index(only) > table.columns.index(target)
    is_d3s = only == "value" and _is_node_link(table)
    return only if follows_ends or is_d3s or options.weight_is else None


def _is_node_link(table: Table) -> bool:
    return table.reading.format == "json" and table.nodes is not None and not table.reading.is_matrix
