"""`predict` on a built graph, and the files that results come in."""

import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import cdist

from app.inference.service import IN_PROCESS_BYTES
from tests.service.jobs import as_csv, csv_rows, download, fit, items, ok, predict, refusal, uploads
from tests.service.test_places import MAP, dataset
from tests.service.test_predict import near, predictions
from tests.solver.test_neighbors import haversine

RNG = np.random.default_rng(0)
PLACES, SIZES = RNG.uniform([47, -123], [48, -122], (80, 2)), RNG.uniform(1, 3, 80)
PRICES = SIZES * (1 + (PLACES[:, 0] > 47.5)) + RNG.normal(0, 0.1, 80)


def at(lat, long, size=2.0):
    return {"values": {"lat": lat, "long": long, "size": size}}


def send(client, job, body, **params):
    return client.post(f"/v1/jobs/{job['id']}/predict", content=body, params=params)


def get(client, job, kind, **params):
    return client.get(f"/v1/jobs/{job['id']}/{kind}", params=params)


def features(response):
    assert response.headers["content-type"] == "application/geo+json", response.text
    collection = response.json()
    assert collection["type"] == "FeatureCollection"
    assert all(feature["type"] == "Feature" for feature in collection["features"])
    return collection["features"]


def point(lat, long):
    return {"type": "Point", "coordinates": [long, lat]}


@pytest.fixture(scope="module")
def houses_spec(client):
    rows = [[f"h{row}", *PLACES[row], SIZES[row], PRICES[row]] for row in range(80)]
    table = as_csv(["id", "lat", "long", "size", "price"], [*rows, ["nowhere", None, None, 2, None]])
    return dataset(client, table) | {"graph": MAP | {"k": 5}, "target": "price", "features": ["size"]}


@pytest.fixture(scope="module")
def houses(client, houses_spec):
    return fit(client, houses_spec | {"lambda": [0.01, 0.3]})


@pytest.mark.parametrize("method", ["weber", "mean"])
def test_a_place_is_scored_from_its_nearest_nodes_with_the_graphs_weights(client, houses, method):
    new = np.random.default_rng(1).uniform([47, -123], [48, -122], (8, 2))
    scale, distances = np.median(np.sort(haversine(PLACES, PLACES))[:, 1:6]), haversine(new, PLACES)
    answers = predictions(client, houses, *(at(*place) for place in new), method=method)
    for answer, row in zip(answers, distances, strict=True):
        assert answer["neighbors"] == [
            {"node": f"h{node}", "weight": approx(1 / (1 + row[node] / scale))}
            for node in np.argsort(row)[:5]
        ]
    given = [{"neighbors": answer["neighbors"], "values": {"size": 2}} for answer in answers]
    assert predictions(client, houses, *given, method=method) == answers


def test_a_large_file_is_read_apart_with_the_same_answers_and_refusals(client, houses):
    rng = np.random.default_rng(2)
    places = rng.uniform([47, -123], [48, -122], (4000, 2))
    rows = [["h1" if row % 9 else "new", *place, 2.0, "remark"] for row, place in enumerate(places)]
    table = as_csv(["id", "lat", "long", "size", "unused"], rows)
    for text, status in [
        (table, 200),
        (table + "new,47,-122,2x,\n", 422),
        (table.replace("size", "sise"), 422),
    ]:
        packed = gzip.compress(text.encode())
        assert 1000 * len(packed) > IN_PROCESS_BYTES
        assert ok(send(client, houses, packed), status) == ok(send(client, houses, text), status)


def test_neighbors_win_then_a_known_node_then_the_place(client, houses):
    place = at(47.9, -122.5)
    nodes = [
        place | {"node": "h1"} | near("h2"),
        place | {"node": "new"},
        at(*PLACES[1]) | {"node": "h1"},
        place,
        at(None, -122.5),
        {"node": "h2", "values": {"size": 2}},
    ]
    given, named, known, placed, nowhere, second = answers = predictions(client, houses, *nodes)
    models = {node["node"]: node["coefficients"] for node in items(client, houses, "nodes")}
    assert [answer["coefficients"] for answer in (given, known, second)] == [
        approx(models[name]) for name in ("h2", "h1", "h2")
    ]
    assert named == placed | {"node": "new"}
    assert [len(answer["neighbors"]) for answer in answers] == [1, 5, 0, 5, 0, 0]
    assert (placed["prediction"], nowhere["warnings"]) == (approx(4, abs=0.3), ["no_neighbors"])
    assert [predictions(client, houses, node)[0] for node in nodes] == answers
    many = predictions(client, houses, *nodes * 10_000)
    assert many[:6] == many[-6:]
    assert len(many) == 60_000
    for streamed, alone in zip(many, answers, strict=False):
        assert list(streamed) == list(alone)
        assert streamed == alone | {key: approx(alone[key]) for key in ("prediction", "coefficients")}


