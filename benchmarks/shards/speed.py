"""Two one-thread shards beside one thread. Both times include all preparation."""

import math

import psutil

import solver
from benchmarks.adapters.netlasso import problem_of
from benchmarks.figures import Figure, timed
from benchmarks.shards.cases import PLANAR, POWER_LAW, warm_cluster, warm_up

_REPETITIONS = 2


def _bytes_sent() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def measure(seed: int) -> list[Figure]:
    figures = []
    warm_up(None)
    with warm_cluster(2) as client:
        for case, speedup in ((PLANAR, 1.6), (POWER_LAW, 1.2)):
            instance = case.instance(seed)
            before, one_thread, seconds = _bytes_sent(), math.inf, math.inf
            for _ in range(_REPETITIONS):
                alone, taken = timed(solver.solve, problem_of(instance), case.lam, threads=1)
                one_thread = min(one_thread, taken)
                shared, taken = timed(solver.solve, problem_of(instance), case.lam, client=client)
                seconds = min(seconds, taken)
            sent, what = (_bytes_sent() - before) / _REPETITIONS, f"{case.graph}, {instance.n_edges:,} edges"
            difference = abs(shared.objective / alone.objective - 1)
            figures += [
                Figure(f"{what}: one thread", one_thread, "s", seconds, "two shards", at_least=speedup),
                Figure(
                    f"{what}: steps of two shards",
                    shared.iterations,
                    "",
                    alone.iterations,
                    "one machine",
                    at_most=1.2,
                ),
                Figure(f"{what}: relative difference of the objectives", difference, "", at_most=1e-6),
                Figure(f"{what}: bytes sent, parts and answers included", sent / 1e6, "MB"),
            ]
    return figures
