"""From a table and a graph's nodes to the arrays of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.design import node_ids
from netlasso.design.classes import read_classes
from netlasso.design.columns import UNSEEN, Column, read_columns, read_numbers
from netlasso.design.encoding import Encoding
from netlasso.design.node_ids import EXAMPLES, UNKNOWN, Positions
from netlasso.errors import Invalid, quoted
from netlasso.spec import AUTO, IdMatch, LabelKind, ResolvedSpec, Transform, target_columns
from netlasso.tables.rounded_ids import refuse_rounded_ids
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats, Ints

# Postgres indexes keys of up to about 2,700 bytes.
MAX_ID_BYTES = 2000
NO_ROW = -1
_MOST_DECADES = 25


@dataclass(frozen=True)
class Design:
    """`nodes` holds the graph's ids and the table's, sorted as text. Positions refer to it."""

    nodes: pl.Series
    in_graph: Flags
    row_nodes: Positions
    # In the user's units, or as class numbers, a column per target; NaN in unlabeled rows.
    targets: Floats
    # Of the encoding's columns.
    values: Floats
    encoding: Encoding
    # What the smoothed columns add to each row: its own cells, and those of its node's neighbors.
    smoothed: Floats | None = None
    weights: Floats | None = None

    def take(self, rows: Positions) -> Design:
        arrays = {
            name: getattr(self, name) for name in ("row_nodes", "targets", "values", "smoothed", "weights")
        }
        return replace(self, **{name: each[rows] for name, each in arrays.items() if each is not None})

    def offsets(self, rows: Positions | Flags) -> Floats | None:
        """What the shared effects and the smoothed columns add to these rows."""
        return self.encoding.offsets(
            self.values[rows], None if self.smoothed is None else self.smoothed[rows]
        )

    def fitted_targets(self, rows: Positions | Flags) -> Floats:
        """A count is fitted as a rate that weighs as much as its exposure, which is the same objective."""
        return self.encoding.encode_targets(self.targets[rows]) / self._exposures(rows)

    def fitted_weights(self, rows: Positions | Flags) -> Floats:
        return self._exposures(rows)[:, 0] * (1.0 if self.weights is None else self.weights[rows])

    def _exposures(self, rows: Positions | Flags) -> Floats:
        return self.encoding.exposures(self.values)[rows]

    @cached_property
    def labeled_rows(self) -> Flags:
        labels, (low, high) = self.targets[:, 0], self.encoding.label_range or (None, None)
        within = (labels >= (-np.inf if low is None else low)) & (
            labels <= (np.inf if high is None else high)
        )
        return within if self.weights is None else within & (self.weights > 0)

    @cached_property
    def labeled_nodes(self) -> Flags:
        return np.bincount(self.row_nodes[self.labeled_rows], minlength=len(self.nodes)) > 0

    @cached_property
    def only_rows(self) -> Ints:
        """Each node's row, or `NO_ROW` unless it has exactly one."""
        rows = np.full(len(self.nodes), NO_ROW, np.int32)
        rows[self.row_nodes] = np.arange(len(self.row_nodes), dtype=np.int32)
        rows[np.bincount(self.row_nodes, minlength=len(rows)) > 1] = NO_ROW
        return rows


def build_design(
    table: Table,
    graph_ids: pl.Series | None,
    spec: ResolvedSpec,
    id_match: IdMatch | None,
    place_columns: list[Column],
    ids: pl.Series | None = None,
    earlier: Sequence[Column] = (),
) -> Design:
    """`id_match` is the one that was asked for, if any was. `ids` are the rows' nodes, if the graph says."""
    classes, targets = read_targets(table, target_columns(spec.target), spec.label_kind, spec.transform)
    labeled_rows = _find_labeled(table, target_columns(spec.target), targets)
    weights = read_weights(table, spec, targets, labeled_rows)
    labeled_rows &= True if weights is None else weights > 0
    names = list(dict.fromkeys([*spec.features, *spec.shared_columns]))
    columns = [Column.learn(table, name, labeled_rows, name in spec.categorical) for name in names]
    known = {column.name: column for column in earlier}
    columns = [column.after(known.get(column.name)) for column in columns]
    columns += [Column.of_numbers(table, spec.exposure)] if spec.exposure else []
    values = read_columns(table, columns)
    # A category that is too rare to be kept counts as empty.
    values[
        (values == UNSEEN) & labeled_rows[:, None] & np.array([each.is_one_hot for each in columns], np.bool_)
    ] = np.nan
    for name, is_empty in zip(names, np.isnan(values)[labeled_rows].T, strict=False):
        if is_empty.all():
            field = "features" if name in spec.features else "shared"
            raise Invalid(f"No labeled row has a value for {name!r}. Leave it out of `{field}`.", column=name)
    encoding = Encoding.learn(
        columns,
        len(spec.features),
        values[labeled_rows],
        spec.standardize,
        target=spec.target,
        transform=spec.transform,
        classes=classes,
        slope_scale=1.0 if spec.slope_scale is None else spec.slope_scale,
        shared=[names.index(name) for name in spec.shared_columns],
        place_columns=place_columns,
        label_range=None if spec.label_range == AUTO else spec.label_range,
        exposure=len(names) if spec.exposure else None,
        exposure_unit=float(values[labeled_rows, -1].mean()) if spec.exposure and spec.standardize else 1.0,
    )
    if ids is None:
        ids = (
            read_ids(table, spec.node)
            if spec.node
            else pl.int_range(table.n_rows, eager=True).cast(pl.String)
        )
    return Design(*_place_rows(ids, graph_ids, id_match), targets, values, encoding, weights=weights)


