from urllib.parse import quote

import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013

from tests.service.jobs import CHAIN, as_csv, download, fit, items, ok, refusal, uploads

ODD_IDS = ["007", "7", "NA", "#tag", "a/b", "Zoë", "9007199254740993", "-5", 'say "a, b"', "50%", "<script>"]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)"]


@pytest.fixture(scope="module")
def two_pairs(client):
    """a-b and c-d are tied strongly, b-c weakly; e-f has no label."""
    edges = "source,target,weight\na,b,100\nb,c,1\nc,d,100\ne,f,1\n"
    return fit(client, uploads(client, edges, "id,y\nd,1\na,0\nb,\ne,NA\n"))


def test_nodes(client, two_pairs):
    nodes = items(client, two_pairs, "nodes")
    assert [(node["node"], node["cluster"], node["support"]) for node in nodes] == [
        ("a", 0, "labeled"),
        ("b", 0, "inferred"),
        ("c", 1, "inferred"),
        ("d", 1, "labeled"),
        ("e", None, "unreachable"),
        ("f", None, "unreachable"),
    ]
    assert [node["prediction"] for node in nodes] == approx([0.05, 0.05, 0.95, 0.95, None, None], abs=1e-4)
    assert nodes[0]["coefficients"] == {"intercept": nodes[0]["prediction"]}
    assert nodes[4] == dict.fromkeys(nodes[0]) | {
        "node": "e",
        "support": "unreachable",
        "warnings": ["no_neighbors"],
    }
    assert [ok(client.get(f"/v1/jobs/{two_pairs['id']}/nodes/{name}")) for name in "abcdef"] == nodes
    assert items(client, two_pairs, "nodes", cluster=1, limit=1) == nodes[2:4]
    assert (
        items(client, two_pairs, "nodes", cluster=9) == download(client, two_pairs, "nodes", cluster=9) == []
    )


@pytest.mark.parametrize("method", ["auto", "primal_dual", "admm", "cuts"])
def test_nodes_between_two_labels_have_a_range_and_its_midpoint(client, method):
    job = fit(client, uploads(client) | {"method": method})
    assert job["result"]["method"] == method.replace("auto", "cuts")
    found = [node[field] for node in items(client, job, "nodes") for field in ("low", "prediction", "high")]
    assert found == pytest.approx([0.05] * 3 + [0.05, 0.5, 0.95] * 2 + [0.95] * 3)


def test_rows_clusters_and_edges(client, two_pairs):
    low, high = approx(0.05, abs=1e-4), approx(0.95, abs=1e-4)
    assert items(client, two_pairs, "rows") == [
        {"row": 0, "node": "d", "target": 1, "prediction": high, "warnings": []},
        {"row": 1, "node": "a", "target": 0, "prediction": low, "warnings": []},
        {"row": 2, "node": "b", "target": None, "prediction": low, "warnings": []},
        {"row": 3, "node": "e", "target": None, "prediction": None, "warnings": ["no_neighbors"]},
    ]
    assert items(client, two_pairs, "clusters") == [
        {"cluster": 0, "size": 2, "n_labeled": 1, "coefficients": {"intercept": low}},
        {"cluster": 1, "size": 2, "n_labeled": 1, "coefficients": {"intercept": high}},
    ]
    assert items(client, two_pairs, "edges") == [
        {"source": "a", "target": "b", "weight": 100, "fused": True},
        {"source": "b", "target": "c", "weight": 1, "fused": False},
        {"source": "c", "target": "d", "weight": 100, "fused": True},
        {"source": "e", "target": "f", "weight": 1, "fused": False},
    ]


@pytest.mark.parametrize("kind", ["nodes", "rows", "clusters", "edges"])
def test_pages_and_csv_agree(client, two_pairs, kind):
    whole = items(client, two_pairs, kind)
    assert items(client, two_pairs, kind, limit=1) == items(client, two_pairs, kind, limit=2) == whole
    for item, row in zip(whole, download(client, two_pairs, kind), strict=True):
        if "warnings" in item:
            item["warnings"] = ";".join(item["warnings"])
        if "coefficients" in item:
            item["coefficients.intercept"] = (item.pop("coefficients") or {}).get("intercept")
        assert row == {key: "" if value is None else str(value).lower() for key, value in item.items()}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("nodes/zz", 404),
        ("nodes/%00", 404),
        ("nodes?cursor=!", 422),
        ("rows?cursor=ImEi", 422),
        ("rows?format=xls", 422),
    ],
)
def test_bad_requests_for_results(client, two_pairs, path, status):
    assert refusal(client.get(f"/v1/jobs/{two_pairs['id']}/{path}"), status)["status"] == status


def test_ids_are_kept_as_typed_and_never_run_in_a_spreadsheet(client):
    ids = ODD_IDS + FORMULAS
    edges = as_csv(["source", "target"], (("hub", name) for name in ids))
    job = fit(client, uploads(client, edges, "id,y\nhub,3\n"))
    assert [node["node"] for node in items(client, job, "nodes", limit=2)] == sorted([*ids, "hub"])
    for name in ids:
        assert ok(client.get(f"/v1/jobs/{job['id']}/nodes/{quote(name, safe='')}"))["node"] == name
    assert ok(client.get(f"/v1/jobs/{job['id']}/nodes/a/b"))["prediction"] == approx(3)
    in_a_sheet = {"hub", *ODD_IDS, *(f"'{formula}" for formula in FORMULAS)}
    assert {row["node"] for row in download(client, job, "nodes")} == in_a_sheet
    assert {row[end] for row in download(client, job, "edges") for end in ("source", "target")} == in_a_sheet


