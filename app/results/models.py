"""Fitted models in memory, and the graphs under them."""

from dataclasses import dataclass
from uuid import UUID

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.graphs import store as graphs
from app.places.locator import Locator
from app.results import places_store as places
from app.results import steps, store
from app.results.cache import cached, size_of
from app.results.fits import Fit
from app.results.points import NO_CLUSTER
from netlasso.design import node_ids
from netlasso.graphs.edge_list import EdgeList
from solver.arrays import Floats


@dataclass(frozen=True)
class Model:
    """`nodes` is sorted as text; `clusters` gives each one's row of `parameters`, or `NO_CLUSTER`.

    Unless the job's penalty fuses, those numbers are no clusters to show.
    """

    nodes: pl.Series
    clusters: NDArray[np.int32]
    parameters: Floats

    def estimated_size(self) -> float:
        return size_of(self.nodes) + self.clusters.nbytes + self.parameters.nbytes


def load_model(fit: Fit) -> Model:
    if fit.is_in_rows:
        return _read_clusters(fit) if fit.spec.fuses else _read_nodes(fit)
    point = steps.load_point(fit)
    return Model(steps.load_design(fit).nodes, point.clusters, point.parameters)


@cached
def _read_clusters(fit: Fit) -> Model:
    nodes = _read_all_nodes(fit, "cluster")
    with fit.reading() as connection:
        width = fit.encoding.n_parameters
        clusters = store.read_all(connection, store.clusters, fit.result_id, ["cluster", "parameters"], width)
    return Model(
        nodes["node"],
        nodes["cluster"].fill_null(NO_CLUSTER).to_numpy(),
        clusters["parameters"].to_numpy(writable=True),
    )


@cached
def _read_nodes(fit: Fit) -> Model:
    nodes = _read_all_nodes(fit, "parameters")
    parameters = nodes["parameters"].to_numpy()
    reachable = ~np.isnan(parameters[:, 0])
    numbers = np.where(reachable, np.cumsum(reachable) - 1, NO_CLUSTER).astype(np.int32)
    return Model(nodes["node"], numbers, parameters[reachable])


def _read_all_nodes(fit: Fit, column: str) -> pl.DataFrame:
    with fit.reading() as connection:
        frames = [
            block.frame(["node", column])
            for block in store.read_blocks(connection, store.nodes, fit.result_id)
        ]
    return pl.concat(frames, rechunk=True)


@dataclass(frozen=True)
class Members:
    """The places of a model's nodes, cluster after cluster, and where each cluster starts among them."""

    places: NDArray[np.integer]
    starts: NDArray[np.integer]

    def of(self, cluster: int) -> NDArray[np.integer]:
        if cluster + 1 >= len(self.starts):
            return self.places[:0]
        return self.places[self.starts[cluster] : self.starts[cluster + 1]]

    def estimated_size(self) -> float:
        return self.places.nbytes + self.starts.nbytes


@cached
def load_members(fit: Fit) -> Members:
    """An index on `cluster` in Postgres would more than double the time to store a result."""
    clusters = load_model(fit).clusters
    places = np.argsort(clusters, kind="stable").astype(np.int32)
    return Members(places, np.bincount(clusters - NO_CLUSTER).cumsum())


@dataclass(frozen=True)
class Edges:
    """The graph, and where its nodes stand among a model's."""

    graph: EdgeList
    positions: node_ids.Positions

    def estimated_size(self) -> float:
        arrays = (self.graph.source, self.graph.target, self.graph.weight, self.positions)
        return size_of(self.graph.nodes) + sum(array.nbytes for array in arrays)


def load_edges(fit: Fit) -> Edges:
    return _read_edges(fit.at_default_step())


@cached
def _read_edges(fit: Fit) -> Edges:
    graph = read_graph(fit)
    return Edges(graph, node_ids.locate(graph.nodes, load_model(fit).nodes))


def load_locator(fit: Fit) -> Locator | None:
    """None for an uploaded graph."""
    return None if fit.spec.recipe is None else _read_locator(fit.at_default_step())


@cached
def _read_locator(fit: Fit) -> Locator:
    assert fit.spec.recipe is not None
    with fit.reading() as connection:
        frames = places.read_locator(connection, fit.result_id)
    return Locator.from_frames(frames, fit.spec.recipe)


def read_graph(fit: Fit) -> EdgeList:
    with fit.reading() as connection:
        if isinstance(fit.spec.graph, UUID):
            return graphs.load(connection, fit.spec.graph)
        frames = places.read_graph(connection, fit.result_id)
    return EdgeList.from_frames(frames)
