"""Columns as people have them: read alike from files and JSON, and fitted through HTTP."""

import json
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from netlasso.design.columns import UNSEEN, Column, read_columns
from netlasso.errors import Invalid
from netlasso.tables.read import read_table
from netlasso.tables.values import table_of as batch_of
from tests.service.jobs import as_csv, fit, items, ok, predict, refusal, submit, uploads

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DATE_FORMS = [
    "%Y-%m-%d",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S.%f",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S+02:00",
    "%Y-%m-%d %H:%M:%S UTC",
    "%Y%m%dT%H%M%S",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y %I:%M %p",
    "%m/%d/%y",
    "%d-%m-%Y",
    "%d.%m.%Y %H:%M:%S",
    "%d %b %Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%a %b %d %H:%M:%S EDT %Y",
]


def table_of(cells):
    return read_table(json.dumps([{"c": cell} for cell in cells]).encode())


def learned(cells, is_categorical=False):
    return Column.learn(table_of(cells), "c", np.ones(len(cells), bool), is_categorical)


def read_both_ways(column, cells):
    """From a table, from a batch of JSON values and from each one alone, which must agree."""

    def from_json(some):
        return column.read(batch_of({"c": some}, len(some), lambda *why: Invalid(str(why))))

    values = read_columns(table_of(cells), [column])[:, 0]
    np.testing.assert_allclose(from_json(cells), values, rtol=1e-15)
    np.testing.assert_allclose([from_json([cell])[0] for cell in cells], values, rtol=1e-15)
    return values


def one_node(client, header, rows):
    return uploads(client, "source,target\na,b\n", as_csv(["id", *header], (["a", *row] for row in rows)))