def test_a_table_of_listings_needs_no_ids(client, houses):
    nodes = [at(47.9, -122.5, 1), at(47.1, -122.2, None)]
    expected = predictions(client, houses, *nodes)
    rows = [node["values"] for node in nodes]
    table = "long;lat;size;note\n-122,5;47,9;1;x\n-122,2;47,1;;y\n"
    for body in (table, json.dumps(rows), json.dumps({"rows": rows})):
        assert ok(send(client, houses, body))["predictions"] == expected
    for row, answer in zip(csv_rows(send(client, houses, table, format="csv")), expected, strict=True):
        assert (float(row["prediction"]), json.loads(row["neighbors"])) == (
            answer["prediction"],
            answer["neighbors"],
        )
    assert ok(send(client, houses, table, step=0))["predictions"] != expected


def test_a_table_with_ids_mixes_known_nodes_and_new_ones(client, houses):
    table = "id,lat,long,size\nh1,,,2\nnew,47.9,-122.5,2\n,47.9,-122.5,2\n"
    nodes = [at(None, None) | {"node": "h1"}, at(47.9, -122.5) | {"node": "new"}, at(47.9, -122.5)]
    expected = predictions(client, houses, *nodes)
    assert ok(send(client, houses, table))["predictions"] == expected
    assert ok(send(client, houses, "id,size\nh1,2\n"))["predictions"] == expected[:1]


@pytest.mark.parametrize(
    ("node", "field", "words"),
    [
        (at(-122.5, 47.9), "nodes[1].values.lat", "swapped?"),
        (at(47.9, "west"), "nodes[1].values.long", "'west'"),
        ({"values": {"lat": 47.9, "lng": -122.5, "size": 2}}, "nodes[1].values", "Is 'lng' meant"),
        ({"node": "h_1", "values": {"size": 2}}, "nodes[1].values", "or the id of a known `node`"),
    ],
)
def test_a_bad_place_is_refused_with_its_place_in_the_batch(client, houses, node, field, words):
    problem = refusal(predict(client, houses, {"node": "h1", "values": {"size": 2}}, node))
    assert problem["field"] == field
    assert words in problem["detail"]


@pytest.mark.parametrize(
    ("table", "column", "line"),
    [("lat,long,size\n47,-122,1\n-122,47,1\n", "lat", 3), ("id,lat,size\nnew,47,1\n", "long", None)],
)
def test_a_bad_table_of_listings_is_refused(client, houses, table, column, line):
    problem = refusal(send(client, houses, table))
    assert (problem["column"], problem.get("line")) == (column, line)


@pytest.mark.parametrize(
    ("n", "width", "metric"), [(50, 3, "euclidean"), (50, 12, "cosine"), (10_100, 9, "euclidean")]
)
def test_new_rows_are_measured_as_the_graphs_were(client, n, width, metric):
    rng = np.random.default_rng(2)
    points = rng.normal(size=(n + 5, width)) * rng.uniform(1, 100, width) + 7
    new, points, columns = points[:5], points[5:], [f"x{axis}" for axis in range(width)]
    table = as_csv([*columns, "y"], np.column_stack([points, rng.normal(size=n)]).tolist())
    graph = {"columns": columns, "metric": metric, "k": 3}
    job = fit(client, dataset(client, table) | {"graph": graph, "target": "y"})
    cells = new.tolist()
    cells[0][0], new[0, 0] = None, points[:, 0].mean()
    unit = points.std(axis=0) if metric == "euclidean" else 1
    answers = ok(send(client, job, as_csv(columns, cells)))["predictions"]
    assert [[int(each["node"]) for each in answer["neighbors"]] for answer in answers] == (
        np.argsort(cdist(new / unit, points / unit, metric))[:, :3].tolist()
    )


def test_a_deleted_job_stops_answering_at_once(client, houses_spec):
    job = fit(client, houses_spec)
    assert predictions(client, job, at(47, -122)) == predictions(client, job, at(47, -122))
    assert client.delete(f"/v1/jobs/{job['id']}").status_code == 204
    refusal(predict(client, job, at(47, -122)), 404)


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("kind", ["nodes", "rows"])
def test_geojson_puts_each_item_at_its_node(client, houses, kind, step):
    found, listed = (
        features(get(client, houses, kind, format="geojson", step=step)),
        items(client, houses, kind, step=step),
    )
    places = {f"h{row}": point(*place) for row, place in enumerate(PLACES)} | {"nowhere": None}
    assert [feature["geometry"] for feature in found] == [places[item["node"]] for item in listed]
    assert [feature["properties"]["prediction"] for feature in found] == [
        item["prediction"] for item in listed
    ]
    assert list(found[0]["properties"]) == list(download(client, houses, kind)[0])


