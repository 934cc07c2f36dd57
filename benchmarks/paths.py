"""A path beside cold solves at the same lambdas."""

import math
from typing import NamedTuple

from benchmarks.arena import Arena
from benchmarks.cases import Case
from benchmarks.contenders import ACCURACIES, Contender
from benchmarks.race import OUR_CAP_SECONDS
from benchmarks.results import Record

WHOLE, GIVEN, COLD = "whole path", "given lambdas", "cold solves"
_MANY_LAMBDAS = Contender("netlasso path", "netlasso_path", ())


class PathTimes(NamedTuple):
    """Seconds; infinite unless every point is proven, and as good as the best of the three, to 1e-6."""

    whole: float
    given: float
    cold: float


def path_name(case: Case) -> str:
    return f"path-{case.name.rpartition('-lam')[0]}"


def time_path(arena: Arena, record: Record) -> None:
    """The whole path finds its own lambdas, on the clock. The other two are handed them."""
    lambdas = None
    for name in (WHOLE, GIVEN, COLD):
        first = arena.attempt(_MANY_LAMBDAS, {"lambdas": lambdas, "cold": name == COLD}, OUR_CAP_SECONDS)
        record.attempts[name] = arena.repeat(_MANY_LAMBDAS, first, OUR_CAP_SECONDS)
        if not (lambdas := first.lambdas):
            return


def path_times(record: Record) -> PathTimes:
    finished = [run.objectives for runs in record.attempts.values() for run in runs if run.objectives]
    least = [min(values) for values in zip(*finished, strict=True)]
    # The gap's divisor has this floor, since the objective at lambda 0 can be 0.
    allowed = [value + min(ACCURACIES) * max(value, 1e-9 * least[-1]) for value in least]

    def seconds(name: str) -> float:
        accurate = (
            run.seconds
            for run in record.attempts.get(name, [])
            if run.objectives
            and (run.gap or 0) <= min(ACCURACIES)
            and all(value <= limit for value, limit in zip(run.objectives, allowed, strict=True))
        )
        return min(accurate, default=math.inf)

    return PathTimes(seconds(WHOLE), seconds(GIVEN), seconds(COLD))
