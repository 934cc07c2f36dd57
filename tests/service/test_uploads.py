"""Graphs and datasets over HTTP, and back out of Postgres."""

from uuid import UUID, uuid4

import numpy as np
import polars as pl
import pytest
import sqlalchemy as sa

from app.db import chunks, create_engine
from app.uploads import datasets, graphs
from netlasso.errors import Invalid
from netlasso.graphs.base import Edges
from netlasso.graphs.edge_list import EdgeList
from tests.tables.files import texts

EDGES = "source,target,weight\n007,7,2\n7,007,3\n7,007,1\nZoë,Zoë,1\n7,a/b,0\n9007199254740993,NA,0.5\n"
ROWS = "id,price,town\n007,0,Nice\n\n7,,Nice\nNA,2.5,\n"
FILES = {"graphs": EDGES, "datasets": ROWS}


@pytest.fixture
def connection(stack):
    with create_engine(stack.database_url, poolclass=sa.NullPool).connect() as connection:
        yield connection


def upload(client, kind, content=None, **params):
    response = client.post(f"/v1/{kind}", content=content or FILES[kind], params=params)
    assert response.status_code == 201, response.text
    return response.json()


def newest_ids(client, kind):
    return [item["id"] for item in client.get(f"/v1/{kind}").json()["items"]]


def test_a_graph_is_stored_with_an_account_of_every_row(client, connection):
    graph = upload(client, "graphs", name="ids")
    assert (graph["name"], graph["n_nodes"], graph["n_edges"]) == ("ids", 6, 2)
    counts = {
        "rows": 6,
        "self_loops": 1,
        "zero_weights": 1,
        "repeated": 1,
        "reversed": 1,
        "isolated_nodes": 2,
    }
    assert graph["report"].items() >= counts.items()
    assert graph["report"]["component_sizes"] == [2, 2, 1, 1]

    stored = graphs.fetch(connection, UUID(graph["id"]))()
    assert stored.nodes.to_list() == ["007", "7", "9007199254740993", "NA", "Zoë", "a/b"]
    assert list(zip(stored.edges.source, stored.edges.target, stored.edges.weight, strict=True)) == [
        (0, 1, 3),
        (2, 3, 0.5),
    ]
    assert (stored.edges.source.dtype, stored.edges.weight.dtype) == (np.int32, np.float64)
    assert graphs.fetch(connection, UUID(graph["id"]), with_edges=False)().nodes.equals(stored.nodes)


def test_distances_are_stored_as_weights(client, connection):
    roads = "from,to,length\na,b,10\nb,c,30\n"
    assert client.post("/v1/graphs?weight=length", content=roads).json()["field"] == "weight_is"
    graph = upload(client, "graphs", roads, weight_is="distance")
    assert graph["report"]["distance_scale"] == 20
    assert graphs.fetch(connection, UUID(graph["id"]))().edges.weight.tolist() == [2 / 3, 0.4]


def test_a_graph_without_edges_is_stored(client, connection):
    stored = graphs.fetch(connection, UUID(upload(client, "graphs", "a,a")["id"]))()
    assert (stored.nodes.to_list(), len(stored.edges.weight)) == (["a"], 0)


