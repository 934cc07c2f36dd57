"""Polygons in and out, and regions, over HTTP and in SQL."""

import io
import sqlite3
import zipfile
from contextlib import closing

import geopandas as gpd
import libpysal
import numpy as np
import psycopg
import pytest
import shapely

import netlasso
from app.client import Client, ServerError
from tests.service.jobs import items, refusal

POLYGONS = {"polygons": "geometry"}
SPEC = {"node": "AreaKey", "target": "PctBach", "features": ["PctRural", "PctPov"], "lambda_": 5.0}


@pytest.fixture(scope="module")
def georgia():
    counties = gpd.read_file(libpysal.examples.get_path("G_utm.shp"))
    return counties[["AreaKey", "PctBach", "PctRural", "PctPov", "geometry"]].set_crs(26917)


@pytest.fixture(scope="module")
def service(stack):
    with Client(stack.url) as service:
        yield service


@pytest.fixture(scope="module")
def job(service, georgia):
    return service.fit(georgia, POLYGONS, regions=4, **SPEC)


def saved(frame, path):
    if path.suffix == ".csv":
        frame.to_wkt().to_csv(path, index=False)
    else:
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_file(path)
    return path


def pairs(model):
    return {frozenset(pair) for pair in model.edges().select("source", "target").rows()}


@pytest.mark.parametrize("name", ["a.geojson", "a.parquet", "a.gpkg", "a.shp.zip", "a.csv"])
def test_every_format_gives_libpysals_queen_graph(service, georgia, tmp_path, name):
    dataset = service.dataset(saved(georgia, tmp_path / name))
    assert dataset.report.read.geometry_columns == {"geometry": None if name == "a.csv" else "EPSG:26917"}
    expected = libpysal.weights.Queen.from_dataframe(georgia, ids="AreaKey").neighbors
    found = {frozenset(map(int, pair)) for pair in pairs(service.fit(dataset, POLYGONS, **SPEC))}
    assert found == {frozenset((one, other)) for one in expected for other in expected[one]}


def test_rook_needs_a_side_and_an_island_joins_its_nearest():
    boxes = [shapely.box(x, y, x + 1, y + 1) for x, y in [(0, 0), (1, 0), (0, 1), (1, 1), (5, 1.5)]]
    table = gpd.GeoDataFrame({"id": list("abcde"), "y": [1.0, 2, 3, 4, 5]}, geometry=boxes)
    queen, rook = (
        netlasso.fit(table, POLYGONS | {"contiguity": each}, lambda_=1.0) for each in ("queen", "rook")
    )
    assert pairs(rook) == set(map(frozenset, ["ab", "ac", "bd", "cd", "de"]))
    assert pairs(queen) - pairs(rook) == set(map(frozenset, ["ad", "bc"]))
    assert "joined_pieces" in [each.code for each in rook.result.warnings]


@pytest.mark.parametrize("name", ["a.geojson", "a.parquet", "a.gpkg", "a.zip"])
def test_exports_keep_the_polygons_also_with_an_uploaded_graph(service, georgia, tmp_path, name):
    weights = libpysal.weights.Rook.from_dataframe(georgia, ids="AreaKey")
    service.fit(georgia, weights, **SPEC).download("rows", tmp_path / name)
    found = (gpd.read_parquet if name == "a.parquet" else gpd.read_file)(tmp_path / name)
    assert found.crs.to_epsg() == (4326 if name == "a.geojson" else 26917)
    assert found.to_crs(26917).symmetric_difference(georgia).area.max() < 1e-6 * georgia.area.min()


def test_regions_have_outlines_and_are_the_librarys(job, client, georgia):
    outlines = gpd.read_file(io.BytesIO(client.get(f"/v1/jobs/{job.id}/regions?format=geojson").content))
    expected = georgia.assign(region=job.rows()["region"].to_numpy()).dissolve("region")
    assert outlines.to_crs(26917).area.tolist() == pytest.approx(expected.area.tolist())
    model = netlasso.fit(georgia, POLYGONS, regions=4, **SPEC)
    assert model.regions().equals(job.regions())
    assert model.nodes().equals(job.nodes())
    assert model.to_geopandas("regions").crs == georgia.crs
    [first, *_] = items(client, {"id": job.id}, "regions")
    assert set(first) == {"region", "size", "n_labeled", "coefficients", "standard_errors", "score"}


