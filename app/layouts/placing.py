"""Where to show a job's nodes. It is the same at every step."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import polars as pl
import pydantic_core
from numpy.typing import NDArray

from app.layouts import drawing, shapes, timeline
from app.results.render import json_values
from app.web.processes import run_apart
from netlasso.contents.contents import Contents
from netlasso.graphs.time import Time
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
    if (polygons := shapes.of_nodes(model, shown)) is not None:
        kind, (x, y) = "polygons", polygons.xy.T
    elif (own := model.graph.draw(model.places()[shown])) is not None:
        kind, (x, y) = own.kind, own.xy.T
    elif isinstance(model.graph, Time):
        times, *series = model.places()[shown].T[:2]
        kind, x, y = "time", times, np.unique(series[0] if series else 0 * times, return_inverse=True)[1]
    elif n_nodes <= MAX_SHOWN_NODES and len((edges := model.edges()).weight) <= MAX_LAID_OUT_EDGES:
        draw = partial(drawing.of_graph, n_nodes, edges.source, edges.target)
        kind, (x, y) = "graph", _drawn(draw, n_nodes + len(edges.weight))
        listed = np.column_stack(edges[:2]).tolist() if len(edges.weight) <= MAX_LISTED_EDGES else None
    else:
        clusters = model.local_models(None).clusters[shown]
        # Without clusters, only the unreachable nodes are set apart.
        groups = clusters if model.manifest.spec.fuses else np.minimum(clusters, 0)
        kind, (x, y) = "clusters", _drawn(partial(drawing.of_groups, groups), len(np.unique(groups)))
    plain = {
        "kind": kind,
        "n_nodes": n_nodes,
        "edges": listed,
        "is_in_degrees": polygons.is_in_degrees if polygons else kind == "coordinates",
        "polygons": polygons and polygons.drawn,
        "outlines": shapes.of_regions(model),
    }
    nodes, xs, ys = map(json_values, (model.nodes()[shown], pl.Series(x), pl.Series(y)))
    return _object(plain, nodes=nodes, x=xs, y=ys, timeline=_timeline(model, shown))


def _timeline(model: Contents, shown: NDArray[np.integer]) -> bytes:
    if (found := timeline.of(model)) is None:
        return b"null"
    return _object(
        {"column": found.column, "is_date": found.is_date},
        times=json_values(pl.Series(found.times[shown])),
        series=b"null" if found.series is None else json_values(found.series[shown]),
    )


def _object(plain: Mapping[str, object], **written: bytes) -> bytes:
    """Long lists come as JSON already."""
    members = {name: pydantic_core.to_json(value) for name, value in plain.items()} | written
    return b"{%b}" % b",".join(b'"%b":%b' % (name.encode(), value) for name, value in members.items())


def _drawn(draw: Callable[[], NDArray[np.complex128]], size: int) -> tuple[Floats, Floats]:
    places = run_apart(draw) if size > _MOST_DRAWN_IN_PROCESS else draw()
    return places.real.round(2), places.imag.round(2)
