"""A cell means the same in every format and batch, and a column remembers how it was read."""

import io
import json
import subprocess
import sys
from dataclasses import asdict, replace
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013

from netlasso.design.classes import read_classes
from netlasso.design.columns import UNSEEN, Column, read_columns, read_numbers
from netlasso.errors import Invalid
from netlasso.tables import sources
from netlasso.tables.schemas import Reading
from netlasso.tables.table import Table, respelled
from netlasso.tables.values import table_of
from tests.tables.files import parquet, problem, read, read_graph, texts, xlsx

GERMAN = "c;x\n1.250;0,5\n2.500;1,5\n"


def file_of(*cells, **options):
    return read(
        "id,c\n" + "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells)), header=True, **options
    )


def batch_of(*cells):
    return table_of({"c": list(cells)}, len(cells), lambda _, row, why: Invalid(why, row=row))


def learn(table):
    """The column as a model gives it back."""
    column = Column.learn(table, "c", np.ones(table.n_rows, bool), False)
    return Column(**json.loads(json.dumps(asdict(column))) | {"categories": column.categories})


def day(text):
    return (np.datetime64(text) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (batch_of("1.250"), 1250),
        (read('[{"c": "1.250"}]'), 1250),
        (file_of("1.250"), 1250),
        (read("id;c\na;1.250"), 1250),
        (read(parquet({"c": ["1.250"]})), 1250),
        (read(xlsx({"A": [["id", "c"], ["a", "1.250"]]})), 1250),
        (file_of("1.250", decimal="."), 1.25),
        (read("c,x\n1.250,47.51"), 1.25),
        (file_of("1.250", "2.5", "3.75"), 1.25),
        (batch_of(1.125), 1.125),
        (batch_of(1.125, "2,5", "3,5"), 1.125),
        (read('[{"c": 1.250}, {"c": "2,5"}, {"c": "3,5"}]'), 1.25),
        (read(parquet({"c": [1.125]})), 1.125),
        (read(parquet({"c": [Decimal("1.125")]}), decimal=","), 1.125),
        (read(xlsx({"A": [["id", "c"], ["a", 1.125]]})), 1.125),
    ],
)
def test_a_column_keeps_its_decimal_mark_unless_the_new_file_settles_another(table, expected):
    assert learn(read(GERMAN)).read(table)[0] == expected


def test_a_batch_shows_no_decimal_mark():
    assert read_numbers(batch_of("1.234", "2,5", "3,5"), ["c"])[0] == 1.234


def test_a_column_that_differed_from_its_file_may_do_so_again():
    column = learn(read("lat,c\n47.51,1.250.000 €\n47.52,2.100.000 €\n47.53,950.000 €"))
    assert column.read(read("lat,c\n47.54,875.000 €")) == [875_000]
    assert column.read(read("lat,c\n47.54,875.000 €", decimal=".")) == [875]


def test_whole_numbers_teach_no_decimal_mark():
    assert "decimal=" in problem(learn(file_of(1, 2)).read, read("id;c\na;1,250"))["detail"]


