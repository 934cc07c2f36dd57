"""Solves on a real Dask cluster, beside CVXPY and one machine."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster, Lock

import solver
from tests.solver import oracle
from tests.solver.problems import LOSSES, SHAPES, TERMS, TWISTS, chain, problem_with, random_problem

PENALTIES = ["l2", "l1", "laplacian", "elastic"]


def cluster_of(n_workers, *, processes):
    options = {
        "threads_per_worker": 1,
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
        "protocol": "tcp",
    }
    return LocalCluster(n_workers=n_workers, processes=processes, **options)


@pytest.fixture(scope="module")
def dask():
    with cluster_of(3, processes=False) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def check(problem, lam, dask, **settings):
    found, alone = (
        solver.solve(problem, lam, tolerance=1e-5, client=each, **settings) for each in (dask, None)
    )
    assert found.converged
    assert np.array_equal(np.isnan(found.x), np.isnan(alone.x))
    assert found.objective == pytest.approx(oracle.objective_at(problem, lam, found.x), rel=1e-9, abs=1e-12)
    assert found.objective * (1 - found.gap) <= alone.objective * (1 + 1e-9)
    graph = problem.graph
    is_equal = (found.x[graph.source] == found.x[graph.target]).all(axis=1)
    pieces = solver.Graph(graph.n_nodes, graph.source[is_equal], graph.target[is_equal]).components()
    inside = found.clusters >= 0
    assert (
        len(set(zip(pieces[inside], found.clusters[inside], strict=True)))
        == found.n_clusters
        == len(set(pieces[inside]))
    )
    return found


@pytest.mark.parametrize(("number", "loss"), list(enumerate(LOSSES)))
def test_every_loss_has_a_proven_gap(dask, number, loss):
    terms = list(TERMS)[(number + 2) % len(TERMS)]
    problem, lam = problem_with(loss, PENALTIES[number % 3], terms, 1, number)
    found = check(problem, lam, dask, method="admm" if number % 4 == 3 else "auto")
    assert found.objective * (1 - found.gap) <= oracle.optimum(problem, lam) * (1 + 1e-9)


@pytest.mark.parametrize(("number", "twist"), list(enumerate(TWISTS)))
def test_few_labels_and_many_components(dask, number, twist):
    penalty = solver.Elastic(0.3) if number == 0 else solver.L2()
    check(*random_problem(SHAPES[(number + 1) % 3], twist, 2, penalty=penalty), dask)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("penalty", PENALTIES[:3])
@pytest.mark.parametrize("loss", LOSSES)
def test_all_pairings(dask, loss, penalty, seed):
    check(*problem_with(loss, penalty, ["ridge", "all", "l1"][seed], seed % 2 * 2, seed), dask)


def test_shards_without_labels_of_their_own_and_a_warm_start(dask):
    problem = solver.Problem(chain(300), solver.Rows([0, 1, 2, 3], [0.0, 1, 5, 6]))
    found = check(problem, 0.5, dask)
    assert solver.solve(problem, 0.5, client=dask, warm_start=found).objective == pytest.approx(
        found.objective, rel=1e-5
    )
    assert solver.solve(problem, 0.0, client=dask).x[[1, 299], 0] == pytest.approx([1, 6], abs=1e-3)


def endless():
    random = np.random.default_rng(0)
    rows = solver.Rows(np.arange(20_000), random.normal(size=20_000), random.normal(size=(20_000, 2)))
    return solver.Problem(chain(20_000), rows, ridge=0.01)


def test_progress_cancel_and_time_limit(dask):
    settings = solver.Settings(tolerance=1e-300, client=dask)
    cancelled = solver.solve(
        endless(), 30.0, settings=settings, callback=lambda progress: progress.gap is not None
    )
    assert (cancelled.stop_reason, cancelled.gap < 1) == ("cancelled", True)
    assert solver.solve(endless(), 30.0, settings=settings, time_limit=0.3).stop_reason == "time_limit"


def test_a_solve_that_waits_for_its_turn_can_be_cancelled(dask):
    with dask.as_current(), Lock("netlasso-shards"):
        waiting = solver.solve(endless(), 30.0, client=dask, callback=lambda _: True)
    assert (waiting.stop_reason, waiting.iterations, waiting.gap) == ("cancelled", 0, np.inf)


def test_what_shards_cannot_do_is_refused(dask):
    problem = solver.Problem(chain(9), solver.Rows([0, 8], [0.0, 1]))
    for settings, said in (
        ({"method": "cuts"}, "only primal_dual and admm"),
        ({"shards": 4}, "has 3 workers"),
    ):
        with pytest.raises(solver.ProblemError, match=said):
            solver.solve(problem, 1.0, client=dask, **settings)


@pytest.mark.thorough
def test_a_dead_worker_ends_the_solve_and_not_the_cluster():
    with cluster_of(2, processes=True) as cluster, Client(cluster, set_as_default=False) as client:
        victims = [max(client.run(os.getpid).values())]

        def kill(progress):
            if progress.gap is not None and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with pytest.raises(solver.ShardLostError):
            solver.solve(endless(), 30.0, client=client, tolerance=1e-300, callback=kill)
        time.sleep(1)
        client.wait_for_workers(2)
        assert solver.solve(endless(), 0.1, client=client, tolerance=1e-3).converged


COORDINATOR = """
import os, sys
from distributed import Lock, Client
import solver
from tests.solver.test_shards import endless

def die(progress):
    if progress.gap is not None:
        os._exit(9)

solver.solve(endless(), 30.0, client=Client(sys.argv[1]), tolerance=1e-300, callback=die)
"""


@pytest.mark.thorough
def test_a_dead_coordinator_does_not_keep_the_cluster():
    with cluster_of(2, processes=True) as cluster, Client(cluster, set_as_default=False) as client:
        assert subprocess.run([sys.executable, "-c", COORDINATOR, cluster.scheduler_address]).returncode == 9
        assert solver.solve(endless(), 0.1, client=client, tolerance=1e-3).converged
