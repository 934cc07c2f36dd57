"""Whether a job's estimated memory bounds what its worker takes, along each way in which a job grows."""

from collections.abc import Callable

import numpy as np
import polars as pl
import psycopg

from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service import memory

_MAP = {"graph": {"x": "x", "y": "y"}}
# The peak comes early in a solve.
_GIVEN = {"lambda": 1.0, "time_limit": 6}
_FEW_NODES = 20

_Case = Callable[[np.random.Generator], tuple[pl.DataFrame, Spec]]


def _table(
    rng: np.random.Generator, n_rows: int, n_nodes: int, n_columns: int = 0, n_categories: int = 0
) -> pl.DataFrame:
    """Its columns are numbers, or else words."""
    node, (x, y) = np.arange(n_rows) % n_nodes, rng.random((2, n_nodes)).round(5)
    values = rng.integers(n_categories or 1000, size=(n_rows, n_columns))
    table = pl.DataFrame({"id": node, "x": x[node], "y": y[node]})
    columns = [pl.Series(f"c{place}", column) for place, column in enumerate(values.T)]
    label = np.sin(9 * x[node]) * (1 + (values[:, :2] % 1000 > 500).sum(axis=1)) + rng.normal(size=n_rows)
    return table.with_columns(
        ("w" + each.cast(pl.String)).alias(each.name) if n_categories else each for each in columns
    ).with_columns(t=label.round(3))


def _using(role: str, table: pl.DataFrame, spec: Spec = _GIVEN) -> tuple[pl.DataFrame, Spec]:
    return table, spec | {role: table.drop("id", "x", "y", "t").columns}


def _classes(table: pl.DataFrame, count: int, spec: Spec = _GIVEN) -> tuple[pl.DataFrame, Spec]:
    return _using(
        "features",
        table.with_columns(pl.col("t").rank("ordinal") * count // (len(table) + 1)),
        spec | {"loss": "logistic"},
    )


def _long_ids(table: pl.DataFrame) -> tuple[pl.DataFrame, Spec]:
    return table.with_columns(pl.col("id").cast(pl.String).str.pad_end(1000, "x")), _GIVEN


CASES: dict[str, _Case] = {
    "300,000 nodes": lambda rng: (_table(rng, 300_000, 300_000), _GIVEN),
    "a million rows on 20 nodes": lambda rng: _using("features", _table(rng, 10**6, _FEW_NODES, 3)),
    "300 classes in 50,000 rows on 20 nodes": lambda rng: _classes(_table(rng, 50_000, _FEW_NODES), 300),
    "20 classes on 50,000 nodes": lambda rng: _classes(_table(rng, 50_000, 50_000), 20),
    "200 features in 30,000 rows on 20 nodes": lambda rng: _using(
        "features", _table(rng, 30_000, _FEW_NODES, 200)
    ),
    "40 features on 20,000 nodes": lambda rng: _using("features", _table(rng, 20_000, 20_000, 40)),
    "3 features of 64 categories in 100,000 rows": lambda rng: _using(
        "features", _table(rng, 100_000, _FEW_NODES, 3, 64)
    ),
    "10 shared columns of 300 categories in 100,000 rows": lambda rng: _using(
        "shared", _table(rng, 100_000, _FEW_NODES, 10, 300)
    ),
    "100,000 ids of 1,000 characters": lambda rng: _long_ids(_table(rng, 100_000, 100_000)),
    "`auto` on 100,000 nodes with 8 features": lambda rng: _using(
        "features", _table(rng, 100_000, 100_000, 8), {}
    ),
    "`auto` with 5 classes on 8,000 nodes": lambda rng: _classes(
        _table(rng, 8000, 8000, 2), 5, {"slope_scale": 0}
    ),
}


def measure(seed: int) -> list[Figure]:
    figures, rng = [], np.random.default_rng(seed)
    with (
        own_stack() as stack,
        connect(stack.url) as service,
        psycopg.connect(stack.database_url, autocommit=True) as database,
    ):
        worker = stack.children["worker"]
        for name, case in CASES.items():
            # A process keeps memory that it has once used.
            worker.restart()
            _run(service, _upload(service, _table(rng, 100, 100)) | _GIVEN)
            table, spec = case(rng)
            spec, before = _upload(service, table) | spec, memory.megabytes(worker.pid)
            with memory.watch(worker.pid) as peak:
                job_id = _run(service, spec)
            [(expected,)] = database.execute("SELECT expected_bytes FROM jobs WHERE id = %s", [job_id])
            found = f"Memory estimated for {name}", expected / memory.MEGABYTE, "MB", peak.megabytes - before
            figures.append(Figure(*found, "the worker's peak", at_least=1, at_most=3))
    return figures


def _upload(service: Service, table: pl.DataFrame) -> Spec:
    return _MAP | {"dataset": service.create("/v1/datasets", content=table.write_csv())["id"], "target": "t"}


def _run(service: Service, spec: Spec) -> str:
    job = (
        service.client.post("/v1/jobs", json=spec, headers={"Prefer": "wait=600"}, timeout=610)
        .raise_for_status()
        .json()
    )
    assert job["result"] is not None, job["error"]
    return str(job["id"])
