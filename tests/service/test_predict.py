import time

import httpx
import pytest
from pytest import approx  # noqa: PT013

from tests.service.jobs import csv_rows, fit, items, ok, predict, refusal, uploads

LEVELS = "id,y\na,0\nb,0\nc,0\nd,10\ne,20\n"


def near(*names, **weights):
    weighted = [{"node": name, "weight": weight} for name, weight in weights.items()]
    return {"neighbors": [{"node": name} for name in names] + weighted}


def predictions(client, job, *nodes, **options):
    return ok(predict(client, job, *nodes, **options))["predictions"]


@pytest.fixture(scope="module")
def levels_spec(client):
    """Each labeled node keeps its label; `lost` and `astray` are unreachable."""
    return uploads(client, "source,target\na,b\nb,c\nd,d\ne,e\nlost,astray\n", LEVELS)


@pytest.fixture(scope="module")
def levels(client, levels_spec):
    return fit(client, levels_spec)


@pytest.fixture(scope="module")
def lines(client):
    """Node 1 follows y = 2u + 1, and node 2 follows y = 10 - u. The mean of u is 3."""
    spec = uploads(client, "source,target\n1,2\n", "id,u,y\n1,0,1\n1,4,9\n2,2,8\n2,6,4\n")
    return fit(client, spec | {"features": ["u"], "lambda": 0, "ridge": 1e-9})


def test_weber_takes_the_weighted_median_and_its_cluster(client, levels):
    answers = predictions(client, levels, near(*"abcde"), near("a", "d", e=3), near("d", "e"), near("d", "d"))
    assert [answer["prediction"] for answer in answers] == approx([0, 20, 15, 10])
    assert [answer["cluster"] for answer in answers] == [0, 2, None, 1]


def test_mean_averages(client, levels):
    [answer] = predictions(client, levels, {"node": "new"} | near("a", e=3), method="mean")
    assert answer == {
        "node": "new",
        "prediction": approx(15),
        "interval": None,
        "cluster": None,
        "coefficients": {"intercept": approx(15)},
        "neighbors": [{"node": "a", "weight": 1}, {"node": "e", "weight": 3}],
        "warnings": [],
    }


def test_weights_go_through_sqrt_weights(client, levels_spec):
    job = fit(client, levels_spec | {"sqrt_weights": True})
    assert predictions(client, job, near("a", e=9), method="mean")[0]["prediction"] == approx(15)


def test_unreachable_neighbors_are_skipped(client, levels):
    some, *none = predictions(
        client, levels, near("lost", "d", e=0), near("lost", "astray"), near(), {"node": "lost"}
    )
    assert (some["prediction"], some["neighbors"]) == (approx(10), [{"node": "d", "weight": 1}])
    for answer in none:
        assert [answer[key] for key in ("prediction", "cluster", "coefficients", "neighbors")] == [
            None
        ] * 3 + [[]]


def test_a_known_node_scores_a_new_row_unless_neighbors_are_given(client, lines):
    own, imputed, borrowed = predictions(
        client,
        lines,
        {"node": 1, "values": {"u": 100, "unused": "text"}},
        {"node": "1", "values": {"u": None}},
        {"node": "1", "values": {"u": 100}} | near("2"),
    )
    assert [own["prediction"], imputed["prediction"], borrowed["prediction"]] == approx(
        [201, 7, -90], rel=1e-4
    )
    assert own["coefficients"] == items(client, lines, "nodes")[0]["coefficients"]
    assert (own["node"], own["cluster"], own["neighbors"], borrowed["cluster"]) == ("1", 0, [], 1)


def test_a_batch_larger_than_the_fit_keeps_its_order_and_repeats(client, lines):
    nodes = [{"values": {"u": u}} | near(str(u % 2 + 1)) for u in range(3000)]
    answers = predictions(client, lines, *nodes)
    expected = [10 - u if u % 2 else 2 * u + 1 for u in range(3000)]
    assert [answer["prediction"] for answer in answers] == approx(expected, rel=1e-4)
    assert predictions(client, lines, *nodes) == answers
    assert predictions(client, lines) == []


