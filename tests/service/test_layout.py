"""What the dashboard draws from: a job's layout and its values, and the static files."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from app.layouts import drawing
from app.layouts.placing import MAX_SHOWN_NODES
from tests.service.jobs import CHAIN, as_csv, fit, items, ok, refusal, uploads

PLACES = "id,lat,lon,y\na,1,350,1\nb,2,10,2\nc,,,3\nd,3,11,\n"


def layout(client, job):
    return ok(client.get(f"/v1/jobs/{job['id']}/layout"))


def ask(client, job, field, *key, **params):
    return client.get(f"/v1/jobs/{job['id']}/layout/values", params={"field": field, "key": key} | params)


def values(*arguments, **params):
    return ok(ask(*arguments, **params))["values"]


@pytest.mark.parametrize(
    ("graph", "kind", "x"),
    [
        ({"latitude": "lat", "longitude": "lon"}, "coordinates", [-10, 10, None, 11]),
        ({"columns": ["lon", "lat"]}, "columns", [350, 10, None, 11]),
    ],
)
def test_nodes_lie_on_their_own_places(client, graph, kind, x):
    job = fit(client, uploads(client, table=PLACES) | {"graph": graph, "target": "y"})
    placed = {"nodes": list("abcd"), "x": x, "y": [1, 2, None, 3]}
    absent = dict.fromkeys(["edges", "polygons", "outlines", "timeline"])
    assert (
        layout(client, job)
        == {"kind": kind, "n_nodes": 4, "is_in_degrees": kind == "coordinates"} | placed | absent
    )


@pytest.mark.parametrize(
    ("edges", "times", "is_date"),
    [
        ("b,a\na,c\nc,d", [1, 0, 2, 3], False),
        ("9,10\n10,12", [10, 12, 9], False),
        ("1,3\n3,2", [0, 2, 1], False),
        ("1970-01-03,1970-01-02", [1, 2], True),
        ("a,b\na,c\na,d", None, None),
        ("a,b\nc,d\nd,e\ne,c", None, None),
    ],
)
def test_only_a_chain_has_a_timeline(client, edges, times, is_date):
    table = f"node,v\n{edges.partition(',')[0]},1\n"
    timeline = layout(client, fit(client, uploads(client, f"source,target\n{edges}\n", table)))["timeline"]
    assert timeline == (times and {"column": None, "is_date": is_date, "times": times, "series": None})


def test_polygons_and_regions_come_as_rings(client):
    squares = [f"POLYGON (({x} 0, {x + 1} 0, {x + 1} 1, {x} 1, {x} 0))" for x in range(1000, 1020)]
    table = as_csv(
        ["id", "shape", "v"], [[f"{i:02}", each, i // 10 + i / 99] for i, each in enumerate(squares)]
    )
    spec = {"graph": {"polygons": "shape"}, "target": "v", "regions": 2}
    placed = layout(client, fit(client, uploads(client, table=table) | spec))
    assert (placed["kind"], placed["is_in_degrees"], placed["x"][3]) == ("polygons", False, 1003.5)
    [ring] = placed["polygons"]["shapes"][placed["polygons"]["of_nodes"][3]]
    assert set(zip(ring[::2], ring[1::2], strict=True)) == {(1003, 0), (1004, 0), (1004, 1), (1003, 1)}
    assert sorted((min(ring[::2]), max(ring[::2])) for [ring] in placed["outlines"]) == [
        (1000, 1010),
        (1010, 1020),
    ]


def test_values_are_those_of_the_nodes_at_each_step(client):
    job = fit(client, uploads(client, CHAIN + "x,y\n", "id,v\n0,5\na,0\nd,1\n") | {"lambda": [0.1, 9]})
    placed = layout(client, job)
    edges = ["".join(placed["nodes"][end] for end in edge) for edge in placed["edges"]]
    assert (placed["kind"], edges) == ("graph", ["ab", "bc", "cd", "xy"])
    for step in (0, 1):
        nodes = items(client, job, "nodes", step=step)
        assert placed["nodes"] == [node["node"] for node in nodes]
        for field in ("prediction", "cluster", "support"):
            assert values(client, job, field, step=step) == [node[field] for node in nodes]
        intercepts = [node["coefficients"] and node["coefficients"]["intercept"] for node in nodes]
        assert values(client, job, "coefficients", "intercept", step=step) == pytest.approx(intercepts)
    assert values(client, job, "target") == [5, 0, None, None, 1, None, None]
    assert "'intercept'" in refusal(ask(client, job, "coefficients"))["detail"]
    assert refusal(ask(client, job, "cluster", "v"))["field"] == "key"
    assert refusal(ask(client, job, "probabilities"))["field"] == "field"


def test_several_rows_give_their_mean_or_their_commonest_class(client):
    table = "id,u,pet\na,1,*\na,2,*\na,4,dog\nd,3,eel\nd,5,eel\n"
    job = fit(client, uploads(client, table=table) | {"target": "pet", "features": ["u"]})
    assert values(client, job, "target") == ["*", None, None, "eel"]
    of_a = [row["probabilities"]["*"] for row in items(client, job, "rows")[:3]]
    assert values(client, job, "probabilities", "*")[0] == pytest.approx(np.mean(of_a))
    slopes = [node["coefficients"]["eel"]["u"] for node in items(client, job, "nodes")]
    assert values(client, job, "coefficients", "eel", "u") == pytest.approx(slopes)


def test_a_large_graph_is_a_sample_with_a_disc_for_each_cluster(client):
    n = MAX_SHOWN_NODES + 1000
    edges = as_csv(["source", "target"], ([node % 2, node] for node in range(2, n)))
    job = fit(client, uploads(client, edges, "id,y\n0,10\n1,11\n"))
    placed = layout(client, job)
    assert (placed["kind"], placed["n_nodes"], len(placed["nodes"])) == ("clusters", n, MAX_SHOWN_NODES)
    is_odd = np.array(placed["nodes"], int) % 2 == 1
    assert np.allclose(values(client, job, "prediction"), 10 + is_odd)
    assert are_apart(np.array(placed["x"]) + 1j * np.array(placed["y"]), is_odd)


def are_apart(places, is_inside):
    sides = [(along[is_inside], along[~is_inside]) for along in (places.real, places.imag)]
    return any(one.max() < other.min() or other.max() < one.min() for one, other in sides)


def test_a_grid_is_drawn_as_a_grid():
    grid = np.arange(600).reshape(20, 30)
    source, target = np.r_[grid[1:].flat, grid[:, 1:].flat], np.r_[grid[:-1].flat, grid[:, :-1].flat]
    places = drawing.of_graph(grid.size, source, target)
    drawn, true = pdist(np.c_[places.real, places.imag]), pdist(np.column_stack(np.divmod(grid.flat, 30)))
    assert np.corrcoef(drawn, true)[0, 1] > 0.98


@pytest.mark.parametrize("seed", range(20))
def test_no_two_nodes_of_any_graph_share_a_place(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 80)
    source, target = np.nonzero(np.triu(rng.random((n, n)) < rng.choice([0, 1 / n, 3 / n, 1]), 1))
    places = drawing.of_graph(n, source, target)
    assert np.isfinite(places).all()
    assert len(np.unique(places)) == n


def test_the_pages_are_confined_and_plotly_is_compressed_and_cached(client):
    policy = client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    plotly = client.get("/static/plotly.min.js")
    assert "plotly.js v" in plotly.text[:100]
    assert plotly.num_bytes_downloaded < len(plotly.content) / 2
    assert client.get(plotly.url, headers={"If-None-Match": plotly.headers["etag"]}).status_code == 304
    refusal(client.get("/static/%2e%2e/routes.py"), 404)
