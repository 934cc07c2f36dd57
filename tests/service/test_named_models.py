"""Names that point at jobs: over HTTP, in the client and on the command line."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from pytest import approx  # noqa: PT013

from app.client import Client, NetlassoError, ServerError
from app.local.stack import NETLASSO
from benchmarks.lifecycle import promotions
from tests.service.jobs import CHAIN, as_csv, csv_rows, fit, ok, refusal, submit, uploads


@pytest.fixture
def name():
    return f"model-{uuid4().hex[:8]}"


@pytest.fixture
def url(name):
    return f"/v1/models/{name}"


def level(client, value, **spec):
    """The id of a job that predicts `value` everywhere."""
    return fit(client, uploads(client, table=f"id,y\na,{value}\nd,{value}\n") | spec)["id"]


@pytest.fixture(scope="module")
def jobs(client):
    return [level(client, value) for value in (1, 2, 3)]


def promote(client, url, *jobs):
    return [ok(client.put(url, json={"job": job})) for job in jobs][-1]


def cancelled(client, name):
    endless = {"lambda": [0.1 + step / 1000 for step in range(200)], "name": name}
    while True:
        job = ok(submit(client, uploads(client) | endless), 202)
        if client.post(f"/v1/jobs/{job['id']}/cancel").is_success:
            return job["id"]
        client.delete(f"/v1/jobs/{job['id']}")


def test_a_name_answers_as_its_job_does_and_says_which(client, url, jobs):
    promote(client, url, *jobs[:2])
    for table in ("id\nb\n", "id\n" + "b\n" * 30_000):  # The long answer streams.
        answer = client.post(f"{url}/predict", content=table)
        assert ok(answer) == {"job": jobs[1]} | ok(client.post(f"/v1/jobs/{jobs[1]}/predict", content=table))
        assert answer.headers["x-job-id"] == jobs[1]
    answer = client.post(f"{url}/predict?format=csv", content="id\nb\n")
    assert (float(csv_rows(answer)[0]["prediction"]), answer.headers["x-job-id"]) == (approx(2), jobs[1])
    labels = "id,y\nb,5\nc,4\n"
    of_job = ok(client.post(f"/v1/jobs/{jobs[1]}/evaluate", content=labels))
    assert ok(client.post(f"{url}/evaluate", content=labels)) == {"job": jobs[1]} | of_job


def test_rollbacks_go_further_back_and_a_repeated_one_does_not(client, stack, name, url, jobs):
    a, b, c = jobs
    promote(client, url, a, b, c, c)
    assert [ok(client.post(f"{url}/rollback", json={"from": c}))["job"] for _ in range(2)] == [b, b]
    assert refusal(client.post(f"{url}/rollback", json={"from": a}), 409)["job"] == b
    promote(client, url, c)
    assert [ok(client.post(f"{url}/rollback"))["job"] for _ in range(2)] == [b, a]
    assert "no earlier job" in refusal(client.post(f"{url}/rollback"), 409)["detail"]

    history = ok(client.get(url))["history"]
    assert [(each["action"][0], each["job"]) for each in history] == [
        *zip("rrprppp", [a, b, c, b, c, b, a], strict=True)
    ]
    page = ok(client.get(f"{url}/history?limit=4"))
    assert page["items"] + ok(client.get(f"{url}/history?cursor={page['next']}"))["items"] == history
    with psycopg.connect(stack.database_url) as database:
        query = "SELECT job_id::text, version FROM named_models WHERE name = %s"
        assert database.execute(query, [name]).fetchall() == [(a, 7)]


def test_a_served_job_cannot_be_deleted_and_a_deleted_one_is_passed_over(client, name, url, jobs):
    passing = level(client, 9)
    promote(client, url, jobs[0], passing)
    assert refusal(client.delete(f"/v1/jobs/{passing}"), 409)["models"] == [name]
    assert ok(client.post(f"{url}/predict", content="id\nb\n"))["job"] == passing
    promote(client, url, jobs[1])
    assert client.delete(f"/v1/jobs/{passing}").status_code == 204
    model = ok(client.post(f"{url}/rollback"))
    assert model["job"] == jobs[0]
    assert [each["is_deleted"] for each in model["history"]] == [False, False, True, False]
    assert client.delete(url).status_code == 204
    for answer in (client.get(url), client.delete(url), client.post(f"{url}/predict", content="id\nb\n")):
        assert name in refusal(answer, 404)["detail"]


def test_of_a_promotion_and_a_deletion_at_once_exactly_one_happens(client, url):
    with ThreadPoolExecutor(2) as pool:
        for _ in range(5):
            job = level(client, 5)
            calls = (
                pool.submit(client.put, url, json={"job": job}),
                pool.submit(client.delete, f"/v1/jobs/{job}"),
            )
            assert [call.result().status_code for call in calls] in ([200, 409], [422, 204])


def test_what_cannot_be_promoted_is_refused(client, name, url, jobs):
    assert refusal(client.put(url, json={"job": str(uuid4())}))["field"] == "job"
    assert refusal(client.put(url, json={"job": cancelled(client, name)}), 409)["state"] == "cancelled"
    for bad in ("two words", "-x", "x" * 101, uuid4().hex):
        assert refusal(client.put(f"/v1/models/{bad}", json={"job": jobs[0]}))["field"] == "name"
    refusal(client.get(url), 404)


@pytest.mark.parametrize(
    "spec",
    [
        {"graph": {"time": "t"}, "target": "y"},
        {"graph": {"time": "t", "series": "kind"}, "target": ["y", "u"]},
        {
            "graph": {"polygons": "shape"},
            "target": "y",
            "features": ["u"],
            "regions": 2,
            "min_region_size": 4,
        },
        {"graph": {"columns": ["u", "t"], "k": 3}, "target": "kind", "loss": "logistic", "smoothed": ["y"]},
    ],
)
def test_every_kind_of_model_can_be_promoted(client, url, spec):
    square = "POLYGON(({0} 0,{1} 0,{1} 1,{0} 1,{0} 0))"
    rows = ([i, i * 7 % 5, "ab"[i % 2], i / 3, square.format(i, i + 1)] for i in range(16))
    table = as_csv(["t", "u", "kind", "y", "shape"], rows)
    job = fit(client, spec | {"dataset": ok(client.post("/v1/datasets", content=table), 201)["id"]})["id"]
    promote(client, url, job)
    assert len(ok(client.post(f"{url}/predict", content=table))["predictions"]) == 16


def test_names_are_listed_in_pages(client, name, url, jobs):
    for ending in "cab":
        promote(client, f"{url}.{ending}", *jobs[:2])
    found, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = ok(client.get("/v1/models", params=query))
        found, query["cursor"] = found + page["items"], page["next"]
    ours = [(each["name"], each["job"], len(each["history"])) for each in found if name in each["name"]]
    assert ours == [(f"{name}.{ending}", jobs[1], 2) for ending in "abc"]


def test_no_request_fails_or_mixes_models_during_promotions(stack):
    answers, *faults = promotions.measure_at([stack.url], 0, n_promotions=4, n_houses=60)[:4]
    assert answers.value > 0
    assert [each.value for each in faults] == [0, 0, 0]


def test_the_client_takes_names_and_follows_them(client, stack, name, jobs):
    good, _ = level(client, 7, name=name), cancelled(client, name)
    with Client(stack.url) as python:
        assert str(python.job(name).id) == good
        model = python.promote(name, jobs[0])
        assert str(python.job(name).id) == jobs[0]
        assert str(python.promote(name, name).job) == good
        assert model.predict(b"id\nb\n")["prediction"].item() == approx(7)
        assert str(model.refresh().rollback().job) == jobs[0]
        assert model.predict_one(node="b")["prediction"] == approx(1)
        assert name in [each.name for each in python.models()]
        with pytest.raises(ServerError, match=name):
            python.job(name).delete()
        with pytest.raises(NetlassoError, match="cannot name a model"):
            python.model("../jobs")
        graph = python.job(name).resolved["graph"]
        warm = python.fit(b"id,y\na,4\nd,4\n", graph, lambda_=0.1, warm_start=name)
        assert warm.spec["warm_start"] == jobs[0]


def test_the_client_refits_a_list_of_tables_without_a_graph(stack, name):
    first, more = b"id,y\na,1\n", b"id,y\nd,3\n"
    with Client(stack.url) as python:
        earlier = python.fit(first, CHAIN.encode(), lambda_=0.1, name=name)
        job = python.fit([earlier.resolved["dataset"], more], refit=name)
        assert (job.spec["refit"], job.rows().height) == (str(earlier.id), 2)


def test_the_command_line_promotes_and_rolls_back(client, stack, name, url, jobs):
    def run(*words):
        env = os.environ | {"NETLASSO_URL": stack.url}
        return subprocess.check_output([*NETLASSO, "models", *words], env=env, text=True)

    promote(client, url, jobs[0])
    assert jobs[1] in run("promote", name, jobs[1])
    assert jobs[0] in run("rollback", name)
    assert f"rollback  {jobs[0]}" in run("show", name)
    assert name in run("list")
    run("delete", name)
    refusal(client.get(url), 404)
