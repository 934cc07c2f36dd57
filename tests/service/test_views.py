"""The SQL views say what the API says."""

from datetime import datetime
from itertools import pairwise
from uuid import uuid4

import numpy as np
import psycopg
import pytest
from psycopg.rows import dict_row

from tests.service.jobs import as_csv, fit, items, uploads
from tests.test_docs import code_blocks

SPECS = {
    "one value": {"target": "y"},
    "a path with features": {"target": "y", "features": ["u"], "lambda": [0.1, 1]},
    "a list of targets": {"target": ["y", "z"]},
    "three classes": {"target": "kind", "features": ["u"]},
    "no clusters": {"target": "y", "features": ["u"], "penalty": "laplacian"},
}


@pytest.fixture(scope="module", params=[12, 900])
def town(client, request):
    """A chain, a pair without labels, and nodes with no row, one row and several."""
    n, rng = request.param, np.random.default_rng(request.param)
    ids = [f'{i} "é\\,' for i in range(n)]
    edges = [*pairwise(ids), ("far", "away")]
    rows = [
        [ids[i], rng.normal(), *([*rng.normal(size=2), "abc"[place % 3]] if place % 4 else [""] * 3)]
        for place, i in enumerate(rng.integers(n, size=n))
    ]
    table = as_csv(["id", "u", "y", "z", "kind"], [*rows, ["far", 0, "", "", ""]])
    return uploads(client, as_csv(["source", "target"], edges), table) | {"tolerance": 1e-2}


@pytest.fixture
def database(stack):
    with psycopg.connect(stack.database_url, row_factory=dict_row) as connection:
        yield connection
        connection.rollback()


def as_in_the_api(row):
    """The filled one of a value's columns, under the value's name."""
    for name in ("target", "prediction"):
        if name in row:
            single, many, label = row[name], row[f"{name}s"], row[f"{name}_class"]
            keyed = many and many[0] is not None and dict(zip("yz", many, strict=True))
            row[name] = keyed or label or single
    if chances := row.get("probabilities"):
        row["probabilities"] = None if chances[0] is None else dict(zip("abc", chances, strict=True))
    return row


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_views_agree_with_the_api(client, database, town, spec):
    job = fit(client, town | spec)

    def view(name):
        return database.execute(f"SELECT * FROM {name} WHERE job_id = %s ORDER BY 2", [job["id"]]).fetchall()

    models = {}
    for row in view("job_coefficients"):
        model = models.setdefault(row["node"] or row["cluster"], {})
        (model.setdefault(row["class"], {}) if row["class"] else model)[row["term"]] = row["value"]
    for kind in ("nodes", "rows", "clusters", "path"):
        for item, row in zip(items(client, job, kind, limit=1000), view(f"job_{kind}"), strict=True):
            row["coefficients"] = models.get(row.get("node"), models.get(row.get("cluster")))
            assert item == {name: value for name, value in as_in_the_api(row).items() if name in item}
    assert [step["step"] for step in view("job_path") if step["is_default"]] == [job["result"]["step"]]

    [summary] = view("job_summaries")
    assert summary["state"] == job["state"]
    assert summary["finished_at"] == datetime.fromisoformat(job["finished_at"])
    for name in ("lambda", "objective", "gap", "n_clusters"):
        assert summary[name] == job["result"][name]


@pytest.mark.parametrize("view", ["job_nodes", "job_rows", "job_clusters", "job_coefficients", "job_path"])
def test_a_filter_on_the_job_can_reach_the_index(database, view):
    # On tables this small, the planner would rightly prefer to read them whole.
    for method in ("seqscan", "bitmapscan", "hashjoin", "mergejoin", "material"):
        database.execute(f"SET LOCAL enable_{method} = off")
    plan = database.execute(f"EXPLAIN SELECT * FROM {view} WHERE job_id = '{uuid4()}'").fetchall()
    text = "".join(line["QUERY PLAN"] for line in plan)
    assert text.count(" on result_") == text.count("Index Cond: (result_id = jobs") > 0, text


def test_the_manuals_query_works_in_the_manuals_role(client, database):
    fit(client, uploads(client, "source,target\na,b\nc,c\n", "id,y\na,2\nc,7\n") | {"name": "houses"})
    query, grants = (code for code in code_blocks("docs/guides/operations.md", "sql") if "job_nodes" in code)
    database.execute(f"{grants} SET LOCAL ROLE dashboard")
    assert [tuple(row.values()) for row in database.execute(query)] == [(0, 2, 2), (1, 1, 7)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.execute("SELECT * FROM dataset_chunks")
