"""Solves a job: at one lambda, along a path, for a number of clusters, or at a lambda that it chooses."""

import math
from dataclasses import dataclass, replace

import solver
from app.jobs import posing
from app.jobs.schemas import ResolvedSpec
from netlasso.design.design import Design
from solver import Executor, Helpers
from worker import points, tuning, warm_starts
from worker.budget import Budget
from worker.loading import Inputs
from worker.trail import Trail

_CHOSEN_SHARE = 0.6


@dataclass(frozen=True)
class Fitted:
    """`spec` and `design` include all that was tuned and fitted. The solutions are in the trail."""

    spec: ResolvedSpec
    design: Design
    choice: solver.Choice | None
    lambda_critical: float | None = None


def fit(spec: ResolvedSpec, inputs: Inputs, budget: Budget, helpers: Helpers, trail: Trail) -> Fitted:
    if spec.chooses_lambda:
        choice = tuning.choose(spec, inputs, budget, helpers)
        spec, design = tuning.adopt(spec, inputs.design, choice)
        _solve_around(choice, spec, inputs._replace(design=design), budget, helpers, trail)
        return Fitted(spec, design, choice)
    design = _with_shared_effects(spec, inputs, budget)
    return Fitted(spec, design, None, _solve_as_asked(spec, inputs._replace(design=design), budget, trail))


def _with_shared_effects(spec: ResolvedSpec, inputs: Inputs, budget: Budget) -> Design:
    design = inputs.design
    if (columns := posing.shared_columns(design)) is None:
        return design
    effects = solver.fit_shared(
        posing.pose(spec, design, inputs.graph),
        columns,
        interactions=bool(spec.interactions),
        should_stop=budget.is_lost,
    )
    return replace(design, encoding=design.encoding.changed(plain_effects=effects.to_plain()))


def _solve_as_asked(spec: ResolvedSpec, inputs: Inputs, budget: Budget, trail: Trail) -> float | None:
    """Returns the critical lambda if it is known."""
    lambdas = spec.lambda_
    if isinstance(lambdas, float):
        trail.add(_solve_at(lambdas, spec, inputs, budget))
        return None
    problem, options = posing.pose(spec, inputs.design, inputs.graph), budget.stretch("solving")
    if spec.n_clusters is not None:
        trail.add(solver.solve_for_clusters(problem, spec.n_clusters, **options))
        return None
    path = solver.path(problem, lambdas if isinstance(lambdas, list) else None, **options)
    for solution in path:
        budget.check()
        trail.add(solution)
    return path.lambda_critical


def _solve_at(
    lam: float, spec: ResolvedSpec, inputs: Inputs, budget: Budget, share: float = 1.0
) -> solver.Solution:
    problem, nodes = posing.pose(spec, inputs.design, inputs.graph), inputs.design.nodes
    start = warm_starts.find(spec, nodes, problem)
    solution = solver.solve(problem, lam, warm_start=start, **budget.stretch("solving", share))
    warm_starts.keep(budget.job_id, nodes, solution)
    return solution


def _solve_around(
    choice: solver.Choice, spec: ResolvedSpec, inputs: Inputs, budget: Budget, helpers: Helpers, trail: Trail
) -> None:
    """The chosen point is solved just as a job with its values would solve it.

    The others follow outward from it while there is time. Helpers start on them at once.
    """
    scores = dict(choice.curve)
    others = sorted(scores.keys() - {choice.lam}, key=lambda lam: abs(math.log(lam / choice.lam)))
    pieces = points.pieces(spec, inputs.design.encoding, others)
    with Executor(points.Points(inputs, budget.is_over).work, 1, helpers) as pool:
        helpers.offer(pieces if helpers.look().room else [])
        trail.add(_solve_at(choice.lam, spec, inputs, budget, _CHOSEN_SHARE), scores[choice.lam])
        trail.search_stop_reason = choice.stop_reason
        while pieces and not budget.is_over():
            budget.stretch("solving", 1 / len(pieces))
            solution = points.solution_of(*pool.gather([pieces.pop(0)], lambda: pieces))
            trail.add_beside(solution, scores[solution.lam])
