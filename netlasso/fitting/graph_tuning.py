"""Chooses what a built graph leaves open: `k`, and how its weights fall."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.problem import build_problem, shared_columns
from netlasso.graphs.base import GraphKind
from netlasso.spec import ResolvedSpec
from solver.arrays import Floats

# Fewer labels cannot tell one graph from another, and more take long.
_LEAST_NODES, _MOST_NODES = 300, 20_000


def tuned(
    kind: GraphKind,
    spec: ResolvedSpec,
    design: Design,
    places: Floats,
    threads: int,
    should_stop: Callable[[], bool],
) -> GraphKind:
    """The labels' neighbors among themselves stand for the graph's, so most nodes must have one."""
    counts, falloffs = kind.choices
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
    options = {"standardize": spec.standardize, "holds_out": False, "joins": False}
    neighbors = widest.build(places[nodes], threads=threads, check=should_stop, **options).neighbors
    assert neighbors is not None
    problem = build_problem(spec, sample, neighbors.with_k(counts[0]).graph())
    return kind.choosing(
        *solver.choose_graph(problem, shared_columns(sample), neighbors, counts, falloffs, should_stop)
    )
