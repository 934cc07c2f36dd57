"""Which method solves a problem, and which takes over where it falls short."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from solver.errors import ProblemError
from solver.methods import admm, best_iterate, consensus, cuts, expanded, newton, reweighting
from solver.methods.base import Answer, Task
from solver.methods.certificate import ROUNDING_GAP
from solver.problems.penalties import L2
from solver.problems.problem import Problem

_METHODS: dict[str, Callable[[Task], Answer]] = {
    "primal_dual": expanded.run,
    "admm": admm.run,
    "cuts": cuts.run,
}
METHODS = ("auto", *_METHODS)


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ProblemError(f"There is no method {method!r}; choose one of {', '.join(METHODS)}.")


def choose_method(method: str, problem: Problem, *, is_sharded: bool = False) -> str:
    """The method that `method` stands for. Raises `ProblemError` if it cannot solve the problem."""
    check_method(method)
    if is_sharded:
        if method not in ("auto", "primal_dual", "admm") or not problem.penalty.is_convex:
            raise ProblemError("Shards run only primal_dual and admm, with a convex penalty.")
        return "admm" if method == "admm" else "primal_dual"
    obstacle = cuts.obstacle(problem)
    if method == "cuts" and obstacle:
        raise ProblemError(f"The method cuts {obstacle}. Choose auto, primal_dual or admm.")
    if not problem.penalty.is_convex and method != "admm":
        return "reweighting"
    if method == "auto" and newton.applies(problem):
        return "newton"
    if method == "auto":
        return "primal_dual" if obstacle else "cuts"
    return method


def run_method(method: str, task: Task) -> Answer:
    if task.problem.penalty.is_convex:
        return _run_convex(method, task)
    heuristic = best_iterate.run if method == "admm" else reweighting.run
    return heuristic(task, task.problem.with_penalty(L2()), partial(_run_convex, method))


def _run_convex(method: str, task: Task) -> Answer:
    method = choose_method(method, task.problem)
    # Without a closed form, consensus is only near an optimum, and says nothing of its range. Cuts do.
    is_rough = not (task.problem.cost.has_closed_form or cuts.obstacle(task.problem))
    answer = None if is_rough and method == "cuts" else consensus.attempt(task)
    if answer and not is_rough:
        return answer
    if method == "newton":
        return _refined(replace(task, is_warm=True), newton.run(task))
    answer = replace(answer, low=None, high=None) if answer else _METHODS[method](task)
    tolerance = task.monitor.tolerance
    if method == "cuts":
        return _refined(task, answer)
    if not cuts.obstacle(task.problem) and answer.certificate.gap <= tolerance:
        # The optimum need not be unique. From this flow, cuts quickly find the one that every method reports.
        answer = replace(answer, flow=answer.flow.copy())
        task.level.flow[:] = answer.flow
        exact = cuts.run(task)
        return exact if not task.monitor.interruption and exact.certificate.gap <= tolerance else answer
    return answer


def _refined(task: Task, rough: Answer) -> Answer:
    """Cuts and Newton's method resolve only the largest label's digits. Steps work at each node's scale."""
    proof, enough = rough.certificate, max(task.monitor.tolerance, ROUNDING_GAP)
    if proof.gap <= enough or proof.is_out_of_digits(enough) or task.monitor.interruption:
        return rough
    rough = replace(rough, x=rough.x.copy(), flow=rough.flow.copy())
    task.level.x[:] = rough.x
    return min(rough, expanded.run(task), key=lambda answer: answer.certificate.gap)
