"""The slowest `/healthz`, and the API's memory, during the heaviest requests that are within the limits."""

import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from benchmarks.client import Service, ServiceError, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service import memory
from benchmarks.service.predict import HOUSES_SPEC, N_NODES, houses
from netlasso.limits import limits

CHAIN_NODES, SUBMISSIONS, SUBMITTED_ROWS = 100_000, 40, 200_000
_IDLE_SECONDS, _PAUSE_SECONDS, _MEMORY_PAUSE_SECONDS = 1.0, 0.002, 0.1
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class _Api:
    address: str
    pid: int

    def status(self, method: str, path: str, body: bytes | None = None) -> int:
        """Reads the whole answer, and keeps none of it."""
        with closing(HTTPConnection(self.address, timeout=_PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            if answer.status >= 300 and answer.status != 503:
                raise ServiceError(f"{path} answered {answer.status}: {answer.read()!r}")
            while answer.read(2**18):
                pass
            return answer.status

    def health_during(self, *actions: Callable[[], int | None]) -> tuple[list[float], int]:
        """The milliseconds of each `/healthz`, and how many answers of either kind were a 503."""
        taken, statuses = [], []
        with ThreadPoolExecutor(len(actions)) as pool, closing(HTTPConnection(self.address)) as connection:
            connection.connect()
            running = [pool.submit(action) for action in actions]
            while not all(each.done() for each in running):
                started = time.perf_counter()
                connection.request("GET", "/healthz")
                with connection.getresponse() as answer:
                    answer.read()
                taken.append(1000 * (time.perf_counter() - started))
                statuses.append(answer.status)
                time.sleep(_PAUSE_SECONDS)
        return taken, [*statuses, *(each.result() for each in running)].count(503)


def measure(seed: int, share: float = 1.0) -> list[Figure]:
    """`share` is that of the limits which the batches take."""
    rng, figures, n_unavailable = np.random.default_rng(seed), [], 0
    with own_stack() as stack, connect(stack.url) as service:
        api = _Api(urlsplit(stack.url).netloc, stack.children["api"].pid)
        dataset = service.create("/v1/datasets", content=houses(rng, N_NODES).write_csv())["id"]
        town, chain = service.fit(HOUSES_SPEC | {"dataset": dataset, "lambda": 1.0}), _fit_chain(service, rng)
        spec = _spec_with_categories(service, rng)
        stack.children["worker"].stop()  # The submitted jobs are to wait, and leave the cores to the API.
        idle = statistics.median(api.health_during(partial(time.sleep, _IDLE_SECONDS))[0])
        # Memory that one case leaves behind counts against the next.
        before = memory.megabytes(api.pid)

        def watch(what: str, *actions: Callable[[], int]) -> float:
            nonlocal n_unavailable
            started = time.perf_counter()
            with memory.watch(api.pid, _MEMORY_PAUSE_SECONDS) as peak:
                taken, refused = api.health_during(*actions)
            figures.append(Figure(what, time.perf_counter() - started, "s"))
            figures.append(Figure(f"{what}: slowest `/healthz`", max(taken), "ms", idle, "idle", at_most=100))
            n_unavailable += refused
            return peak.megabytes - before

        ids = pl.DataFrame({"node": rng.integers(CHAIN_NODES, size=N_NODES)})
        listings = houses(rng, N_NODES).drop("price").to_struct("values").to_frame()
        for form, job, nodes in (("known ids", chain, ids), ("houses by place", town, listings)):
            n_rows, body = _largest_batch(nodes, share)
            what = f"JSON `predict` of {n_rows:,} {form}"
            grown = watch(what, partial(api.status, "POST", f"{job}/predict", body))
            size = len(body) / memory.MEGABYTE
            figures.append(Figure(f"{what}: memory", grown, "MB", size, "the body", at_most=8))
        watch(f"Layout of a chain of {CHAIN_NODES:,} nodes", partial(api.status, "GET", f"{chain}/layout"))
        what = f"{SUBMISSIONS} submissions at once, on {SUBMITTED_ROWS:,} rows"
        before = memory.megabytes(api.pid)
        grown = watch(what, *[partial(api.status, "POST", "/v1/jobs", spec)] * SUBMISSIONS)
        figures.append(Figure(f"{what}: memory", grown, "MB"))
    return [*figures, Figure("Answers of 503 during all of these", n_unavailable, "", at_most=0)]


def _largest_batch(nodes: pl.DataFrame, share: float) -> tuple[int, bytes]:
    """Repeats the nodes up to the limit on rows or on bytes."""
    text = nodes.write_json()[1:-1].encode()
    most = min(limits().max_predict_rows / len(nodes), limits().max_json_bytes / (len(text) + 16))
    repeats = int(share * most)
    return repeats * len(nodes), b'{"nodes":[%b]}' % b",".join([text] * repeats)


def _chain(n_nodes: int) -> pl.DataFrame:
    return pl.DataFrame({"source": np.arange(n_nodes - 1), "target": np.arange(1, n_nodes)})


def _fit_chain(service: Service, rng: np.random.Generator) -> str:
    rows = pl.DataFrame({"y": rng.normal(size=CHAIN_NODES)}).with_row_index("id")
    return service.fit(service.upload(_chain(CHAIN_NODES), rows) | {"lambda": 1.0})


def _spec_with_categories(service: Service, rng: np.random.Generator) -> bytes:
    """Six features of 64 categories each."""
    codes = pl.DataFrame(rng.integers(64, size=(SUBMITTED_ROWS, 6)))
    rows = codes.select(("c" + pl.all().cast(pl.String)).name.keep()).with_columns(
        id=rng.integers(100, size=SUBMITTED_ROWS), y=rng.normal(size=SUBMITTED_ROWS)
    )
    return json.dumps(service.upload(_chain(100), rows) | {"features": codes.columns, "lambda": 1.0}).encode()
