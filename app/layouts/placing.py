"""Where to show a job's nodes. It is the same at every step."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.layouts import drawing
from netlasso.contents.contents import Contents
from solver.arrays import Floats

MAX_SHOWN_NODES = 200_000
MAX_LAID_OUT_EDGES = 2_000_000
MAX_LISTED_EDGES = 20_000


@dataclass(frozen=True)
class Placing:
    kind: str
    n_nodes: int
    # Those that are shown: `node`, `x` and `y`.
    points: pl.DataFrame
    edges: NDArray[np.integer] | None


def shown_among(n_nodes: int) -> NDArray[np.integer]:
    """The places of the nodes that are shown: all, or a sample that is the same each time."""
    if n_nodes <= MAX_SHOWN_NODES:
        return np.arange(n_nodes)
    return np.sort(np.random.default_rng(0).choice(n_nodes, MAX_SHOWN_NODES, replace=False))


def load(model: Contents) -> Placing:
    return model.keep("layout", lambda: _place(model))


def _place(model: Contents) -> Placing:
    nodes = model.nodes()
    n_nodes, shown = len(nodes), shown_among(len(nodes))

    def placing(kind: str, x: Floats, y: Floats, edges: NDArray[np.integer] | None = None) -> Placing:
        return Placing(
            kind, n_nodes, pl.DataFrame({"node": nodes[shown], "x": x, "y": y}, nan_to_null=True), edges
        )

    if (own := model.graph.draw(model.places()[shown])) is not None:
        return placing(own.kind, *own.xy.T)
    if n_nodes <= MAX_SHOWN_NODES and len((edges := model.edges()).weight) <= MAX_LAID_OUT_EDGES:
        drawn = drawing.of_graph(n_nodes, edges.source, edges.target).round(2)
        listed = (
            np.column_stack([edges.source, edges.target]) if len(edges.weight) <= MAX_LISTED_EDGES else None
        )
        return placing("graph", drawn.real, drawn.imag, listed)
    clusters = model.local_models(None).clusters[shown]
    # Without clusters, only the unreachable nodes are set apart.
    drawn = drawing.of_groups(clusters if model.manifest.spec.fuses else np.minimum(clusters, 0)).round(2)
    return placing("clusters", drawn.real, drawn.imag)
