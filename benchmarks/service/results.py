"""A million nodes from submission to the downloaded CSV, beside a bare COPY of their rows in and out."""

import statistics
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl
import psycopg

from app.config import Settings
from app.local.services import install_services
from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.figures import Figure

_SIDE = 1000
_REGION = 50
_LABELED_SHARE = 0.7
_ROUNDS = 5
_PAUSE_SECONDS = 0.01
_COLUMNS = 'result_id, node, cluster, support, prediction, low, high, "row", target'


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack, connect(stack.url) as service:
        spec = service.upload(*problem(seed)) | {"lambda": 0.5, "tolerance": 1e-3}
        ours, bare = [], []
        for _ in range(_ROUNDS):
            _checkpoint(stack.database_url)
            address, seconds = _submit_and_download(service, stack.url, spec)
            ours.append(seconds)
            bare.append(_bare_copy(stack.database_url, address.rpartition("/")[2]))
        poll, prediction = _slowest_during_export(stack.url, address)
    return [
        Figure(
            "1 million nodes: submit to downloaded CSV, less the solve",
            statistics.median(ours),
            "s",
            statistics.median(bare),
            "binary COPY of the nodes' rows in and out",
            at_most=1.5,
        ),
        Figure("Slowest poll during that export", 1000 * poll, "ms"),
        Figure("Slowest `predict` during that export", 1000 * prediction, "ms"),
    ]


def problem(seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A grid of level regions under noise. Neither the ids nor the rows follow its order."""
    rng = np.random.default_rng(seed)
    grid = np.arange(_SIDE**2).reshape(_SIDE, _SIDE)
    ids = "n" + pl.Series(rng.permutation(grid.size)).cast(pl.String)
    source = np.concatenate([grid[:, :-1].ravel(), grid[:-1].ravel()])
    target = np.concatenate([grid[:, 1:].ravel(), grid[1:].ravel()])
    levels = np.kron(rng.normal(size=(_SIDE // _REGION,) * 2), np.ones((_REGION, _REGION))).ravel()
    labels = levels + 0.3 * rng.normal(size=grid.size)
    labels[rng.random(grid.size) > _LABELED_SHARE] = np.nan
    rows = pl.DataFrame({"node": ids, "y": pl.Series(labels.round(4), nan_to_null=True)})
    edges = pl.DataFrame({"source": ids.gather(source), "target": ids.gather(target)})
    return edges, rows[rng.permutation(grid.size)]


def _submit_and_download(service: Service, url: str, spec: Spec) -> tuple[str, float]:
    started = time.perf_counter()
    address = f"/v1/jobs/{service.create('/v1/jobs', json=spec)['id']}"
    service.wait_for(address)
    csv = _download(url + address)
    seconds = time.perf_counter() - started
    assert csv.count(b"\n") == 1 + _SIDE**2
    return address, seconds - service.call("GET", address).json()["result"]["timings"]["solve"]


def _download(job_url: str) -> bytes:
    """Not by httpx, whose own work on a hundred megabytes would count against the service."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{job_url}/nodes?format=csv") as answer:
        return bytes(answer.read())


def _bare_copy(database_url: str, job_id: str) -> float:
    """By psql, which spends far less on each row than a driver in Python."""
    program = install_services(Settings()) / "psql"

    def psql(statement: str, **streams: Any) -> None:
        subprocess.run([program, "-Xq", "-d", database_url, "-c", statement], check=True, **streams)

    own = f"SELECT {_COLUMNS} FROM result_nodes JOIN jobs USING (result_id) WHERE id = '{job_id}'"
    psql(f"CREATE TABLE bare AS {own} WITH NO DATA; ALTER TABLE bare ADD PRIMARY KEY (result_id, node)")
    with tempfile.TemporaryDirectory() as folder:
        encoded = Path(folder) / "rows"
        psql(rf"\copy ({own} ORDER BY node) TO '{encoded}' (FORMAT BINARY)")
        _checkpoint(database_url)
        started = time.perf_counter()
        psql(rf"\copy bare FROM '{encoded}' (FORMAT BINARY)")
        psql("COPY bare TO STDOUT (FORMAT BINARY)", stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
    psql("DROP TABLE bare")
    return seconds


def _checkpoint(database_url: str) -> None:
    """So that neither side pays for what the other wrote."""
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("CHECKPOINT")


def _slowest_during_export(url: str, address: str) -> tuple[float, float]:
    """Seconds of a poll and of a `predict`, whose model is already loaded."""
    new_node = {"nodes": [{"neighbors": [{"node": "n0"}, {"node": "n1"}]}]}
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client, ThreadPoolExecutor(1) as pool:

        def ask() -> tuple[float, float]:
            answers = client.get(address), client.post(f"{address}/predict", json=new_node)
            poll, prediction = (answer.raise_for_status().elapsed.total_seconds() for answer in answers)
            time.sleep(_PAUSE_SECONDS)
            return poll, prediction

        ask()
        export = pool.submit(_download, url + address)
        seconds = [ask()]
        while not export.done():
            seconds.append(ask())
        export.result()
    polls, predictions = zip(*seconds, strict=True)
    return max(polls), max(predictions)
