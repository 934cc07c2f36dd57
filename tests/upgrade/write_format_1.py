"""Writes `format_1/`: a backup made by commit 5e63886, and the answers that its service gave.

It must run that commit's code. With this file's folder in UPGRADE, and a checkout of 5e63886 as the working
directory:

    PYTHONPATH=. python "$UPGRADE/write_format_1.py"

Ids and times differ from run to run, so the two files only fit each other.
"""

import csv
import gzip
import io
import json
import subprocess
from itertools import pairwise
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psycopg

from app.config import Settings
from app.local.stack import NETLASSO, run_stack
from tests.conftest import reachable_folder
from tests.service.jobs import WAIT, as_csv, ok

OUTPUT = Path(__file__).parent / "format_1"
VIEWS = ["job_summaries", "job_nodes", "job_rows", "job_clusters", "job_coefficients", "job_path"]
WHOLE = {"limit": 10_000}


def as_table(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def streets(rng):
    """Two blocks of ten and a bridge; a pair with no label; a node with a label and no edge."""
    names = [*(f"n{i}" for i in range(17)), "Zoë", "007", "=1+1"]
    pairs = [(i, j) for i in range(20) for j in (i + 1, i + 2) if i // 10 == j // 10]
    edges = [(names[i], names[j], round(rng.uniform(0.5, 2), 1)) for i, j in pairs]
    # The bridge has no label and is pulled equally both ways, so its `low` and `high` differ.
    edges += [("n9", "bridge", 1), ("bridge", "n10", 1), ("far1", "far2", 1), ("alone", "alone", 1)]
    # n3 and n12 have no row, n0 and n11 several, and "extra" and "stray" are not in the graph.
    nodes = [name for name in names if name not in ("n3", "n12")] + ["n0", "n0", "n11"]
    rows = []
    for i, node in enumerate([*nodes, "bridge", "alone", "far1", "extra", "stray"]):
        east, size = node in names[10:], round(rng.normal(), 2)
        row = {"id": node, "block": "east" if east else "west", "size": "" if i == 4 else size}
        row |= {"garage": rng.choice(["yes", "no"]), "kind": rng.choice(["flat", "house", "Town house"])}
        labels = {
            "y": round(3 * east + size + rng.normal(0, 0.3), 2),
            "z": round(-2 * east + rng.normal(0, 0.3), 2),
            "visits": rng.poisson(6 if east else 2),
            "sold": "yes" if size + east > 0.5 else "no",
            "grade": ["low", "mid", "top"][int(np.digitize(size + east, [0, 1]))],
        }
        is_unlabeled = (i % 5 == 2 and i < 20) or node in ("bridge", "far1", "stray")
        rows.append(row | (dict.fromkeys(labels, "") if is_unlabeled else labels))
    return as_csv(["source", "target", "weight"], edges), rows


def houses(rng):
    rows = []
    for i in range(48):
        north, area = i % 2, int(rng.integers(600, 3000))
        price = np.exp(12 + 0.8 * north + 1.5 * np.tanh((area - 1600) / 400) + rng.normal(0, 0.05))
        # The years lie on both sides of any likely pivot between the centuries.
        built = f"{i % 12 + 1}/{i % 28 + 1}/{rng.choice(['05', '20', '49', '55', '68', '69', '70', '99'])}"
        rows.append(
            {
                "id": f"h{i}",
                "lat": "" if i == 7 else round(47.4 + 0.3 * north + rng.normal(0, 0.03), 3),
                "long": round(-122.3 + rng.normal(0, 0.03), 3),
                "area": "" if i == 5 else f"{area:,} sq ft",
                "zip": rng.choice(["02134", "98101", "98102"]),
                "built": "10/31/55" if i == 0 else built,
                "listed": f"2024-{i % 12 + 1:02}-{i % 27 + 1:02}",
                "pool": rng.choice(["true", "false"]),
                "price": "" if i % 8 == 3 else f"${round(price, -3):,.0f}",
            }
        )
    return rows


def flats(rng):
    """As a German spreadsheet writes it: `1.250` is over a thousand."""
    rows = []
    for i in range(20):
        x, y, rooms = i % 2 * 5 + rng.normal(), rng.normal(), rng.uniform(1, 5)
        numbers = {"x": x, "y": y, "rooms": rooms, "rent": 8 + x + rooms + rng.normal(0, 0.3)}
        rows.append(
            {name: f"{number:.2f}".replace(".", ",") for name, number in numbers.items()}
            | {"plot": f"1.{250 + 35 * i}", "since": f"{i + 10}.03.20{i + 1:02}"}
        )
    return rows


def vectors(rng):
    """Integer ids, one of them beyond what a float holds."""
    points = (3 * np.eye(4)[np.arange(24) % 3] + rng.normal(0, 0.5, (24, 4))).round(2)
    return [
        {"id": 2**53 + 1 if i == 23 else i + 1}
        | {f"e{j}": None if (i, j) == (6, 3) else float(value) for j, value in enumerate(point)}
        | {"topic": None if i % 4 == 1 else i % 3, "good": None if i % 4 == 1 else i % 3 == 0}
        for i, point in enumerate(points)
    ]


def chain(rng):
    """Six nodes, which the table spells otherwise than the graph. The slope is the same everywhere."""
    names = ["A", "B", "007", "8", "E", "F"]
    rows = []
    for i in range(24):
        u = round(rng.normal(), 2)
        rows.append(
            {"id": ["a", "B", "7", "8.0", "e", "f"][i % 6], "u": u}
            | {"y": round(4 * (i % 6 > 2) + rng.normal(0, 0.2), 2) if i % 6 != 2 else ""}
        )
    return as_csv(["source", "target"], pairwise(names)), rows


class Recorder:
    def __init__(self, client):
        self.client = client
        self.requests = []
        self.jobs = {}

    def ask(self, path, query=None, body=None, headers=None, status=200):
        """A body of text is a table file, and any other is JSON."""
        method = "GET" if body is None else "POST"
        content = {"content" if isinstance(body, str) else "json": body}
        response = self.client.request(method, path, params=query, headers=headers, **content)
        assert response.status_code == status, (path, query, body, response.text)
        is_csv = response.headers["content-type"].startswith("text/csv")
        answer = response.text if is_csv else response.json()
        request = {"method": method, "path": path, "query": query or {}, "body": body}
        self.requests.append(request | {"headers": headers or {}, "status": status, "answer": answer})
        return answer

    def upload(self, kind, name, content):
        upload = ok(self.client.post(f"/v1/{kind}", params={"name": name}, content=content), 201)
        return self.ask(f"/v1/{kind}/{upload['id']}")["id"]

    def submit(self, name, spec, headers=None):
        job = ok(self.client.post("/v1/jobs", json=spec | {"name": name}, headers=headers), 202)
        self.jobs[name] = job["id"]
        return job

    def fit(self, name, spec, samples, *, state="succeeded", delimiter=",", headers=None):
        """`samples` are rows of the job's table, to be scored."""
        job = self.submit(name, spec, WAIT | (headers or {}))
        assert job["state"] == state, job
        print(name, job["result"]["n_steps"], job["resolved"]["shared"], flush=True)
        self.results(job, samples, delimiter)
        return job

    def results(self, job, samples, delimiter):
        path, graph = f"/v1/jobs/{job['id']}", job["spec"]["graph"]
        self.ask(path)
        nodes = self.ask(f"{path}/nodes", WHOLE)["items"]
        names = [node["node"] for node in nodes]
        batch, table = questions(names, samples, isinstance(graph, dict), delimiter)
        for step in range(job["result"]["n_steps"]):
            for kind in ("nodes", "rows", "clusters", "edges"):
                self.ask(f"{path}/{kind}", WHOLE | {"step": step})
            self.ask(f"{path}/predict", {"step": step}, batch)
            self.ask(f"{path}/predict", {"step": step, "format": "csv"}, table)
        self.ask(f"{path}/predict", body=batch)
        self.ask(f"{path}/predict", body=batch | {"method": "mean"})
        for kind in ("path", "shared", "layout"):
            self.ask(f"{path}/{kind}")
        for kind in ("nodes", "rows", "clusters", "edges", "path", "shared"):
            self.ask(f"{path}/{kind}", {"format": "csv"})
        if "latitude" in graph:
            self.ask(f"{path}/nodes", {"format": "geojson"})
            self.ask(f"{path}/rows", {"format": "geojson", "step": 0})
        several = isinstance(job["resolved"]["target"], list)
        key = {"key": job["resolved"]["target"][0]} if several else {}
        for step in ({}, {"step": 0}):
            self.ask(f"{path}/layout/values", step | key)
            self.ask(f"{path}/layout/values", step | key | {"field": "target"})
            for field in ("cluster", "support"):
                self.ask(f"{path}/layout/values", step | {"field": field})
            for name in (names[0], names[-1]):
                self.ask(f"{path}/nodes/{name}", step)
            self.ask(f"{path}/nodes", WHOLE | step | {"cluster": 1})
        if "intercept" in (nodes[0]["coefficients"] or {}):
            self.ask(f"{path}/layout/values", {"field": "coefficients", "key": "intercept"})
        if nodes[0].get("probabilities"):
            self.ask(f"{path}/layout/values", {"field": "probabilities", "key": job["result"]["classes"][0]})

    def diagnose(self, name, spec, **query):
        path = f"/v1/jobs/{self.jobs[name]}/diagnostics"
        assert ok(self.client.post(path, json=spec, params=query, headers=WAIT), 202)["state"] == "succeeded"
        self.ask(path)
        self.ask(f"{path}/clusters", WHOLE)
        self.ask(f"{path}/clusters", {"format": "csv"})


def questions(names, samples, is_built, delimiter):
    """A batch and a table that score known nodes, new ones by neighbors and, if it can be, by place."""
    values = [{key: None if cell == "" else cell for key, cell in row.items()} for row in samples]
    neighbors = [{"node": names[1], "weight": 2}, {"node": names[-2]}, {"node": names[4], "weight": 1.5}]
    batch = [{"node": names[0], "values": values[0]}, {"neighbors": neighbors, "values": values[1]}]
    table = list(samples)
    if is_built:
        batch += [{"values": row} for row in values]
        table += [row | {"id": f"new{i}"} for i, row in enumerate(samples) if "id" in row]
    return {"nodes": batch}, as_table(table, delimiter)


def run_jobs(service):
    """Returns the specs that are submitted again once the worker has stopped."""
    rng, fit = np.random.default_rng(1), service.fit

    edges, rows = streets(rng)
    street = {
        "graph": service.upload("graphs", "streets", edges),
        "dataset": service.upload("datasets", "streets", as_table(rows)),
    }
    samples = [rows[0], rows[4] | {"kind": "unseen"}, rows[-1]]
    values = street | {"target": "y", "lambda": [0.05, 20, 0.6]}
    fit("values", values, samples, headers={"Idempotency-Key": "first"})
    service.ask("/v1/jobs", None, values | {"name": "values"}, {"Idempotency-Key": "first"}, 202)
    slopes = street | {"target": "y", "features": ["size", "garage", "kind"], "lambda": 0.5}
    fit("slopes", slopes, samples)
    sized = street | {"features": ["size"]}
    fit("targets", street | {"target": ["y", "z"], "penalty": "l1", "lambda": [0.1, 1]}, samples)
    fit("two classes", sized | {"target": "sold", "penalty": "laplacian", "lambda": [0.1, 2]}, samples)
    fit("three classes", sized | {"target": "grade", "shared": ["kind"], "lambda": [0.2, 1]}, samples)
    counts = {"target": "visits", "loss": "poisson", "sqrt_weights": True, "lambda": 0.7}
    fit("counts", sized | counts | {"standardize": False}, samples)
    fit("log penalty", street | {"target": "y", "penalty": "log", "epsilon": 0.5, "lambda": 0.3}, samples)
    hopeless = {"method": "admm", "tolerance": 1e-300, "time_limit": 0.001}
    fit("unconverged", slopes | hopeless, samples, state="unconverged")

    rows = houses(rng)
    house = {
        "graph": {"latitude": "lat", "longitude": "long", "k": 3},
        "dataset": service.upload("datasets", "houses", as_table(rows)),
        "target": "price",
        "transform": "log",
    }
    samples = [rows[0] | {"lat": 47.55}, rows[5] | {"zip": "2134", "built": "1/2/69", "long": -122.25}]
    columns = {"features": ["area", "zip", "built", "pool"], "categorical": ["zip"], "slope_scale": 0.5}
    fit("columns", house | columns | {"shared": ["area", "listed", "zip"], "lambda": [0.05, 0.5]}, samples)
    job = fit("auto shared", house | {"shared": ["area", "built"], "lambda": "auto"}, samples)
    assert job["resolved"]["shared"]

    rows = flats(rng)
    flat = {
        "graph": {"columns": ["x", "y"], "k": 3},
        "dataset": service.upload("datasets", "flats", as_table(rows, ";")),
        "target": "rent",
        "features": ["rooms", "plot", "since"],
    }
    samples = [rows[0] | {"x": "2,5"}, rows[1] | {"y": "-0,75"}]
    fit("commas", flat | {"loss": "quantile", "quantile": 0.8, "lambda": 0.2}, samples, delimiter=";")

    rows, parquet = vectors(rng), io.BytesIO()
    pl.DataFrame(rows).write_parquet(parquet)
    vector = {"dataset": service.upload("datasets", "vectors", parquet.getvalue())}
    samples = [rows[0] | {"e1": 1.5}, rows[-1] | {"e3": None}]
    fit("clustering", vector | {"graph": {"columns": ["e0", "e1", "e2"], "k": 8}, "n_clusters": 3}, samples)
    cosine = {"graph": {"columns": ["e0", "e1", "e2", "e3"], "metric": "cosine", "k": 3}}
    fit("hinge", vector | cosine | {"target": "good", "loss": "hinge", "lambda": [0.1, 1]}, samples)

    edges, rows = chain(rng)
    short = {
        "graph": service.upload("graphs", "chain", edges),
        "dataset": service.upload("datasets", "chain", as_table(rows)),
        "target": "y",
        "id_match": "loose",
    }
    fit("path", short | {"lambda": "path"}, rows[2:4])
    auto = short | {"features": ["u"], "lambda": "auto"}
    job = fit("auto unshared", auto, rows[2:4])
    assert not job["resolved"]["shared"]

    service.diagnose("values", {"partition": "block", "sigma": 0.3}, step=0)
    service.diagnose("clustering", {"n_suggestions": 3})
    service.diagnose("columns", {}, step=0)

    deleted = service.submit("deleted", values, WAIT)
    assert service.client.delete(f"/v1/jobs/{deleted['id']}").status_code == 204
    service.ask(f"/v1/jobs/{deleted['id']}", status=404)
    warm = slopes | {"warm_start": service.jobs["slopes"]}
    return {"queued fixed": values, "queued auto": auto, "queued warm": warm}


def leave_work(service, specs):
    """Of work that has yet to run, only the answers' lasting parts are kept."""
    cancelled = f"/v1/jobs/{service.submit('cancelled', specs['queued fixed'])['id']}"
    service.client.post(f"{cancelled}/cancel").raise_for_status()
    assert service.ask(cancelled)["state"] == "cancelled"
    service.ask(f"{cancelled}/nodes", status=409)
    paths = [f"/v1/jobs/{service.submit(name, spec)['id']}" for name, spec in specs.items()]
    paths.append(f"/v1/jobs/{service.jobs['targets']}/diagnostics")
    ok(service.client.post(paths[-1], json={"partition": "block"}), 202)
    for path in paths:
        answer = service.ask(path)
        assert answer["state"] == "queued"
        service.requests[-1]["answer"] = {key: answer[key] for key in ("id", "spec", "created_at")}
    return paths


def read_views(connection):
    connection.execute("SET TIME ZONE 'UTC'")
    return {
        view: [row for (row,) in connection.execute(f"SELECT to_json(v) FROM {view} v")] for view in VIEWS
    }


def forget_host(connection):
    """A worker's name ends in its machine's."""
    connection.execute("DELETE FROM workers")
    for table in ("jobs", "tasks"):
        connection.execute(f"UPDATE {table} SET worker = 'worker@host' WHERE worker IS NOT NULL")


def main():
    with (
        reachable_folder() as folder,
        run_stack(Settings(data_dir=folder, port=0, database_url=None, broker_url=None)) as stack,
        httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as client,
        psycopg.connect(stack.database_url, autocommit=True) as connection,
    ):
        revision = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        assert revision == ("0002",), "Run this from a checkout of 5e63886."
        service = Recorder(client)
        specs = run_jobs(service)
        stack.children["worker"].stop()
        queued = leave_work(service, specs)
        views = read_views(connection)
        assert any(node["low"] != node["high"] for node in views["job_nodes"])
        forget_host(connection)
        OUTPUT.mkdir(exist_ok=True)
        dump = OUTPUT / "netlasso.dump"
        dump.unlink(missing_ok=True)
        subprocess.run([*NETLASSO, "backup", dump], env=stack.env, check=True)
        dump.chmod(0o644)
    answers = {"jobs": service.jobs, "queued": queued, "requests": service.requests, "views": views}
    text = json.dumps(answers, separators=(",", ":"))
    (OUTPUT / "answers.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
