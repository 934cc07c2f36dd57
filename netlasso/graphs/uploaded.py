"""Given edges as a part of a larger graph."""

from typing import Self
from uuid import UUID

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr

from netlasso.design import node_ids
from netlasso.design.node_ids import Positions
from netlasso.errors import Invalid, quoted
from netlasso.graphs.base import BuildOptions, Built, Edges, Recipe, Sites
from netlasso.graphs.edge_list import EdgeList
from netlasso.spec import IdMatch


class Uploaded(Recipe):
    """An uploaded graph, as a layer or `across` series."""

    id: UUID | None = Field(description="That POST /v1/graphs returned.")
    _given: EdgeList = PrivateAttr(default_factory=EdgeList)

    def with_edges(self, given: EdgeList) -> Self:
        filled = self.model_copy()
        filled._given = given
        return filled

    @property
    def node_ids(self) -> pl.Series:
        return self._given.nodes

    def check_sites(self, sites: Sites, id_match: IdMatch | None) -> None:
        if not len(self.node_ids):
            raise Invalid("graph: Give the edges of each uploaded part, or its id.", field="graph")
        if (self._positions(sites, id_match) == node_ids.UNKNOWN).all():
            ours, theirs = (quoted(each.head(node_ids.EXAMPLES)) for each in (sites.ids, self.node_ids))
            raise Invalid(
                f"graph: The edges join ids such as {theirs}, and the dataset has {ours}.", field="graph"
            )

    def count_edges(self, n_nodes: int) -> int:
        return self._given.count_edges(n_nodes)

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        positions, (source, target, weight) = self._positions(sites, options.id_match), self._given.edges
        source, target = positions[source].astype(np.int32), positions[target].astype(np.int32)
        kept = (source >= 0) & (target >= 0) & (source != target)
        return Built(Edges(source[kept], target[kept], weight[kept]))

    def _positions(self, sites: Sites, id_match: IdMatch | None) -> Positions:
        return node_ids.Index(sites.ids).match(self.node_ids, id_match)
