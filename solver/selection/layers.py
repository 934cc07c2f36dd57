"""The weights of several graphs on the same nodes, by how well their sum predicts hidden labels."""

from collections.abc import Callable, Sequence

import numpy as np

from solver.arrays import Floats
from solver.graphs.graph import Graph
from solver.problems.penalties import Laplacian
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.selection import patches
from solver.selection.graph_choice import row_residuals
from solver.shared import Columns
from solver.solving.engine import solve

_STEP, _MOST_STEPS = 4.0, 5
_LEAST_GAIN = 0.003
_ENOUGH_HELD_OUT = 3000
# Of the lambda at which a typical node's edges weigh as much as the labels do, per node.
_LAMBDAS = (0.3, 3.0, 30.0)


def choose_layer_weights(
    problem: Problem,
    columns: Columns | None,
    layers: Sequence[Graph],
    given: Sequence[float | None],
    should_stop: Callable[[], bool],
) -> list[float]:
    """Those that are not given, one at a time. If none is, the first layer weighs 1."""
    rows, residuals = problem.rows, row_residuals(problem, columns, should_stop)
    part = patches.deal(rows.node, np.random.default_rng(0))
    folds = [
        part == k for k in range(min(int(part.max()) + 1, -(-patches.PARTS * _ENOUGH_HELD_OUT // len(part))))
    ]
    sizes = [float(layer.weight.sum()) or 1.0 for layer in layers]
    first = next((number for number, weight in enumerate(given) if weight), 0)
    # At the start, each open layer pulls as hard in all as that one.
    weights = [
        (given[first] or 1.0) * sizes[first] / size if own is None else own
        for own, size in zip(given, sizes, strict=True)
    ]
    source, target = (
        np.concatenate([getattr(layer, end) for layer in layers]) for end in ("source", "target")
    )

    def error(weights: list[float]) -> float:
        weight = np.concatenate([own * layer.weight for own, layer in zip(weights, layers, strict=True)])
        graph, errors = Graph(problem.graph.n_nodes, source, target, weight), np.zeros(len(_LAMBDAS))
        for held in folds:
            kept = Problem(
                graph,
                Rows(rows.node[~held], residuals[~held], weight=rows.weight[~held]),
                penalty=Laplacian(),
            )
            for place, share in enumerate(_LAMBDAS):
                lam = share * rows.weight.sum() / (2 * weight.sum() or 1.0)
                x = solve(kept, lam, tolerance=0.01, threads=1, callback=lambda _: should_stop()).x
                misfit: Floats = residuals[held] - np.nan_to_num(x[rows.node[held]])
                errors[place] += rows.weight[held] @ np.square(misfit).sum(axis=1)
        return float(errors.min())

    least = error(weights) if part.any() else 0.0
    for number in (number for number, own in enumerate(given) if own is None and number != first and least):
        for step in (1 / _STEP, _STEP):
            before = least
            for _ in range(_MOST_STEPS):
                tried = [*weights[:number], weights[number] * step, *weights[number + 1 :]]
                if should_stop() or (found := error(tried)) > (1 - _LEAST_GAIN) * least:
                    break
                weights, least = tried, found
            if least < before:
                break
    return [
        float(f"{weight:.2g}") if own is None else own for own, weight in zip(given, weights, strict=True)
    ]
