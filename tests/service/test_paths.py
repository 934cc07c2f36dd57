import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013

from tests.service.jobs import (
    CHAIN,
    WAIT,
    as_csv,
    download,
    fit,
    items,
    ok,
    refusal,
    slow_spec,
    submit,
    until,
    uploads,
)

# Under `squared`, a and b merge at lambda 2, c and d at 4, and the pairs at 21.
STAIRS = "id,y\na,0\nb,1\nc,10\nd,12\n"


@pytest.fixture(scope="module")
def stairs(client):
    return uploads(client, table=STAIRS)


@pytest.fixture(scope="module")
def mixed(client):
    """Nodes with one row, many and none; outside the graph; and unreachable."""
    rng = np.random.default_rng(0)
    columns = (list("aaabdddze"), *rng.uniform(1, 9, (2, 9)), [*rng.uniform(1, 9, 8), ""], [*"pqrppqrq", ""])
    table = as_csv(["id", "u", "v", "y", "kind"], zip(*columns, strict=True))
    return uploads(client, CHAIN + "e,f\n", table)


@pytest.fixture(scope="module")
def slow(client):
    return slow_spec(client)


def is_past_half(job):
    return job["progress"]["fraction"] > 0.5


def test_a_single_lambda_is_a_path_of_one_step(client, stairs):
    job = fit(client, stairs)
    result = job["result"]
    shown = {field: result[field] for field in ("step", "lambda", "objective", "gap", "n_clusters")}
    assert items(client, job, "path") == [shown | {"score": None}]
    assert (result["step"], result["n_steps"], result["lambda_critical"]) == (0, 1, None)
    assert items(client, job, "nodes", step=0) == items(client, job, "nodes")


def test_the_path_runs_from_the_labels_to_consensus(client, stairs):
    job = fit(client, stairs | {"lambda": "path"})
    steps, result = items(client, job, "path"), job["result"]
    assert [step["step"] for step in steps] == list(range(result["n_steps"]))
    assert (steps[0]["lambda"], steps[0]["n_clusters"], steps[-1]["n_clusters"]) == (0, 4, 1)
    assert (np.diff([step["lambda"] for step in steps]) > 0).all()
    assert max(step["gap"] for step in steps) <= 1e-6
    assert result["lambda_critical"] == approx(21, rel=1e-2)
    assert (result["step"], result["lambda"]) == (steps[-1]["step"], steps[-1]["lambda"])
    assert [node["prediction"] for node in items(client, job, "nodes")] == approx([5.75] * 4)
    assert [node["prediction"] for node in items(client, job, "nodes", step=0)] == approx([0, 1, 10, 12])
    assert items(client, job, "path", limit=4) == items(client, fit(client, job["resolved"]), "path") == steps
    assert [float(row["lambda"]) for row in download(client, job, "path")] == [
        step["lambda"] for step in steps
    ]


def test_a_list_is_solved_in_its_order(client, stairs):
    job = fit(client, stairs | {"lambda": [5, 0, 30, 3]})
    steps = items(client, job, "path")
    assert [(step["lambda"], step["n_clusters"]) for step in steps] == [(5, 2), (0, 4), (30, 1), (3, 3)]
    assert [len(items(client, job, "clusters", step=step)) for step in range(4)] == [2, 4, 1, 3]
    assert [edge["fused"] for edge in items(client, job, "edges", step=0)] == [True, False, True]
    assert ok(client.get(f"/v1/jobs/{job['id']}/nodes/a?step=0"))["prediction"] == approx(1.75)
    for query, expected in (("?step=2", 5.75), ("", 1.25)):
        answer = client.post(f"/v1/jobs/{job['id']}/predict{query}", json={"nodes": [{"node": "a"}]})
        assert ok(answer)["predictions"][0]["prediction"] == approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y", "transform": "log"},
        {"target": "y", "features": ["u", "v"]},
        {"target": ["u", "v"]},
        {"target": "kind", "features": ["u"]},
        {"target": "kind", "penalty": "laplacian"},
    ],
    ids=str,
)
def test_a_step_reads_the_same_from_a_chunk_as_from_rows(client, mixed, options):
    alone, first = (fit(client, mixed | options | {"lambda": lambdas}) for lambdas in ([0.3], [0.3, 2]))
    for kind in ("nodes", "rows", "clusters", "edges"):
        assert items(client, first, kind, step=0, limit=2) == items(client, alone, kind)
        assert download(client, first, kind, step=0) == download(client, alone, kind)
    for cluster in (0, 1, 99):
        of_cluster = items(client, first, "nodes", step=0, cluster=cluster, limit=1)
        assert of_cluster == items(client, alone, "nodes", cluster=cluster)
    body = {"nodes": [{"neighbors": [{"node": name} for name in "adez"], "values": {"u": 2, "v": None}}]}
    urls = [f"/v1/jobs/{job['id']}" for job in (alone, first)]
    for answers in (
        [ok(client.post(f"{url}/predict?step=0", json=body)) for url in urls],
        [ok(client.get(f"{url}/nodes/e?step=0")) for url in urls],
    ):
        assert answers[0] == answers[1]
    refusal(client.get(f"{urls[1]}/nodes/nobody?step=0"), 404)


