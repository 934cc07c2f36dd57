"""Promotions under steady `predict` from two API processes, each followed by the old job's deletion."""

import statistics
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import httpx
import numpy as np

from app.config import Settings
from app.local.listener import listen, url_of
from app.local.stack import NETLASSO, Stack
from benchmarks.client import Service, connect, own_stack
from benchmarks.figures import Figure, timed
from benchmarks.service.predict import HOUSES_SPEC, houses

_MODEL = "/v1/models/promoted"
_ROUNDS = 300


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack:
        return measure_at([stack.url, second_api(stack)], seed)


def second_api(stack: Stack) -> str:
    """The URL of another API process, which ends with the stack."""
    listener = stack.supervisor.cleanup.enter_context(listen(Settings(host="127.0.0.1", port=0)))
    command = [*NETLASSO, "api", f"--fd={listener.fileno()}"]
    stack.supervisor.start("api-2", command, env=stack.env, pass_fds=[listener.fileno()])
    return url_of(listener)


def measure_at(urls: list[str], seed: int, n_promotions: int = 100, n_houses: int = 5000) -> list[Figure]:
    rng = np.random.default_rng(seed)
    listings = houses(rng, 200)
    with ExitStack() as cleanup:
        services = [cleanup.enter_context(connect(url)) for url in urls]
        first = services[0]
        cleanup.callback(first.client.delete, _MODEL)
        jobs = []
        for _ in range(2):
            dataset = first.create("/v1/datasets", content=houses(rng, n_houses).write_csv())
            jobs.append(first.fit(HOUSES_SPEC | {"dataset": dataset["id"]}))
        figures = _under_load(services, jobs, listings.write_csv(), n_promotions)
        job, row = f"/v1/jobs/{first.call('GET', _MODEL).json()['job']}", listings.head(1).write_csv()
        seconds = [[timed(_predict, first, each, row)[1] for each in (_MODEL, job)] for _ in range(_ROUNDS)]
    by_name, by_id = 1000 * np.median(seconds, axis=0)
    return [
        *figures,
        Figure("`predict` of one row by a model's name", by_name, "ms", by_id, "by the job's id"),
    ]


def _under_load(services: list[Service], jobs: list[str], listings: str, n_promotions: int) -> list[Figure]:
    """The two models take turns, each time as a new job that no process has loaded."""
    first, done = services[0], threading.Event()
    files = [first.call("GET", f"{job}/model").content for job in jobs]
    answers = [_predict(first, job, listings)["predictions"] for job in jobs]
    expected: dict[str, Any] = {}

    def promote(turn: int) -> tuple[str, float]:
        job = first.create("/v1/jobs/import", content=files[turn % 2], within="/v1/jobs")["id"]
        expected[job] = answers[turn % 2]
        return job, timed(services[turn % len(services)].call, "PUT", _MODEL, json={"job": job})[1]

    def ask(service: Service) -> Counter[str]:
        seen: Counter[str] = Counter()
        while not done.is_set():
            try:
                answer = service.client.post(f"{_MODEL}/predict", content=listings).raise_for_status().json()
            except httpx.HTTPError:
                seen["errors"] += 1
            else:
                seen["answers"] += 1
                seen["mixed"] += answer["predictions"] != expected[answer["job"]]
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
    seen = sum((client.result() for client in clients), Counter[str]())
    what = f"{n_promotions} promotions under `predict` from {len(services)} API processes"
    return [
        Figure(f"{what}: answers", seen["answers"], ""),
        Figure(f"{what}: errors", seen["errors"], "", at_most=0),
        Figure(f"{what}: answers that mix two models", seen["mixed"], "", at_most=0),
        Figure(f"{what}: answers of the old job after a promotion", stale, "", at_most=0),
        Figure(f"{what}: one promotion", 1000 * statistics.median(seconds), "ms"),
    ]


def _predict(service: Service, address: str, table: str) -> Any:
    return service.call("POST", f"{address}/predict", content=table).json()
