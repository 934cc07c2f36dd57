"""From the nodes' points to their graph."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

import solver
from app.places.locator import Axes, Locator
from app.places.schemas import Recipe
from netlasso.graphs.edge_list import EdgeList
from solver.arrays import Floats


@dataclass(frozen=True)
class BuiltGraph:
    recipe: Recipe
    # A row per node, in the user's units.
    points: Floats
    neighbors: solver.Neighbors
    graph: EdgeList
    locator: Locator


def build(
    recipe: Recipe,
    nodes: pl.Series,
    points: Floats,
    *,
    standardize: bool,
    spare: int,
    threads: int,
    check: Callable[[], None],
) -> BuiltGraph:
    """`spare` more neighbors are found than the graph takes, to stand in for those that are held out."""
    axes = Axes.learn(points, standardize and recipe.metric == "euclidean")
    index = solver.NeighborIndex(axes.measure(points), recipe.metric, threads=threads, check=check)
    neighbors = solver.Neighbors.of(index, recipe.k, spare, threads=threads, check=check)
    edges = neighbors.graph()
    graph = EdgeList(nodes, edges.source, edges.target, edges.weight)
    return BuiltGraph(recipe, points, neighbors, graph, Locator(axes, index, recipe.k, neighbors.scale))
