"""`find_regions`, and what it reports."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats, Ints, group_sums
from solver.cancellation import Check, go_on
from solver.errors import ProblemError
from solver.graphs.clusters import number_by_size
from solver.graphs.layout import lay_out
from solver.kernels.blas import one_blas_thread
from solver.problems.problem import Problem
from solver.regions.descent import Territory
from solver.regions.inference import Estimates, estimate
from solver.regions.labels import Labels
from solver.regions.search import Search

_ROWS_PER_COEFFICIENT = 5
_NEAR_LIMIT = 0.8


@dataclass(frozen=True)
class Regions:
    """`region` has an entry per node, numbered by falling size, and -1 in a component too small for one.

    Scores are mean errors of held-out rows, by regions that were found without them. `curve` holds
    (count, score), rising.
    """

    region: Ints
    estimates: Estimates
    scores: Floats
    score: float
    curve: list[tuple[int, float]]
    # Each takes at least one region.
    n_components: int
    # Whether more regions than were tried might score better.
    is_at_limit: bool


def least_size(problem: Problem, count: int | None) -> int:
    """The nodes that hold enough labels for a regression, or fewer if `count` would leave no choice."""
    n_rows, width = len(problem.rows.node), problem.rows.n_features + 1
    wanted = max(min(_ROWS_PER_COEFFICIENT * width, n_rows / (count or 1) / 2), width + 1)
    return max(
        1, min(math.ceil(wanted * problem.graph.n_nodes / n_rows), problem.graph.n_nodes // (count or 1))
    )


@one_blas_thread()
def find_regions(
    problem: Problem,
    count: int | None = None,
    *,
    min_size: int | None = None,
    sites: Ints | None = None,
    start: Ints | None = None,
    seed: int = 0,
    threads: int = 1,
    check: Check = go_on,
) -> Regions:
    """Of the problem, only the graph, the rows and the loss count. Without a `count`, it is chosen.

    Nodes that share one of `sites` are held out together. On a map, the regions `start` are polished and
    kept, unless new ones are clearly better. `check` is called now and then, and may raise.
    """
    territory, position = _territory(problem, min_size or least_size(problem, count))
    inside = position[problem.rows.node] >= 0
    labels, node = _labels(problem, position).take(inside), problem.rows.node[inside]
    search = Search(territory, labels, node if sites is None else sites[node], count, seed, check)
    with ThreadPoolExecutor(threads) as pool:
        chosen = search.run(pool)
    if start is not None and not territory.is_chain:
        laid_out = np.empty(territory.network.n_nodes, np.int32)
        laid_out[position[position >= 0]] = start[position >= 0]
        search.whole.prefer(laid_out)
    n_regions = len(search.whole.groups)
    region = np.where(position < 0, np.int32(-1), search.whole.groups.of_nodes()[position])
    region = number_by_size(region, n_regions)
    errors, weights = np.zeros((2, n_regions))
    for fold in search.folds:
        errors += group_sums(fold.errors(), region[node[fold.rows]], n_regions)
        weights += group_sums(fold.held.weight, region[node[fold.rows]], n_regions)
    with np.errstate(invalid="ignore"):
        scores, score = errors / weights, float(errors.sum() / weights.sum())
        curve = {at: float(total / weights.sum()) for at, total in search.errors.items() if at != chosen}
    return Regions(
        region,
        estimate(problem, region, n_regions, check),
        scores,
        score,
        sorted((curve | {n_regions: score}).items()),
        territory.n_components,
        count is None and chosen >= _NEAR_LIMIT * search.most,
    )


def _territory(problem: Problem, least_nodes: int) -> tuple[Territory, Ints]:
    """The components that can hold a region, and each node's position among them, or -1."""
    layout, graph = problem.layout, problem.graph
    if (is_small := np.bincount(layout.component) < least_nodes).all():
        raise ProblemError(f"No connected piece of the graph has a label and {least_nodes:,} nodes")
    if is_small.any():
        node = problem.rows.node
        layout = lay_out(graph, node[~is_small[layout.component[layout.renumbering.group[node]]]])
    network = layout.renumbering.coarse
    network = network._replace(capacity=network.capacity / (2 * network.capacity.sum() / network.n_nodes))
    return Territory(network, layout.n_components, least_nodes), layout.renumbering.group


def _labels(problem: Problem, position: Ints) -> Labels:
    rows, n_rows = problem.rows, len(problem.rows.node)
    features = np.empty((n_rows, 0)) if rows.features is None else rows.features
    spread = features.std(axis=0)
    design = np.column_stack(
        [(features - features.mean(axis=0)) / np.where(spread > 0, spread, 1), np.ones(n_rows)]
    )
    offset = np.zeros_like(problem.loss.encode(rows.target)) if rows.offset is None else rows.offset
    return Labels(problem.loss, position[rows.node], design, rows.target, offset, rows.relative_weight)
