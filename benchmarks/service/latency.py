"""A tiny job from submit to result, and polling during a solve, beside a bare FastAPI route."""

import json
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from benchmarks.client import Service, ServiceError, Spec, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service.polling import Tally, poll
from benchmarks.service.predict import bare_application

CLIENTS = 100
_TURNS, _JOBS_PER_TURN, _BARE_CALLS_PER_TURN, _POLL_SECONDS = 5, 30, 400, 1.0
_HEADERS = {"Content-Type": "application/json", "Prefer": "wait=120"}


def measure(seed: int) -> list[Figure]:
    with (
        own_stack() as stack,
        connect(stack.url) as service,
        bare_application() as bare,
        closing(HTTPConnection(urlsplit(stack.url).netloc)) as ours,
    ):
        return [*tiny_job(service, ours, bare), *polling(service, ours.port, bare.port, seed)]


def tiny_job(service: Service, ours: HTTPConnection, bare: HTTPConnection) -> list[Figure]:
    edges = pl.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "d"]})
    labels = pl.DataFrame({"id": ["a", "d"], "y": [0.0, 1.0]})
    service.fit(service.upload(edges, labels) | {"lambda": 0.1})  # The worker may still be warming up.

    def fit(spec: Spec) -> str:
        job = json.loads(_call(ours, "POST", "/v1/jobs", json.dumps(spec).encode()))
        if job["state"] != "succeeded":
            raise ServiceError(f"The tiny job is {job['state']}: {job['error']}")
        return f"/v1/jobs/{job['id']}"

    jobs, with_nodes, yardstick = [], [], []
    for _ in range(_TURNS):
        specs = [service.upload(edges, labels) | {"lambda": 0.1} for _ in range(_JOBS_PER_TURN)]
        for connection in (ours, bare):
            connection.close()  # The server drops one that has been idle.
        yardstick += [_milliseconds(_call, bare, "POST", "/nothing") for _ in range(_BARE_CALLS_PER_TURN)]
        for spec in specs:
            started = time.perf_counter()
            address = fit(spec)
            jobs.append(1000 * (time.perf_counter() - started))
            with_nodes.append(jobs[-1] + _milliseconds(_call, ours, "GET", f"{address}/nodes"))
    what, beside = "A tiny job on new uploads", (statistics.median(yardstick), "a bare route")
    return [
        Figure(f"{what}, submit to result", statistics.median(jobs), "ms", *beside, at_most=150),
        Figure("The same, and a request for its nodes", statistics.median(with_nodes), "ms", *beside),
    ]


def polling(service: Service, port: int, bare_port: int, seed: int) -> list[Figure]:
    """One job is solved, and the others wait behind it."""
    spec = _endless_spec(service, seed)
    jobs = [service.client.post("/v1/jobs", json=spec).headers["Location"] for _ in range(CLIENTS)]
    while service.client.get(jobs[0]).json()["progress"]["phase"] in ("queued", "loading"):
        time.sleep(0.1)
    ours, bare = Tally(), Tally()
    for _ in range(_TURNS):
        poll(bare_port, ["POST /nothing"] * CLIENTS, _POLL_SECONDS, bare)
        poll(port, [f"GET {job}" for job in jobs], _POLL_SECONDS, ours)
    if (state := service.client.get(jobs[0]).json()["state"]) != "running":
        raise ServiceError(f"The solve did not outlast the polling: it is {state}.")
    for job in reversed(jobs):
        service.client.delete(job)
    what, beside = f"{CLIENTS} clients poll during a solve", (bare.per_second, "a bare route")
    busy = 100 * bare.own_cpu_seconds / bare.seconds
    return [
        Figure(f"{what}, each its own job", ours.per_second, "a second", *beside),
        Figure("Errors among those polls", ours.errors, "", at_most=0),
        Figure("Load of the polling clients on the bare route", busy, "% of a core"),
    ]


def _endless_spec(service: Service, seed: int) -> Spec:
    """A chain of regressions with a tolerance out of reach."""
    n = 20_000
    edges = pl.DataFrame({"source": np.arange(n - 1), "target": np.arange(1, n)})
    rows = pl.DataFrame(np.random.default_rng(seed).normal(size=(n, 3)), ["u", "v", "y"]).with_row_index("id")
    return service.upload(edges, rows) | {"features": ["u", "v"], "lambda": 30.0, "tolerance": 1e-300}


def _call(connection: HTTPConnection, method: str, path: str, body: bytes | None = None) -> bytes:
    connection.request(method, path, body, _HEADERS)
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise ServiceError(f"{path} answered {response.status}: {answer!r}")
    return answer


def _milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - started)
