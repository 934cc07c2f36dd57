"""Solves at one lambda, along a path, for a number of clusters, or around a lambda that was chosen."""

import math
from dataclasses import replace
from typing import NamedTuple

import polars as pl

import solver
from netlasso.contents.contents import Contents
from netlasso.contents.local_models import rows_of
from netlasso.contents.steps import SolvedPath
from netlasso.design import node_ids
from netlasso.design.problem import shared_columns
from netlasso.fitting import subtasks
from netlasso.fitting.budget import Budget
from netlasso.fitting.inputs import Inputs
from solver.arrays import Floats

# Of the remaining progress.
_SHARED_SHARE, _CHOSEN_SHARE = 0.4, 0.6


class WarmStart(NamedTuple):
    """An earlier model's nodes, and their parameters."""

    nodes: pl.Series
    x: Floats

    @classmethod
    def of(cls, earlier: Contents) -> WarmStart:
        models = earlier.local_models(None)
        return cls(earlier.nodes(), rows_of(models.parameters, models.clusters))


def with_shared_effects(inputs: Inputs, budget: Budget) -> Inputs:
    if (columns := shared_columns(inputs.design)) is None:
        return inputs
    interactions = bool(inputs.spec.interactions)
    effects = solver.fit_shared(
        inputs.problem(),
        columns,
        interactions=interactions,
        should_stop=budget.step("solving", _SHARED_SHARE),
    )
    encoding = inputs.design.encoding.changed(plain_effects=effects.to_plain())
    return replace(inputs, design=replace(inputs.design, encoding=encoding))


def solve_as_asked(inputs: Inputs, budget: Budget, warm_start: WarmStart | None) -> SolvedPath:
    spec, solved, settings = inputs.spec, SolvedPath(fuses=inputs.spec.fuses), budget.stage("solving")
    if isinstance(spec.lambda_, float):
        solved.add(_solve_at(spec.lambda_, inputs, settings, warm_start))
    elif spec.n_clusters is not None:
        solved.add(solver.solve_for_clusters(inputs.problem(), spec.n_clusters, settings=settings))
    else:
        path = solver.path(
            inputs.problem(), spec.lambda_ if isinstance(spec.lambda_, list) else None, settings=settings
        )
        for solution in path:
            budget.check()
            solved.add(solution)
        solved.lambda_critical = path.lambda_critical
    return solved


def solve_around(
    choice: solver.Choice,
    inputs: Inputs,
    budget: Budget,
    warm_start: WarmStart | None,
    helpers: solver.Helpers | None,
) -> SolvedPath:
    """The chosen step is solved just as a fit with its values would solve it.

    The others follow outward from it while there is time. Helpers start on them at once.
    """
    solved, scores = SolvedPath(fuses=inputs.spec.fuses), dict(choice.curve)
    others = sorted(scores.keys() - {choice.lam}, key=lambda lam: abs(math.log(lam / (choice.lam or 1e-300))))
    waiting = subtasks.of_steps(inputs, others)
    with solver.Executor(
        subtasks.Subtasks(inputs, budget.threads, budget.is_over, budget.client).work, 1, helpers
    ) as executor:
        if helpers is not None:
            helpers.offer(waiting if helpers.look().room else [])
        solved.add(
            _solve_at(choice.lam, inputs, budget.stage("solving", _CHOSEN_SHARE), warm_start),
            scores[choice.lam],
        )
        solved.search_stop_reason = choice.stop_reason
        while waiting and not budget.is_over():
            budget.stage("solving", 1 / len(waiting))
            solution = subtasks.solution_of(*executor.gather([waiting.pop(0)], lambda: waiting))
            solved.add_beside(solution, scores[solution.lam])
    return solved


def _solve_at(
    lam: float, inputs: Inputs, settings: solver.Settings, warm_start: WarmStart | None
) -> solver.Solution:
    problem, start = inputs.problem(), None
    # Under a penalty that is not convex, a start would change more than the speed.
    if warm_start and problem.penalty.is_convex and warm_start.x.shape[1] == len(problem.origin):
        start = solver.Start(rows_of(warm_start.x, node_ids.locate(inputs.design.nodes, warm_start.nodes)))
    return solver.solve(problem, lam, warm_start=start, settings=settings)
