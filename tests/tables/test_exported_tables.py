"""Tables as people export them: among notes, and with places in other forms than two numbers."""

import json

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import shapely

import netlasso
from netlasso.errors import Invalid
from netlasso.tables.description import describe
from netlasso.tables.values import table_of
from tests.tables.files import feature, geojson, parquet, problem, read, texts, xlsx

HEADER, BODY = "id,town,area,price\n", "a,Nice,80,1.5\nb,Pau,95,2.5\nc,Nice,60,\nd,,,\n"
CLEAN = texts(read(HEADER + BODY))
PLACES = [("-122.25", "47.5"), (None, None), ("2.125", "-8")]
POINTS = [shapely.Point(-122.25, 47.5), shapely.Point(), shapely.MultiPoint([(2.125, -8, 30)])]


@pytest.mark.parametrize(
    ("above", "units", "below", "warning"),
    [
        ("", "", "Source: a survey\n", "Line 6 was skipped as notes below the table: 'Source: a survey'."),
        ("", "", "Source: a survey,,,\n1,Estimated,,\n", "Lines 6 to 7"),
        ("", "", 'Notes\n"Source: one, two"\nOffice of Sales\nMay 2024\nby us\nand them\n', "Lines 6 to 11"),
        ("", "", "\nProvisional figures\n", "Line 7"),
        ("", "", "* Prices are in millions, and rounded\n", "Line 6"),
        ("", "", "\nThanks,,,\n,,see,above\n", "Lines 7 to 8"),
        ("Sales,,,\nmade,by,,hand\n", "", "", "Line 2 was skipped as notes above the table: 'made by hand'."),
        ("Source:,a survey,of,2024\n", "", "", "Line 1"),
        ("", ",,m²,EUR\n", "", "Line 2 was skipped as units: 'm² EUR'."),
        ("", "text,-,[ares],(millions)\n", "", "Line 2"),
    ],
)
def test_notes_and_units_are_skipped_with_a_warning(above, units, below, warning):
    table = read(above + HEADER + units + BODY + below)
    assert (table.columns, texts(table)) == (["id", "town", "area", "price"], CLEAN)
    assert table.reading.skipped_lines == len(list(filter(None, (above + units + below).splitlines())))
    [told] = describe(table)[1]
    assert told.startswith(warning)


@pytest.mark.parametrize(
    "last", ["e,,,", "\ne,,,", "Old Mill,,,", "e,,TBD,", ",,70,", "Source,,,", "note:7,,,"]
)
def test_a_last_row_that_is_merely_empty_stays(last):
    table = read(f"{HEADER}{BODY}{last}\n")
    assert (table.n_rows, table.warnings) == (5, ())


@pytest.mark.parametrize("last", ["e,Nice", "Old Mill", "e,Nice,70,1,5"])
def test_a_broken_last_row_is_no_note(last):
    assert problem(read, f"{HEADER}{BODY}{last}\n")["line"] == 6
    assert problem(read, f"{HEADER}{BODY}{last}\nSource: a survey\n")["line"] == 6


def test_a_first_row_of_typos_is_neither_units_nor_the_header():
    for header in (HEADER, ",town,area,price\n"):
        table = read(f"{header}z,Pau,big,TBD\n{BODY}")
        assert (table.columns[1:], table.n_rows) == (["town", "area", "price"], 5)


def test_a_total_above_a_footer_goes_too():
    assert read("id,y\na,1\nb,2\nTotal,3\nSource: us\n").n_rows == 2


def test_a_repeated_name_is_numbered():
    table = read("id,y,y,y_2,y\na,1,2,3,4\n")
    assert table.cells.to_dicts() == [{"id": "a", "y": "1", "y_3": "2", "y_2": "3", "y_4": "4"}]
    assert "'y_3', 'y_4'" in table.warnings[0]


def test_sheets_of_notes_give_way_to_the_one_table():
    rows = [["id", "y"], ["a", 1], ["b", 2], [], ["Source: us"]]
    table = read(
        xlsx({"Read me": [["id", "A name"], ["y", "A price"]], "Sales": rows, "Sheet3": [["To do"]]})
    )
    assert (table.reading.sheet, table.n_rows) == ("Sales", 2)
    assert "'Read me', 'Sheet3' skipped" in table.warnings[0]


def test_the_library_warns_of_what_it_skips():
    with pytest.warns(netlasso.ReadingWarning, match="Line 6"):
        netlasso.read_table(f"{HEADER}{BODY}Source: us\n".encode())


@pytest.mark.parametrize("columns", [{"x": pl.Float64}, {}])
def test_an_empty_frame_is_refused_as_a_table(columns):
    assert problem(netlasso.read_table, pl.DataFrame(schema=columns))["detail"] == "The table has no rows."


def geoparquet(geometries, **note):
    metadata = {"geo": json.dumps({"columns": {"geometry": {"encoding": "WKB", **note}}})}
    return parquet(pa.table({"id": range(len(geometries)), "geometry": geometries}, metadata=metadata))


def with_column(name, cells):
    return pl.DataFrame({"id": range(len(cells)), name: list(cells)}).write_csv()


