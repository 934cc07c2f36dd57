"""Files through the API: every format, the cases that break other tools, and public data as it is."""

import gzip
import io
import json
import subprocess
from urllib.parse import quote

import polars as pl
import pytest

from tests.service.jobs import as_csv, download, fit, items, ok, refusal, submit, uploads
from tests.tables.files import GRAPH_WRITERS, IDS, TABLE_WRITERS, feature, geojson

EDGES = ["source", "target", "weight"], [["hub", name, 1.5] for name in IDS]
LABELS = ["id", "y"], [[name, place + 0.5] for place, name in enumerate(IDS)]


@pytest.fixture(scope="module")
def star(client):
    spec = uploads(client, GRAPH_WRITERS["graphml"](*EDGES), TABLE_WRITERS["xlsx"](*LABELS))
    return fit(client, spec | {"lambda": 0})


def curl(url, data, tmp_path):
    (file := tmp_path / "file").write_bytes(data)
    command = ["curl", "-sS", "--noproxy", "*", "--data-binary", f"@{file}", url]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("kind", GRAPH_WRITERS)
def test_plain_curl_uploads_a_graph(stack, tmp_path, kind):
    graph = curl(f"{stack.url}/v1/graphs", GRAPH_WRITERS[kind](*EDGES), tmp_path)
    assert (graph["n_nodes"], graph["n_edges"], graph["report"]["columns"]["weight"]) == (9, 8, "weight")


@pytest.mark.parametrize("kind", TABLE_WRITERS)
def test_plain_curl_uploads_and_scores_a_table(stack, star, tmp_path, kind):
    data = TABLE_WRITERS[kind](*LABELS)
    assert curl(f"{stack.url}/v1/datasets", data, tmp_path)["n_rows"] == len(IDS)
    answer = curl(f"{stack.url}/v1/jobs/{star['id']}/predict", data, tmp_path)
    assert [[row["node"], row["prediction"]] for row in answer["predictions"]] == LABELS[1]


def test_predict_tells_a_file_from_a_batch(client, star):
    def post(content, **params):
        return client.post(f"/v1/jobs/{star['id']}/predict", content=content, params=params)

    batch = {"method": "mean", "nodes": [{"node": "NA", "values": {"type": "Feature"}}]}
    workbook = TABLE_WRITERS["xlsx"](["id"], [["NA"]])
    for answer in (post('{"id": "NA"}'), post(json.dumps(batch)), post(workbook, sheet="Data")):
        assert [row["prediction"] for row in ok(answer)["predictions"]] == [1.5]
    assert "nodes" in refusal(post('{"node": [{"node": "NA"}]}'))["detail"]


def test_ids_come_back_as_typed_and_stay_text(client, star):
    url = f"/v1/jobs/{star['id']}/nodes"
    assert [node["node"] for node in items(client, star, "nodes")] == sorted([*IDS, "hub"])
    assert [ok(client.get(f"{url}/{quote(name, safe='')}"))["node"] for name in IDS] == IDS
    exported = pl.read_parquet(io.BytesIO(client.get(url, params={"format": "parquet"}).content))
    assert set(exported["node"]) == {*IDS, "hub"}
    assert {row["node"] for row in download(client, star, "nodes")} == {*IDS, "hub", "'=1+1"} - {"=1+1"}


