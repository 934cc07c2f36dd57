"""A prediction's warnings in every form that the service gives them."""

import psycopg

from tests.model.towns import town
from tests.service.jobs import csv_rows, download, fit, items, ok


def test_warnings_reach_json_csv_and_sql(client, stack):
    sales = town(80).drop("id").write_csv() + ",,9000,igloo,\n"
    spec = {"graph": {"x": "long", "y": "lat"}, "target": "price", "features": ["sqft", "kind"]}
    dataset = ok(client.post("/v1/datasets", content=sales), 201)["id"]
    job = fit(client, spec | {"dataset": dataset, "lambda": "auto", "holdout": {"group": "kind"}})
    assert job["result"]["validation"]["holdout"] == "group"
    expected = ["outside_range", "unseen_category", "no_neighbors"]
    rows = items(client, job, "rows")
    assert [row["warnings"] for row in rows] == [[]] * 80 + [expected]
    assert [row["warnings"] for row in download(client, job, "rows")] == [""] * 80 + [";".join(expected)]
    url = f"/v1/jobs/{job['id']}/predict"
    answer = ok(client.post(url, content=sales))["predictions"][-1]
    assert (answer["warnings"], answer["prediction"]) == (expected, rows[-1]["prediction"])
    scored = csv_rows(client.post(url, content=sales, params={"format": "csv"}))
    assert scored[-1]["warnings"] == ";".join(expected)
    with psycopg.connect(stack.database_url) as connection:
        query = 'SELECT warnings FROM job_rows WHERE job_id = %s ORDER BY "row"'
        assert [row for (row,) in connection.execute(query, [job["id"]])] == [[]] * 80 + [expected]