def test_geojson_of_predictions_and_of_nothing(client, houses):
    unplaced = {"values": {"size": 2}}
    nodes = [at(47.5, 237.5), unplaced | {"node": "h3"}, unplaced | near("h3"), at(1.0, 2.0) | near("h3")]
    found = features(send(client, houses, json.dumps({"nodes": nodes}), format="geojson"))
    expected = [point(47.5, -122.5), point(*PLACES[3]), None, point(1, 2)]
    assert [feature["geometry"] for feature in found] == expected
    assert [feature["properties"]["neighbors"] for feature in found] == [
        answer["neighbors"] for answer in predictions(client, houses, *nodes)
    ]
    [known] = features(send(client, houses, "id,size\nh3,2\n", format="geojson"))
    assert known == found[1]
    assert features(send(client, houses, '{"nodes": []}', format="geojson")) == []
    assert features(get(client, houses, "nodes", format="geojson", cluster=999)) == []


def test_geojson_needs_points_on_a_map(client, houses):
    uploaded = fit(client, uploads(client))
    for response in (
        get(client, uploaded, "nodes", format="geojson"),
        send(client, uploaded, "id\na\n", format="geojson"),
        get(client, houses, "clusters", format="geojson"),
    ):
        assert refusal(response)["field"] == "format"


@pytest.mark.parametrize("kind", ["nodes", "rows", "clusters", "edges", "path", "shared"])
def test_parquet_holds_what_csv_does(client, houses, kind):
    found = pl.read_parquet(get(client, houses, kind, format="parquet").content)
    assert len(found) == len(items(client, houses, kind))
    found = found.with_columns(pl.selectors.list().list.join(";").replace("", None))
    assert found.equals(pl.read_csv(get(client, houses, kind, format="csv").content, schema=found.schema))


def test_parquet_of_many_batches_and_of_none(client, houses):
    table = as_csv(["id", "lat", "long", "size"], ([f"={row}", 47.5, -122.5, row] for row in range(60_000)))
    found = pl.read_parquet(io.BytesIO(send(client, houses, table, format="parquet").content))
    assert found["node"].to_list() == [f"={row}" for row in range(60_000)]
    [last] = predictions(client, houses, at(47.5, -122.5, 59_999))
    assert (found["prediction"][-1], found["neighbors"][-1].to_list()) == (
        approx(last["prediction"]),
        last["neighbors"],
    )
    assert pl.read_parquet(get(client, houses, "nodes", format="parquet", cluster=999).content).is_empty()
    assert (
        pl.read_parquet(send(client, houses, '{"nodes": []}', format="parquet").content).schema
        == found.schema
    )


@pytest.mark.parametrize(
    "options",
    [
        {"target": "kind", "features": ["size"], "id_match": "loose"},
        {"target": "price", "features": ["size"], "lambda": "auto", "node": None},
        {"target": ["price", "size"], "lambda": "auto", "penalty": "laplacian"},
    ],
)
def test_few_rows_and_many_are_written_alike_in_every_format(client, options):
    rows = ([f"h{row}", *PLACES[row], SIZES[row], PRICES[row], "abc"[row % 3]] for row in range(80))
    table = as_csv(["id", "lat", "long", "size", "price", "kind"], rows)
    job = fit(client, dataset(client, table) | {"graph": MAP} | options)
    header, listings = "id,lat,long,size\n", "H1,47.2,-122.2,2\n,47.6,-122.6,\nlost,,,2\n"
    for body in (listings, "lost,,,2\n"):
        few = send(client, job, header + body)
        many = send(client, job, header + body * 100)
        rounded = [
            json.loads(each.text, parse_float=lambda text: round(float(text), 8)) for each in (few, many)
        ]
        assert rounded[1]["predictions"] == rounded[0]["predictions"] * 100
        assert rounded[0]["predictions"][-1]["warnings"] == ["no_neighbors"]
        columns = list(csv_rows(send(client, job, header + body, format="csv"))[0])
        assert pl.read_parquet(send(client, job, header + body, format="parquet").content).columns == columns
        last = features(send(client, job, header + body, format="geojson"))[-1]
        assert (list(last["properties"]), last["geometry"]) == (columns, None)
    assert list(features(get(client, job, "rows", format="geojson"))[0]["properties"]) == list(
        download(client, job, "rows")[0]
    )
