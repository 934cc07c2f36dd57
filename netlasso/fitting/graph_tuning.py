"""Chooses what a built graph leaves open: `k`, how its weights fall, and the weights of its layers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.problem import build_graph, build_problem, shared_columns
from netlasso.graphs.base import BuildOptions, Built, Edges, GraphKind, Sites
from netlasso.spec import ResolvedSpec

# Fewer labels cannot tell one graph from another, and more take long.
_LEAST_NODES, _MOST_NODES = 300, 20_000


def tuned(
    kind: GraphKind,
    spec: ResolvedSpec,
    design: Design,
    sites: Sites,
    threads: int,
    should_stop: Callable[[], bool],
) -> GraphKind:
    """The labels' neighbors among themselves stand for the graph's, so most nodes must have one."""
    (counts, falloffs), places = kind.choices, sites.places
    nodes = np.flatnonzero(design.labeled_nodes & ~np.isnan(places).any(axis=1))
    if len(counts) * len(falloffs) < 2 or len(nodes) < max(_LEAST_NODES, len(places) / 2, 2 * max(counts)):
        return kind
    # A slice through the middle keeps its nodes as dense as they are.
    middle = np.abs(places[nodes, 0] - np.median(places[nodes, 0]))
    nodes = np.sort(nodes[np.argsort(middle, kind="stable")[:_MOST_NODES]])
    sample = design.take(np.flatnonzero(design.labeled_rows & np.isin(design.row_nodes, nodes)))
    sample = replace(
        sample,
        row_nodes=nodes.searchsorted(sample.row_nodes),
        encoding=sample.encoding.changed(slope_scale=0.0),
    )
    widest = kind.choosing(max(counts), solver.Falloff())
    neighbors = widest.build(
        sites.take(nodes), BuildOptions(spec.standardize, threads=threads, check=should_stop)
    ).neighbors
    assert neighbors is not None
    problem = build_problem(spec, sample, neighbors.with_k(counts[0]).graph())
    return kind.choosing(
        *solver.choose_graph(problem, shared_columns(sample), neighbors, counts, falloffs, should_stop)
    )


def with_layer_weights(
    kind: GraphKind, built: Built, spec: ResolvedSpec, design: Design, should_stop: Callable[[], bool]
) -> tuple[GraphKind, Built]:
    if None not in kind.layer_weights:
        return kind, built
    flat = replace(design, encoding=design.encoding.changed(slope_scale=0.0))
    weights = solver.choose_layer_weights(
        build_problem(spec, flat, build_graph(spec, design, *built.edges)),
        shared_columns(design),
        [solver.Graph(len(design.nodes), *layer) for layer in built.layers],
        kind.layer_weights,
        should_stop,
    )
    return kind.weighted(weights), built._replace(
        edges=Edges.summed(len(design.nodes), built.layers, weights)
    )