@pytest.mark.parametrize(
    ("training", "cells"),
    [
        (["0.5"], {"1.234": 1.234, "2,5": 2.5, "3,5": 3.5, "1,234": 1234, True: 1, 7.125: 7.125}),
        (["0,5"], {"1.234": 1234, "2.5": 2.5, "3.5": 3.5, "1,234": 1.234, 7.125: 7.125}),
        (["5%"], {"10%": 0.1, "20 %": 0.2, "30%": 0.3, "0.4": 0.4, 0.5: 0.5}),
        (["2 km"], {"3 km": 3, "4": 4, "5": 5, 6: 6}),
        (["a", "b", "7"], {"b": 2, 7.0: 0, 2**70: UNSEEN, False: UNSEEN}),
        (
            ["2020-01-01"],
            {
                "25/01/2023": day("2023-01-25"),
                "01/26/2023": day("2023-01-26"),
                "03/03/2023": day("2023-03-03"),
                "25 Jan 2023": day("2023-01-25"),
                "May 5, 2023": day("2023-05-05"),
                "31-Oct-69": day("1969-10-31"),
                "10/31/55": day("1955-10-31"),
                "10/31/49": day("2049-10-31"),
                "2014-10-31T10": day("2014-10-31T10"),
                "2014-10-31T10+02": day("2014-10-31T08"),
            },
        ),
        (["25/01/2020"], {"01/02/2023": day("2023-02-01"), "01-02-2023": day("2023-02-01"), "NaT": np.nan}),
    ],
)
def test_one_row_of_a_batch_never_changes_another(training, cells):
    column, expected = learn(file_of(*training)), list(cells.values())
    assert [column.read(batch_of(cell))[0] for cell in cells] == approx(expected, rel=1e-12, nan_ok=True)
    assert column.read(batch_of(*[*cells] * 300)) == approx(expected * 300, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("training", "cells", "words"),
    [
        ("2020-01-01", ["25/01/2023", "01/02/2023"], "2023-02-01 or 2023-01-02"),
        ("25/01/2020", ["25/01/2023", "01/25/2023"], "not a date"),
        ("2 km", ["3 km", "4 mi"], "are in 'km'"),
        ("2", [3, "$4"], "have no unit"),
        ("2", [3.5, float("inf")], "not a finite number"),
        ("2", [3, {}], "a list or an object"),
    ],
)
def test_a_doubtful_cell_of_a_batch_is_refused_with_the_cause(training, cells, words):
    refused = problem(lambda: learn(file_of(training)).read(batch_of(*cells)))
    assert refused["row"] == 1
    assert words in refused["detail"]


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        (file_of("2020-01-01"), ["01/02/2023", "25/01/2023"], "2023-02-01"),
        (file_of("2020-01-01"), ["25 Jan 2023", "2023-01-26"], "2023-01-25"),
        (file_of("2020-01-01", date_order="month_first"), ["01/02/2023"], "2023-01-02"),
        (file_of("25/01/2020"), ["01/02/2023"], "2023-02-01"),
        (file_of("25/01/2020"), ["01/02/23"], "2023-02-01"),
        (file_of("25/01/2020"), ["01/02/2023", "01/25/2023"], "2023-01-02"),
        (file_of("10/31/55"), ["10/31/55"], "1955-10-31"),
    ],
)
def test_the_dates_of_a_new_file_are_read_as_an_upload_would_be(training, cells, expected):
    assert learn(training).read(file_of(*cells))[0] == approx(day(expected), rel=1e-12)


def test_a_new_file_that_leaves_the_order_open_is_refused():
    assert "date_order=" in problem(learn(file_of("2020-01-01")).read, file_of("01/02/2023"))["detail"]


def test_what_version_0_1_stored_reads_as_it_did():
    cells = pl.DataFrame({"day": ["10/31/55", "10/31/70"], "size": ["1.250", "2"], "kind": ["NA", "EU"]})
    table = Table(cells, pl.Series([1, 2]), Reading.model_validate({"format": "parquet", "decimal": ","}))
    columns = [Column("day", "date", (), "%m/%d/%y", None), Column("size", "number", (), "%Y-%m-%d", None)]
    expected = [[day("2055-10-31"), 1250], [day("1970-10-31"), 2]]
    np.testing.assert_allclose(read_columns(table, columns), expected)
    assert read_classes(table, "kind")[0] == ["EU"]


def test_a_name_is_respelled_only_where_one_column_can_be_meant():
    table = read("LAT,Sq Ft,Ab,aB,X,x,Y\n1,2,3,4,5,6,7").spelled_as(["lat", "sq_ft", "ab", "x", "y", "y_"])
    assert table.columns == ["lat", "sq_ft", "Ab", "aB", "X", "x", "Y"]
    assert [respelled("lat", names) for names in (["LAT"], ["LAT", "lat"], ["lon"])] == ["LAT", "lat", None]


def test_a_table_may_lack_columns_rows_or_the_cells_of_a_column():
    assert read_columns(table_of({}, 3, print), []).shape == (3, 0)
    columns = [learn(file_of(cell)) for cell in ("1", "a", "yes", "2020-01-01")]
    assert read_columns(batch_of(), columns).shape == (0, 4)
    assert np.isnan(read_columns(replace(file_of(1), cells=pl.DataFrame({"c": [None]})), columns)).all()


def test_a_stored_class_may_be_called_na():
    assert read_classes(read(parquet({"c": ["NA", "EU", None]})), "c")[0] == ["EU", "NA"]
    assert read_classes(file_of("NA", "EU"), "c")[0] == ["EU"]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"c": pd.Categorical([98103, 2134, 98103, None])}),
        pd.DataFrame({"c": pd.Categorical(["98103", "02134", "98103", None])}),
        pd.DataFrame({"c": pd.Categorical([98103, "02134", 98103, None])}),
        pl.DataFrame({"c": ["98103", "02134", "98103", None]}, {"c": pl.Categorical}),
        pl.DataFrame({"c": ["98103", "02134", "98103", None]}, {"c": pl.Enum(["02134", "98103", "unused"])}),
    ],
)
def test_a_categorical_column_of_digits_is_no_quantity(frame):
    table = read(sources.as_parquet(frame))
    np.testing.assert_array_equal(learn(table).read(table), [0, 1, 0, np.nan])
    assert learn(table).read(batch_of(2134, "98103")).tolist() == [1, 0]
    assert read_classes(table, "c")[0][1] == "98103"


