"""A model's columns, its clusters' whole effects and its nodes' explanations, against `predict`."""

import numpy as np
import pytest

from tests.model.towns import MAP, town
from tests.service.jobs import fit, items, ok, refusal, uploads

SALES = town()
SPECS = {
    "own and shared": {"features": ["sqft", "kind"], "shared": ["sqft"]},
    "trees and smoothing": {"features": ["sqft", "kind"], "smoothed": ["sqft"], "boost": True},
}


@pytest.fixture(scope="module", params=SPECS.values(), ids=SPECS)
def job(request, client):
    table = SALES.with_columns(SALES["kind"].replace("NA", "villa")).write_csv()
    spec = {"graph": MAP, "target": "price", "transform": "log", "name": "Zürich / Süd", "lambda": 0.01}
    return fit(client, uploads(client, table=table) | spec | request.param)


def read(client, job, path, **params):
    return client.get(f"/v1/jobs/{job['id']}/{path}", params=params)


def explained(client, job, nodes):
    answer = client.post(f"/v1/jobs/{job['id']}/predict?explain=true", json={"nodes": nodes})
    return ok(answer)["predictions"]


def test_a_clusters_effects_are_those_that_new_rows_get_there(client, job):
    columns = {each["column"]: each for each in ok(read(client, job, "columns"))["columns"]}
    assert [each["is_place"] for each in columns.values()] == [True, True, False, False]
    low, typical, high = np.quantile(SALES["sqft"], [0.25, 0.5, 0.75], method="lower")
    assert (columns["sqft"]["typical"], columns["sqft"]["spread"]) == pytest.approx((typical, high - low))
    usual, other, _ = columns["kind"]["categories"]
    cluster = next(each for each in items(client, job, "effects", limit=100) if each["size"] <= 8)
    members = items(client, job, "nodes", cluster=cluster["cluster"])

    def level(sqft, kind):
        nodes = [{"node": each["node"], "values": {"sqft": sqft, "kind": kind}} for each in members]
        return np.mean([np.log(each["prediction"]) for each in explained(client, job, nodes)])

    assert cluster["level"] == pytest.approx(level(typical, usual))
    assert cluster["effects"]["sqft"] == pytest.approx(
        (level(high, usual) - level(low, usual)) / (high - low)
    )
    assert cluster["effects"][f"kind={other}"] == pytest.approx(level(typical, other) - cluster["level"])


def test_a_nodes_contributions_add_up_to_its_prediction(client, job):
    node = str(SALES["id"][7])
    found = ok(read(client, job, "explanation", node=node))
    [row] = found["rows"]
    assert found["node"] == ok(read(client, job, f"nodes/{node}"))
    assert (row["row"], row["target"]) == (7, pytest.approx(SALES["price"][7]))
    assert np.exp(sum(row["contributions"].values())) == pytest.approx(row["prediction"])
    assert "no node 'x'" in refusal(read(client, job, "explanation", node="x"), 404)["detail"]


def test_downloads_are_named_by_job_and_step(client, job):
    def name(job, path, **params):
        return read(client, job, path, format="csv", **params).headers["content-disposition"]

    assert name(job, "nodes") == "attachment; filename*=utf-8''Z%C3%BCrich-S%C3%BCd-nodes.csv"
    path = fit(client, uploads(client) | {"lambda": [0.1, 1], "name": '"\r\n'})
    assert name(path, "rows", step=0) == f'attachment; filename="{path["id"][:8]}-rows-step0.csv"'
    assert name(path, "path").endswith('-path.csv"')
