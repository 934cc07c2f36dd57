"""New rows as arrays. A row's given neighbors win, then a known id at its own place, then its place."""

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
from netlasso.graphs import places
from netlasso.limits import limits
from netlasso.scoring.links import Links
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats

Method = Literal["weber", "mean"]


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
    # Whether it has a known node's id, but another place.
    has_moved: Flags

    @classmethod
    def of(
        cls,
        contents: Contents,
        table: Table,
        names: pl.Series,
        known: Positions,
        neighbors: Links,
        is_placed: Flags,
        method: Method,
    ) -> "Queries":
        """A table can do without places that no row needs."""
        encoding, graph = contents.manifest.encoding, contents.graph
        found = np.full((table.n_rows, len(graph.place_columns)), np.nan)
        if is_placed.any() or set(graph.place_columns) <= set(table.columns):
            found = places.of_rows(table, graph, encoding.place_columns, is_new=True)
        has_moved = (known != UNKNOWN) & ~np.isnan(found).any(axis=1) & bool(graph.place_columns)
        if has_moved.any() and (locator := contents.locator()) is not None:
            has_moved[has_moved] = locator.are_apart(found[has_moved], contents.places()[known[has_moved]])
        values = read_columns(table, encoding.columns, is_new=True)
        known = np.where(has_moved, UNKNOWN, known)
        return cls(names, known, neighbors, is_placed | has_moved, method, values, found, has_moved)


def columns_of(manifest: Manifest) -> list[str]:
    """Those that are read of a table."""
    encoding = manifest.encoding
    return [_node_column(manifest), *(column.name for column in [*encoding.place_columns, *encoding.columns])]


def check_size(n_rows: int) -> None:
    limits().check("max_predict_rows", n_rows, "The batch has {:,} rows", "Send it in parts", "body")


def find(contents: Contents, ids: pl.Series) -> Positions:
    """The position of each id among the model's nodes, or `UNKNOWN`."""
    return node_ids.match(ids, contents.nodes(), contents.manifest.spec.id_match)


def of_table(contents: Contents, table: Table) -> Queries:
    check_size(table.n_rows)
    manifest, can_place = contents.manifest, bool(contents.graph.place_columns)
    table, node = table.spelled_as(columns_of(manifest)), _node_column(manifest)
    if not can_place:
        names = read_ids(table, node)
    elif manifest.spec.node in table.columns:
        names = table.text(node)
    else:
        names = pl.Series(dtype=pl.String).clear(table.n_rows)
    known = find(contents, names)
    is_new = known == UNKNOWN
    if is_new.any() and not can_place:
        row = int(is_new.argmax())
        reason = (
            f"The job has no node {quoted([names[row]])}. Send new nodes as JSON, with their `neighbors`."
        )
        raise table.refusal(node, row, reason)
    return Queries.of(contents, table, names, known, Links.none(table.n_rows), is_new, "weber")


def _node_column(manifest: Manifest) -> str:
    return manifest.spec.node or "node"
