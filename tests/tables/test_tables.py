"""The reader of tables: the right cells, or a refusal that names the line."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pytest

from netlasso.errors import Invalid
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions

CLEAN = "id,town,price\n007,Zoë,1.5\nNA,Köln,-2.25\n#tag,Nice,1300\n"
ROWS = [("007", "Zoë"), ("NA", "Köln"), ("#tag", "Nice")]

SPELLINGS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "pipes": CLEAN.replace(",", "|").encode(),
    "runs of spaces": CLEAN.replace(",", "   ").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").replace("Nice", '"Nice"').encode(),
    "title": f"Sales of 2024\n\n{CLEAN}".encode(),
    "title from a spreadsheet": f"Sales,,\n,,\n{CLEAN}".encode(),
    "notes": f"Exported,by,hand\nRows,3,\n\n{CLEAN}".encode(),
    "excel's sep line": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "comments": f'# a 5" disk\n% more\n{CLEAN}# the end\n'.encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n").encode(),
    "trailing commas": CLEAN.replace("\n", ",\n").encode(),
    "trailing commas below the header": CLEAN.replace("\n", ",\n").replace("price,", "price").encode(),
    "two files joined": CLEAN.replace("NA,", "\nid,town,price\nNA,").encode(),
    "json": json.dumps({"rows": list(csv.DictReader(io.StringIO(CLEAN)))}).encode(),
}


def read(text, **options):
    return read_table(text.encode(), ReadOptions(**options))


def refusal(action, *arguments, **options):
    with pytest.raises(Invalid) as caught:
        action(*arguments, **options)
    return {"detail": caught.value.detail, **caught.value.members}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_file_gives_the_same_table(spelling):
    table = read_table(SPELLINGS[spelling])
    assert table.columns == ["id", "town", "price"]
    assert list(zip(table.text("id"), table.text("town"), strict=True)) == ROWS
    assert table.numbers("price").tolist() == [1.5, -2.25, 1300]


@pytest.mark.parametrize("seed", range(20))
def test_what_the_csv_module_writes_is_read_back_with_its_lines(seed):
    rng = random.Random(seed)
    words = [
        "007",
        "NA",
        "a/b",
        "a,b",
        "a;b",
        'say "hi"',
        "two\nlines",
        "x^2",
        "=1+1",
        "東京",
        "a b",
        "'",
        "",
    ]
    rows = [
        [str(row), *rng.choices(words, k=3), repr(rng.uniform(-9, 9))] for row in range(rng.randint(1, 30))
    ]
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerow(["id", "a", "b", "c", "y"])
    lines = []
    for row in rows:
        lines.append(file.getvalue().count("\n") + 1)
        writer.writerow(row)

    table = read_table(file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))

    assert [[cell or "" for cell in row] for row in table.cells.rows()] == rows
    assert table.lines.to_list() == lines
    assert table.numbers("y").tolist() == [float(row[-1]) for row in rows]


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(seed):
    rng = random.Random(seed)
    for spelling in SPELLINGS.values():
        data = bytearray(spelling)
        for _ in range(rng.randint(1, 6)):
            start = rng.randrange(len(data) + 1)
            data[start : start + rng.choice([0, 1, 9, 99])] = rng.choices(b'",;\t\n\r #{[\0\xff1', k=1)
        try:
            table = read_table(bytes(data))
        except Invalid:
            continue
        assert all(table.summary(column).missing <= table.n_rows for column in table.columns)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,y\na,"48,863"\nb," 82,659 "\nc,1.225e+006', [48863, 82659, 1225000]),
        ('id,y\na,"1,234,567.5"\nb,\u22123\nc,+.5', [1234567.5, -3, 0.5]),
        ("id;y\na;1.234,5\nb;1.234\nc;1\u00a0000", [1234.5, 1234, 1000]),
        ("id;x;y\na;0,5;1,234\nb;1;2,500", [1.234, 2.5]),
        ("id;x;y\na;0.5;1.234\nb;1;2.500", [1.234, 2.5]),
        ('id,x,y\na,47.51,"0,5"\nb,47.52,"12,25"', [0.5, 12.25]),
        ("id,y\na,-1\nb,0\nc,\nd,NA\ne,n/a\nf,NaN\ng,NULL\nh,-", [-1, 0, *[np.nan] * 6]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, expected):
    np.testing.assert_array_equal(read(text).numbers("y"), expected)


@pytest.mark.parametrize("text", ["id;y\na;7\nb;1,234", "id\ty\na\t7\nb\t1,234"])
def test_an_ambiguous_number_is_refused_until_the_mark_is_given(text):
    problem = refusal(read(text).numbers, "y")
    assert (problem["line"], problem["value"]) == (3, "1,234")
    assert "decimal=" in problem["detail"]
    assert read(text, decimal=",").numbers("y")[1] == 1.234
    assert read(text, decimal=".").numbers("y")[1] == 1234


@pytest.mark.parametrize("typo", ["1O5", "12 kg", "#DIV/0!", "inf", "1e999", "1,23", "$5", "(5)", "1_000"])
def test_a_typo_leaves_a_number_column_that_is_refused_on_use(typo):
    table = read(f'id,y\n\n1,"1,500"\n2,"{typo}"\n3,"2,500"\n')
    summary = table.summary("y")
    assert (summary.type, summary.invalid, summary.max) == ("number", 1, 2500)
    assert refusal(table.numbers, "y").items() >= {"column": "y", "line": 4, "value": typo}.items()
    assert table.numbers("id").tolist() == [1, 2, 3]


@pytest.mark.parametrize("amount", ["({})", "{}.5-", "${} kg"])
def test_a_column_of_amounts_never_passes_for_categories(amount):
    summary = read(f"id,y\n1,{amount.format(5)}\n2,{amount.format(6)}").summary("y")
    assert (summary.type, summary.invalid) == ("number", 2)


@pytest.mark.parametrize(
    ("cells", "unit", "expected"),
    [
        (["$1,250,000", "$ 950", "-$5.50", "$-2", "7"], "$", [1_250_000, 950, -5.5, -2, 7]),
        (["1.250.000 €", "99,50€", "1.200 €"], "€", [1_250_000, 99.5, 1200]),
        (["CHF 1'250", "chf 3.5"], "chf", [1250, 3.5]),
        (["2,950 sq. ft.", "770 SQFT", "0", "n/a", "1,000.5sqft"], "sqft", [2950, 770, 0, np.nan, 1000.5]),
        (["80 m²", "72,5 m2"], "m2", [80, 72.5]),
        (["5%", "12.5 %"], "%", [0.05, 0.125]),
    ],
)
def test_amounts_in_one_unit_are_numbers(cells, unit, expected):
    table = read("id;y\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells)))
    assert (table.unit("y"), table.summary("y").invalid) == (unit, 0)
    np.testing.assert_allclose(table.numbers("y"), expected)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [("${}", "€7"), ("${}", "$1.2M"), ("{} acres", "5000"), ("{} km", "7 m"), ("{}%", "0.5")],
)
def test_another_unit_is_refused(usual, odd):
    table = read(f"id,y\n1,{usual.format(5)}\n2,{odd}\n3,{usual.format(6)}")
    assert refusal(table.numbers, "y").items() >= {"line": 3, "value": odd}.items()


@pytest.mark.parametrize("name", ["{}G", "{}m", "{} door", "47.{} S"])
def test_names_with_digits_are_no_amounts(name):
    assert read(f"id,y\n1,{name.format(4)}\n2,{name.format(5)}").summary("y").type == "text"


def test_an_amount_does_not_hide_a_doubtful_decimal_mark():
    assert "decimal=" in refusal(read("id\ty\n1\t1,250 kg\n2\t2,500 kg").numbers, "y")["detail"]


def test_declared_cells_are_missing_in_their_column_only():
    text = "id,price,view\n1,$0.00,0\n2,TBD,0\n3,$5,1\n4,$0,0\n5,soon,0\n"
    assert "such as 'soon'" in refusal(read(text).numbers, "price")["detail"]
    table = read(text, missing=["price=0", "price=TBD", "price=soon"])
    assert table.text("price").to_list() == [None, None, "$5", None, None]
    assert table.numbers("view").tolist() == [0, 0, 1, 0, 0]
    assert "Did you mean 'price'" in refusal(lambda: read(text, missing=["Price=0"]))["detail"]


def test_columns_are_typed():
    table = read("id,sold,damage,price,note\n1,TRUE,None,$5,\n2,false,Mild,$6,\n3,,NA,$7,\n")
    summaries = [table.summary(column) for column in table.columns]
    assert [summary.type for summary in summaries] == ["number", "boolean", "text", "number", "empty"]
    assert table.categories("damage").to_list() == ["None", "Mild", None]


def test_json_numbers_keep_their_digits():
    table = read('{"rows": [{"id": 9007199254740993, "ok": true}, {"id": 18446744073709551615, "y": 1e-3}]}')
    assert table.cells.rows() == [("9007199254740993", "true", None), ("18446744073709551615", None, 1e-3)]


@pytest.mark.parametrize(
    ("text", "columns", "n_rows"),
    [
        ("# of rooms,price\n3,100\n4,200", ["# of rooms", "price"], 2),
        (",price\n0,100\n1,200", ["column_1", "price"], 2),
        ("id,2011,2012\n1,5,6", ["id", "2011", "2012"], 1),
        ("Labels\nid,label\na,cat\nb,dog", ["id", "label"], 2),
        ("name,price\na,oops\nb,3\nc,4", ["name", "price"], 3),
        ('part,price\n5" pipe,3\n6" pipe,4', ["part", "price"], 2),
        ("id\n1\n2", ["id"], 2),
    ],
)
def test_the_header_is_found(text, columns, n_rows):
    table = read(text)
    assert (table.columns, table.n_rows) == (columns, n_rows)


def test_a_table_without_a_header_is_refused_until_the_caller_says():
    assert refusal(read, "a,1\nb,2")["line"] == 1
    assert read("a,1\nb,2", header=False).cells.rows() == [("a", "1"), ("b", "2")]
    assert read("a,1\nb,2", header=True).columns == ["a", "1"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("id,x,y\n1,2,3\n\n4,5\n6,7,8", 4),
        ("id,x\n1,2\n3,4,5\n6,7", 3),
        ("id,x,y\na,b\nc,d", 1),
        ('id,x\n1,"two\nlines"\n2\n3,c', 4),
        ('id,x\n1,"a"\n2,"b\n3,c', 3),
        ("id,x\n" + "1,2\n" * 50 + "3,a\0", 52),
        ('{"rows": [\n{"id": 1},\n{id}]}', 3),
        ('{"rows": [{"id": 1}, {"id": [2]}]}', 2),
    ],
)
def test_a_broken_row_is_refused_with_its_line(text, line):
    assert refusal(read, text)["line"] == line


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n ,, \n", "empty"),
        (b"id,price\n", "no rows"),
        (b"# nothing here\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip"),
        (b"PK\x03\x04\x14\0", "Excel"),
        (b"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", "Matrix Market"),
        (bytes(range(256)) * 4, "not text"),
        (b'{"edges": [{"a": 1}]}', "'rows'"),
        (b'{"rows": []}', "one or more"),
        (b'{"rows": [{"a": "\\ud800"}]}', "surrogate"),
        (b"id,*\n1,2", "Rename"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(data, cause):
    assert cause in refusal(read_table, data)["detail"]


def test_a_misspelled_column_gets_a_suggestion():
    assert "Did you mean 'price'?" in refusal(read(CLEAN).text, "Prize")["detail"]
