"""Every accepted job ends, and commits once, whatever happens to workers and the broker."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import httpx
import psycopg
import pytest
import redis

from app import db
from app.config import Settings
from app.local.child import wait_until
from app.work.store import limit_lock_time
from benchmarks.chaos.faults import frozen, kill_pool
from tests.conftest import isolated_stack
from tests.service.jobs import (
    CHAIN,
    WAIT,
    as_csv,
    diagnose,
    ended,
    fit,
    is_solving,
    ok,
    refusal,
    slow_spec,
    submit,
    until,
    uploads,
)

LEASE_SECONDS = 2


@pytest.fixture(scope="module")
def stack(services):
    """With a Postgres of its own, and leases that run out soon."""
    with isolated_stack(services, lease_seconds=LEASE_SECONDS, database_url=None) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    with httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def chain(client):
    return uploads(client)


@pytest.fixture(scope="module")
def slow(client):
    return slow_spec(client)


@pytest.fixture
def worker(stack):
    """Running again afterwards, or one failed test would leave the others waiting for minutes."""
    child = stack.children["worker"]
    yield child
    if child.process.poll() is not None:
        child.restart()


def query(stack, text, *parameters):
    with psycopg.connect(stack.database_url) as database:
        return database.execute(text, parameters).fetchone()


def attempts(stack, job):
    """How many there were, and how many of them count against the job."""
    return query(stack, "SELECT attempt, lost_attempts FROM jobs WHERE id = %s", job["id"])


def solving_attempt(stack, client, job, number):
    return until(client, job, lambda _: attempts(stack, job)[0] == number) and until(client, job, is_solving)


def assert_committed_once(stack, job):
    assert job["result"] is not None, job
    strays = "SELECT count(*) FROM result_nodes LEFT JOIN jobs USING (result_id) WHERE id IS NULL"
    assert query(stack, strays) == (0,)
    own = "SELECT count(*) FROM result_clusters JOIN jobs USING (result_id) WHERE id = %s"
    assert query(stack, own, job["id"]) == (job["result"]["n_clusters"],)


def test_a_job_survives_a_killed_worker_and_outlasts_its_lease(stack, client, worker, slow):
    job = until(client, ok(submit(client, slow | {"time_limit": 2}), 202), is_solving)
    worker.send_signal(signal.SIGKILL)
    worker.restart()
    assert_committed_once(stack, ended(client, job))
    assert attempts(stack, job) == (2, 1)


@pytest.mark.thorough
def test_a_job_that_kills_its_process_three_times_fails_with_the_cause(stack, client, worker, slow, chain):
    job = ok(submit(client, slow), 202)
    for attempt in (1, 2, 3):
        solving_attempt(stack, client, job, attempt)
        kill_pool(worker)
    job = ended(client, job)
    assert (job["state"], job["error"]["code"]) == ("failed", "worker_lost")
    assert attempts(stack, job) == (3, 3)
    fit(client, chain)


@pytest.mark.thorough
def test_a_frozen_worker_that_wakes_cannot_commit(stack, client, worker, slow, chain):
    job = until(client, ok(submit(client, slow | {"time_limit": 1.5}), 202), is_solving)
    with frozen(worker):
        rival = stack.supervisor.start("rival", worker.command, **worker.options)
        finished = ended(client, job)
        rival.stop()
    # The woken worker runs this only after it has given up the job that it held.
    fit(client, chain)
    assert ended(client, job) == finished
    assert_committed_once(stack, finished)


def test_a_worker_frozen_just_before_its_commit_does_not_fail_the_job(stack, client, worker, slow):
    job = until(client, ok(submit(client, slow | {"time_limit": 1}), 202), is_solving)
    blocked = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with psycopg.connect(stack.database_url) as database:
        # This lock lets the heartbeat pass, but not the update that ends the job.
        database.execute("SELECT FROM jobs WHERE id = %s FOR KEY SHARE", [job["id"]])
        assert wait_until(lambda: query(stack, blocked) == (1,), 60)
        with frozen(worker):
            database.rollback()
            time.sleep(1.2 * LEASE_SECONDS)
    assert_committed_once(stack, ended(client, job))


@pytest.mark.thorough
def test_a_stopped_worker_hands_its_job_back_and_logs_only_json(stack, client, worker, slow, chain):
    earlier = len(worker.log_file.read_text())
    fit(client, chain)
    job = until(client, ok(submit(client, slow), 202), is_solving)
    worker.stop()
    assert worker.process.returncode == 0
    lines = [json.loads(line) for line in worker.log_file.read_text()[earlier:].splitlines()]
    assert not [line for line in lines if line["level"] == "info" and "run_work" in line["event"]]
    assert ok(client.get(f"/v1/jobs/{job['id']}"))["state"] == "queued"
    assert ok(client.get("/readyz"), 503)["workers"] == 0
    worker.restart()
    solving_attempt(stack, client, job, 2)
    assert attempts(stack, job) == (2, 0)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))


def test_jobs_lost_in_a_flush_of_redis_are_sent_again(stack, client, slow, chain):
    blocker = until(client, ok(submit(client, slow), 202), is_solving)
    jobs = [ok(submit(client, chain), 202) for _ in range(3)]
    with redis.Redis.from_url(stack.broker_url.replace("redis+socket", "unix")) as broker:
        broker.flushall()
    ok(client.post(f"/v1/jobs/{blocker['id']}/cancel"))
    for job in jobs:
        assert_committed_once(stack, ended(client, job))
        assert attempts(stack, job) == (1, 0)


def test_jobs_are_accepted_while_redis_hangs_or_is_down(stack, client, chain):
    broker = stack.children["redis"]
    with frozen(broker):
        first = ok(submit(client, chain), 202)
        assert ok(client.get("/readyz"), 503)["broker"] is False
    broker.stop()
    second = ok(submit(client, chain), 202)
    broker.restart()
    assert [ended(client, job)["state"] for job in (first, second)] == ["succeeded"] * 2


def test_a_worker_whose_job_ends_while_redis_hangs_takes_the_next(stack, client, slow, chain):
    job = until(client, ok(submit(client, slow), 202), is_solving)
    with frozen(stack.children["redis"]):
        ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
        time.sleep(2)  # Longer than a worker waits for Redis.
    fit(client, chain)


def test_a_frozen_postgres_costs_a_running_job_nothing(stack, client, slow):
    job = until(client, ok(submit(client, slow), 202), is_solving)
    with frozen(stack.children["postgres"]):
        time.sleep(1.2 * LEASE_SECONDS)
    time.sleep(LEASE_SECONDS / 2)
    assert attempts(stack, job) == (1, 0)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))


@pytest.mark.parametrize("table", ["dataset_chunks", "results"], ids=["loading", "storing"])
def test_a_restart_of_postgres_costs_a_job_no_attempt(stack, client, worker, slow, table):
    spec = slow | {"time_limit": 0.2}
    blocked = "SELECT count(*) FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
    # The API reads both tables before it accepts the job.
    with frozen(worker):
        job = ok(submit(client, spec), 202)
        holder = psycopg.connect(stack.database_url)
        holder.execute(f"LOCK {table}")
    with closing(holder):
        assert wait_until(lambda: query(stack, blocked, table) == (1,), 60)
        stack.children["postgres"].restart()
    assert wait_until(lambda: client.get("/readyz").is_success, 60)
    assert_committed_once(stack, ended(client, job))
    assert attempts(stack, job) == (1, 0)


def test_a_full_disk_is_named_at_once(stack, client, chain):
    with psycopg.connect(stack.database_url, autocommit=True) as database:
        database.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
        )
        try:
            for table in ("results", "graphs"):
                database.execute(f"CREATE TRIGGER no BEFORE INSERT ON {table} EXECUTE FUNCTION no_room()")
            job = ok(submit(client, chain, **WAIT), 202)
            upload = refusal(client.post("/v1/graphs", content=CHAIN), 503)
        finally:
            database.execute("DROP FUNCTION no_room CASCADE")
    assert (job["error"]["code"], attempts(stack, job)) == ("out_of_disk", (1, 0))
    assert "disk is full" in upload["detail"]


@pytest.mark.thorough
def test_diagnostics_are_handed_back_retried_and_stopped_like_jobs(stack, client, worker):
    edges = as_csv(["source", "target"], ((i, i + 1) for i in range(100_000)))
    job = fit(client, uploads(client, edges, "id,y\n0,0\n9,1\n"))
    task = ok(diagnose(client, job, {"n_suggestions": 1000}), 202)

    def standing():
        return query(stack, "SELECT state, attempt, lost_attempts FROM tasks WHERE id = %s", task["id"])

    assert wait_until(lambda: standing() == ("running", 1, 0), 60)
    assert refusal(client.get(f"/v1/jobs/{job['id']}/diagnostics/clusters"), 409)["state"] == "running"
    worker.stop()
    assert standing() == ("queued", 1, 0)
    worker.restart()
    assert wait_until(lambda: standing() == ("running", 2, 0), 60)
    kill_pool(worker)
    assert wait_until(lambda: standing() == ("running", 3, 1), 60)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.get, f"/v1/jobs/{job['id']}/diagnostics", headers=WAIT)
        # The one worker can take these only once it has dropped those that they replace.
        quick = ok(diagnose(client, job, {"n_suggestions": 1}, **WAIT), 202)
        assert ok(waiting.result()) == quick
    assert (quick["state"], standing()) == ("succeeded", None)


def test_a_transaction_that_froze_counts_as_a_lost_database_and_not_as_a_bug(stack, monkeypatch):
    monkeypatch.setattr(db, "settings", lambda: Settings(database_url=stack.database_url))
    engine = db.engine.__wrapped__()
    with engine.connect() as connection:
        limit_lock_time(connection, timedelta(milliseconds=50))
        time.sleep(0.5)
        with pytest.raises(db.AWAY, match="idle-in-transaction"):
            connection.commit()
    engine.dispose()
