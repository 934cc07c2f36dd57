"""Graphs built from a table."""

import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import cdist

from tests.service.jobs import WAIT, as_csv, diagnose, fit, items, ok, refusal, submit
from tests.solver.test_neighbors import haversine

MAP = {"latitude": "lat", "longitude": "long"}


def dataset(client, table):
    return {"dataset": ok(client.post("/v1/datasets", content=table), 201)["id"]}


def weights_of(client, job):
    return {
        frozenset((edge["source"], edge["target"])): edge["weight"] for edge in items(client, job, "edges")
    }


def nearest_edges(distances, k, names):
    """The graph by brute force."""
    scale = np.median(np.sort(distances)[:, 1 : k + 1])
    return {
        frozenset((str(names[i]), str(names[j]))): 1 / (1 + distances[i, j] / scale)
        for i, row in enumerate(np.argsort(distances)[:, 1 : k + 1])
        for j in row
    }


def warnings_of(job):
    return {warning["code"]: warning["message"] for warning in job["result"]["warnings"]}


@pytest.fixture(scope="module")
def islands():
    """Points on both sides of longitude 180, with a label each."""
    rng = np.random.default_rng(0)
    points = rng.uniform([-18, 179], [-16, 181], (60, 2))
    points[:, 1] -= 360 * (points[:, 1] > 180)
    return points, points[:, 0] + rng.normal(size=60)


@pytest.fixture(scope="module")
def islands_spec(client, islands):
    table = as_csv(["lat", "long", "y"], np.column_stack(islands).tolist())
    return dataset(client, table) | {"graph": MAP | {"k": 4}}


def test_coordinates_give_the_fit_of_the_same_graph_uploaded(client, islands, islands_spec):
    points, labels = islands
    job, expected = fit(client, islands_spec), nearest_edges(haversine(points, points), 4, range(60))
    assert weights_of(client, job) == approx(expected)
    assert (job["resolved"]["node"], job["resolved"]["target"]) == (None, "y")
    assert [row["node"] for row in items(client, job, "rows")] == [str(row) for row in range(60)]
    edges = as_csv(["source", "target", "weight"], ([*pair, weight] for pair, weight in expected.items()))
    uploaded = dataset(client, as_csv(["id", "y"], enumerate(labels)))
    uploaded["graph"] = ok(client.post("/v1/graphs", content=edges), 201)["id"]
    for spec in (uploaded, job["resolved"]):
        assert fit(client, spec)["result"]["objective"] == approx(job["result"]["objective"])


def test_steps_and_diagnostics_read_the_built_graph_and_deleting_frees_it(client, stack, islands_spec):
    job = fit(client, islands_spec | {"lambda": [0, 1e6]})
    assert [{edge["fused"] for edge in items(client, job, "edges", step=step)} for step in (0, 1)] == [
        {False},
        {True},
    ]
    assert ok(diagnose(client, job, {}, **WAIT), 202)["result"]["n_labeled"] == 60
    with psycopg.connect(stack.database_url, autocommit=True) as database:
        [result_id] = database.execute("SELECT result_id FROM jobs WHERE id = %s", [job["id"]]).fetchone()
        count = "SELECT count(*) FROM result_parts WHERE result_id = %s AND part = 'edges'"
        assert database.execute(count, [result_id]).fetchone() == (1,)
        assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
        assert database.execute(count, [result_id]).fetchone() == (0,)


@pytest.mark.parametrize(
    ("metric", "standardize"), [("euclidean", True), ("euclidean", False), ("cosine", True)]
)
def test_columns_are_standardized_only_for_euclidean_distance(client, metric, standardize):
    points = np.random.default_rng(1).normal(size=(40, 3)) * [1, 30, 0.1] + [0, 0, 1]
    names = [f"n{row}" for row in range(40)]
    table = as_csv(["ID", "a", "b", "c"], ([name, *row] for name, row in zip(names, points, strict=True)))
    graph = {"columns": ["a", "b", "c"], "metric": metric, "k": 3}
    job = fit(client, dataset(client, table) | {"graph": graph, "standardize": standardize})
    if standardize and metric == "euclidean":
        points = points / points.std(axis=0)
    assert weights_of(client, job) == approx(nearest_edges(cdist(points, points, metric), 3, names))
    assert (job["resolved"]["node"], job["resolved"]["target"]) == ("ID", ["a", "b", "c"])


