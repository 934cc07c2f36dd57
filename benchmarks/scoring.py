"""From attempts to times, and from times to verdicts."""

import math
from enum import StrEnum
from typing import NamedTuple

from benchmarks.contenders import NETLASSO, ONE_THREAD
from benchmarks.kinds import Kind, Target
from benchmarks.results import Attempt, Record


class Outcome(StrEnum):
    reached = "reached"
    stopped = "stopped"
    stalled = "stalls"
    failed = "fails"
    absent = "not installed"


class Timing(NamedTuple):
    """`seconds` is a lower bound for a solver that was stopped, and infinite for one that never arrives."""

    outcome: Outcome
    seconds: float = math.inf
    least_error: float = math.inf


class Verdict(StrEnum):
    met = "met"
    missed = "missed"
    undecided = "undecided"


class Comparison(NamedTuple):
    target: Target
    ours: Timing
    rival: str
    theirs: Timing
    ratio: float
    verdict: Verdict
    # With one thread of ours, if the rival has only one.
    ratio_on_one_thread: float | None


def relative_error(record: Record, attempt: Attempt) -> float:
    if attempt.objective is None:
        return math.inf
    least = min(
        run.objective for runs in record.attempts.values() for run in runs if run.objective is not None
    )
    return (attempt.objective - least) / least


def time_to(record: Record, solver: str, accuracy: float) -> Timing:
    attempts = record.attempts[solver]
    if solver in (NETLASSO.name, ONE_THREAD.name):
        # It has to prove the accuracy: a looser solve that happens to reach it does not count.
        attempts = [run for run in attempts if run.setting["tolerance"] == accuracy]
    if not attempts:
        return Timing(Outcome.absent)
    reached = [run.seconds for run in attempts if max(relative_error(record, run), run.gap or 0) <= accuracy]
    if reached:
        return Timing(Outcome.reached, min(reached))
    if attempts[-1].stopped:
        return Timing(Outcome.stopped, attempts[-1].seconds)
    least_error = min(relative_error(record, run) for run in attempts)
    return Timing(Outcome.failed if attempts[-1].failure else Outcome.stalled, least_error=least_error)


def rival_timings(record: Record, target: Target) -> dict[str, Timing]:
    names = [rival.name for rival in target.rivals if rival.name in record.attempts]
    return {name: time_to(record, name, target.accuracy) for name in names}


def _speedup(ours: Timing, theirs: Timing) -> float:
    return theirs.seconds / ours.seconds if ours.outcome is Outcome.reached else 0.0


def compare(record: Record, kind: Kind) -> list[Comparison]:
    """A comparison for each target that has a rival on this case."""
    comparisons = []
    for target in kind.targets_at(record.n_nodes):
        if not (timings := rival_timings(record, target)):
            continue
        ours = time_to(record, NETLASSO.name, target.accuracy)
        # On a tie, a solver that arrived goes before one that was stopped at that time.
        rival = min(
            timings, key=lambda name: (timings[name].seconds, list(Outcome).index(timings[name].outcome))
        )
        theirs = timings[rival]
        ratio, on_one_thread = _speedup(ours, theirs), None
        is_single = any(each.has_one_thread for each in target.rivals if each.name == rival)
        if is_single and ONE_THREAD.name in record.attempts:
            on_one_thread = _speedup(time_to(record, ONE_THREAD.name, target.accuracy), theirs)
        if ratio >= target.factor:
            unmeasured = any(timing.outcome is Outcome.absent for timing in timings.values())
            all_failed = theirs.outcome is Outcome.failed
            verdict = Verdict.undecided if unmeasured or all_failed else Verdict.met
        else:
            verdict = Verdict.undecided if ratio and theirs.outcome is Outcome.stopped else Verdict.missed
        comparisons.append(Comparison(target, ours, rival, theirs, ratio, verdict, on_one_thread))
    return comparisons
