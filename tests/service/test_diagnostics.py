"""POST and GET /v1/jobs/{id}/diagnostics"""

import itertools
from uuid import uuid4

import psycopg
import pytest

from tests.service.jobs import (
    WAIT,
    as_csv,
    diagnose,
    download,
    fit,
    items,
    ok,
    refusal,
    slow_spec,
    submit,
    uploads,
)

WEST, EAST = "abcde", "vwxyz"
EDGES = as_csv(
    ["source", "target"],
    [*itertools.combinations(WEST, 2), *itertools.combinations(EAST, 2), ("e", "v"), ("p", "q")],
)
LABELS = {"a": 0.0, "z": 10.0}
TABLE = as_csv(
    ["id", "y", "side", "thirds", "clash", "bare"],
    [
        (node, LABELS.get(node), "=west" if node in WEST else "east", k // 4, "x", "")
        for k, node in enumerate(WEST + EAST)
    ]
    + [("b", None, None, None, "other", "some")],
)


@pytest.fixture(scope="module")
def spec(client):
    return uploads(client, EDGES, TABLE) | {"target": "y"}


@pytest.fixture
def job(client, spec):
    return fit(client, spec)


def findings(client, job, **spec):
    diagnostics = ok(diagnose(client, job, spec, **WAIT), 202)
    assert diagnostics["state"] == "succeeded", diagnostics
    return diagnostics["result"]


def test_two_cliques_and_a_bridge_are_resolved(client, job):
    url = f"/v1/jobs/{job['id']}/diagnostics"
    assert "POST" in refusal(client.get(url), 404)["detail"]
    response = client.post(url)
    assert response.headers["location"] == url
    assert ok(response, 202)["spec"]["partition"] is None
    result = ok(client.get(url, headers=WAIT))["result"]

    assert result["resolved"]
    constants = [result[name] for name in ("K", "L", "condition_number", "spectral_gap")]
    assert constants == pytest.approx([8, 4, 11, 5])
    assert result["verdicts"] == {"unlabeled": 0, "loose": 0, "held": 0, "resolved": 2}
    assert (result["n_clusters"], result["n_labeled"], result["n_left_out"]) == (2, 2, 2)
    assert "2 in all, were left out" in result["message"]
    assert "4 times the pull" in result["clusters"][0]["message"]
    assert not result["bound"]["applies"]
    assert "`sigma`" in result["bound"]["message"]
    suggested = {item["node"]: (item["cluster"], item["loose"]) for item in result["suggestions"]}
    assert suggested.keys() == set("bcdevwxypq")
    assert (suggested["b"], suggested["y"], suggested["p"]) == ((0, False), (1, False), (None, True))


def test_the_bound_says_when_it_is_empty_and_holds_at_the_lambda_that_it_names(client, spec, job):
    bound = findings(client, job, partition="side", sigma=1)["bound"]
    assert bound["applies"]
    assert bound["probability"] > 1
    assert "says nothing" in bound["message"]
    other = fit(client, spec | {"lambda": bound["lambda_95"]})
    there = findings(client, other, partition="side", sigma=1)["bound"]
    assert (there["probability"], there["error"]) == pytest.approx((0.05, bound["error_95"]))


def test_a_column_gives_the_partition_weakest_first(client, job):
    result = findings(client, job, partition="thirds", n_suggestions=3)
    verdicts = [(item["cluster"], item["verdict"], item["n_loose"]) for item in result["clusters"]]
    assert verdicts == [("1", "unlabeled", 4), ("0", "loose", 3), ("2", "loose", 1)]
    assert "do not resolve" in result["message"]
    assert len(result["suggestions"]) == 3
    assert items(client, job, "diagnostics/clusters", limit=2) == result["clusters"]

    findings(client, job, partition="side")
    assert [row["cluster"] for row in download(client, job, "diagnostics/clusters")] == ["'=west", "east"]


def test_a_step_of_a_path_has_its_own_clusters_and_lambda(client, spec):
    job = fit(client, spec | {"lambda": [0.1, 0.3, 100]})

    def at(step, **body):
        return client.post(
            f"/v1/jobs/{job['id']}/diagnostics", params={"step": step}, json=body, headers=WAIT
        )

    last = ok(diagnose(client, job, {}, **WAIT), 202)
    assert (last["spec"]["step"], last["result"]["n_clusters"]) == (2, 1)
    first, second = (ok(at(step, sigma=1), 202)["result"] for step in (0, 1))
    assert first["n_clusters"] == 2
    assert second["bound"]["error"] == pytest.approx(3 * first["bound"]["error"])
    assert refusal(at(3))["field"] == "step"


def test_other_objectives_get_the_flow_test_but_no_bound(client, spec):
    smooth = fit(client, spec | {"penalty": "laplacian"})
    assert refusal(diagnose(client, smooth, {}))["field"] == "partition"
    for job in (smooth, fit(client, spec | {"loss": "logistic"})):
        result = findings(client, job, partition="side", sigma=1)
        assert (result["L"], len(result["suggestions"])) == (4, 10)
        assert "does not apply: it covers only" in result["bound"]["message"]


def test_a_long_list_of_clusters_is_paged(client):
    n = 20_000
    edges = as_csv(["source", "target"], zip(range(n - 1), range(1, n), strict=True))
    job = fit(client, uploads(client, edges, as_csv(["id", "y"], ((i, i % 2 + 0.5) for i in range(n)))))
    result = findings(client, job)
    assert (result["n_clusters"], len(result["clusters"]), result["suggestions"]) == (n, 20, [])
    listed = items(client, job, "diagnostics/clusters", limit=7000)
    assert [item["cluster"] for item in listed] == list(range(n))
    assert (listed[0]["L"], listed[0]["K"], listed[0]["spectral_gap"]) == (None, None, None)
    assert len(download(client, job, "diagnostics/clusters")) == n


def test_the_same_request_is_not_run_twice_and_another_replaces_it(stack, client, job):
    first = ok(diagnose(client, job, {}, **WAIT), 202)
    assert ok(diagnose(client, job, {"n_suggestions": 20}), 202) == first
    second = ok(diagnose(client, job, {"sigma": 2}, **WAIT), 202)
    assert ok(client.get(f"/v1/jobs/{job['id']}/diagnostics")) == second != first

    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert "no job" in refusal(client.get(f"/v1/jobs/{job['id']}/diagnostics"), 404)["detail"]
    with psycopg.connect(stack.database_url) as database:
        for query in ("tasks WHERE id", "task_chunks WHERE task_id"):
            left = database.execute(f"SELECT FROM {query} = ANY(%s)", [[first["id"], second["id"]]])
            assert left.rowcount == 0


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"partition": "sides"}, "partition", "Did you mean 'side'"),
        ({"partition": "clash"}, "partition", "Line 12"),
        ({"partition": "bare"}, "partition", "No labeled node"),
        ({"sigma": 0}, "sigma", "greater than 0"),
        ({"n_suggestions": 1001}, "n_suggestions", "1000"),
        ({"noise": 1}, "noise", "noise"),
    ],
)
def test_bad_requests_are_refused_at_once(client, job, body, field, words):
    problem = refusal(diagnose(client, job, body))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_a_job_needs_results(client):
    refusal(diagnose(client, {"id": uuid4()}, {}), 404)
    job = ok(submit(client, slow_spec(client)), 202)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
    assert refusal(diagnose(client, job, {}), 409)["state"] == "cancelled"


def test_the_download_claims_no_step_of_the_jobs(client):
    job = fit(client, uploads(client) | {"lambda": [0.1, 9], "name": "two"})
    ok(client.post(f"/v1/jobs/{job['id']}/diagnostics?step=0", json={}, headers=WAIT), 202)
    answer = client.get(f"/v1/jobs/{job['id']}/diagnostics/clusters?format=csv")
    assert answer.headers["content-disposition"] == 'attachment; filename="two-diagnostics.csv"'
