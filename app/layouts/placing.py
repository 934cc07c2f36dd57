"""Where to show a job's nodes. It is the same at every step."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import pydantic_core
from numpy.typing import NDArray

from app.layouts import drawing
from app.results.render import json_values
from app.web.processes import run_apart
from netlasso.contents.contents import Contents
from solver.arrays import Floats

MAX_SHOWN_NODES = 200_000
MAX_LAID_OUT_EDGES = 2_000_000
MAX_LISTED_EDGES = 20_000
# SciPy's searches and the packing of discs hold the GIL, so more nodes and edges are drawn apart.
_MOST_DRAWN_IN_PROCESS = 20_000


def shown_among(n_nodes: int) -> NDArray[np.integer]:
    """The places of the nodes that are shown: all, or a sample that is the same each time."""
    if n_nodes <= MAX_SHOWN_NODES:
        return np.arange(n_nodes)
    return np.sort(np.random.default_rng(0).choice(n_nodes, MAX_SHOWN_NODES, replace=False))


def as_json(model: Contents) -> memoryview:
    return model.keep("layout", lambda: memoryview(_layout(model)))


def _layout(model: Contents) -> bytes:
    n_nodes = len(model.nodes())
    shown, listed = shown_among(n_nodes), None
    if (own := model.graph.draw(model.places()[shown])) is not None:
        kind, (x, y) = own.kind, own.xy.T
    elif n_nodes <= MAX_SHOWN_NODES and len((edges := model.edges()).weight) <= MAX_LAID_OUT_EDGES:
        draw = partial(drawing.of_graph, n_nodes, edges.source, edges.target)
        kind, (x, y) = "graph", _drawn(draw, n_nodes + len(edges.weight))
        listed = np.column_stack(edges[:2]).tolist() if len(edges.weight) <= MAX_LISTED_EDGES else None
    else:
        clusters = model.local_models(None).clusters[shown]
        # Without clusters, only the unreachable nodes are set apart.
        groups = clusters if model.manifest.spec.fuses else np.minimum(clusters, 0)
        kind, (x, y) = "clusters", _drawn(partial(drawing.of_groups, groups), len(np.unique(groups)))
    members = {
        b"kind": pydantic_core.to_json(kind),
        b"n_nodes": pydantic_core.to_json(n_nodes),
        b"nodes": json_values(model.nodes()[shown]),
        b"x": json_values(pl.Series(x)),
        b"y": json_values(pl.Series(y)),
        b"edges": pydantic_core.to_json(listed),
    }
    return b"{%b}" % b",".join(b'"%b":%b' % member for member in members.items())


def _drawn(draw: Callable[[], NDArray[np.complex128]], size: int) -> tuple[Floats, Floats]:
    places = run_apart(draw) if size > _MOST_DRAWN_IN_PROCESS else draw()
    return places.real.round(2), places.imag.round(2)
