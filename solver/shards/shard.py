"""The Dask actor that solves one part."""

import math
import time
from typing import NamedTuple

import numpy as np
from distributed import get_worker

from solver.arrays import Floats, Longs, aligned_zeros, pad
from solver.graphs.clusters import close_edges
from solver.graphs.halo import Halo
from solver.kernels.blas import one_blas_thread
from solver.kernels.team import Team
from solver.methods import admm, primal_dual
from solver.methods.base import Start, Task
from solver.methods.certificate import Certificate
from solver.methods.monitor import Monitor
from solver.problems.solution import Progress, StopReason
from solver.shards.links import Links
from solver.shards.parts import Part, as_problem

# A coordinator that has been silent this long is dead, and its solve would keep the workers from the next.
_PATIENCE_SECONDS = 60.0


class Outcome(NamedTuple):
    """`x` and `clusters` are those of the shard's own nodes."""

    x: Floats
    clusters: Longs
    certificate: Certificate
    iterations: int


class _Vote(Monitor):
    """All shards stop once any has been told to, or has waited too long to be polled again."""

    halo: Halo
    is_told = False
    polled_at = math.inf

    def should_stop(self) -> bool:
        is_abandoned = time.monotonic() > self.polled_at + _PATIENCE_SECONDS
        if self.interruption is None and self.halo.max(self.is_told or is_abandoned):
            self.interruption = StopReason.cancelled
        return self.interruption is not None


class Shard:
    """Dask runs its plain methods on one thread, and `poll` beside them."""

    def __init__(self, rank: int, size: int, tolerance: float) -> None:
        self._worker = get_worker()
        self._rank, self._size, self._monitor = rank, size, _Vote(tolerance, None, None)
        self._waiting: list[tuple[Part, Floats | None]] = []

    def load(self, part: Part, start: Floats | None) -> str:
        """Returns where the other shards can reach it."""
        self._waiting.append((part, start))
        self._links = Links(self._worker, self._rank, self._size)
        return self._links.listen()

    async def poll(self, must_stop: bool) -> Progress:
        self._monitor.is_told |= must_stop
        self._monitor.polled_at = time.monotonic()
        return self._monitor.progress

    def solve(self, addresses: list[str], lam: float, method: str) -> Outcome:
        try:
            self._links.connect(addresses)
            with one_blas_thread(), Team(self._worker.state.nthreads) as team:
                return self._solve(lam, method, team)
        finally:
            self._links.close()

    def _solve(self, lam: float, method: str, team: Team) -> Outcome:
        part, x = self._waiting.pop()
        problem, halo = as_problem(part, self._links)
        del part
        network, self._monitor.halo, start = problem.layout.renumbering.coarse, halo, None
        if x is not None:
            rows = pad(problem.consensus)
            np.copyto(rows[halo.own, : x.shape[1]], x - problem.origin, where=~np.isnan(x))
            halo.refresh(rows)
            start = Start(rows, aligned_zeros(len(network.source), rows.shape[1]), None)
        run = admm.run if method == "admm" else primal_dual.run
        answer = run(Task.of(problem, lam * network.capacity, start, team, self._monitor))
        clusters = halo.sets(network, close_edges(network, problem.as_returned(answer.x), 0.0)).numbers()
        x = answer.x[halo.own, : len(problem.origin)] + problem.origin
        return Outcome(x, clusters[halo.own], answer.certificate, self._monitor.iterations)
