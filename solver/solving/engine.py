"""`solve`: from the caller's order of nodes to a method and back."""

from typing import Unpack

import numpy as np

from solver import checks
from solver.arrays import pad
from solver.errors import ProblemError
from solver.graphs import clusters
from solver.kernels.team import Team, usable_cores
from solver.methods import base
from solver.methods.base import Answer, Task
from solver.methods.dispatch import choose_method, run_method
from solver.methods.monitor import Monitor
from solver.problems.problem import Problem
from solver.problems.solution import Solution, Start, StopReason
from solver.solving.local_fits import local_answer
from solver.solving.settings import Overrides, Settings, overridden

_OTHER_GRAPH = "warm_start must come from the same graph, with as many parameters per node."


def solve(
    problem: Problem,
    lam: float,
    *,
    settings: Settings | None = None,
    warm_start: Solution | Start | None = None,
    **overrides: Unpack[Overrides],
) -> Solution:
    """Minimize the problem's objective at `lam`, until the proven relative gap is within the tolerance.

    Keywords such as `method`, `tolerance`, `time_limit` and `client` override the fields of `settings`.
    `warm_start`, a solution on the same graph, changes only the speed. A solve that is cancelled or out of
    time still returns its answer so far, with its gap.
    """
    checks.non_negative("lambda", lam)
    settings = overridden(settings, overrides)
    with Team(settings.threads or usable_cores()) as team:
        monitor = Monitor(settings.tolerance, settings.time_limit, settings.callback)
        return _solve(problem, lam, settings, team, monitor, warm_start)


def _solve(
    problem: Problem,
    lam: float,
    settings: Settings,
    team: Team,
    monitor: Monitor,
    warm_start: Solution | Start | None = None,
) -> Solution:
    method, is_sharded = settings.method, settings.is_sharded and problem.graph.n_edges > 0
    name = choose_method(method, problem, is_sharded=is_sharded)
    if is_sharded and lam > 0:
        return _on_shards(problem, lam, name, settings, monitor, warm_start)
    if lam == 0:
        answer = local_answer(problem, lambda part, lam: _solve(part, lam, settings, team, monitor))
    else:
        capacity = lam * problem.layout.renumbering.coarse.capacity
        task = Task.of(problem, capacity, _start(problem, warm_start) if warm_start else None, team, monitor)
        del capacity
        answer = run_method(method, task)
        del task
    return _in_callers_order(problem, answer, lam, name, monitor, has_flow=not is_sharded)


def _on_shards(
    problem: Problem,
    lam: float,
    method: str,
    settings: Settings,
    monitor: Monitor,
    earlier: Solution | Start | None,
) -> Solution:
    from solver.shards.coordinator import solve_on_shards  # Dask is optional.

    assert settings.client is not None
    if earlier and earlier.x.shape != (problem.graph.n_nodes, len(problem.origin)):
        raise ProblemError(_OTHER_GRAPH)
    start = earlier.x if earlier else None
    x, cluster, proof = solve_on_shards(
        settings.client, settings.shards, problem, lam, method, monitor, start
    )
    n_clusters = int(cluster.max()) + 1
    return Solution(
        x=x,
        clusters=clusters.number_by_size(cluster, n_clusters),
        flow=x[:0],
        lam=lam,
        n_clusters=n_clusters,
        objective=proof.objective,
        gap=proof.gap,
        iterations=monitor.iterations,
        method=method,
        stop_reason=_stop_reason(proof.gap <= monitor.tolerance, monitor),
    )


def _stop_reason(converged: bool, monitor: Monitor) -> StopReason:
    return StopReason.converged if converged else monitor.interruption or StopReason.stalled


def _start(problem: Problem, earlier: Solution | Start) -> base.Start:
    graph, size = problem.graph, len(problem.origin)
    flow = np.zeros((graph.n_edges, size)) if earlier.flow is None or not len(earlier.flow) else earlier.flow
    if earlier.x.shape != (graph.n_nodes, size) or len(flow) != graph.n_edges:
        raise ProblemError(_OTHER_GRAPH)
    return base.Start(
        problem.laid_out(earlier.x), pad(problem.layout.renumbering.sum_flow(flow)), earlier.memory
    )


def _in_callers_order(
    problem: Problem, answer: Answer, lam: float, method: str, monitor: Monitor, *, has_flow: bool
) -> Solution:
    renumbering, size = problem.layout.renumbering, len(problem.origin)
    position = renumbering.group
    cluster, n_clusters = clusters.equal_sets(renumbering.coarse, problem.as_returned(answer.x))
    x = answer.x.take(position, axis=0)[:, :size] + problem.origin
    x[position < 0] = np.nan
    flow = renumbering.share_flow(answer.flow, problem.graph.weight, size) if has_flow else x[:0]
    gap = answer.certificate.gap if problem.penalty.is_convex else None
    converged = not monitor.interruption if gap is None else gap <= monitor.tolerance
    converged &= not (lam == 0 and monitor.interruption)
    low, high = (
        None if bound is None else np.where(position < 0, np.nan, bound[position] + problem.origin)
        for bound in (answer.low, answer.high)
    )
    return Solution(
        x=x,
        clusters=clusters.number_by_size(np.where(position < 0, np.int32(-1), cluster[position]), n_clusters),
        flow=flow,
        lam=lam,
        n_clusters=n_clusters,
        objective=answer.certificate.objective,
        gap=gap,
        iterations=monitor.iterations,
        method=method,
        stop_reason=_stop_reason(converged, monitor),
        low=low,
        high=high,
        memory=answer.memory,
    )