def warnings_of(job):
    return {warning["code"]: warning["message"] for warning in job["result"]["warnings"]}


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_are_read_as_python_wrote_them(form):
    rng = random.Random(form)
    cells = [(EPOCH + timedelta(days=rng.uniform(0, 20_000))).strftime(form) for _ in range(60)]
    shift = timedelta(hours=2 * ("+02" in form))
    expected = [
        (datetime.strptime(c, form).replace(tzinfo=UTC) - shift - EPOCH) / timedelta(1) for c in cells
    ]
    assert table_of(cells).summary("c").type == "date"
    values = read_both_ways(learned(cells), [*cells, "1970-01-03", None, "NA"])
    assert values == approx([*expected, 2, np.nan, np.nan], abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(("last", "second_day"), [("13/02/1970 10:00", 31), ("02/13/1970 10:00", 1)])
def test_one_cell_in_thousands_settles_the_order_of_day_and_month(last, second_day):
    cells = ["01/01/1970"] * 20_000 + ["01/02/1970", last]
    assert learned(cells).read(table_of(cells))[-2] == second_day


@pytest.mark.parametrize(
    ("training", "is_categorical", "cells", "expected"),
    [
        ([1, 2.5], False, [3, "1,500", " 2 ", "", None, "n/a"], [3, 1500, 2, *[np.nan] * 3]),
        (["Yes", "no"], False, [True, "FALSE", 1, 0, None, "NA"], [1, 0, 1, 0, np.nan, np.nan]),
        (
            ["b", "a", "b", "7", "c"],
            False,
            ["b", " a", 7, "new", "NA", None],
            [0, 2, 1, UNSEEN, np.nan, np.nan],
        ),
        (
            ["01", "1.0", 2, 2, 1, "5+", "5+"],
            True,
            [1, "1", 2.0, "5+", 9, "NaN"],
            [0, 0, 1, 2, UNSEEN, np.nan],
        ),
        (["a b", "\xe9", "e\u0301"], False, ["\xe9", "e\u0301", "a\xa0 b", "A b"], [0, 0, 1, 1]),
        ([2**53, 2**53 + 1], True, [2**53 + 1, str(2**53)], [1, 0]),
    ],
)
def test_a_file_and_json_give_the_same_values(training, is_categorical, cells, expected):
    np.testing.assert_array_equal(read_both_ways(learned(training, is_categorical), cells), expected)


@pytest.mark.parametrize(
    ("cells", "options", "line", "words"),
    [
        (["03/03/2020", "03/04/2020", "05/06/2020"], {}, 3, "whether the day or the month comes first"),
        (["13/04/2020", "03/04/2020", "04/13/2020"], {}, 2, "other cells do the opposite"),
        (["2020-01-31", "2020-02-31", "2020-03-31"], {}, 3, "not a date"),
        (["1", "2", "1O"], {}, 4, "not a finite number"),
        (["1", "2", "1O", "1"], {"categorical": ["c"]}, 4, "occurs once among codes"),
        ([f"{n} Main St" for n in range(100)], {}, None, "like ids or free text"),
    ],
)
def test_a_doubtful_column_is_refused_with_the_cause(client, cells, options, line, words):
    spec = one_node(client, ["c", "y"], ([cell, 0.5] for cell in cells))
    problem = refusal(submit(client, spec | {"features": ["c"]} | options))
    assert (problem["column"], problem.get("line")) == ("c", line)
    assert words in problem["detail"]


def test_thousands_of_categories_keep_their_commonest(client):
    rows = [[f"shop {n}", n / 7] for n in range(3000) for _ in range(3 if n >= 2990 else 2)]
    job = fit(client, one_node(client, ["c", "y"], rows) | {"features": ["c"]})
    coefficients = items(client, job, "clusters")[0]["coefficients"]
    assert len(coefficients) == 65
    assert {f"c=shop {n}" for n in range(2990, 3000)} < coefficients.keys()
    assert "many_categories" in warnings_of(job)


@pytest.mark.parametrize("ridge", [0, 1e-9])
def test_one_node_gets_least_squares_whatever_the_scales(client, ridge):
    rng = np.random.default_rng(0)
    u, v, w, noise = rng.normal(size=(4, 40))
    kind, flag, day = rng.integers(3, size=40), rng.integers(2, size=40), rng.integers(900, size=40)
    kind[0] = 3
    y = u - v + w + kind**2 + flag + day / 300 + noise
    columns = {
        "tiny": u * 1e-170,
        "huge": v * 1e90,
        "far": w + 1e7,
        "copy": w + 1e7,
        "flat": [0.1 + 0.2, 0.3] * 20,
        "kind": kind * 10,
        "flag": np.where(flag, "yes", "no"),
        "day": np.datetime64("2020-01-01") + day,
    }
    spec = one_node(client, [*columns, "y"], zip(*columns.values(), y, strict=True))
    job = fit(client, spec | {"features": list(columns), "categorical": ["kind"], "ridge": ridge})

    design = np.column_stack([u, v, w, np.eye(4)[kind], flag, day])
    slopes = np.linalg.lstsq(design, y)[0]
    assert [row["prediction"] for row in items(client, job, "rows")] == approx(design @ slopes, abs=1e-4)
    found = items(client, job, "clusters")[0]["coefficients"]
    assert [
        found["tiny"] * 1e-170,
        found["huge"] * 1e90,
        found["far"] + found["copy"],
        found["kind=30"] - found["kind=0"],
        found["flag"],
        found["day"],
        found["flat"],
    ] == approx([*slopes[:3], slopes[6] - slopes[3], *slopes[7:], 0], abs=1e-4)
    assert warnings_of(job).keys() == {"constant_features", "duplicate_features"}


def test_the_objective_refers_to_standardized_categories_times_the_slope_scale(client):
    rng = np.random.default_rng(1)
    kind, y = rng.choice(["p", "q", "r", ""], size=30), rng.normal(size=30)
    options = {"features": ["c"], "ridge": 3, "slope_scale": 0.5}
    job = fit(client, one_node(client, ["c", "y"], zip(kind, y, strict=True)) | options)

    dummies = (kind[:, None] == ["p", "q", "r"]).astype(float)
    dummies[kind == ""] = dummies[kind != ""].mean(axis=0)
    design = np.column_stack([0.5 * (dummies - dummies.mean(axis=0)) / dummies.std(axis=0), np.ones(30)])
    least = np.linalg.lstsq(np.vstack([design, np.sqrt(3) * np.eye(3, 4)]), [*y, 0, 0, 0])[1]
    assert job["result"]["objective"] == approx(least.item())


def test_the_last_date_of_all_can_be_a_knot(client):
    rows = [["2020-01-01", 0.5], ["9999-12-31 23:59:59.999999", 9]] * 30
    job = fit(client, one_node(client, ["until", "y"], rows) | {"shared": ["until"]})
    assert items(client, job, "shared")[0]["knots"][0][0] == "2020-01-01"


def test_a_dummy_that_is_constant_nearby_has_a_finite_fit(client):
    edges = as_csv(["source", "target"], [(n, n + 1) for n in range(19) if n != 9])
    table = as_csv(["id", "side", "y"], [(n, "west" if n < 10 else "east", n / 3) for n in range(20)])
    job = fit(client, uploads(client, edges, table) | {"features": ["side"], "ridge": 0, "lambda": 100})
    assert [row["prediction"] for row in items(client, job, "rows")] == approx([1.5] * 10 + [29 / 6] * 10)
    assert np.isfinite([list(one["coefficients"].values()) for one in items(client, job, "clusters")]).all()


def test_an_unseen_or_empty_category_is_the_average_one(client):
    spec = one_node(client, ["c", "y"], [["x", 1.5], ["x", 1.5], ["z", 7.5], ["only unlabeled", ""]])
    job = fit(client, spec | {"features": ["c"], "ridge": 1e-9})
    nodes = [{"node": "a", "values": {"c": cell}} for cell in ("z", "new", None)]
    answers = ok(predict(client, job, *nodes))["predictions"]
    assert [answer["prediction"] for answer in answers] == approx([7.5, 3.5, 3.5])
    assert items(client, job, "rows")[3]["prediction"] == approx(3.5)


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("day", "31/31/2020", "like 31/10/2014 or 2014-10-31"),
        ("day", 18_000, "not a date"),
        ("flag", "maybe", "neither true nor false"),
        ("kind", ["x"], "a list or an object"),
        ("size", 10**400, "not a finite number"),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_bad_value_is_refused_with_its_place_in_the_batch(client, column, value, words):
    good = {"day": "13/01/2020", "flag": "no", "kind": "x", "size": 1}
    job = fit(client, one_node(client, [*good, "y"], [[*good.values(), 0.5]]) | {"features": list(good)})
    nodes = [{"node": "a", "values": values} for values in (good, good | {column: value})]
    problem = refusal(predict(client, job, *nodes))
    assert problem["field"] == f"nodes[1].values.{column}"
    assert words in problem["detail"]


@pytest.mark.parametrize(("n_shops", "is_cut"), [(300, False), (301, True)])
def test_a_shared_column_warns_just_when_it_loses_categories(client, n_shops, is_cut):
    rows = [[f"shop {n}", n * 37 % 101 + half] for n in range(n_shops) for half in (0, 0.5)]
    job = fit(client, one_node(client, ["c", "y"], rows) | {"shared": ["c"]})
    assert len(items(client, job, "shared")[0]["knots"][0]) == 301
    assert ("many_shared_categories" in warnings_of(job)) == is_cut


def test_redundant_columns_are_called_out_without_slopes_too(client):
    header = ["flat", "u", "copy", "ticked", "y"]
    spec = one_node(client, header, [[7, n, n, "x" * (n % 2), n / 3 + n % 2] for n in range(20)])
    warnings = warnings_of(fit(client, spec | {"features": header[:-1], "lambda": "auto", "slope_scale": 0}))
    assert warnings["constant_features"].endswith(": 'flat'.")
    assert warnings["duplicate_features"].endswith(": 'u' and 'copy'.")
