"""New rows as arrays. A row's given neighbors win, then a known id at its own place, then its place."""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.manifest import Manifest
from netlasso.design import node_ids
from netlasso.design.columns import read_columns
from netlasso.design.design import read_ids
from netlasso.design.node_ids import UNKNOWN, Positions
from netlasso.errors import quoted
from netlasso.graphs.base import Locator
from netlasso.graphs.polygons import POINT_COLUMNS
from netlasso.guards.flags import Bits, Flag
from netlasso.limits import limits
from netlasso.results.geometry import as_wkb
from netlasso.scoring.links import Links
from netlasso.tables import shapes
from netlasso.tables.table import Table
from solver.arrays import AnyArray, Flags, Floats

Method = Literal["weber", "mean"]


class Lookup:
    """What new rows ask of a model. It holds what it has loaded, so that many blocks load it once."""

    def __init__(self, contents: Contents, explain: bool = False) -> None:
        self.explain = explain
        self.contents, self._ids = contents, node_ids.Index(contents.nodes())
        self._placing: tuple[Locator | None, Floats] | None = None

    def find(self, ids: pl.Series) -> Positions:
        """The position of each id among the model's nodes, or `UNKNOWN`."""
        return self._ids.match(ids, self.contents.manifest.spec.id_match)

    def period(self, axis: int) -> tuple[float, float]:
        """The first and the last time of a label."""

        def ends() -> tuple[float, float]:
            times = self.contents.places()[self.contents.design().labeled_nodes, axis]
            return np.nanmin(times), np.nanmax(times)

        return self.contents.keep("period", ends)

    def are_elsewhere(self, found: Floats, nodes: Positions) -> Flags:
        """Whether each of these places is another than its node's."""
        locator, of_nodes = self._placing = self._placing or (self.contents.locator(), self.contents.places())
        assert locator is not None
        return locator.are_apart(found, of_nodes[nodes])


class Queries(NamedTuple):
    names: pl.Series
    # Each row's position among the model's nodes, if it is scored as that node.
    known: Positions
    neighbors: Links
    # Whether its neighbors are to be found by its place.
    is_placed: Flags
    method: Method
    # Of the encoding's columns, and of the graph's.
    values: Floats
    places: Floats
    # What its own cells add as smoothed columns, if there are any.
    smoothed: Floats
    flags: Bits
    # Whether to explain them, and if so the cells of the smoothed columns.
    explain: bool
    cells: Floats
    # The rows' own polygons in WKB, if they came in a table that has them.
    polygons: pl.Series | None = None

    @classmethod
    def of(
        cls,
        lookup: Lookup,
        table: Table,
        names: pl.Series,
        known: Positions,
        neighbors: Links,
        is_placed: Flags,
    ) -> Queries:
        """A table can do without places that no row needs."""
        encoding, graph = lookup.contents.manifest.encoding, lookup.contents.graph
        found = np.full((table.n_rows, graph.n_axes), np.nan)
        if is_placed.any() or set(graph.needed_columns) <= set(table.columns):
            found = graph.read_places(table, encoding.place_columns, is_new=True)
            if (own := graph.name_nodes(table, encoding.place_columns)) is not None:
                known, names = np.where(is_placed, lookup.find(own), known), names.fill_null(own)
                is_placed = is_placed & (known == UNKNOWN)
        has_moved = (known != UNKNOWN) & ~np.isnan(found).any(axis=1) & bool(graph.place_columns)
        if has_moved.any():
            has_moved[has_moved] = lookup.are_elsewhere(found[has_moved], known[has_moved])
        values = read_columns(table, encoding.columns, is_new=True)
        if encoding.exposure is not None:
            name, is_negative = encoding.columns[encoding.exposure].name, encoding.exposures(values)[:, 0] < 0
            table.refuse_cells(name, pl.Series(is_negative), lambda _: "An exposure cannot be below 0.")
        known = np.where(has_moved, UNKNOWN, known)
        smoothed, cells, flags = values[:, :0], values[:, :0], Flag.moved_node.where(has_moved)
        if graph.time_axis is not None:
            (first, last), times = lookup.period(graph.time_axis), found[:, graph.time_axis]
            flags |= Flag.outside_range.where((times < first) | (times > last))
        if encoding.smoothed is not None:
            columns = encoding.smoothed.read(table, encoding.columns, values)
            if lookup.explain:
                columns = iter((cells := np.column_stack(list(columns))).T)
            smoothed, is_outside, is_unseen = encoding.smoothed.own_part(table.n_rows, columns)
            flags |= Flag.outside_range.where(is_outside) | Flag.unseen_category.where(is_unseen)
        is_placed = is_placed | has_moved
        return cls(
            names, known, neighbors, is_placed, "weber", values, found, smoothed, flags, lookup.explain, cells
        )


