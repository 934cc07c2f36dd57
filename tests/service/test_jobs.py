import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.jobs import (
    CHAIN,
    WAIT,
    as_csv,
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

HOUSES = "id,beds,city,price,typo,gaps\na,1,Davis,10,1,\nb,2,Davis,0,2,\nc,3,Elk,30,3O,\nd,4,Elk,,4,7\n"


@pytest.fixture(scope="module")
def chain(client):
    return uploads(client)


@pytest.fixture(scope="module")
def houses(client):
    return uploads(client, table=HOUSES) | {"target": "price"}


@pytest.fixture(scope="module")
def slow(client):
    return slow_spec(client)


def test_a_job_is_accepted_then_succeeds(client, chain):
    response = submit(client, chain)
    accepted = ok(response, 202)
    assert response.headers["Location"] == f"/v1/jobs/{accepted['id']}"
    assert (accepted["state"], accepted["result"]) == ("queued", None)
    assert accepted["spec"] == chain | {"lambda": 0.1}

    job = ended(client, accepted)
    result = job["result"]
    assert (job["state"], job["error"], job["progress"]["fraction"]) == ("succeeded", None, 1)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert result["objective"] == pytest.approx(2 * 0.05**2 + 0.1 * 0.9)
    assert 0 <= result["gap"] <= 1e-6
    assert (result["lambda"], result["stop_reason"], result["warnings"]) == (0.1, "converged", [])
    assert result["timings"].keys() == {"load", "solve", "store"}


def test_the_resolved_spec_gives_the_same_fit(client, chain):
    first = fit(client, chain)
    expected = {"node": "id", "target": "y", "loss": "squared", "ridge": 0.01, "id_match": "exact"}
    assert first["resolved"].items() >= expected.items()
    second = fit(client, first["resolved"])
    assert second["resolved"] == first["resolved"]
    assert items(client, second, "nodes") == items(client, first, "nodes")


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"lamda": 1}, "lamda", "no such field"),
        ({"lambda": "best"}, "lambda", "Give a number"),
        ({"lambda": -1}, "lambda", "0 or more"),
        ({"lambda": True}, "lambda", "Give a number"),
        ({"loss": "cubic"}, "loss", "'squared'"),
        ({"method": "magic"}, "method", "'auto'"),
        ({"method": "cuts", "features": ["beds"]}, "method", "one value per node"),
        ({"loss_weight": "sum"}, "loss_weight", '"mean"'),
        ({"tolerance": 0}, "tolerance", "greater than 0"),
        ({"name": "a\0"}, "name", "NUL"),
        ({"graph": "roads.csv"}, "graph", "POST /v1/graphs"),
        ({"graph": str(uuid.uuid4())}, "graph", "There is no graph"),
        ({"dataset": str(uuid.uuid4())}, "dataset", "There is no dataset"),
        ({"target": "prise"}, "target", "Did you mean 'price'?"),
        ({"target": None}, "target", "could be any of 'beds'"),
        ({"target": []}, "target", "list of names"),
        ({"target": "city", "loss": "squared"}, "target", "only numbers"),
        ({"features": ["bed"]}, "features", "Did you mean 'beds'?"),
        ({"features": ["price"]}, "features", "named twice"),
        ({"features": ["beds"], "target": ["price", "gaps"]}, "features", "a job per target"),
        ({"node": "city"}, "node", "has 'Davis', 'Elk', and the graph has 'a', 'b', 'c'"),
    ],
)
def test_a_bad_spec_is_refused_at_once(client, houses, change, field, words):
    problem = refusal(submit(client, houses | change))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_lambda_is_required_where_labels_are_few(client, chain):
    problem = refusal(client.post("/v1/jobs", json=chain))
    assert problem["field"] == "lambda"
    assert "Give `lambda` as a number" in problem["detail"]


@pytest.mark.parametrize(
    ("change", "column", "line"),
    [
        ({"features": ["typo"]}, "typo", 4),
        ({"target": "typo"}, "typo", 4),
        ({"transform": "log"}, "price", 3),
        ({"target": ["beds", "price"]}, "price", 5),
        ({"node": "gaps"}, "gaps", 2),
        ({"features": ["gaps"]}, "gaps", None),
    ],
)
def test_a_bad_cell_is_named_with_its_line(client, houses, change, column, line):
    problem = refusal(submit(client, houses | change))
    assert (problem["column"], problem.get("line")) == (column, line)