def test_the_outlines_of_points_hold_them():
    xy = np.random.default_rng(0).random((300, 2))
    table = gpd.GeoDataFrame(
        {"label": (xy[:, 0] > 0.5) + xy[:, 1] / 100}, geometry=shapely.points(xy + 40), crs=4326
    )
    model = netlasso.fit(table, {"latitude": "latitude", "longitude": "longitude"}, lambda_=1.0, regions=2)
    rows, outlines = model.to_geopandas("rows"), model.to_geopandas("regions")
    assert shapely.contains(outlines.geometry.values[rows["region"]], rows.geometry.values).all()


def test_a_point_gets_its_polygons_model_in_any_system(job, georgia):
    points = georgia.drop(columns="AreaKey").set_geometry(georgia.representative_point()).to_crs(4326)
    assert (
        job.predict(points).select("prediction", "region").equals(job.rows().select("prediction", "region"))
    )


def test_a_new_polygon_draws_on_those_around_it(georgia):
    found = netlasso.fit(georgia.drop(index=20), POLYGONS, **SPEC).predict(georgia.loc[[20]])
    touching = set(georgia["AreaKey"][georgia.touches(georgia.geometry[20])].astype(str))
    assert len({each["node"] for each in found["neighbors"][0]} & touching) >= 3
    assert shapely.from_wkb(found["geometry"][0]).equals(georgia.geometry[20])


def test_regions_are_in_postgres(job, stack):
    with psycopg.connect(stack.database_url) as connection:

        def rows(query):
            return connection.execute(f"{query} ORDER BY 1", [job.id]).fetchall()

        expected = job.regions()
        for view in ("job_nodes", "job_rows"):
            counted = rows(f"SELECT region, count(*) FROM {view} WHERE job_id = %s GROUP BY 1")
            assert counted == expected.select("region", "size").rows()
        assert (
            rows("SELECT region, score FROM job_regions WHERE job_id = %s")
            == expected.select("region", "score").rows()
        )
        slopes = rows(
            "SELECT region, value, standard_error FROM job_region_coefficients "
            "WHERE job_id = %s AND term = 'PctPov'"
        )
        assert slopes == expected.select("region", "coefficients.PctPov", "standard_errors.PctPov").rows()


def test_an_uploaded_layer_lasts_as_long_as_its_job(service, georgia):
    graph = service.graph(libpysal.weights.KNN.from_dataframe(georgia, k=2, ids="AreaKey"))
    job = service.fit(georgia, [POLYGONS, {"id": graph.id}], **SPEC | {"lambda_": "auto"})
    assert [layer["weight"] > 0 for layer in job.resolved["graph"]] == [True, True]
    with pytest.raises(ServerError, match="Jobs use this graph"):
        service.delete_graph(graph)
    job.delete()
    service.delete_graph(graph)


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_file_cannot_make_the_reader_open_another(client, georgia, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("word\nswordfish\n")
    link = f"<OGRVRTDataSource><OGRVRTLayer name='secret'><SrcDataSource>{secret}</SrcDataSource>"
    link += "</OGRVRTLayer></OGRVRTDataSource>"
    with zipfile.ZipFile(saved(georgia, tmp_path / "a.shp.zip")) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with closing(
        sqlite3.connect(package := saved(georgia, tmp_path / "a.gpkg"), autocommit=True)
    ) as database:
        database.execute("PRAGMA writable_schema = ON")
        sql = f"CREATE VIRTUAL TABLE other USING VirtualOGR('{secret}')"
        database.execute("INSERT INTO sqlite_schema VALUES ('table', 'other', 'other', 0, ?)", [sql])
    files = {
        "is not a shapefile": zipped(parts | {"a.shp": link}),
        "refers to another file": zipped(parts | {"a.prj": f"+proj=longlat +nadgrids={secret}"}),
        "lacks '.dbf'": zipped({name: parts[name] for name in ("a.shp", "a.shx")}),
        "computes 'other'": package.read_bytes(),
    }
    for said, content in files.items():
        assert said in refusal(client.post("/v1/datasets", content=content))["detail"]