def test_a_list_of_targets_comes_back_keyed_and_in_its_units(client):
    spec = uploads(client, "source,target\na,a\nb,c\n", "id,x,y\na,1,100\nb,100,4\n")
    job = fit(client, spec | {"target": ["x", "y"], "transform": "log"})
    [answer] = predictions(client, job, near("a", "c"), method="mean")
    assert answer["prediction"] == approx({"x": 10, "y": 20})


def test_a_table_file_is_scored_by_the_same_rules(client, lines):
    url, table = f"/v1/jobs/{lines['id']}/predict", "note,id,u\nx,2,1\ny,1,\n"
    expected = predictions(
        client, lines, {"node": "2", "values": {"u": 1}}, {"node": "1", "values": {"u": None}}
    )
    assert ok(client.post(url, content=table))["predictions"] == expected
    assert ok(client.post(url, files={"file": ("new.csv", table)}))["predictions"] == expected
    rows = csv_rows(client.post(url, content=table, params={"format": "csv"}))
    assert [float(row["prediction"]) for row in rows] == [answer["prediction"] for answer in expected]


@pytest.mark.parametrize(
    ("table", "column", "line"),
    [("id,u\n1,1\n3,1\n", "id", 3), ("id,u\n1,1\n2,1O\n", "u", 3), ("id,w\n1,1\n", "u", None)],
)
def test_a_bad_table_is_refused_with_its_place(client, lines, table, column, line):
    problem = refusal(client.post(f"/v1/jobs/{lines['id']}/predict", content=table))
    assert (problem["column"], problem.get("line")) == (column, line)


@pytest.mark.parametrize(
    ("node", "field", "words"),
    [
        (near("1", "9"), "nodes[1].neighbors[1].node", "no node '9'"),
        ({"node": "9"}, "nodes[1].node", "give its `neighbors`"),
        ({}, "nodes[1]", "Give its `neighbors`"),
        ({"node": "1", "values": {"uu": 1}}, "nodes[1].values", "'u' is absent. Is 'uu' meant"),
        ({"node": "1", "values": {"u": "many"}}, "nodes[1].values.u", "'many'"),
        (near(**{"1": -1}), "nodes[1].neighbors[0].weight", "greater than or equal to 0"),
        ({"neighbours": []}, "nodes[1].neighbours", "no such field"),
    ],
)
def test_a_bad_node_is_refused_with_its_place_in_the_batch(client, lines, node, field, words):
    values = {"values": {"u": 1}}
    problem = refusal(predict(client, lines, values | {"node": "1"}, values | node))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_neighbors_match_loosely_where_the_job_did(client):
    job = fit(client, uploads(client, "source,target\n007,008\n", "id,y\n7,2\n") | {"id_match": "loose"})
    [answer] = predictions(client, job, near("8"))
    assert (answer["prediction"], answer["neighbors"]) == (approx(2), [{"node": "008", "weight": 1}])


def test_a_second_api_with_no_room_to_cache_agrees_and_its_delete_is_seen(
    client, stack, start_stack, levels_spec
):
    job = fit(client, levels_spec)
    cached = predictions(client, job, near("d"))
    shared = {"database_url": stack.database_url, "broker_url": stack.broker_url}
    with httpx.Client(
        base_url=start_stack(model_cache_bytes=1, **shared).url, timeout=60, trust_env=False
    ) as other:
        assert predictions(other, job, near("d")) == cached
        assert other.delete(f"/v1/jobs/{job['id']}").status_code == 204
    # The first API hears of it from Postgres.
    deadline = time.monotonic() + 60
    while (answer := predict(client, job, near("d"))).is_success and time.monotonic() < deadline:
        time.sleep(0.01)
    refusal(answer, 404)
