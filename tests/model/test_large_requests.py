"""A batch is read in blocks, and a job is checked without its problem."""

import json
import random
import tracemalloc
from io import BytesIO

import numpy as np
import polars as pl
import pytest

import netlasso
import solver
from netlasso.design import problem
from netlasso.errors import Invalid, TooLarge
from netlasso.fitting.plan import make_plan
from netlasso.graphs.edge_list import EdgeList
from netlasso.limits import limits
from netlasso.scoring import batch_json, batches
from netlasso.spec import Spec
from netlasso.tables.inputs import as_table
from tests.model.towns import MAP, town

KNOWN = str(2**60)
VALUES = {"lat": 47.6, "long": -122.3, "sqft": 900, "kind": "condo"}
NODES = [
    {"values": VALUES},
    {"node": KNOWN, "values": {"sqft": "1,200", "kind": None}},
    {"node": 'é"],{\\', "values": VALUES | {"sqft": float("nan"), "note": [{"a": [1, 2]}, '\\"}']}},
    {"neighbors": [{"node": 2**60 + 1, "weight": 2}, {"node": KNOWN}], "values": VALUES | {"sqft": 7.5}},
    {"node": KNOWN, "values": VALUES | {"kind": 3}},
    {"neighbors": [], "values": {"sqft": True, "kind": "House"}},
]


@pytest.fixture(scope="module")
def model():
    return netlasso.fit(town(), graph=MAP, target="price", features=["sqft", "kind"], lambda_=1.0)


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def answer(model, body, block_bytes, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_BLOCK_BYTES", block_bytes)
    try:
        return model._predict_batch(body, None)
    except Invalid as error:
        return error.members["field"], error.detail


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("keys", [("nodes", "method"), ("method", "nodes")])
def test_where_a_batchs_blocks_end_makes_no_difference(model, monkeypatch, keys, indent):
    batch = {"nodes": NODES, "method": "mean"}
    body = b"\xef\xbb\xbf" + json.dumps({key: batch[key] for key in keys}, indent=indent).encode()
    whole = answer(model, body, 10**6, monkeypatch)
    assert len(json.loads(whole)["predictions"]) == len(NODES)
    for block_bytes in (1, 7, 300, len(body) - 3):
        assert answer(model, body, block_bytes, monkeypatch) == whole


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ('{"values": {"sqft": "big", "kind": null}, "neighbors": []}', "nodes[6].values.sqft"),
        ('{"values": {}}', "nodes[6].values"),
        ('{"neighbors": [{"node": "nobody"}]}', "nodes[6].neighbors[0].node"),
        ('{"neighbours": []}', "nodes[6].neighbours"),
        ("7", "nodes[6]"),
        ("", "body"),
        ('\n {"node": }', "body"),
    ],
)
def test_a_fault_in_a_later_block_has_its_place_in_the_whole(model, monkeypatch, bad, field):
    body = f'{{\n"nodes": {json.dumps(NODES)[:-1]}, {bad}]}}'.encode()
    whole = answer(model, body, 10**6, monkeypatch)
    assert whole[0] == field
    assert answer(model, body, 50, monkeypatch) == whole


def test_damaged_json_is_refused_in_blocks_if_it_is_as_a_whole():
    def nodes(body, block_bytes):
        try:
            pieces = batch_json.parse(BytesIO(body), block_bytes)
            return repr([node for _, batch in pieces for node in batch["nodes"]])
        except Invalid:
            return None

    rng = random.Random(0)
    for _ in range(200):
        body = bytearray(json.dumps({"nodes": NODES}).encode())
        body[rng.randrange(len(body))] = rng.choice(b'"[]{},\\ ')
        assert nodes(body, rng.randint(20, 200)) == nodes(body, 10**6), body


def test_one_node_is_limited_since_it_is_parsed_whole(model, monkeypatch):
    monkeypatch.setattr(limits(), "max_node_bytes", 1000)
    body = json.dumps({"nodes": [*NODES, {"neighbors": [{"node": KNOWN}] * 100}]}).encode()
    with pytest.raises(TooLarge, match=r"nodes\[6\].*NETLASSO_MAX_NODE_BYTES"):
        answer(model, body, 200, monkeypatch)
    assert "not valid JSON" in answer(model, body.replace(b'"lat"', b'"lat', 1), 200, monkeypatch)[1]


def test_a_large_batch_is_read_in_little_more_than_its_size(model):
    body = json.dumps({"nodes": [{"values": VALUES}] * 30_000}).encode()
    assert peak_bytes(lambda: batches.read(model.contents, BytesIO(body))) < 3 * len(body)


def checked(rows, **spec):
    graph = EdgeList(rows["id"].cast(pl.String).unique().sort())
    plan = make_plan(as_table(rows, {}), graph, Spec.model_validate({"target": "y", "lambda": 1} | spec))
    problem.check(plan.spec, plan.design)


def test_a_job_is_checked_without_expanding_its_categories():
    n_rows, rng = 10_000, np.random.default_rng(0)
    codes = pl.DataFrame(rng.integers(64, size=(n_rows, 6)))
    rows = codes.with_columns(id=np.arange(n_rows) % 20, y=rng.normal(size=n_rows))
    expanded = n_rows * 6 * 64 * 8
    assert peak_bytes(lambda: checked(rows, features=codes.columns, categorical=codes.columns)) < expanded / 5


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"features": ["u"], "method": "cuts"}, "method: The method cuts needs one value"),
        ({"features": ["u"], "target": "kind", "ridge": 0}, "loss: With features and more than two classes"),
        ({"lambda": "auto", "label_range": [0, 1]}, f"needs {solver.LEAST_LABELS_TO_SELECT} .* has 1"),
    ],
)
def test_the_check_refuses_what_the_solver_would(spec, words):
    steps = np.arange(30)
    columns = {"y": steps + 0.5, "u": steps % 7, "kind": list("abc") * 10}
    with pytest.raises(Invalid, match=words):
        checked(pl.DataFrame({"id": steps} | columns), **spec)