def test_a_graph_of_columns_clusters_them(client):
    blobs = np.random.default_rng(2).normal(size=(60, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 20, axis=0)
    spec = dataset(client, as_csv(["x", "y"], blobs.tolist())) | {"graph": {"columns": ["x", "y"]}}
    job = fit(client, spec | {"lambda": None, "n_clusters": 3})
    blob_and_cluster = {(int(node["node"]) // 20, node["cluster"]) for node in items(client, job, "nodes")}
    assert len(blob_and_cluster) == job["result"]["n_clusters"] == 3
    assert job["resolved"]["graph"] == {"columns": ["x", "y"], "metric": "euclidean", "k": 10}
    problem = refusal(client.post("/v1/jobs", json=spec))
    assert problem["field"] == "lambda"
    assert "To cluster, give `n_clusters`" in problem["detail"]


def test_a_node_lies_where_its_rows_do_and_one_without_a_place_is_isolated(client):
    table = "id,lat,long,y\na,,,1\na,5,5,2\na,5.0,5,3\nb,5,6,\nhalf,5,,7\nnone,NA,,\n"
    job = fit(client, dataset(client, table) | {"graph": MAP})
    assert weights_of(client, job) == {frozenset("ab"): approx(0.5)}
    assert [node["prediction"] for node in items(client, job, "nodes")] == approx([2, 2, 7, None])
    assert warnings_of(job)["nodes_without_place"].endswith("isolated: 'half', 'none'.")


def test_an_empty_cell_of_a_column_takes_its_mean(client):
    table = "a,b,y\n0,0,1\n0,4,2\n0,2.1,3\n0,,4\n,,5\n"
    job = fit(client, dataset(client, table) | {"graph": {"columns": ["a", "b"], "k": 1}, "target": "y"})
    assert set(weights_of(client, job)) == {frozenset(pair) for pair in ("03", "12", "23")}
    assert warnings_of(job)["imputed_places"].endswith("'3'.")


def test_rows_that_disagree_on_a_place_are_refused_unless_each_is_a_node(client):
    spec = dataset(client, "id,lat,long,y\na,5,5,1\nb,5,6,2\na,5,5.5,3\n") | {"graph": MAP, "target": "y"}
    problem = refusal(submit(client, spec))
    assert (problem["column"], problem["line"]) == ("long", 4)
    assert "Node 'a' has '5' on line 2" in problem["detail"]
    job = fit(client, spec | {"node": None})
    assert len(weights_of(client, job)) == 3


def test_a_crowd_and_an_outlier_leave_nobody_isolated(client):
    table = as_csv(["lat", "long", "y"], [*([47, -122, row / 7] for row in range(50)), [-47, 58, None]])
    job = fit(client, dataset(client, table) | {"graph": MAP | {"k": 3}})
    assert all(len(pair) == 2 and 0 < weight <= 1 for pair, weight in weights_of(client, job).items())
    assert warnings_of(job) == {}


@pytest.fixture(scope="module")
def odd_columns(client):
    table = "lat,long,metres,town,void,north,east,y\n47,-122,5e5,Kent,,1,,1\n48,-121,6e5,Lacey,,,1,2\n"
    return dataset(client, table) | {"target": "y"}


@pytest.mark.parametrize(
    ("graph", "place", "words"),
    [
        ({"latitude": "long", "longitude": "lat"}, "long", "Are 'long' and 'lat' swapped?"),
        (MAP | {"longitude": "metres"}, "metres", "For projected coordinates"),
        (MAP | {"longitude": "lng"}, "graph", "Did you mean 'long'?"),
        (MAP | {"longitude": "lat"}, "graph", "named twice"),
        ({"latitude": "north", "longitude": "east"}, "graph", "No row has a place"),
        ({"latitude": "lat"}, "graph.longitude", "required"),
        (MAP | {"k": 0}, "graph.k", "greater than or equal to 1"),
        (MAP | {"metric": "cosine"}, "graph.metric", "no such field"),
        ({"columns": ["lat", "town"]}, "graph", "holds text values"),
        ({"columns": ["void"]}, "graph", "is empty"),
        ({"columns": []}, "graph.columns", "at least 1"),
        ({"columns": ["lat"], "metric": "l1"}, "graph.metric", "'euclidean' or 'cosine'"),
        ({"lat": "lat", "lon": "long"}, "graph", '{"latitude": ..., "longitude": ...}'),
    ],
)
def test_a_bad_recipe_is_refused_at_once(client, odd_columns, graph, place, words):
    problem = refusal(submit(client, odd_columns | {"graph": graph}))
    assert problem.get("field", problem.get("column")) == place
    assert words in problem["detail"]
