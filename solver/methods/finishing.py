"""From an iterate to an answer with exact clusters and a certificate, and when to try."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats
from solver.graphs import forest
from solver.graphs.clusters import close_edges
from solver.graphs.network import group_means
from solver.methods.base import Answer, Task
from solver.methods.certificate import ROUNDING_GAP, certify, objective_of
from solver.methods.level import Level
from solver.methods.smoother import Smoother, halpern
from solver.methods.stiffness import StiffnessLimits
from solver.problems.problem import Problem
from solver.problems.solution import Memory

_FIRST_STEPS = 15
_GROWTH = 1.12
# The rounds grow, so this many without progress take thirty times as long as all before them.
_ROUNDS_TO_STALL = 30
# Badly scaled features need very many steps. Those are granted while a round takes no time to speak of.
_PATIENT_WORK = 100_000_000
# Their objective swings meanwhile. Once it stays within this share, rounds get no more steps than this.
_SETTLED, _SETTLED_STEPS = 0.01, 10_000
# Ordinary solves are over before this round, or end above this share of the consensus objective.
_ROUNDS_TO_DOUBT_SCALE, _FAR_BELOW = 8, 1e-5
# Below this much work per step, sharper clusters cost nothing that anyone would notice.
_SMALL_WORK = 30_000
# A split that gains less than this share of the consensus objective is not worth a second cluster.
_NEGLIGIBLE_GAIN = 1e-9


class _Best(NamedTuple):
    """Where the iteration last made progress."""

    gap: float = math.inf
    objective: float = math.inf
    round: int = 0


def iterate(task: Task, smoother: Smoother, advance: Callable[[int], None]) -> Answer:
    """Call `advance(steps)` in ever longer rounds until the answer is proven, or the monitor says stop."""
    monitor, work = task.monitor, int(task.level.halo.sum(task.level.work))
    steps, round_, next_check = float(_FIRST_STEPS), 0, 1 if task.is_warm else 2
    best, last_gap, last_round, last_objective = _Best(), 1.0, 0, math.inf
    while True:
        advance(round(steps))
        round_ += 1
        if round_ >= next_check or monitor.should_stop():
            answer = _check(task, smoother)
            gap = answer.certificate.gap
            monitor.report(gap=gap)
            gap = min(gap, 1.0)
            # Below consensus only the gap counts: an objective without a minimum would fall for ever.
            objective = max(answer.certificate.objective, task.problem.consensus_objective)
            best = _updated(best, gap, objective, round_)
            if gap <= monitor.tolerance:
                return _sharpen(task, smoother, answer, round(steps))
            is_settled = math.isclose(answer.certificate.objective, last_objective, rel_tol=_SETTLED)
            last_objective = answer.certificate.objective
            if (
                monitor.should_stop()
                or answer.certificate.is_out_of_digits(monitor.tolerance)
                or _has_stalled(round_ - best.round, gap, is_settled, steps, work)
            ):
                return _at_least_consensus(task, answer)
            if round_ >= _ROUNDS_TO_DOUBT_SCALE:
                smoother.limits = _finer(smoother.limits, last_objective, task.problem)
            del answer
            fall = (last_gap / gap) ** (1 / (round_ - last_round))
            next_check = round_ + _rounds_to_wait(gap / monitor.tolerance, fall, steps)
            last_gap, last_round = gap, round_
        steps *= _GROWTH


def _finer(limits: StiffnessLimits, objective: float, problem: Problem) -> StiffnessLimits:
    """Let edges stiffen further if consensus, which sets their limits, is far above the objective."""
    if not 0 < objective < _FAR_BELOW * problem.consensus_objective:
        return limits
    return limits._replace(
        detail=max(limits.detail / 3, limits.distance * objective / problem.consensus_objective)
    )


def _updated(best: _Best, gap: float, objective: float, round_: int) -> _Best:
    """Progress is a fall of the gap or the objective by a tenth."""
    has_fallen = gap < 0.9 * best.gap or objective < 0.9 * best.objective
    return _Best(min(gap, best.gap), objective, round_) if has_fallen else best


def _has_stalled(rounds_without_progress: int, gap: float, is_settled: bool, steps: float, work: int) -> bool:
    is_patient = (
        gap > ROUNDING_GAP and steps * work < _PATIENT_WORK and not (is_settled and steps > _SETTLED_STEPS)
    )
    return rounds_without_progress >= _ROUNDS_TO_STALL and not is_patient


def _at_least_consensus(task: Task, answer: Answer) -> Answer:
    """An early iterate can be worse than where it started."""
    problem = task.problem
    if answer.certificate.objective <= problem.consensus_objective:
        return answer
    return Answer(
        problem.consensus, answer.flow, certify(problem, task.level, problem.consensus, answer.flow)
    )


def _rounds_to_wait(shortfall: float, fall_per_round: float, steps: float) -> int:
    """A check costs as much as some twenty steps, so skip those that can hardly succeed."""
    if steps > 200:
        return 1
    return max(1, int(math.log(min(shortfall, 1e300)) / math.log(max(2 * fall_per_round, 30))))


def _check(task: Task, smoother: Smoother) -> Answer:
    level = task.level
    x, flow = snap(task.problem, level), smoother.spare_copy(level.flow)
    return Answer(x, flow, certify(task.problem, level, x, flow))


def _sharpen(task: Task, smoother: Smoother, proven: Answer, steps: int) -> Answer:
    """Settle near ties between clusters on their own graph, where that is cheap. The proof carries over."""
    level, problem = task.level, task.problem
    level.flow[:] = proven.flow
    proven = replace(proven, flow=level.flow, memory=Memory(problem.cost, level.cost.fork(), level.stiffness))
    if problem.consensus_objective <= (1 + _NEGLIGIBLE_GAIN) * proven.certificate.objective:
        x = problem.consensus
    elif not problem.penalty.fuses:
        return proven
    elif _is_cheap_to_sharpen(level):
        fused = np.zeros(len(level.slack), np.bool_)
        fused[level.halo.inner(level.network, np.flatnonzero(level.slack > 0).astype(np.uint32))] = True
        cluster, n_clusters, halo = level.halo.grouped(*forest.connected_sets(level.network, fused))
        coarse, _ = level.coarsen(cluster, n_clusters, halo)
        for _round in range(2):
            smoother.sweep(coarse, halpern(steps))
        x = snap(problem, coarse).take(cluster, axis=0)
    else:
        return proven
    certificate = proven.certificate.for_objective(objective_of(problem, level, x))
    return (
        replace(proven, x=x, certificate=certificate) if certificate.gap <= task.monitor.tolerance else proven
    )


def _is_cheap_to_sharpen(level: Level) -> bool:
    counts = np.array([level.work, np.count_nonzero(level.slack < 0), len(level.flow)])
    work, n_apart, n_edges = level.halo.sum(counts)
    return bool(work <= _SMALL_WORK or 8 * n_apart <= n_edges)


def snap(problem: Problem, level: Level) -> Floats:
    """The level's parameters with one value for each fused set."""
    if not problem.penalty.fuses:
        x = level.x.copy()
    elif problem.penalty.is_separable:
        x = np.zeros_like(level.x)
        for j in range(len(problem.origin)):
            # The last projection has put a flow that it changed exactly at its capacity.
            x[:, [j]] = _means(
                level, level.x[:, [j]].copy(), np.abs(level.flow[:, j]) < level.network.capacity
            )
    else:
        # An edge is fused if the last projection left its flow alone; rounding plays no part.
        x = _means(level, level.x, level.slack > 0)
    if not level.cost.has_closed_form:
        clusters, before = level.halo.sets(level.network, close_edges(level.network, x, 0.0)), x.copy()
        level.cost.respect_kinks(x, level.x, clusters.label, clusters.count)
        clusters.spread_changes(before, x)
        level.halo.refresh(x)
    return x


def _means(level: Level, x: Floats, fused: Flags) -> Floats:
    sets, weight = level.halo.sets(level.network, fused), level.halo.cleared(level.firmness.copy())
    means = sets.means(*group_means(x, weight, sets.label, sets.count)).take(sets.label, axis=0)
    level.halo.refresh(means)
    return means
