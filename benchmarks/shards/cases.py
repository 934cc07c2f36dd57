"""What the benchmarks of shards solve, and on what."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, LocalCluster

import solver
from benchmarks.adapters.netlasso import problem_of
from benchmarks.cases import Case
from benchmarks.kinds import REGRESSION

PLANAR = Case(REGRESSION, "planar", 360_000, 4, 100, 0.3)
POWER_LAW = Case(REGRESSION, "powerlaw", 400_000, 4, 100, 0.1)


def warm_up(client: Client | None) -> None:
    solver.solve(problem_of(PLANAR._replace(n_nodes=2000).instance(0)), PLANAR.lam, client=client, threads=1)


@contextmanager
def warm_cluster(n_workers: int) -> Iterator[Client]:
    options = {
        "threads_per_worker": 1,
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
        "memory_limit": 0,
    }
    with (
        LocalCluster(n_workers=n_workers, **options) as cluster,
        Client(cluster, direct_to_workers=True) as client,
    ):
        warm_up(client)
        yield client