@pytest.mark.parametrize(
    "data",
    [
        geoparquet(shapely.to_wkb(POINTS)),
        geoparquet(shapely.to_wkb(POINTS), crs={"type": "GeographicCRS"}),
        geoparquet([{"x": -122.25, "y": 47.5}, None, {"x": 2.125, "y": -8.0}], encoding="point"),
        with_column("WKT", shapely.to_wkt(POINTS)),
        with_column("geom", ["SRID=4326;POINT(-122.25 47.5)", "NA", "SRID=4326;Point (2.125 -8)"]),
        with_column("geom", shapely.to_wkb([POINTS[0], None, POINTS[2].centroid], hex=True)),
    ],
    ids=["geoparquet", "with a crs", "geoarrow", "wkt", "ewkt", "postgis"],
)
def test_points_give_coordinates(data):
    table = read(data)
    assert list(zip(table.text("longitude"), table.text("latitude"), strict=True)) == PLACES
    assert table.reading.skipped_columns == []


@pytest.mark.parametrize(
    "data",
    [
        geoparquet([shapely.Point(5, 7).wkb], crs={"type": "ProjectedCRS"}),
        with_column("geom", ["SRID=27700;POINT(5 7)"]),
        with_column("geom", ["POINT(500000 7)"]),
    ],
    ids=["geoparquet", "ewkt", "wkt"],
)
def test_projected_points_are_not_called_degrees(data):
    assert read(data).columns[-2:] == ["x", "y"]


def test_coordinates_overwrite_no_column():
    assert read("Latitude,at\n1,POINT (2 3)\n").columns[2:] == ["at.longitude", "at.latitude"]
    assert read("id,from,to\n1,POINT (0 1),POINT (2 3)\n").numbers("to.latitude").tolist() == [3]


def test_other_geometries_are_no_places():
    assert read(geoparquet([shapely.box(0, 0, 1, 1).wkb])).summary("geometry").type == "geometry"
    line = shapely.LineString([(0, 0), (1, 1)])
    assert read(geoparquet([line.wkb])).reading.skipped_columns == ["geometry"]
    table = read(with_column("WKT", ["POINT (1 2)", "POINT (3)x", "POINT (3 4)"]))
    assert (table.summary("latitude").max, problem(table.numbers, "latitude")["line"]) == (4, 3)


ANGLES = {
    "47.5°": 47.5,
    "47,125°": 47.125,
    "-122.25 °": -122.25,
    "122.25° W": -122.25,
    "47°30'36\"N": 47.51,
    "0° 30\u2032 36.0\u2033 S": -0.51,
    "-0°30'": -0.5,
    "W 122° 19.5'": -122.325,
    "47 30 36 N": 47.51,
    "12": 12,
}


def test_angles_are_degrees_in_a_file_and_in_a_batch():
    for table in (read(with_column("at", ANGLES)), table_of({"at": list(ANGLES)}, len(ANGLES), Invalid)):
        np.testing.assert_allclose(table.numbers("at"), list(ANGLES.values()))
    assert read("id,lat,power\na,47.5 S,1.5 W\n").summary("lat").max == -47.5


@pytest.mark.parametrize("cell", ["47°61'", "47.5°30'", "N 47° S", "20°C", "2º", "12:30:15", "1.5 W"])
def test_what_is_no_angle_is_no_number(cell):
    assert problem(read(with_column("at", ["1°", cell, "2°"])).numbers, "at")["line"] == 3


@pytest.mark.parametrize(
    "properties",
    [
        *({"name": name} for name in ("epsg:4326", "CRS:84", "WGS 84", "urn:ogc:def:crs:EPSG:6.6:4283")),
        {"name": "http://www.opengis.net/def/crs/EPSG/0/4326"},
        {"href": "http://spatialreference.org/ref/epsg/4326/proj4/"},
        {"code": 4326},
    ],
)
def test_geojson_in_any_spelling_of_degrees(properties):
    assert read(geojson([feature({})], crs={"properties": properties})).numbers("latitude").tolist() == [2]


@pytest.mark.parametrize("name", ["WGS 84 / UTM zone 10N", "EPSG:43260", "EPSG:4978"])
def test_geojson_that_only_sounds_like_degrees_is_refused(name):
    assert problem(read, geojson([feature({})], crs={"properties": {"name": name}}))["field"] == "crs"


def test_a_geojson_text_sequence_is_read():
    text = "".join(f"\x1e{json.dumps(feature({'y': y}), indent=1)}\n" for y in (5, 6))
    assert read(text).cells.rows() == [(5, 1, 2), (6, 1, 2)]


@pytest.mark.parametrize(
    ("name", "options", "n_rows", "last_column"),
    [
        ("tidyverse_deaths.xlsx", {"sheet": "arts"}, 10, "Date of death"),
        ("tidyverse_deaths.xlsx", {"sheet": "other"}, 10, "Date of death"),
        ("pysal_spi_download.csv", {}, 60, "2008"),
        ("pysal_calempdensity.csv", {}, 58, "emp/sq km"),
        ("geopandas_data-point-encoding_wkb.parquet", {}, 4, "latitude"),
    ],
)
def test_public_exports(data_dir, name, options, n_rows, last_column):
    table = read((data_dir / "table_formats" / name).read_bytes(), **options)
    assert (table.n_rows, table.columns[-1]) == (n_rows, last_column)