def test_plain_text_of_digits_is_numbers():
    assert read(parquet({"c": ["12", "NA"]})).summary("c").max == 12


def test_the_types_of_a_frame_survive():
    columns = {
        "whole": pd.array([2**60 + 1, None], "Int64"),
        "real": pd.Series([1.125, None], dtype=object),
        "exact": [Decimal("1.125"), None],
        "flag": pd.array([True, None], "boolean"),
        "day": [date(2020, 1, 2), None],
        "moment": pd.to_datetime(["2020-01-02 01:00+01:00", None]),
        "month": pd.PeriodIndex(["2020-01", None], freq="M"),
        "band": pd.cut([1, np.nan], [0, 2]),
    }
    frame = pd.DataFrame(columns)
    table = read(sources.as_parquet(frame), decimal=",")
    assert list(map(table.type_of, columns)) == [*["number"] * 3, "boolean", *["date"] * 3, "text"]
    assert table.reading.stored_types == {"whole": "integer", "real": "float", "flag": "boolean"}
    assert (table.text("whole")[0], table.numbers("real")[0]) == (str(2**60 + 1), table.numbers("exact")[0])
    assert set(texts(table)[1]) == {None}
    assert frame.equals(pd.DataFrame(columns))


def test_an_open_file_is_a_source(tmp_path):
    (path := tmp_path / "a.csv").write_text(GERMAN)
    with path.open("rb") as file, sources.opened(file) as body:
        assert (sources.name_of(file), body.read()) == ("a.csv", GERMAN.encode())
    with pytest.raises(TypeError, match="binary"), sources.opened(io.StringIO(GERMAN)):
        pass


def test_sources_load_no_library_of_arrays():
    code = "import sys, netlasso.tables.sources; sys.exit(bool({'numpy', 'polars'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_types_of_older_parquet_writers_are_read():
    columns = {
        "until": pa.array([datetime(9999, 12, 31), datetime(1500, 1, 1)], pa.timestamp("us")),
        "source": pa.array([Decimal(10**20), Decimal(0)], pa.decimal128(38, 10)),
        "target": ["Zoë".encode(), b"b"],
        "weight": pa.array([Decimal("0.0000001"), Decimal("20.5")], pa.decimal128(38, 10)),
    }
    data = parquet(columns, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(data).days("until", "%Y-%m-%d") == approx([day("9999-12-31"), day("1500-01-01")])
    assert read_graph(data)[0] == {(str(10**20), "Zoë"): 1e-7, ("0", "b"): 20.5}


def test_a_file_from_impala_is_read(data_dir):
    table = read((data_dir / "table_formats" / "apache_alltypes_plain.parquet").read_bytes())
    assert (table.reading.skipped_columns, table.text("date_string_col")[0]) == ([], "03/01/09")


@pytest.mark.parametrize("n_rows", [1, 3000])
@pytest.mark.parametrize(
    ("codec", "towns"),
    [
        ("cp1250", "Łódź"),
        ("cp1250", "Łódź Kraków Gdańsk Wrocław Poznań Białystok Częstochowa Toruń"),
        ("cp1250", "Plzeň Třebíč Děčín Přerov Kroměříž Ústí Havířov"),
        ("cp1251", "Москва Казань Самара"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("shift_jis", "東京 大阪 名古屋 さいたま"),
        *(
            ("cp1252", towns)
            for towns in ("£5", "5€", "80m²", "Größe", "Peña", "Århus Tromsø", "Nîmes Liège")
        ),
    ],
)
def test_the_encoding_is_found(codec, towns, n_rows):
    cells = towns.split() * n_rows
    text = "id,town,price\n" + "".join(f"{row},{town},{row * 37}.5\n" for row, town in enumerate(cells))
    assert read(text.encode(codec)).text("town").to_list() == cells


def test_the_caller_can_name_the_encoding():
    assert read("id,c\n1,ń".encode("cp1250"), encoding="windows-1250").text("c")[0] == "ń"
    assert read('[{"c": "é"}]'.encode("mac-roman"), encoding="macroman").text("c")[0] == "é"
    assert read("id,c\n1,2".encode("utf-8-sig"), encoding="utf-8").columns == ["id", "c"]
    assert problem(read, "id,c\n1,é".encode("cp1252"), encoding="utf-8")["line"] == 2
    assert problem(read, "id,c\n1,2", encoding="zlib")["field"] == "encoding"
