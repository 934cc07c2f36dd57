"""Hands out a problem's parts, watches the shards, and puts their answers together."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from distributed import Client, Lock

from solver.arrays import Floats, Ints
from solver.errors import ProblemError, ShardLostError
from solver.methods.certificate import Certificate
from solver.methods.monitor import Monitor
from solver.problems.problem import Problem
from solver.problems.solution import StopReason
from solver.shards.partition import Partition
from solver.shards.parts import parts_of
from solver.shards.shard import Outcome, Shard

_POLL_SECONDS, _CHECK_SECONDS = 0.1, 2.0
# For the scheduler to hear of a death that a shard has noticed.
_GRACE_SECONDS = 1.0


def solve_on_shards(
    client: Client,
    count: int | None,
    problem: Problem,
    lam: float,
    method: str,
    monitor: Monitor,
    start: Floats | None,
) -> tuple[Floats, Ints, Certificate]:
    """The parameters, a number from 0 for each cluster, and the proof, in the caller's order of nodes."""
    workers = sorted(client.nthreads())
    if not workers or (count or 0) > len(workers):
        raise ProblemError(f"shards is {count or 'open'}, but the Dask cluster has {len(workers)} workers.")
    partition = Partition.of(problem.graph, problem.rows.node, count or len(workers))
    with client.as_current(), _turn(monitor) as has_turn:
        if not has_turn:
            n_nodes = problem.graph.n_nodes
            unsolved = np.tile(problem.origin, (n_nodes, 1))
            return unsolved, np.arange(n_nodes, dtype=np.int32), Certificate(math.inf, math.inf)
        outcomes = _Shards(client, workers[: len(partition.starts) - 1], monitor).run(
            problem, partition, lam, method, start
        )
    position = partition.position
    x = np.concatenate([each.x for each in outcomes]).take(position, axis=0)
    x[position < 0] = np.nan
    clusters = np.unique(np.concatenate([each.clusters for each in outcomes]), return_inverse=True)[1]
    monitor.iterations += outcomes[0].iterations
    return x, np.where(position < 0, -1, clusters[position]).astype(np.int32), outcomes[0].certificate


@contextmanager
def _turn(monitor: Monitor) -> Iterator[bool]:
    """Two solves that each held some of the workers would wait for one another. A cancel ends the wait."""
    lock = Lock("netlasso-shards")
    while not lock.acquire(timeout=_POLL_SECONDS * 5):
        if monitor.should_stop() and monitor.interruption is StopReason.cancelled:
            yield False
            return
    try:
        yield True
    finally:
        with suppress(OSError, RuntimeError):
            lock.release()


class _Shards:
    def __init__(self, client: Client, workers: Sequence[str], monitor: Monitor) -> None:
        self._client, self._workers, self._monitor = client, workers, monitor
        self._shards: list[Any] = []
        self._next_check = time.monotonic() + _CHECK_SECONDS

    def run(
        self, problem: Problem, partition: Partition, lam: float, method: str, start: Floats | None
    ) -> list[Outcome]:
        arguments = len(self._workers), self._monitor.tolerance
        made = [
            self._client.submit(Shard, rank, *arguments, workers=[worker], actor=True, pure=False)
            for rank, worker in enumerate(self._workers)
        ]
        try:
            self._shards, addresses = self._results(made), []
            if start is not None:
                start = start[np.argsort(partition.position)[np.count_nonzero(partition.position < 0) :]]
            for rank, part in enumerate(parts_of(problem, partition)):
                own = None if start is None else start[part.starts[rank] : part.starts[rank + 1]]
                addresses += self._results([self._shards[rank].load(part, own)])
            del part
            return self._results(
                [shard.solve(addresses, lam, method) for shard in self._shards], is_polled=True
            )
        except BaseException:
            for shard in self._shards:
                with suppress(Exception):
                    shard.poll(True).result(_POLL_SECONDS)
            raise
        finally:
            self._shards.clear()
            for future in made:
                future.release()

    def _results(self, futures: Sequence[Any], *, is_polled: bool = False) -> list[Any]:
        asked = None
        try:
            while waiting := [future for future in futures if not future.done()]:
                # A shard that has failed ends the wait at once.
                for future in (future for future in futures if future.done()):
                    future.result()
                must_stop = self._monitor.should_stop()
                if is_polled and (asked is None or asked.done()):
                    if asked is not None:
                        self._monitor.report(gap=asked.result().gap)
                    asked = self._shards[0].poll(must_stop)
                if time.monotonic() > self._next_check:
                    self._require_all()
                with suppress(TimeoutError):
                    waiting[0].result(_POLL_SECONDS)
            return [future.result() for future in futures]
        except OSError as error:
            # The others lose their links when one fails, so its own error says more.
            time.sleep(_GRACE_SECONDS)
            for future in (future for future in futures if future.done()):
                with suppress(OSError):
                    future.result()
            raise ShardLostError(f"A Dask worker was lost during the solve ({error}).") from error

    def _require_all(self) -> None:
        self._next_check = time.monotonic() + _CHECK_SECONDS
        if gone := set(self._workers) - self._client.nthreads().keys():
            raise ShardLostError(f"The Dask worker at {min(gone)} was lost during the solve.")
