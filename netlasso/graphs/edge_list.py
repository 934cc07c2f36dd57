"""A graph that is given edge by edge."""

from dataclasses import dataclass, field

import polars as pl

from netlasso.graphs.base import BuildOptions, Built, Edges, GraphKind, Sites


@dataclass(frozen=True)
class EdgeList(GraphKind):
    """`nodes` is sorted as text. A plan needs only those, and a fitted model neither."""

    nodes: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    edges: Edges = field(default_factory=Edges.none)

    @property
    def node_ids(self) -> pl.Series:
        return self.nodes

    def count_edges(self, n_nodes: int) -> int:
        return len(self.edges.weight)

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        return Built(self.edges)