def test_a_list_of_targets_is_keyed_by_column(client):
    spec = uploads(client, "source,target\na,b\ne,f\n", "id,x,y\na,0,0\nb,3,4\ne,,\n")
    job = fit(client, spec | {"target": ["x", "y"], "lambda": 2})
    # Each end moves by lambda / 2 along the line between the two.
    a, b, e, _ = items(client, job, "nodes")
    assert a["prediction"] == a["coefficients"] == approx({"x": 0.6, "y": 0.8}, abs=1e-2)
    assert b["prediction"] == approx({"x": 2.4, "y": 3.2}, abs=1e-2)
    assert e["prediction"] is None
    assert [row["target"] for row in items(client, job, "rows")] == [{"x": 0, "y": 0}, {"x": 3, "y": 4}, None]
    header = ["row", "node", "target.x", "target.y", "prediction.x", "prediction.y"]
    assert list(download(client, job, "rows")[0]) == [*header, "warnings"]


@pytest.mark.parametrize("standardize", [True, False])
def test_coefficients_are_in_the_users_units(client, standardize):
    rng = np.random.default_rng(1)
    sqft, beds = rng.uniform(50, 300, 13), rng.uniform(1, 5, 13)
    price = np.exp(10 + 0.004 * sqft - 0.1 * beds)
    table = as_csv(["id", "sqft", "beds", "price"], zip("aaaabbbbccccd", sqft, beds, price, strict=True))
    options = {"features": ["sqft", "beds"], "transform": "log", "ridge": 1e-9, "lambda": 1e3}
    job = fit(client, uploads(client, CHAIN, table) | options | {"standardize": standardize})
    [cluster] = items(client, job, "clusters")
    assert cluster["coefficients"] == approx({"sqft": 0.004, "beds": -0.1, "intercept": 10}, rel=1e-4)
    assert [row["prediction"] for row in items(client, job, "rows")] == approx(price, rel=1e-4)
    # Only a node with exactly one row has a prediction of its own.
    of_nodes = [node["prediction"] for node in items(client, job, "nodes")]
    assert of_nodes == [None, None, None, approx(price[-1], rel=1e-4)]


def test_nodes_take_their_clusters_coefficients_and_unreachable_ones_none(client):
    spec = uploads(client, "source,target\na,a\nb,c\ne,f\n", "id,y\na,2\nb,8\n")
    job = fit(client, spec | {"transform": "log"})
    two, eight = approx({"intercept": np.log(2)}), approx({"intercept": np.log(8)})
    for limit in (1, 100):
        nodes = items(client, job, "nodes", limit=limit)
        assert [node["coefficients"] for node in nodes] == [two, eight, eight, None, None]
    assert items(client, job, "nodes", cluster=9) == []


def test_standardizing_uses_the_population_spread_of_labeled_rows(client):
    options = {"features": ["u"], "ridge": 0.5}
    raw = fit(client, uploads(client, table="id,u,y\na,10,1\nb,1000,\nd,30,4\n") | options)
    by_hand = uploads(client, table="id,u,y\na,-1,1\nb,98,\nd,1,4\n") | options | {"standardize": False}
    assert raw["result"]["objective"] == approx(fit(client, by_hand)["result"]["objective"], rel=2e-6)


def test_a_result_of_many_batches_arrives_whole(client):
    n = 70_000
    edges = as_csv(["source", "target"], ((i, i + 1) for i in range(0, n, 2)))
    job = fit(client, uploads(client, edges, as_csv(["id", "y"], ((i, i) for i in range(0, n, 2)))))
    nodes = download(client, job, "nodes")
    assert [node["node"] for node in nodes] == sorted(map(str, range(n)))
    expected = [int(node["node"]) // 2 * 2 for node in nodes]
    for column in ("prediction", "coefficients.intercept"):
        np.testing.assert_allclose([float(node[column]) for node in nodes], expected, atol=1e-2)
    assert [int(row["row"]) for row in download(client, job, "rows")] == list(range(n // 2))


def test_results_are_plain_rows_that_go_with_their_job(client, stack):
    job = fit(client, uploads(client))
    with psycopg.connect(stack.database_url, autocommit=True) as database:
        [(result_id,)] = database.execute("SELECT result_id FROM jobs WHERE id = %s", [job["id"]])

        def stored(columns, kind):
            query = f"SELECT {columns} FROM result_{kind} WHERE result_id = %s ORDER BY 1"
            return database.execute(query, [result_id]).fetchall()

        shown = [(node["node"], node["prediction"], node["cluster"]) for node in items(client, job, "nodes")]
        assert stored("node, prediction, cluster", "nodes") == shown
        client.delete(f"/v1/jobs/{job['id']}")
        assert [stored("*", kind) for kind in ("nodes", "rows", "clusters")] == [[], [], []]
    refusal(client.get(f"/v1/jobs/{job['id']}/nodes?format=csv"), 404)