def test_columns_that_the_spec_does_not_name_are_not_read(client, houses):
    assert fit(client, houses)["resolved"]["features"] == []


@pytest.mark.parametrize("rare", [[], [("a", 7)]], ids=["even", "one rare class"])
def test_class_codes_need_a_loss(client, rare):
    rows = [("abcd"[i % 4], i % 7) for i in range(70)]
    spec = uploads(client, table=as_csv(["id", "grade"], rows + rare))
    assert refusal(submit(client, spec))["field"] == "loss"
    assert fit(client, spec | {"loss": "squared"})["resolved"]["loss"] == "squared"


def test_the_node_column_is_found_by_its_values(client):
    job = fit(client, uploads(client, table="y,house\n0,a\n1,d\n"))
    assert (job["resolved"]["node"], job["resolved"]["target"]) == ("house", "y")
    problem = refusal(submit(client, uploads(client, table="y,here,there\n0,a,b\n1,d,c\n")))
    assert "each of 'here', 'there'" in problem["detail"]


def test_ids_that_nearly_match_need_a_rule(client):
    edges = "source,target\n01001,01003\n01003,Kent\nKent,56045\n"
    spec = uploads(client, edges, "id,y\n1001,1\n1003.0,2\nKENT,3\n56045,4\nNew,5\nnew,6\n")
    problem = refusal(submit(client, spec))
    assert problem["field"] == "id_match"
    assert "'1001', '1003.0', 'KENT' where the graph has '01001', '01003', 'Kent'" in problem["detail"]

    loose = items(client, fit(client, spec | {"id_match": "loose"}), "rows")
    assert [row["node"] for row in loose] == ["01001", "01003", "Kent", "56045", "New", "New"]
    exact = items(client, fit(client, spec | {"id_match": "exact"}), "rows")
    assert [row["node"] for row in exact] == ["1001", "1003.0", "KENT", "56045", "New", "new"]


def test_a_loose_match_never_guesses_between_nodes(client):
    spec = uploads(client, "source,target\n7,007\n", "id,y\n7,1\n07,2\n") | {"id_match": "loose"}
    assert "'007', '7'" in refusal(submit(client, spec))["detail"]


def test_warnings_count_what_an_analyst_should_know(client):
    spec = uploads(client, CHAIN + "e,f\ng,g\n", "id,u,one,y\na,1,1,0\nd,,1,1\nz,3,1,5\n")
    job = fit(client, spec | {"features": ["u", "one"]})
    warnings = {warning["code"]: warning["message"] for warning in job["result"]["warnings"]}
    assert warnings == {
        "nodes_not_in_graph": "1 node in the dataset but not in the graph, and so isolated: 'z'.",
        "isolated_nodes": "2 nodes with no edge, and so fitted alone or not at all: 'g', 'z'.",
        "unreachable_nodes": "3 nodes with no path to a label, and so scored by one model for all nodes: "
        "'e', 'f', 'g'.",
        "imputed_features": "Empty cells took their column's mean over the labeled rows: 1 in 'u'.",
        "constant_features": "The same in every labeled row, so they explain nothing: 'one'.",
    }


def test_an_idempotency_key_makes_one_job(client, chain):
    key, spec = {"Idempotency-Key": str(uuid.uuid4())}, chain | {"name": "once"}
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: ok(submit(client, spec, **key), 202)["id"], range(8)))
    assert [job["id"] for job in ok(client.get("/v1/jobs?name=once"))["items"]] == list(ids)
    assert refusal(submit(client, spec | {"lambda": 2}, **key))["field"] == "Idempotency-Key"


def test_fifty_jobs_at_once_are_all_found_and_listed(client, chain):
    def run(_):
        return ended(client, ok(submit(client, chain | {"name": "burst"}), 202))

    with ThreadPoolExecutor(50) as pool:
        jobs = list(pool.map(run, range(50)))
    assert {job["state"] for job in jobs} == {"succeeded"}

    query = {"name": "burst", "state": "succeeded", "limit": 30}
    first = ok(client.get("/v1/jobs", params=query))
    second = ok(client.get("/v1/jobs", params=query | {"cursor": first["next"]}))
    assert second["next"] is None
    assert first["items"] + second["items"] == sorted(jobs, key=lambda job: job["created_at"], reverse=True)
    assert ok(client.get("/v1/jobs?name=burst&state=failed"))["items"] == []