def test_geojson_points_make_a_graph(client):
    points = [feature({"y": n // 3 + 0.5}, [100 * (n // 3) + n / 100, 10], id=f"p{n}") for n in range(6)]
    dataset = ok(client.post("/v1/datasets", content=geojson(points)), 201)["id"]
    graph = {"latitude": "latitude", "longitude": "longitude", "k": 2}
    job = fit(client, {"dataset": dataset, "graph": graph, "target": "y"})
    assert [node["prediction"] for node in items(client, job, "nodes")] == pytest.approx(
        [0.5] * 3 + [1.5] * 3
    )


@pytest.mark.parametrize("spelling", ["1001", "1001.0"])
def test_one_id_in_ten_that_lost_its_zero_is_refused(client, spelling):
    others = [str(20001 + n) for n in range(9)]
    edges = as_csv(["from", "to"], (["01001", other] for other in others))
    table = as_csv(["id", "y"], ([name, 0.5] for name in [spelling, *others]))
    detail = refusal(submit(client, uploads(client, edges, table)))["detail"]
    assert f"'{spelling}' where the graph has '01001'" in detail


def test_no_id_in_common_is_refused_with_examples_of_both(client):
    detail = refusal(submit(client, uploads(client, "a,b\n", "id,y\np,1\nq,2\n")))["detail"]
    assert "'p', 'q', and the graph has 'a', 'b'" in detail


def test_a_job_reads_dates_in_the_order_that_the_upload_gave(client):
    table = "id,day,y\na,01/01/2024,0\na,02/01/2024,1\na,03/01/2024,2\n"
    spec = uploads(client, "a,b", table) | {"target": "y", "features": ["day"], "ridge": 0}
    assert "date_order" in refusal(submit(client, spec))["detail"]
    dataset = ok(client.post("/v1/datasets?date_order=day_first", content=table), 201)
    job = fit(client, spec | {"dataset": dataset["id"]})
    answer = ok(client.post(f"/v1/jobs/{job['id']}/predict", content="id,day\na,05/01/2024\n"))
    assert answer["predictions"][0]["prediction"] == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(
    ("data", "line"),
    [
        *((f"a,b,1\nb,c,{weight}\n", 2) for weight in ("-1", "NaN", "inf")),
        ("a,b,1\nb,c\nc,d,1\n", 2),
        (gzip.compress(b"a,b\nb,c\nc,d\n", compresslevel=0, mtime=0)[:-10], 3),
        ("", 1),
    ],
    ids=["negative", "nan", "infinite", "short row", "truncated gzip", "empty"],
)
def test_a_faulty_edge_list_is_refused_with_its_line_and_not_stored(client, data, line):
    before = ok(client.get("/v1/graphs"))
    assert refusal(client.post("/v1/graphs", content=data))["line"] == line
    assert ok(client.get("/v1/graphs")) == before


PUBLIC_GRAPHS = {
    "sacramento/edges.csv": {"n_nodes": 785, "n_edges": 2447},
    "sacramento/test_edges.csv": {"n_edges": 1000},
    "calit2/edges.csv": {"n_nodes": 5040, "n_edges": 5039},
    "cora/edges.csv": {"n_nodes": 2708, "n_edges": 5278, "n_components": 78},
    "chameleon/chameleon_edges.csv": {"n_nodes": 2277},
    "us_counties/adjacency.csv": {},
    "graph_formats/wiki-Vote.txt": {"n_nodes": 7115, "n_edges": 100_762},
    "graph_formats/GD97_b.mtx": {"n_nodes": 47, "n_edges": 132, "isolated_nodes": 1},
    "graph_formats/Erdos971.mtx": {"n_nodes": 472, "n_edges": 1314, "isolated_nodes": 39},
    "cora_words/edges.csv.gz": {"n_nodes": 2708},
    "minesweeper/edges.csv.gz": {"n_nodes": 10_000},
}
PUBLIC_TABLES = {
    "sacramento/nodes.csv": 785,
    "sacramento/test.csv": 200,
    "sacramento/solution_lambda_1.csv": 785,
    "sacramento/labels_sparse.csv": 157,
    "sacramento/sales_raw.csv": 985,
    "calit2/nodes.csv": 5040,
    "calit2/events.csv": 30,
    "cora/nodes.csv": 2708,
    "chameleon/chameleon_target.csv": 2277,
    "king_county/kc_house_data.csv": 21_613,
    "us_counties/election.csv": None,
    "us_counties/income.csv": None,
    "ames/sales.csv.gz": 2930,
    "athens/listings.csv": 1000,
    "cora_words/nodes.csv.gz": 2708,
    "lucas_county/sales.csv.gz": 25_357,
    "miami/sales.csv.gz": 13_932,
    "minesweeper/nodes.csv.gz": 10_000,
}


@pytest.mark.parametrize("name", PUBLIC_GRAPHS)
def test_a_public_graph_has_its_published_size(client, data_dir, name):
    data = (data_dir / name).read_bytes()
    graph = ok(client.post("/v1/graphs", content=data), 201)
    assert (graph | graph["report"]).items() >= PUBLIC_GRAPHS[name].items()
    assert graph["report"]["warnings"] == []
    if name.endswith(".csv"):
        rows = pl.read_csv(data, infer_schema=False).rows()
        assert graph["n_nodes"] == len({end for row in rows for end in row[:2]})
        assert graph["n_edges"] == len({frozenset(row[:2]) for row in rows if row[0] != row[1]})


@pytest.mark.thorough
@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_a_public_table_loads_whole(client, data_dir, name):
    data = (data_dir / name).read_bytes()
    dataset = ok(client.post("/v1/datasets", content=data), 201)
    data = gzip.decompress(data) if name.endswith(".gz") else data
    assert dataset["n_rows"] == (PUBLIC_TABLES[name] or len(data.splitlines()) - 1)
    assert [column["name"] for column in dataset["columns"]] == data.splitlines()[0].decode().split(",")
    assert dataset["report"]["warnings"] == []


def test_no_public_file_is_left_out(data_dir):
    names = {file.relative_to(data_dir).as_posix() for file in data_dir.glob("*/*")}
    # Those are samples of awkward files, and no data sets.
    names -= {name for name in names if name.startswith("table_formats/")}
    assert names == {*PUBLIC_GRAPHS, *PUBLIC_TABLES}