@pytest.mark.parametrize("options", [{"penalty": "laplacian"}, {"penalty": "log", "epsilon": 1}], ids=str)
def test_other_penalties_have_a_path_but_no_critical_lambda(client, stairs, options):
    job = fit(client, stairs | options | {"lambda": "path"})
    assert job["result"]["lambda_critical"] is None
    assert [node["prediction"] for node in items(client, job, "nodes")] == approx([5.75] * 4, abs=0.05)
    assert [node["prediction"] for node in items(client, job, "nodes", step=0)] == approx([0, 1, 10, 12])


def test_n_clusters_finds_its_lambda_or_says_how_near_it_came(client, stairs):
    for wanted, found, codes in ((2, 2, []), (3, 3, []), (9, 4, ["n_clusters_missed"])):
        job = fit(client, stairs | {"lambda": None, "n_clusters": wanted})
        assert job["result"]["n_clusters"] == len(items(client, job, "clusters")) == found
        assert [warning["code"] for warning in job["result"]["warnings"]] == codes
        assert fit(client, stairs | {"lambda": job["result"]["lambda"]})["result"]["n_clusters"] == found
        assert items(client, fit(client, job["resolved"]), "nodes") == items(client, job, "nodes")


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"lambda": []}, "lambda", "a list of one or more"),
        ({"lambda": [1] * 1001}, "lambda", "over the limit of 1,000"),
        ({"lambda": [1, -1]}, "lambda", "0 or more"),
        ({"n_clusters": 2}, "n_clusters", "only one of the two"),
        ({"lambda": None, "n_clusters": 0}, "n_clusters", "greater than or equal to 1"),
        ({"lambda": None, "n_clusters": 2, "penalty": "laplacian"}, "n_clusters", "forms no clusters"),
    ],
)
def test_bad_lambdas_are_refused(client, stairs, change, field, words):
    problem = refusal(submit(client, stairs | change))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_a_step_that_the_path_lacks_is_refused(client, stairs):
    url = f"/v1/jobs/{fit(client, stairs | {'lambda': [1, 2]})['id']}"
    for step in ("2", "-1", "last", str(2**70)):
        assert refusal(client.get(f"{url}/rows?step={step}"))["field"] == "step"
        assert refusal(client.post(f"{url}/predict?step={step}", json={"nodes": []}))["field"] == "step"


def test_progress_covers_the_whole_path_which_can_be_cancelled(client, slow):
    job = until(client, ok(submit(client, slow | {"lambda": [0] * 6 + [30] * 4}), 202), is_past_half)
    assert job["progress"]["phase"] == "solving"
    assert job["progress"]["fraction"] < 0.7
    assert ok(client.post(f"/v1/jobs/{job['id']}/cancel"))["state"] == "cancelled"
    refusal(client.get(f"/v1/jobs/{job['id']}/path"), 409)


def test_a_time_limit_cuts_a_path_short_and_leaves_its_steps(client, slow):
    job = ok(submit(client, slow | {"lambda": [0, 30, 31, 32], "time_limit": 0.5}, **WAIT), 202)
    assert (job["state"], job["result"]["stop_reason"]) == ("unconverged", "time_limit")
    steps = items(client, job, "path")
    assert 1 <= len(steps) == job["result"]["n_steps"] < 4
    assert "where the path ends" in job["result"]["warnings"][0]["message"]
    for step in range(len(steps)):
        assert ok(client.get(f"/v1/jobs/{job['id']}/nodes/0?step={step}"))["prediction"] is not None


def test_deleting_a_job_frees_its_steps(client, stack, stairs):
    job = fit(client, stairs | {"lambda": [0, 1, 2]})
    items(client, job, "nodes", step=0)
    with psycopg.connect(stack.database_url, autocommit=True) as database:
        [(result_id,)] = database.execute("SELECT result_id FROM jobs WHERE id = %s", [job["id"]])

        def count(table, which="true"):
            query = f"SELECT count(*) FROM {table} WHERE result_id = %s AND {which}"
            return database.execute(query, [result_id]).fetchone()[0]

        assert (count("result_steps"), count("result_parts", "part ~ '^steps/./nodes'")) == (3, 3)
        client.delete(f"/v1/jobs/{job['id']}")
        assert count("result_steps") == count("result_parts") == 0
    refusal(client.get(f"/v1/jobs/{job['id']}/nodes?step=0"), 404)


def test_the_examples_in_the_reference_run(client):
    header = "id,price,beds,sqft,topic,spam,links,lat,long,x,y\n"
    rows = "a,1.5,1,5,p,no,0,1,1,0,0\nb,2,3,4,q,no,1,1,2,0,1\nd,4,2,9,r,yes,5,2,2,7,7\n"
    spec = uploads(client, table=header + rows * 4)
    body = ok(client.get("/openapi.json"))["paths"]["/v1/jobs"]["post"]["requestBody"]
    examples = body["content"]["application/json"]["examples"]
    assert len(examples) > 1
    job = {}
    for value in sorted((each["value"] for each in examples.values()), key=lambda value: "refit" in value):
        if "refit" in value:
            ids = {
                "refit": job["id"],
                "dataset": [spec["dataset"], uploads(client, table=header + rows)["dataset"]],
            }
        else:
            ids = {field: upload for field, upload in spec.items() if isinstance(value[field], str)}
        job = ok(client.post("/v1/jobs", json=value | ids, headers=WAIT), 202)
        assert job["state"] == "succeeded"
