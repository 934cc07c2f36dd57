"""Where to show a job's nodes. It is the same at every step."""

import numpy as np
import pydantic_core
from numpy.typing import NDArray

from app.layouts import drawing
from netlasso.contents.contents import Contents
from solver.arrays import Floats

MAX_SHOWN_NODES = 200_000
MAX_LAID_OUT_EDGES = 2_000_000
MAX_LISTED_EDGES = 20_000


def shown_among(n_nodes: int) -> NDArray[np.integer]:
    """The places of the nodes that are shown: all, or a sample that is the same each time."""
    if n_nodes <= MAX_SHOWN_NODES:
        return np.arange(n_nodes)
    return np.sort(np.random.default_rng(0).choice(n_nodes, MAX_SHOWN_NODES, replace=False))


def as_json(model: Contents) -> memoryview:
    return model.keep(
        "layout", lambda: memoryview(pydantic_core.to_json(_layout(model), inf_nan_mode="null"))
    )


def _layout(model: Contents) -> dict[str, object]:
    n_nodes = len(model.nodes())
    shown, listed = shown_among(n_nodes), None
    if (own := model.graph.draw(model.places()[shown])) is not None:
        kind, (x, y) = own.kind, own.xy.T
    elif n_nodes <= MAX_SHOWN_NODES and len((edges := model.edges()).weight) <= MAX_LAID_OUT_EDGES:
        kind, (x, y) = "graph", _rounded(drawing.of_graph(n_nodes, edges.source, edges.target))
        listed = np.column_stack(edges[:2]).tolist() if len(edges.weight) <= MAX_LISTED_EDGES else None
    else:
        clusters = model.local_models(None).clusters[shown]
        # Without clusters, only the unreachable nodes are set apart.
        groups = clusters if model.manifest.spec.fuses else np.minimum(clusters, 0)
        kind, (x, y) = "clusters", _rounded(drawing.of_groups(groups))
    nodes = model.nodes()[shown].to_list()
    return {
        "kind": kind,
        "n_nodes": n_nodes,
        "nodes": nodes,
        "x": x.tolist(),
        "y": y.tolist(),
        "edges": listed,
    }


def _rounded(places: NDArray[np.complex128]) -> tuple[Floats, Floats]:
    return places.real.round(2), places.imag.round(2)
