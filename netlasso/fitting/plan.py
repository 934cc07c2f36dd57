"""Checks a spec against its table and graph, and settles what it leaves open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from netlasso.design import node_ids
from netlasso.design.columns import Column
from netlasso.design.design import Design, build_design
from netlasso.design.encoding import INTERCEPT
from netlasso.design.polygons import NodePolygons, PolygonColumn, column_of
from netlasso.errors import Invalid, blaming, quoted
from netlasso.fitting import defaults, holdout, regions, smoothing, targets
from netlasso.graphs import places
from netlasso.graphs.base import GraphKind, Sites
from netlasso.spec import AUTO, ResolvedSpec, Spec, target_columns
from netlasso.tables.combined import combine
from netlasso.tables.table import Table, require_column
from solver.arrays import Floats

_NODE_COLUMNS = ("node", "id")


@dataclass(frozen=True)
class Plan:
    spec: ResolvedSpec
    graph: GraphKind
    design: Design
    # A row per node, in the user's units.
    places: Floats
    # At most, for a graph that is yet to be built.
    n_edges: int
    # Each row's time or group, if `holdout` names a column.
    holdout_keys: Floats | None
    # Of the encoding's smoothed columns.
    smoothed: sparse.csr_array | None
    polygon_column: PolygonColumn | None
    polygons: NodePolygons | None

    def sites(self, graph: GraphKind, places: Floats) -> Sites:
        return Sites(
            self.design.nodes,
            places,
            self.polygons.shapes() if self.polygons and graph.polygon_column else None,
        )


def make_plan(table: Table, graph: GraphKind, spec: Spec, earlier: Sequence[Column] = ()) -> Plan:
    """Reads every cell that the fit uses, so that bad input is refused before any work is done."""
    _refuse_graph_of_labels(spec, graph)
    implied, names = defaults.settle(spec, graph), table.columns
    present = set(names)
    for field, columns in _named_columns(spec, graph).items():
        with blaming(field):
            for column in (column for column in columns if column not in present):
                require_column(column, names)
    free = [name for name in _free_columns(spec, graph, names) if name not in table.reading.geometry_columns]
    place_columns = graph.learn_columns(table)
    ids = _ids_by_place(table, spec, graph, place_columns)
    node = _find_node_column(table, spec, graph, free) if ids is None else None
    target = spec.target or graph.default_target or _only_one([name for name in free if name != node])
    _check_roles(node, target_columns(target), spec)
    types = {name: table.type_of(name) for name in target_columns(target)}
    loss = spec.loss or ("poisson" if spec.exposure else targets.default_loss(target, types))
    settled = {"node": node, "target": target, "loss": loss, "id_match": spec.id_match or "exact"}
    is_one_quantity = loss == "squared" and isinstance(target, str)
    if spec.label_range is None and spec.loss is None and spec.chooses_lambda and is_one_quantity:
        implied["label_range"] = AUTO
    resolved = ResolvedSpec.of(spec, implied | settled | smoothing.for_wide_table(spec, table))
    targets.check_columns(resolved, types)
    design = build_design(table, graph.node_ids, resolved, spec.id_match, place_columns, ids, earlier)
    if graph.parts():
        design = replace(design, in_graph=np.ones(len(design.nodes), np.bool_))
    n_edges = graph.count_edges(len(design.nodes))
    of_nodes = places.of_nodes(table, graph, design)
    targets.check_labels(spec, resolved, design)
    design, smoothed = smoothing.read(table, resolved, design, has_places=bool(graph.place_columns))
    graph.check_sites(Sites(design.nodes, of_nodes), spec.id_match)
    regions.check(resolved, design)
    keys, kept = holdout.read_keys(table, resolved, design), column_of(table, graph.polygon_column)
    polygons = NodePolygons.read(table, kept, design) if kept else None
    return Plan(resolved, graph, design, of_nodes, n_edges, keys, smoothed, kept, polygons)


def _ids_by_place(table: Table, spec: Spec, graph: GraphKind, columns: Sequence[Column]) -> pl.Series | None:
    if (ids := graph.name_nodes(table, columns)) is None:
        return None
    if spec.node is not None:
        raise Invalid(
            "node: On a time graph, the time and the series make the node. Leave it out, "
            "or name it as `series`.",
            field="node",
        )
    if ids.has_nulls():
        graph.read_places(table, columns)  # It refuses the empty cell.
    return ids


def columns_to_read(spec: Spec, graph: GraphKind, names: Sequence[str]) -> list[str]:
    """Those of a table's columns whose cells `make_plan` may look at."""
    free = _free_columns(spec, graph, names)
    usual = _usual_node_column(free)
    searches_for_ids = graph.node_ids is not None and not (spec.node or usual or spec.id_match == "row")
    if searches_for_ids or not (spec.target or graph.default_target):
        return list(names)
    idle = set(free) - {usual, *_named_columns(spec, graph)["holdout"]}
    return [name for name in names if name not in idle]


