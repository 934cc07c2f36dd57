import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import expit, softmax

from tests.service.jobs import (
    CHAIN,
    as_csv,
    csv_rows,
    download,
    fit,
    items,
    ok,
    predict,
    refusal,
    submit,
    uploads,
)

PAIRS = "source,target,weight\na,b,100\nb,c,1\nc,d,100\ne,f,1\n"


def labeled(client, labels):
    """The labels go round the nodes of the chain."""
    return uploads(client, table=as_csv(["id", "y"], (("abcd"[i % 4], y) for i, y in enumerate(labels))))


@pytest.fixture(scope="module")
def pets(client):
    return fit(client, uploads(client, PAIRS, "id,y\na,dog\nd,cat\nb,NA\ne,\n"))


def test_text_is_classified_with_probabilities(client, pets):
    assert (pets["resolved"]["loss"], pets["result"]["classes"]) == ("logistic", ["cat", "dog"])
    nodes = items(client, pets, "nodes")
    assert [node["prediction"] for node in nodes] == ["dog", "dog", "cat", "cat", None, None]
    # The cut edge pulls with lambda, and a row pulls back with one minus its probability.
    assert nodes[1]["probabilities"] == approx({"cat": 0.1, "dog": 0.9}, abs=1e-3)
    assert nodes[1]["coefficients"] == approx({"intercept": np.log(9)}, abs=1e-2)
    assert nodes[4] == dict.fromkeys(nodes[0]) | {
        "node": "e",
        "support": "unreachable",
        "warnings": ["no_neighbors"],
    }
    assert ok(client.get(f"/v1/jobs/{pets['id']}/nodes/b")) == nodes[1]
    rows = items(client, pets, "rows")
    assert [(row["target"], row["prediction"]) for row in rows] == [
        ("dog", "dog"),
        ("cat", "cat"),
        (None, "dog"),
        (None, None),
    ]
    assert [row["probabilities"] for row in rows] == [nodes[place]["probabilities"] for place in (0, 3, 1, 4)]


def test_new_nodes_are_classified(client, pets):
    known, lost = ok(predict(client, pets, {"neighbors": [{"node": "c"}]}, {"node": "e"}))["predictions"]
    assert (known["prediction"], known["probabilities"]["cat"]) == ("cat", approx(0.9, abs=1e-3))
    assert (lost["prediction"], lost["probabilities"]) == (None, None)
    [row] = csv_rows(client.post(f"/v1/jobs/{pets['id']}/predict?format=csv", content="id\nc\n"))
    assert (row["prediction"], float(row["probabilities.cat"])) == ("cat", known["probabilities"]["cat"])


def test_a_dashboard_can_query_classes(client, stack, pets):
    query = "SELECT {}, probabilities[2] FROM {} WHERE job_id = %s ORDER BY {}"
    with psycopg.connect(stack.database_url) as database:
        nodes = database.execute(query.format("prediction_class", "job_nodes", "node"), [pets["id"]])
        rows = database.execute(query.format("target_class", "job_rows", '"row"'), [pets["id"]])
        high, low = approx(0.9, abs=1e-3), approx(0.1, abs=1e-3)
        assert nodes.fetchall() == [("dog", high)] * 2 + [("cat", low)] * 2 + [(None, None)] * 2
        assert rows.fetchall() == [("dog", high), ("cat", low), (None, high), (None, None)]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "9", "-1", "09", "9", "2.50"], ["-1", "2.50", "9", "10"]),
        (["Yes", "no", "Yes", "TRUE"], ["no", "Yes"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740992", "9007199254740993"]),
        (["Zoë", "*", "^a$", "=1+1", "None"], ["*", "=1+1", "None", "Zoë", "^a$"]),
    ],
)
def test_classes_are_kept_as_typed_and_sorted_by_value(client, labels, classes):
    table = as_csv(["id", "y"], zip("abcdef", labels, strict=False))
    job = fit(client, uploads(client, CHAIN + "x,y\n", table) | {"loss": "logistic", "lambda": 0.01})
    assert job["result"]["classes"] == classes
    rows = items(client, job, "rows")
    assert {row["target"] for row in rows} == set(classes)
    assert [row["prediction"] for row in rows] == [row["target"] for row in rows]
    assert list(rows[0]["probabilities"]) == classes
    sheet = download(client, job, "nodes")
    assert [key for key in sheet[0] if key.startswith("prob")] == [
        f"probabilities.{name}" for name in classes
    ]
    assert not any(row["prediction"].startswith("=") for row in sheet)


