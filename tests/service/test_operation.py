"""Logs, metrics and limits, on one stack with keys, a password and low limits."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.local.child import wait_until
from tests.conftest import isolated_stack
from tests.service.jobs import diagnose, fit, ok, predict, refusal, submit, uploads

KEY, READ_KEY, WRONG_KEY, PASSWORD = "secret-write", "secret-read", "secret-wrong", "secret-password"
JSON = {"Content-Type": "application/json"}
LIMITS = {
    "max_queued_jobs": 3,
    "max_predict_rows": 4,
    "max_lambdas": 5,
    "max_spec_bytes": 2000,
    "max_json_bytes": 5000,
    "max_nesting": 10,
    "max_read_seconds": 1,
}


@pytest.fixture(scope="module")
def stack(services):
    url = services.new_database().replace("@", f":{PASSWORD}@")
    with isolated_stack(services, database_url=url, api_keys=[KEY], read_keys=[READ_KEY], **LIMITS) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    headers = {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def chain(client):
    return uploads(client)


@pytest.fixture(scope="module")
def job(client, chain):
    return fit(client, chain)


def logged(stack, name, **wanted):
    """The lines that have these fields, once there is one. Every line has to be JSON."""

    def lines():
        whole = stack.children[name].log_file.read_text().split("\n")[:-1]
        return [line for line in map(json.loads, whole) if wanted.items() <= line.items()]

    assert wait_until(lines, 10)
    return lines()


def scrape(client):
    """A function from a name and some labels to the sum of those samples."""
    text = client.get("/metrics", headers={"Authorization": f"Bearer {READ_KEY}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return lambda name, **labels: sum(
        each.value
        for each in samples
        if each.name == f"netlasso_{name}" and labels.items() <= each.labels.items()
    )


def test_a_request_s_id_leads_to_its_job_and_the_job_s_to_the_worker(stack, client, chain):
    response = submit(client, chain, **{"X-Request-ID": 'trace-"1', "Prefer": "wait=110"})
    assert response.headers["x-request-id"] == 'trace-"1'
    job_id = ok(response, 202)["id"]
    [line] = logged(stack, "api", request_id='trace-"1')
    assert (line["job_id"], line["method"], line["path"], line["status"]) == (job_id, "POST", "/v1/jobs", 202)
    assert logged(stack, "worker", job_id=job_id)[0]["attempt"] == 1

    for path, named in [(f"/v1/jobs/{job_id}/nodes", job_id), ("/healthz", None)]:
        request_id = client.get(path, headers={"X-Request-ID": "x" * 201}).headers["x-request-id"]
        assert re.fullmatch("[0-9a-f]{32}", request_id)
        assert [line.get("job_id") for line in logged(stack, "api", request_id=request_id)] == [named]


def test_no_key_or_password_reaches_a_log(stack, client, job):
    for key in (KEY, READ_KEY, WRONG_KEY):
        for headers in [{"Authorization": f"Bearer {key}"}, {"Authorization": key}, {"Cookie": key}]:
            client.get("/v1/jobs", params={"key": key, "limit": key}, headers=headers)
            client.post("/v1/jobs", json={key: key}, headers=headers)
        upgrade = {"Connection": "Upgrade, close", "Upgrade": "websocket"}
        httpx.get(f"{stack.url}/v1/jobs", params={"key": key}, headers=upgrade, trust_env=False)
    for key in (KEY, READ_KEY, PASSWORD):
        client.get(f"/v1/jobs/{key}", headers={"X-Request-ID": key})
    logged(stack, "api", request_id=client.get("/healthz").headers["x-request-id"])
    assert len(logged(stack, "api", path="/v1/jobs/***")) == 3
    for child in stack.children.values():
        assert "secret-" not in child.log_file.read_text()


def test_passwords_are_hidden_in_libraries_lines_in_warnings_and_in_a_crash(stack):
    urls = {
        "NETLASSO_DATABASE_URL": "postgresql://me@/db?password=secret-1&host=/nowhere",
        "NETLASSO_BROKER_URL": "redis+socket://:secret-%22%402@/nowhere",
    }
    program = (
        "import logging, sys, warnings, app.logs; app.logs.configure(); text = sys.argv[1];"
        "logging.getLogger('kombu').error('At %s', text); warnings.warn(text); raise OSError(text)"
    )
    command = [sys.executable, "-c", program, " ".join([*urls.values(), 'secret-"@2'])]
    log = subprocess.run(command, env=stack.env | urls, capture_output=True, text=True).stderr
    assert [json.loads(line)["level"] for line in log.splitlines()] == ["error", "warning", "critical"]
    assert "secret-" not in log
    assert "redis+socket://:***@/nowhere" in log


def test_metrics_count_outcomes_and_do_not_fall_when_a_job_is_deleted(client, chain):
    before, job = scrape(client), fit(client, chain)
    ended = scrape(client)
    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    for after in (ended, scrape(client)):
        for name, labels in [
            ("jobs_ended_total", {}),
            ("job_wait_seconds_count", {}),
            ("job_run_seconds_bucket", {"le": "300.0"}),
        ]:
            assert after(name, state="succeeded", **labels) == before(name, state="succeeded", **labels) + 1
        assert after("job_run_seconds_sum") == pytest.approx(ended("job_run_seconds_sum"))
        assert after("job_run_seconds_sum") > before("job_run_seconds_sum")
    assert [after(name) for name in ("workers", "database_up", "broker_up", "queue_depth")] == [1, 1, 1, 0]
    assert after("http_requests_total", method="DELETE", route="/v1/jobs/{job_id}", status="204") == 1


def test_a_batch_and_a_path_may_reach_their_limits_but_not_pass_them(client, chain, job):
    url = f"/v1/jobs/{job['id']}/predict"
    assert len(ok(predict(client, job, *[{"node": "a"}] * 4))["predictions"]) == 4
    assert len(ok(client.post(url, content="id\n" + "a\n" * 4))["predictions"]) == 4
    for response in (
        predict(client, job, *[{"node": "a"}] * 5),
        client.post(url, content="id\n" + "a\n" * 5),
    ):
        assert "NETLASSO_MAX_PREDICT_ROWS" in refusal(response, 413)["detail"]
    assert fit(client, chain | {"lambda": [1, 2, 3, 4, 5]})["result"]["n_steps"] == 5
    assert "NETLASSO_MAX_LAMBDAS" in refusal(submit(client, chain | {"lambda": [1] * 6}))["detail"]


def test_a_reader_that_takes_too_long_is_stopped_and_stores_nothing(client, stack):
    before = ok(client.get("/v1/graphs"))
    edges = "".join(f"n{i},n{i + 1}\n" for i in range(100_000))
    with psycopg.connect(stack.database_url) as holder:
        holder.execute("LOCK graph_chunks")
        problem = refusal(client.post("/v1/graphs", content=edges), 413)
    assert "NETLASSO_MAX_READ_SECONDS" in problem["detail"]
    assert ok(client.get("/v1/graphs")) == before


@pytest.mark.parametrize(
    ("path", "limit"),
    [("/v1/jobs", 2000), ("{job}/diagnostics", 2000), ("{job}/predict", 5000), ("/v1/datasets", 5000)],
)
def test_json_that_is_too_large_or_too_deep_is_refused(client, job, path, limit):
    url, large = path.format(job=f"/v1/jobs/{job['id']}"), json.dumps({"nodes": ["x" * limit]}).encode()
    for content in (large, iter([large[:1000], large[1000:]])):
        assert refusal(client.post(url, content=content, headers=JSON), 413)["limit"] == limit
    for inside, is_too_deep in [
        ("[" * 1900, True),
        ("[" * 10 + "]" * 10, True),
        ('["\\"' + "[" * 50 + '"]', False),
    ]:
        problem = refusal(client.post(url, content=f'{{"nodes": {inside}}}', headers=JSON))
        assert ("NETLASSO_MAX_NESTING" in problem["detail"]) == is_too_deep


def test_a_spec_that_is_not_utf_8_is_refused_with_the_cause(client):
    assert (
        "'utf-8' codec"
        in refusal(client.post("/v1/jobs", content=b'{"name": "\xeb"}', headers=JSON))["detail"]
    )


def test_without_a_worker_the_queue_fills_and_polls_follow_each_change(stack, client, chain, job):
    """It stops the worker, so it comes last."""
    stack.children["worker"].stop()
    cancelled_before = scrape(client)("jobs_ended_total", state="cancelled")
    first = ok(submit(client, chain, **{"Idempotency-Key": "first"}), 202)
    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(lambda _: submit(client, chain), range(12)))
    assert sorted(response.status_code for response in responses) == [202] * 2 + [429] * 10
    full = submit(client, chain)
    assert (refusal(full, 429)["limit"], full.headers["retry-after"]) == (3, "10")
    assert ok(submit(client, chain, **{"Idempotency-Key": "first"}), 202)["id"] == first["id"]
    ok(diagnose(client, job, {}), 202)
    metric = scrape(client)
    assert [metric("queue_depth", queue=queue) for queue in ("jobs", "tasks")] == [3, 1]
    assert (metric("workers"), metric("queue_age_seconds", queue="jobs") > 0) == (0, True)

    # Other clients' polls are always under way, and their reads must not answer this client's.
    urls = [f"/v1/jobs/{first['id']}"]

    def keep_polling():
        with suppress(IndexError):
            while True:
                assert client.get(urls[-1]).status_code in (200, 404)

    with ThreadPoolExecutor(4) as pool:
        pollers = [pool.submit(keep_polling) for _ in range(4)]
        try:
            for _ in range(8):
                ok(client.post(f"{urls[-1]}/cancel"))
                assert ok(client.get(urls[-1]))["state"] == "cancelled"
                client.delete(urls[-1])
                refusal(client.get(urls[-1]), 404)
                urls.append(submit(client, chain).headers["location"])
            client.delete(urls[-1])
        finally:
            urls.clear()
    assert [poller.result() for poller in pollers] == [None] * 4
    assert scrape(client)("jobs_ended_total", state="cancelled") == cancelled_before + 9
