"""Where to show a job's nodes. It is the same at every step."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.layouts import drawing
from app.layouts.schemas import Kind
from app.places.schemas import Coordinates
from app.results import places_store, positions
from app.results.cache import cached, size_of
from app.results.fits import Fit
from app.results.models import load_edges, load_model
from solver.arrays import Floats

MAX_SHOWN_NODES = 200_000
MAX_LAID_OUT_EDGES = 2_000_000
MAX_LISTED_EDGES = 20_000


@dataclass(frozen=True)
class Placing:
    kind: Kind
    n_nodes: int
    # Those that are shown: `node`, `x` and `y`.
    points: pl.DataFrame
    edges: NDArray[np.integer] | None

    def estimated_size(self) -> float:
        return size_of(self.points) + (0 if self.edges is None else self.edges.nbytes)


def shown_among(n_nodes: int) -> NDArray[np.integer]:
    """The places of the nodes that are shown: all, or a sample that is the same each time."""
    if n_nodes <= MAX_SHOWN_NODES:
        return np.arange(n_nodes)
    return np.sort(np.random.default_rng(0).choice(n_nodes, MAX_SHOWN_NODES, replace=False))


@cached
def load(fit: Fit) -> Placing:
    model = load_model(fit)
    n_nodes, shown = len(model.nodes), shown_among(len(model.nodes))

    def placing(kind: Kind, x: Floats, y: Floats, edges: NDArray[np.integer] | None = None) -> Placing:
        points = pl.DataFrame({"node": model.nodes[shown], "x": x, "y": y}, nan_to_null=True)
        return Placing(kind, n_nodes, points, edges)

    recipe = fit.spec.recipe
    if isinstance(recipe, Coordinates):
        degrees = positions.of_points(positions.of_nodes(positions.load(fit), shown))
        return placing("coordinates", *degrees.values.T)
    if recipe is not None and len(recipe.columns) == 2:
        with fit.reading() as connection:
            located = places_store.read_coordinates(connection, fit.result_id)["nodes"]
        return placing("columns", *located.select("x", "y")[shown].to_numpy().T)
    if n_nodes <= MAX_SHOWN_NODES and len((loaded := load_edges(fit)).graph.weight) <= MAX_LAID_OUT_EDGES:
        source, target = loaded.positions[loaded.graph.source], loaded.positions[loaded.graph.target]
        drawn = drawing.of_graph(n_nodes, source, target).round(2)
        edges = np.column_stack([source, target]) if len(source) <= MAX_LISTED_EDGES else None
        return placing("graph", drawn.real, drawn.imag, edges)
    # Without clusters, only the unreachable nodes are set apart.
    clusters = model.clusters[shown] if fit.spec.fuses else np.minimum(model.clusters[shown], 0)
    drawn = drawing.of_groups(clusters).round(2)
    return placing("clusters", drawn.real, drawn.imag)
