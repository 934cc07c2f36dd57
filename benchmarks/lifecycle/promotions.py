"""Promotions under steady `predict` from two API processes, each followed by the old job's deletion."""

import statistics
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import httpx
import numpy as np

from app.config import Settings
from app.local.listener import listen, url_of
from app.local.stack import NETLASSO, Stack
from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.figures import Figure, timed
from benchmarks.service.predict import HOUSES_SPEC, houses

_MODEL = "/v1/models/promoted"


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack:
        return measure_at([stack.url, second_api(stack)], seed)


def second_api(stack: Stack) -> str:
    """The URL of another API process, which ends with the stack."""
    listener = stack.supervisor.cleanup.enter_context(listen(Settings(host="127.0.0.1", port=0)))
    command = [*NETLASSO, "api", f"--fd={listener.fileno()}"]
    stack.supervisor.start("api-2", command, env=stack.env, pass_fds=[listener.fileno()])
    return url_of(listener)


def measure_at(urls: list[str], seed: int, n_promotions: int = 100, n_houses: int = 1000) -> list[Figure]:
    rng = np.random.default_rng(seed)
    listings = houses(rng, 50)
    with ExitStack() as cleanup:
        services = [cleanup.enter_context(connect(url)) for url in urls]
        first = services[0]
        tables = (houses(rng, n_houses).write_csv() for _ in range(2))
        specs = [
            HOUSES_SPEC | {"lambda": 1.0, "dataset": first.create("/v1/datasets", content=table)["id"]}
            for table in tables
        ]
        figures = _under_load(services, specs, listings.write_csv(), n_promotions)
        job, row = f"/v1/jobs/{first.call('GET', _MODEL).json()['job']}", listings.head(1).write_csv()
        seconds = [
            [timed(_predict, first, each, row)[1] for each in (_MODEL, job)] for _ in range(3 * n_promotions)
        ]
        first.call("DELETE", _MODEL)
    by_name, by_id = 1000 * np.median(seconds, axis=0)
    return [
        *figures,
        Figure("`predict` of one row by a model's name", by_name, "ms", by_id, "by the job's id"),
    ]


def _under_load(services: list[Service], specs: list[Spec], listings: str, n_promotions: int) -> list[Figure]:
    """The specs take turns, each time as a new job that no process has loaded."""
    first, done = services[0], threading.Event()
    expected: dict[str, int] = {}

    def promote(turn: int) -> tuple[str, float]:
        job = first.fit(specs[turn % len(specs)]).rpartition("/")[2]
        _, seconds = timed(services[turn % len(services)].call, "PUT", _MODEL, json={"job": job})
        expected[job] = _digest(_predict(first, f"/v1/jobs/{job}", listings))
        return job, seconds

    def ask(service: Service) -> list[tuple[str, int] | None]:
        """The job and the digest of each answer, or None for an error."""
        seen: list[tuple[str, int] | None] = []
        while not done.is_set():
            try:
                answer = service.client.post(f"{_MODEL}/predict", content=listings).raise_for_status().json()
                seen.append((answer["job"], _digest(answer)))
            except httpx.HTTPError:
                seen.append(None)
        return seen

    (old, _), stale = promote(0), 0
    seconds: list[float] = []
    with ThreadPoolExecutor(2 * len(services)) as pool:
        clients = [pool.submit(ask, service) for service in 2 * services]
        try:
            for turn in range(1, n_promotions + 1):
                job, taken = promote(turn)
                first.call("DELETE", f"/v1/jobs/{old}")
                stale += sum(_predict(service, _MODEL, listings)["job"] != job for service in services)
                old, seconds = job, [*seconds, taken]
        finally:
            done.set()
    seen = [answer for client in clients for answer in client.result()]
    mixed = sum(expected[job] != digest for job, digest in filter(None, seen))
    what = f"{n_promotions} promotions under `predict` from {len(services)} API processes"
    return [
        Figure(f"{what}: answers", len(seen), ""),
        Figure(f"{what}: errors", seen.count(None), "", at_most=0),
        Figure(f"{what}: answers that mix two models", mixed, "", at_most=0),
        Figure(f"{what}: answers of the old job after a promotion", stale, "", at_most=0),
        Figure(f"{what}: one promotion", 1000 * statistics.median(seconds), "ms"),
    ]


def _digest(answer: Any) -> int:
    return hash(repr(answer["predictions"]))


def _predict(service: Service, address: str, table: str) -> Any:
    return service.call("POST", f"{address}/predict", content=table).json()