@pytest.mark.parametrize(("loss", "names"), [("hinge", "pq"), ("logistic", "pq"), ("logistic", "pqr")])
def test_coefficients_in_the_users_units_give_the_predictions(client, loss, names):
    rng = np.random.default_rng(0)
    age = rng.uniform(1000, 1090, 60)
    labels = [names[int(place)] for place in (age - 1000) * len(names) / 90]
    table = as_csv(["id", "age", "y"], zip(rng.choice(list("abcd"), 60), age, labels, strict=True))
    job = fit(
        client, uploads(client, CHAIN + "e,f\n", table) | {"loss": loss, "features": ["age"], "lambda": 1}
    )
    nodes = {node["node"]: node for node in items(client, job, "nodes")}
    assert [nodes["e"]["coefficients"], nodes["a"]["prediction"]] == [None, None]
    assert items(client, job, "clusters")[nodes["a"]["cluster"]]["coefficients"] == nodes["a"]["coefficients"]

    rows = items(client, job, "rows")
    new = [{"node": row["node"], "values": {"age": value}} for row, value in zip(rows, age, strict=True)]
    for row, value, answer in zip(rows, age, ok(predict(client, job, *new))["predictions"], strict=True):
        own = nodes[row["node"]]["coefficients"]
        blocks = [own] if len(names) == 2 else [own[name] for name in names]
        scores = np.array([block["age"] * value + block["intercept"] for block in blocks])
        chances = expit([-scores[0], scores[0]]) if len(names) == 2 else softmax(scores)
        assert row["prediction"] == answer["prediction"] == names[chances.argmax()]
        expected = (
            approx(dict(zip(names, chances, strict=True)), abs=1e-9) if loss == "logistic" else "absent"
        )
        assert row.get("probabilities", "absent") == expected == answer.get("probabilities", "absent")
    assert np.mean([row["prediction"] == row["target"] for row in rows]) > 0.9
    assert ("coefficients.r.age" in download(client, job, "clusters")[0]) == (len(names) == 3)
    assert items(client, job, "nodes", cluster=99) == ok(predict(client, job))["predictions"] == []


@pytest.mark.parametrize("features", [[], ["u"]])
@pytest.mark.parametrize(("loss", "last"), [("hinge", "p"), ("logistic", "p"), ("logistic", "r")])
def test_a_node_or_component_of_one_class_has_a_finite_fit(client, loss, last, features):
    table = f"id,u,y\na,1,p\na,2,p\nb,3,p\nc,1,q\nc,5,q\nalone,2,{last}\n"
    spec = uploads(client, "source,target\na,b\nc,d\n", table) | {"target": "y", "features": features}
    job = fit(client, spec | {"loss": loss})
    assert job["result"]["gap"] <= 1e-6
    assert [row["prediction"] for row in items(client, job, "rows")] == [*"pppqq", last]
    for node in download(client, job, "nodes"):
        assert all(abs(float(value)) < 100 for key, value in node.items() if key.startswith("coefficients"))


@pytest.mark.parametrize(
    ("labels", "change", "field", "words"),
    [
        ("ppp", {}, "target", "the one class 'p'"),
        ("pqr", {"loss": "hinge"}, "loss", 'takes two. Set "loss": "logistic"'),
        ("pq", {"loss": "huber", "huber_delta": 1}, "target", "fits only numbers"),
        ("pq", {"transform": "log"}, "transform", "no logarithm"),
        ("pq", {"loss": "logistic", "target": ["y"]}, "target", "one column of classes"),
        ([f"sku{i}" for i in range(30)], {}, "target", "30 different values in 30 labeled rows"),
        (np.arange(200) / 7, {"loss": "logistic"}, "target", "like ids or quantities"),
        ([f"sku{i % 1001}" for i in range(4000)], {}, "target", "at most 1,000 classes"),
        (["p", "q" * 1001], {}, "target", "over 1,000 bytes"),
        ([i % 7 for i in range(70)], {}, "loss", '"logistic" if they are classes'),
        (["", "NA"], {"loss": "logistic"}, "target", "at least one label"),
    ],
)
def test_a_target_that_cannot_be_classified_is_refused(client, labels, change, field, words):
    problem = refusal(submit(client, labeled(client, labels) | change))
    assert problem["field"] == field
    assert words in problem["detail"]


@pytest.mark.parametrize("loss", [None, "logistic", "hinge"])
def test_a_typo_among_numbers_never_becomes_a_class(client, loss):
    problem = refusal(submit(client, labeled(client, "01O10") | {"loss": loss}))
    assert (problem["column"], problem["line"], problem["value"]) == ("y", 4, "O")


def test_the_solvers_own_objection_is_a_422(client):
    spec = uploads(client, table="id,u,y\na,1,p\nb,2,q\nc,3,r\n") | {"features": ["u"], "ridge": 0}
    assert "ridge, l1 or group" in refusal(submit(client, spec))["detail"]
    assert fit(client, spec | {"l1": 0.1})["result"]["gap"] <= 1e-6


def test_a_class_of_one_row_among_many_is_pointed_out(client):
    [warning] = fit(client, labeled(client, ["cat", "dog"] * 20 + ["dgo"]))["result"]["warnings"]
    assert warning["code"] == "rare_classes"
    assert "'dgo'" in warning["message"]
