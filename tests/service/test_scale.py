"""Folds on other workers, short jobs beside long ones, memory, and refits."""

import signal

import httpx
import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013

from app.local.child import wait_until
from app.local.stack import NETLASSO
from tests.conftest import isolated_stack
from tests.service.jobs import (
    WAIT,
    as_csv,
    diagnose,
    download,
    ended,
    fit,
    is_solving,
    items,
    ok,
    refusal,
    slow_spec,
    submit,
    until,
    uploads,
)

WORKER_BYTES = 2**28
RUNNING_SUBTASKS = "SELECT count(*) FROM tasks WHERE kind = 'subtask' AND state = 'running'"


@pytest.fixture(scope="module")
def stack(services):
    with isolated_stack(services, threads=1, worker_memory_bytes=WORKER_BYTES) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    with httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as client:
        yield client


def query(stack, text, *parameters):
    with psycopg.connect(stack.database_url) as database:
        return database.execute(text, parameters).fetchone()[0]


def sales(client, n, n_features=2):
    random = np.random.default_rng(0)
    place, values = random.random((n, 2)), random.normal(size=(n, n_features))
    price = 2.0 * (place[:, 0] > 0.5) * values[:, 0] + np.cos(2 * values[:, 1]) + random.normal(0, 0.3, n)
    features = [f"x{j}" for j in range(n_features)]
    table = as_csv(["lat", "long", *features, "price"], np.column_stack([place, values, price]).round(4))
    return {
        "dataset": ok(client.post("/v1/datasets", content=table), 201)["id"],
        "graph": {"latitude": "lat", "longitude": "long"},
        "target": "price",
        "features": features,
    }


def test_short_work_does_not_wait_behind_long_jobs(client):
    slow, chain = slow_spec(client) | {"lambda": [30.0] * 100}, uploads(client)
    running = until(client, ok(submit(client, slow), 202), is_solving)
    waiting = ok(submit(client, slow), 202)
    short = fit(client, chain)
    assert ok(diagnose(client, short, {}, **WAIT), 202)["state"] == "succeeded"
    states = [ok(client.get(f"/v1/jobs/{job['id']}"))["state"] for job in (running, waiting)]
    for job in (waiting, running):
        ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
    assert states == ["running", "queued"]


def test_jobs_wait_rather_than_exceed_the_workers_memory_together(stack, client):
    chain = uploads(client)
    long = until(client, ok(submit(client, slow_spec(client)), 202), is_solving)
    query(stack, "UPDATE jobs SET expected_bytes = %s WHERE id = %s RETURNING id", WORKER_BYTES, long["id"])
    short = ok(submit(client, chain, Prefer="wait=1"), 202)
    ok(client.post(f"/v1/jobs/{long['id']}/cancel"))
    assert (short["state"], ended(client, short)["state"]) == ("queued", "succeeded")


def test_a_job_too_large_for_every_worker_is_refused_with_the_estimate(stack, client):
    spec = sales(client, 2000, n_features=100) | {"graph": {"latitude": "lat", "longitude": "long", "k": 50}}
    problem = refusal(submit(client, spec))
    assert problem["expected_bytes"] > problem["worker_bytes"] == WORKER_BYTES
    assert "GiB" in problem["detail"]

    # As if a larger worker had been there when the job came, and has been gone for long.
    query(stack, "INSERT INTO workers VALUES ('large', now(), 1, 1e12) RETURNING name")
    job = ok(submit(client, spec), 202)
    fit(client, uploads(client))
    query(stack, "DELETE FROM workers WHERE name = 'large' RETURNING name")
    job = ended(client, job)
    assert (job["state"], job["error"]["code"], job["started_at"]) == ("failed", "out_of_memory", None)


def test_a_warm_start_changes_only_the_speed(client):
    random, side = np.random.default_rng(1), 40
    node = np.arange(side**2).reshape(side, side)
    pairs = [
        *zip(node[1:].flat, node[:-1].flat, strict=True),
        *zip(node[:, 1:].flat, node[:, :-1].flat, strict=True),
    ]
    truth = np.column_stack([node.ravel() % side > 20, node.ravel() > 700]) + random.normal(
        0, 0.3, (side**2, 2)
    )

    def labels(values, *extra):
        table = as_csv(["id", "u", "v"], [*([i, *row] for i, row in enumerate(values)), *extra])
        return {"dataset": ok(client.post("/v1/datasets", content=table), 201)["id"]}

    graph = ok(client.post("/v1/graphs", content=as_csv(["source", "target"], pairs)), 201)["id"]
    spec = {"graph": graph, "target": ["u", "v"], "lambda": 1.0}
    first = fit(client, spec | labels(truth))
    # The new labels bring a node of their own, which shifts the others' places.
    spec |= labels(truth + random.normal(0, 1e-4, truth.shape), ["0a", 1, 1])
    cold, warm = fit(client, spec), fit(client, spec | {"warm_start": first["id"]})
    assert warm["result"]["iterations"] < cold["result"]["iterations"]
    assert warm["result"]["objective"] == approx(cold["result"]["objective"], rel=2e-6)
    assert warm["resolved"] == cold["resolved"]

    # A path leaves nothing in the worker's memory, and another width of parameters is no start at all.
    for earlier in ({"lambda": [1.0]}, {"target": "u"}):
        again = fit(client, spec | {"warm_start": fit(client, spec | earlier)["id"]})
        assert again["result"]["objective"] == approx(cold["result"]["objective"], rel=2e-6)
    assert "another graph" in refusal(submit(client, uploads(client) | {"warm_start": first["id"]}))["detail"]
    assert refusal(submit(client, spec | {"warm_start": graph}))["field"] == "warm_start"


@pytest.mark.thorough
def test_folds_fan_out_with_the_same_result_and_no_helper_is_waited_for(stack, client):
    stack.supervisor.start("worker-2", [*NETLASSO, "worker"], env=stack.env)
    first, second = stack.children["worker"], stack.children["worker-2"]
    spec = sales(client, 2000) | {"lambda": "auto", "penalty": "l2"}
    assert wait_until(lambda: "Ready for jobs" in second.log_file.read_text(), 100)

    def outcome(job):
        assert job["state"] == "succeeded", job
        return (
            job["resolved"],
            job["result"]["validation"],
            items(client, job, "path"),
            download(client, job, "nodes"),
        )

    job, workers = ok(submit(client, spec), 202), "SELECT worker FROM {} WHERE state = 'running' LIMIT 1"
    assert wait_until(lambda: query(stack, RUNNING_SUBTASKS), 60, interval=0.005)
    shared = outcome(ended(client, job))

    job = ok(submit(client, spec), 202)
    assert wait_until(lambda: query(stack, RUNNING_SUBTASKS), 60, interval=0.005)
    owner = query(stack, workers.format("jobs"))
    helper = second if owner.split("@")[0] in first.log_file.read_text() else first
    helper.send_signal(signal.SIGSTOP)
    try:
        assert outcome(ended(client, job)) == shared
        assert query(stack, "SELECT attempt FROM jobs WHERE id = %s", job["id"]) == 1
    finally:
        helper.send_signal(signal.SIGCONT)
    assert wait_until(lambda: query(stack, "SELECT count(*) FROM tasks WHERE kind = 'subtask'") == 0, 30)