def as_one(tables: Sequence[Table], names: Sequence[str], spec: Spec, graph: GraphKind) -> Table:
    """A column that the fit does not use may differ between the tables."""
    columns = tables[0].columns
    ids = [spec.node, _usual_node_column(columns), *graph.needed_columns[1:] * (graph.time_axis is not None)]
    return combine(
        tables, names, set(columns_to_read(spec, graph, columns)), {*filter(None, ids), *spec.categorical}
    )


def _named_columns(spec: Spec, graph: GraphKind) -> dict[str, list[str]]:
    return {
        "graph": graph.place_columns,
        "node": [] if spec.node is None else [spec.node],
        "target": [] if spec.target is None else target_columns(spec.target),
        "weight": [] if spec.weight is None else [spec.weight],
        "exposure": [] if spec.exposure is None else [spec.exposure],
        "features": spec.features,
        "shared": spec.shared or [],
        "smoothed": spec.smoothed or [],
        "holdout": list(spec.holdout.values()) if isinstance(spec.holdout, dict) else [],
    }


def _free_columns(spec: Spec, graph: GraphKind, names: Sequence[str]) -> list[str]:
    roles = _named_columns(spec, graph)
    # The nodes themselves may be the groups to hold out.
    roles["holdout"] = [column for column in roles["holdout"] if column.lower() not in _NODE_COLUMNS]
    named = {column for columns in roles.values() for column in columns}
    return [name for name in names if name not in named]


def _usual_node_column(free: Sequence[str]) -> str | None:
    for usual in _NODE_COLUMNS:
        if spelled := [name for name in free if name.lower() == usual]:
            return usual if usual in spelled else spelled[0]
    return None


def _find_node_column(table: Table, spec: Spec, graph: GraphKind, free: Sequence[str]) -> str | None:
    if spec.id_match == "row" and spec.node is not None:
        raise Invalid('id_match: "row" makes each row a node. Leave it or `node` out.', field="id_match")
    if spec.node is not None or spec.id_match == "row":
        return spec.node
    if graph.node_ids is None:
        return None if "node" in spec.model_fields_set else _usual_node_column(free)
    return _usual_node_column(free) or _column_of_ids(table, free, graph.node_ids)


def _column_of_ids(table: Table, free: Sequence[str], graph_ids: pl.Series) -> str:
    ids = {name: table.text(name).drop_nulls().unique() for name in free}
    index = node_ids.Index(graph_ids)
    shares = {name: index.share_matching_loosely(ids[name]) for name in free if len(ids[name])}
    found = [name for name, share in shares.items() if share == 1]
    # An edge list lacks the nodes that have no edge, while a few small numbers are all ids by chance.
    most = max((len(ids[name]) for name in found), default=0)
    found += [name for name, share in shares.items() if 1 / 2 < share < 1 and len(ids[name]) > most]
    if len(found) == 1:
        return found[0]
    finding = f"each of {quoted(found)} holds" if found else "none holds mostly"
    raise Invalid(
        f"Name the column of node ids in `node`: none is called 'node' or 'id', and {finding} "
        f"the graph's ids, such as {quoted(graph_ids.head(node_ids.EXAMPLES))}.",
        field="node",
    )


def _only_one(others: Sequence[str]) -> str:
    if len(others) == 1:
        return others[0]
    finding = f"it could be any of {quoted(others)}" if others else "no column is left for it"
    raise Invalid(f"Name the column of labels in `target`: {finding}.", field="target")


def _refuse_graph_of_labels(spec: Spec, graph: GraphKind) -> None:
    """Held-out labels would choose their own neighbors, and flatter every lambda."""
    labels = target_columns(spec.target or graph.default_target or [])
    if spec.holds_out and (both := [column for column in labels if column in graph.place_columns]):
        raise Invalid(
            f'lambda: "auto" holds labels out, but the graph is built from the target, {quoted(both)}. '
            'To cluster, give `n_clusters` or "lambda": "path". To predict, name another column in `target`.',
            field="lambda",
        )


def _check_roles(node: str | None, labels: Sequence[str], spec: Spec) -> None:
    features = spec.features
    if len(labels) > 1 and features:
        raise Invalid("A list of targets cannot have `features`. Submit a job per target.", field="features")
    if INTERCEPT in features:
        raise Invalid(
            f"Every node has an intercept already. Drop or rename the feature {INTERCEPT!r}.",
            field="features",
        )
    for field, columns in {
        "target": [],
        "features": features,
        "shared": spec.shared,
        "smoothed": spec.smoothed,
    }.items():
        uses = Counter([node, *labels, *filter(None, [spec.exposure]), *(columns or ())])
        if twice := [column for column, count in uses.items() if count > 1]:
            raise Invalid(
                f"{field}: The column {twice[0]!r} is named twice, in `{field}` or as `node`, `target` or "
                "`exposure`. "
                "Give it one role.",
                field=field,
                column=twice[0],
            )