def test_a_job_can_be_watched_and_cancelled(client, slow, chain):
    running = until(client, ok(submit(client, slow), 202), is_solving)
    url = f"/v1/jobs/{running['id']}"
    assert running["progress"]["phase"] == "solving"
    assert 0 < running["progress"]["fraction"] < 1
    assert refusal(client.get(f"{url}/nodes"), 409)["state"] == "running"

    queued = ok(submit(client, running["spec"] | {"lambda": [1.0] * 100}), 202)
    assert ok(client.post(f"/v1/jobs/{queued['id']}/cancel"))["state"] == "cancelled"
    # More requests wait than the API has threads or connections, and it still answers.
    with ThreadPoolExecutor(60) as pool:
        waiting = [pool.submit(ended, client, running) for _ in range(60)]
        assert ok(client.get(url, headers={"Prefer": "wait=1"}))["state"] == "running"
        assert ok(client.post(f"{url}/cancel"))["state"] == "cancelled"
        assert {wait.result()["state"] for wait in waiting} == {"cancelled"}
    assert ok(client.post(f"{url}/cancel"))["state"] == "cancelled"

    # The one worker is free again, and has passed over the job that was cancelled in the queue.
    finished = fit(client, chain)
    assert ended(client, queued)["started_at"] is None
    assert refusal(client.post(f"/v1/jobs/{finished['id']}/cancel"), 409)["state"] == "succeeded"


def test_deleting_a_running_job_stops_it(client, slow, chain):
    url = f"/v1/jobs/{until(client, ok(submit(client, slow), 202), is_solving)['id']}"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.get, url, headers=WAIT)
        assert client.delete(url).status_code == 204
        refusal(waiting.result(), 404)
    refusal(client.delete(url), 404)
    fit(client, chain)


def test_a_time_limit_leaves_a_readable_unconverged_fit(client, slow):
    job = ok(submit(client, slow | {"time_limit": 0.1}, **WAIT), 202)
    assert (job["state"], job["result"]["stop_reason"]) == ("unconverged", "time_limit")
    assert [warning["code"] for warning in job["result"]["warnings"]] == ["unconverged"]
    assert ok(client.get(f"/v1/jobs/{job['id']}/nodes/0"))["prediction"] is not None


def test_an_etag_holds_until_the_answer_changes(client, chain):
    name = str(uuid.uuid4())
    urls = [f"/v1/jobs/{fit(client, chain | {'name': name})['id']}", f"/v1/jobs?name={name}"]
    tags = [{"If-None-Match": client.get(url).headers["ETag"]} for url in urls]
    assert [client.get(url, headers=tag).status_code for url, tag in zip(urls, tags, strict=True)] == [
        304,
        304,
    ]
    fit(client, chain | {"name": name})
    assert [client.get(url, headers=tag).status_code for url, tag in zip(urls, tags, strict=True)] == [
        304,
        200,
    ]


def test_an_upload_outlives_the_jobs_that_use_it(client):
    spec = uploads(client)
    job = fit(client, spec)
    urls = [f"/v1/graphs/{spec['graph']}", f"/v1/datasets/{spec['dataset']}"]
    assert [refusal(client.delete(url), 409)["jobs"] for url in urls] == [[job["id"]]] * 2
    client.delete(f"/v1/jobs/{job['id']}")
    assert [client.delete(url).status_code for url in urls] == [204, 204]


@pytest.mark.parametrize("kind", ["graph", "dataset"])
def test_a_deleted_upload_is_refused_though_a_job_has_just_read_it(client, kind):
    spec = uploads(client)
    client.delete(f"/v1/jobs/{fit(client, spec)['id']}")
    assert client.delete(f"/v1/{kind}s/{spec[kind]}").status_code == 204
    assert refusal(submit(client, spec))["field"] == kind


def test_small_numbers_are_not_taken_for_ids_when_some_nodes_have_no_edge(client):
    edges, table = "source,target\n1,2\n2,3\n3,4\n", "house,beds,y\n1,2,0\n2,2,\n3,3,\n4,3,1\n5,2,1\n"
    spec = uploads(client, edges, table) | {"target": "y"}
    problem = refusal(submit(client, spec))
    assert (problem["field"], "'beds', 'house'" in problem["detail"]) == ("node", True)
