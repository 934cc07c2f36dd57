"""The nodes' polygons, which a model keeps for its exports whatever its graph is."""

from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel

from netlasso.design.design import Design
from netlasso.tables import shapes
from netlasso.tables.table import Table
from solver.arrays import AnyArray, Ints


class PolygonColumn(BaseModel):
    name: str
    crs: str | None


class NodePolygons(NamedTuple):
    # The distinct ones, in hexadecimal WKB, and each node's place among them, or -1.
    distinct: pl.Series
    of_nodes: Ints

    @classmethod
    def read(cls, table: Table, column: PolygonColumn, design: Design) -> NodePolygons:
        """A node has that of its first row with one."""
        import shapely

        found = shapes.read(table, column.name, column.crs)
        rows = np.flatnonzero(~shapely.is_missing(found))
        nodes, first = np.unique(design.row_nodes[rows], return_index=True)
        # Equal cells were parsed once, into one object.
        own = found[rows[first]]
        _, examples, place = np.unique(
            np.fromiter(map(id, own), np.int64), return_index=True, return_inverse=True
        )
        order, of_nodes = np.argsort(examples), np.full(len(design.nodes), -1, np.int32)
        of_nodes[nodes] = np.argsort(order)[place]
        return cls(
            pl.Series(shapely.to_wkb(own[examples[order]], hex=True).tolist(), dtype=pl.String), of_nodes
        )

    def wkb(self, nodes: AnyArray) -> pl.Series:
        """Null for a node without one, and for -1."""
        places = pl.Series(np.where(nodes < 0, -1, self.of_nodes[nodes]))
        return self.distinct.gather(places.set(places < 0, None)).str.decode("hex")

    def shapes(self) -> AnyArray:
        """Of every node."""
        return np.append(shapes.parse(self.distinct)[0], np.array(None))[self.of_nodes]


def column_of(table: Table, named: str | None) -> PolygonColumn | None:
    """The one that the graph names, or else the table's first."""
    known = table.reading.geometry_columns
    name = named or next(iter(known), None)
    return None if name is None else PolygonColumn(name=name, crs=known[name])
