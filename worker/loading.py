"""Reads what a job fits, and builds its graph if that is not an upload."""

from collections.abc import Callable
from typing import NamedTuple
from uuid import UUID

import solver
from app import db
from app.graphs import store as graphs
from app.jobs import planning
from app.jobs.schemas import ResolvedSpec
from app.places import building
from app.results.cache import cached, size_of
from netlasso.design.design import Design
from netlasso.graphs.edge_list import EdgeList
from worker.machine import threads_per_job


class Inputs(NamedTuple):
    design: Design
    graph: solver.Graph
    # For an automatic lambda, its `neighbors` have as many spares as the graph takes.
    built: building.BuiltGraph | None


def load(spec: ResolvedSpec, check: Callable[[], None]) -> Inputs:
    if isinstance(spec.graph, UUID):
        graph = _read_graph(spec.graph).graph
        with db.autocommit() as connection:
            design = planning.load_design(connection, spec, graph.nodes)
        return Inputs(design, graph_of(spec, design, graph), None)
    with db.autocommit() as connection:
        design = planning.load_design(connection, spec)
        points = planning.load_points(connection, spec, spec.graph, design)
    built = building.build(
        spec.graph,
        design.nodes,
        points,
        standardize=spec.standardize,
        spare=spec.graph.k if spec.chooses_lambda else 0,
        threads=threads_per_job(),
        check=check,
    )
    return Inputs(design, graph_of(spec, design, built.graph), built)


def graph_of(spec: ResolvedSpec, design: Design, graph: EdgeList) -> solver.Graph:
    # Both lists of ids are sorted, so the positions are the same unless the dataset adds nodes.
    is_same = len(design.nodes) == len(graph.nodes)
    source, target = (end if is_same else design.graph_nodes[end] for end in (graph.source, graph.target))
    return solver.Graph(len(design.nodes), source, target, spec.edge_weights(graph.weight))


class _Upload(NamedTuple):
    graph: EdgeList

    def estimated_size(self) -> float:
        graph = self.graph
        return size_of(graph.nodes) + graph.source.nbytes + graph.target.nbytes + graph.weight.nbytes


@cached
def _read_graph(graph_id: UUID) -> _Upload:
    """Uploads never change."""
    with db.autocommit() as connection:
        return _Upload(graphs.load(connection, graph_id))