class Gathered:
    """Blocks of queries as one. Its arrays grow in place, where joining them at the end would double them."""

    def __init__(self) -> None:
        self._names: pl.Series | None = None
        self._buffers: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._last: dict[str, AnyArray] = {}
        self._n_links = 0

    def add(self, block: Queries) -> None:
        indptr, nodes, weights = block.neighbors
        self._last = {name: field for name, field in block._asdict().items() if isinstance(field, np.ndarray)}
        self._last |= {
            "indptr": self._n_links + indptr[self._names is not None :],
            "nodes": nodes,
            "weights": weights,
        }
        for name, array in self._last.items():
            self._buffers[name] += array.tobytes()
        self._names = block.names if self._names is None else self._names.append(block.names)
        self._n_links += len(nodes)

    def queries(self, method: Method, explain: bool) -> Queries:
        names = self._names
        assert names is not None
        flat = {name: np.frombuffer(self._buffers[name], last.dtype) for name, last in self._last.items()}
        neighbors = Links(*map(flat.pop, Links._fields))
        rows = {name: each.reshape(len(names), *self._last[name].shape[1:]) for name, each in flat.items()}
        return Queries(
            names=names, neighbors=neighbors, method=method, explain=explain, polygons=None, **rows
        )


def columns_of(manifest: Manifest) -> list[str]:
    """Those that are read of a table."""
    encoding = manifest.encoding
    return [
        _node_column(manifest),
        *([manifest.polygon_column.name, *POINT_COLUMNS] if manifest.polygon_column else []),
        *(column.name for column in [*encoding.place_columns, *encoding.all_columns]),
    ]


def check_size(n_rows: int) -> None:
    limits().check("max_predict_rows", n_rows, "The batch has {:,} rows or more", "Send it in parts", "body")


def of_table(contents: Contents, table: Table, explain: bool = False) -> Queries:
    check_size(table.n_rows)
    manifest, can_place = contents.manifest, bool(contents.graph.place_columns)
    table, node = table.spelled_as(columns_of(manifest)), _node_column(manifest)
    if not can_place:
        names = read_ids(table, node)
    elif manifest.spec.node in table.columns:
        names = table.text(node)
    else:
        names = pl.Series(dtype=pl.String).clear(table.n_rows)
    lookup = Lookup(contents, explain)
    known = lookup.find(names)
    is_new = known == UNKNOWN
    if is_new.any() and not can_place:
        row = int(is_new.argmax())
        reason = (
            f"The job has no node {quoted([names[row]])}. Send new nodes as JSON, with their `neighbors`."
        )
        raise table.refusal(node, row, reason)
    queries, column = (
        Queries.of(lookup, table, names, known, Links.none(table.n_rows), is_new),
        manifest.polygon_column,
    )
    if column is None or column.name not in table.columns:
        return queries
    return queries._replace(polygons=as_wkb(shapes.read(table, column.name, column.crs)))


def _node_column(manifest: Manifest) -> str:
    return manifest.spec.node or "node"