def test_an_upload_of_many_chunks_comes_back_in_order(client, connection, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    ends = np.arange(2000, dtype=np.int32)
    graph = EdgeList(pl.Series(ends).cast(pl.String).sort(), Edges(ends[:-1], ends[1:], ends[1:] / 7))
    parts = {"nodes": graph.nodes.to_frame("node"), "edges": graph.edges.to_frame()}
    report = upload(client, "graphs")["report"]

    inserted = graphs.uploads.insert(
        connection, parts, n_nodes=len(ends), n_edges=len(ends) - 1, report=report
    )
    stored = graphs.fetch(connection, inserted.id)()

    assert stored.nodes.equals(graph.nodes)
    np.testing.assert_array_equal(stored.edges.weight, graph.edges.weight)


def test_a_dataset_is_summarized_and_read_by_column(client, connection):
    dataset = upload(client, "datasets")
    price = {"name": "price", "type": "number", "missing": 1, "distinct": 2, "zeros": 1, "min": 0, "max": 2.5}
    assert dataset["n_rows"] == 3
    assert dataset["columns"][1].items() >= price.items()

    table = datasets.fetch(connection, datasets.get(connection, UUID(dataset["id"])), ["price", "id"])()
    assert table.cells["price", "id"].rows() == [("0", "007"), (None, "7"), ("2.5", "NA")]
    assert table.line(2) == 5
    with pytest.raises(Invalid, match="Did you mean 'town'"):
        table.text("Town")


def test_typed_cells_survive_the_store(client, connection):
    body = b'[{"n": 1, "x": 1.125, "mixed": 1.125}, {"n": 0, "x": null, "mixed": "2,5"}]'
    dataset = upload(client, "datasets", body, decimal=",", missing="n=0.0")
    table = datasets.fetch(
        connection, datasets.uploads.get(connection, UUID(dataset["id"])), ["n", "x", "mixed"]
    )()
    assert texts(table) == [("1", "1.125", "1.125"), (None, None, "2,5")]
    assert table.numbers("mixed").tolist() == [1.125, 2.5]


def test_a_typo_and_a_row_of_totals_are_warnings(client):
    warnings = upload(client, "datasets", "id,price\na,1\nb,2O\nc,3\nTotal,24")["report"]["warnings"]
    assert [warning[:6] for warning in warnings] == ["Line 3", "Line 5"]


@pytest.mark.parametrize(
    "body",
    [
        {"content": "a,b\nb,c", "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": "a,b\nb,c", "headers": {"Content-Type": "application/json"}},
        {"files": {"file": ("edges.txt", b"a b\nb c")}},
        {"json": {"edges": [{"source": "a", "target": "b"}, {"source": "b", "target": "c", "weight": 2}]}},
        {"content": "source,target,length\na,b,5\nb,c,-1", "params": {"weight": ""}},
    ],
)
def test_a_file_comes_raw_as_a_form_or_as_json(client, body):
    graph = client.post("/v1/graphs", **body).json()
    assert (graph["n_nodes"], graph["n_edges"]) == (3, 2)


@pytest.mark.parametrize(
    ("request_", "members"),
    [
        ({"content": "a,b,1\nb,c,-2"}, {"line": 2, "column": "column_3", "value": "-2"}),
        ({"content": ""}, {"field": "file"}),
        ({"content": "{not json"}, {"field": "body", "line": 1}),
        ({"content": r'[{"\ud800": []}]'}, {"line": 1}),
        ({"files": {"upload": b"a,b"}}, {"field": "file"}),
        ({"content": "a,b", "params": {"duplicates": "min"}}, {"field": "duplicates"}),
        ({"content": "a,b", "params": {"wieght": "w"}}, {"field": "wieght"}),
        ({"content": "a,b", "params": {"name": "a\0"}}, {"field": "name"}),
    ],
)
def test_a_refused_upload_stores_nothing(client, request_, members):
    before = newest_ids(client, "graphs")
    response = client.post("/v1/graphs", **request_)
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert response.json().items() >= members.items()
    assert newest_ids(client, "graphs") == before


@pytest.mark.parametrize("kind", FILES)
def test_uploads_are_read_paged_and_deleted(client, connection, kind):
    created = [upload(client, kind) for _ in range(3)]
    first = client.get(f"/v1/{kind}", params={"limit": 2}).json()
    second = client.get(f"/v1/{kind}", params={"limit": 1, "cursor": first["next"]}).json()
    assert first["items"] + second["items"] == created[::-1]
    assert client.get(f"/v1/{kind}", params={"limit": 10_000}).json()["next"] is None
    assert client.get(f"/v1/{kind}", params={"cursor": "é!"}).json()["field"] == "cursor"

    url = f"/v1/{kind}/{created[0]['id']}"
    assert client.get(url).json() == created[0]
    assert [client.delete(url).status_code, client.get(url).status_code, client.delete(url).status_code] == [
        204,
        404,
        404,
    ]
    chunks = {"graphs": graphs, "datasets": datasets}[kind].uploads.chunks
    assert not connection.execute(chunks.select().where(chunks.c.upload_id == UUID(created[0]["id"]))).all()


def test_an_upload_in_use_stays_until_its_jobs_are_gone(client):
    graph, dataset = upload(client, "graphs")["id"], upload(client, "datasets")["id"]
    spec = {"graph": graph, "dataset": dataset, "target": "price", "lambda": 1}
    job = client.post("/v1/jobs", json=spec).json()["id"]
    urls = [f"/v1/graphs/{graph}", f"/v1/datasets/{dataset}"]
    for refusal in map(client.delete, urls):
        assert (refusal.status_code, refusal.json()["jobs"]) == (409, [job])
    client.post(f"/v1/jobs/{job}/cancel")
    client.delete(f"/v1/jobs/{job}")
    assert [client.delete(url).status_code for url in urls] == [204, 204]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/v1/nothing", {}, 404),
        ("GET", f"/v1/graphs/{uuid4()}", {}, 404),
        ("PUT", "/v1/graphs", {}, 405),
        ("GET", "/v1/graphs?limit=0", {}, 422),
        ("POST", "/v1/jobs", {"content": "{", "headers": {"Content-Type": "application/json"}}, 422),
        ("POST", "/v1/graphs", {"content": "a,b", "headers": {"Content-Type": "multipart/form-data"}}, 400),
    ],
    ids=["route", "id", "method", "query", "json", "form"],
)
def test_every_error_is_a_problem(client, method, path, body, status):
    response = client.request(method, path, **body)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert response.json()["detail"]


def test_a_client_that_offers_http_2_keeps_its_body(client):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    for _ in range(2):
        answer = client.post("/v1/datasets", content="note,n\r\nupgrade: yes,1\r\nno,2\r\n", headers=offer)
        assert (answer.status_code, answer.json()["n_rows"]) == (201, 2)


def test_a_summary_points_at_odd_cells(client):
    body = "price,day\n5,2024-01-01\nTBD,soon\n-1,2024-01-03\n9,2024-01-04\nTBD,2024-01-05\n7,\n"
    price, day = client.post("/v1/datasets", content=body).json()["columns"]
    lines = {"negatives": 1, "min_line": 4, "max_line": 5, "invalid_line": 3}
    assert price.items() >= (lines | {"invalid": 2, "invalid_values": ["TBD"]}).items()
    assert (day["invalid"], day["invalid_line"], day["invalid_values"]) == (1, 3, ["soon"])


def test_uploads_are_found_by_a_part_of_their_name_or_the_start_of_their_id(client):
    first, second = (
        client.post("/v1/datasets", params={"name": name}, content="a,b\nx,1\n").json()["id"]
        for name in ("Quokka 100%.csv", "quokka 1000.csv")
    )

    def found(search):
        return [each["id"] for each in client.get("/v1/datasets", params={"search": search}).json()["items"]]

    assert (found("UOKKA"), found("100%"), found(second[:13])) == ([second, first], [first], [second])