def read_ids(table: Table, column: str) -> pl.Series:
    ids = table.text(column)
    if ids.has_nulls():
        raise table.refusal(
            column, ids.is_null().arg_true()[0], "The node id is empty. Fill it in, or drop the row."
        )
    refuse_rounded_ids(table, column)
    return ids


def read_targets(
    table: Table, columns: list[str], kind: LabelKind, transform: Transform
) -> tuple[list[str] | None, Floats]:
    if kind == "class":
        classes, places = read_classes(table, columns[0])
        return classes, places[:, None]
    targets = read_numbers(table, columns)
    if kind == "count":
        reason = 'The loss "poisson" needs counts of 0 or more. Empty the cell, or choose another `loss`.'
        _refuse_first(table, columns, targets < 0, reason)
    if transform == "log":
        reason = (
            'The "log" transform needs targets above 0. Empty the cell, declare its value `missing` '
            "in the upload, or leave out `transform`."
        )
        _refuse_first(table, columns, targets <= 0, reason)
    return None, targets


def read_weights(table: Table, spec: ResolvedSpec, targets: Floats, labeled: Flags) -> Floats | None:
    """A row without exposure says nothing, and so weighs 0."""
    weights = None
    for field, column in (("weight", spec.weight), ("exposure", spec.exposure)):
        if column is None:
            continue
        cells = read_numbers(table, [column])
        is_faulty = (cells < 0) | (np.isnan(cells) & labeled[:, None])
        _refuse_first(
            table, [column], is_faulty, f"A labeled row needs its {field}, and none may be below 0."
        )
        _refuse_first(
            table,
            [column],
            (cells > 0) & (np.abs(np.log10(cells + (cells == 0))) > _MOST_DECADES),
            f"A {field} must lie from 1e-{_MOST_DECADES} to 1e{_MOST_DECADES}, or be 0. Rescale the column.",
        )
        if field == "exposure":
            reason = "The exposure is 0, yet the row has a count. Correct one of them."
            _refuse_first(table, [column], (cells == 0) & (targets > 0).any(axis=1, keepdims=True), reason)
            cells = np.sign(cells)
        weights = np.nan_to_num(cells[:, 0]) * (1.0 if weights is None else weights)
        if not weights[labeled].any():
            raise Invalid(f"{field}: {column!r} is 0 in every labeled row. Name another column.", field=field)
    return weights


def _find_labeled(table: Table, columns: list[str], targets: Floats) -> NDArray[np.bool_]:
    empty = np.isnan(targets)
    labeled = np.asarray(~empty.all(axis=1))
    if not labeled.any():
        raise Invalid(
            f"No row has a value for {quoted(columns)}. A fit needs at least one label.", field="target"
        )
    reason = "This target is empty while others of its row are not. Fill all of them, or none."
    _refuse_first(table, columns, empty & labeled[:, None], reason)
    return labeled


def _refuse_first(table: Table, columns: Sequence[str], faulty: NDArray[np.bool_], reason: str) -> None:
    if faulty.any():
        place = int(faulty.argmax()) % len(columns)
        table.refuse_cells(columns[place], pl.Series(faulty[:, place]), lambda _: reason)


def _place_rows(
    ids: pl.Series, graph_ids: pl.Series | None, id_match: IdMatch | None
) -> tuple[pl.Series, Flags, Positions]:
    """All nodes, which of them are the graph's, and where the table's rows stand among them."""
    if graph_ids is None:
        # The graph is yet to be built, on the table's own nodes.
        ids = node_ids.unify_spellings(ids) if id_match == "loose" else ids
        graph_ids = ids.unique().sort()
    row_nodes = node_ids.Index(graph_ids).match(ids, id_match)
    outside = row_nodes == UNKNOWN
    if outside.all():
        raise Invalid(
            f"The dataset and the graph have no node in common: column {ids.name!r} has "
            f"{quoted(ids.unique(maintain_order=True).head(EXAMPLES))}, and the graph has "
            f"{quoted(graph_ids.head(EXAMPLES))}. Name the column of the graph's ids in `node`.",
            field="node",
        )
    nodes, graph_nodes = graph_ids, np.arange(len(graph_ids), dtype=np.int64)
    if outside.any():
        strays = ids.filter(outside)
        if id_match == "loose":
            strays = node_ids.unify_spellings(strays)
        nodes = pl.concat([graph_ids, strays.unique()]).sort()
        graph_nodes = node_ids.locate(graph_ids, nodes)
        row_nodes = graph_nodes[row_nodes]
        row_nodes[outside] = node_ids.locate(strays, nodes)
    too_long = nodes.filter(nodes.str.len_bytes() > MAX_ID_BYTES)
    if len(too_long):
        raise Invalid(
            f"A node id is over {MAX_ID_BYTES} bytes: {quoted(too_long, 1)}. Shorten it.", field="node"
        )
    return nodes, np.bincount(graph_nodes, minlength=len(nodes)) > 0, row_nodes
