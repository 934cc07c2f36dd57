"""`predict` over HTTP, beside a bare FastAPI application in the same run."""

import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from benchmarks.client import ServiceError, Spec, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.process import ROOT

N_NODES, BATCH_ROWS = 20_000, 100_000
_SINGLE_CALLS, _TURNS = 900, 3
_LARGE_BYTES = 10_000
_FEATURES = ["area", "beds", "age", "lot", "type"]
HOUSES_SPEC: Spec = {
    "graph": {"latitude": "lat", "longitude": "long"},
    "target": "price",
    "transform": "log",
    "features": _FEATURES,
}


class _Route(NamedTuple):
    connection: HTTPConnection
    path: str

    def call(self, body: bytes, method: str = "POST") -> bytes:
        if len(body) > _LARGE_BYTES:
            self.connection.close()  # The server may have dropped it during another large call.
        self.connection.request(method, self.path, body, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise ServiceError(f"{self.path} answered {response.status}: {answer!r}")
        return answer

    def seconds(self, body: bytes) -> float:
        start = time.perf_counter()
        self.call(body)
        return time.perf_counter() - start


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack:
        return measure_at(stack.url, seed)


def measure_at(url: str, seed: int) -> list[Figure]:
    rng, figures = np.random.default_rng(seed), []
    sales, listings = houses(rng, N_NODES), houses(rng, BATCH_ROWS).drop("price")
    with (
        connect(url) as service,
        bare_application() as bare,
        closing(HTTPConnection(urlsplit(url).netloc)) as ours,
    ):
        dataset = service.create("/v1/datasets", content=sales.write_csv())["id"]
        path = f"{service.fit(HOUSES_SPEC | {'dataset': dataset})}/predict"
        forms = _forms(rng, listings)
        for form, nodes in forms.items():
            bodies = [_batch([node]) for node in nodes[:_SINGLE_CALLS]]
            taken, least = _race(_Route(ours, path), _Route(bare, "/nothing"), bodies)
            figures.append(
                Figure(f"`predict`: one node, {form}", taken, "ms", least, "a bare route", at_most=8)
            )
        for name, (asked, answered, body) in _large_requests(forms, listings).items():
            route = _Route(ours, f"{path}?format={answered}")
            yardstick = _Route(bare, f"/rows/{asked}/{answered}")
            _Route(bare, f"/answers/{answered}").call(route.call(body), "PUT")
            taken, least = _race(route, yardstick, [body] * _TURNS)
            what = f"`predict`: {BATCH_ROWS:,} rows of {name}"
            figures.append(Figure(what, taken, "ms", least, "parsing and writing them", at_most=3))
    return figures


def _large_requests(
    forms: dict[str, list[dict[str, Any]]], listings: pl.DataFrame
) -> dict[str, tuple[str, str, bytes]]:
    """The format of each, that of its answer, and its body."""
    csv, parquet = listings.write_csv().encode(), BytesIO()
    listings.write_parquet(parquet)
    return {
        **{f"JSON, {form}": ("json", "json", _batch(nodes)) for form, nodes in forms.items()},
        "CSV, by place": ("csv", "csv", csv),
        "Parquet, by place": ("parquet", "parquet", parquet.getvalue()),
        "CSV, by place, answered in GeoJSON": ("csv", "geojson", csv),
    }


def _race(ours: _Route, bare: _Route, bodies: list[bytes]) -> tuple[float, float]:
    """Milliseconds of each. A few turns let both meet the same noise, but mostly with warm caches."""
    seconds: tuple[list[float], list[float]] = [], []
    for turn in range(_TURNS):
        for route, taken in zip((ours, bare), seconds, strict=True):
            taken += map(route.seconds, bodies[turn::_TURNS])
    value, yardstick = (1000 * statistics.median(taken) for taken in seconds)
    return value, yardstick


def houses(rng: np.random.Generator, n: int) -> pl.DataFrame:
    """Both the price level and the worth of area change across the map."""
    north, east = rng.random((2, n))
    area, age, lot, noise = rng.normal(size=(4, n))
    beds, kind = rng.integers(1, 6, n), rng.integers(3, size=n)
    level = np.sin(9 * north) * np.cos(7 * east) + (0.1 + 0.5 * (north > east)) * area
    price = np.exp(13 + level + 0.05 * beds + 0.1 * age**2 + 0.1 * np.tanh(lot) + 0.2 * kind + 0.15 * noise)
    return pl.DataFrame(
        {
            "lat": (47 + north).round(5),
            "long": (east - 123).round(5),
            "area": (2000 + 400 * area).round(),
            "beds": beds,
            "age": (50 + 10 * age).round(),
            "lot": (9000 + 1500 * lot).round(),
            "type": np.array(["flat", "terrace", "house"])[kind],
            "price": price.round(),
        }
    )


def _forms(rng: np.random.Generator, listings: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    values = listings.select(_FEATURES).to_dicts()
    ids = rng.integers(N_NODES, size=(len(values), 5)).astype(str).tolist()
    return {
        "by place": [{"values": row} for row in listings.to_dicts()],
        "with 5 given neighbors": [
            {"neighbors": [{"node": name} for name in names], "values": row}
            for names, row in zip(ids, values, strict=True)
        ],
        "known": [{"node": names[0], "values": row} for names, row in zip(ids, values, strict=True)],
    }


def _batch(nodes: list[dict[str, Any]]) -> bytes:
    return json.dumps({"nodes": nodes}).encode()


@contextmanager
def bare_application() -> Iterator[HTTPConnection]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "benchmarks.bare_api", str(listener.fileno())]
        quiet = subprocess.DEVNULL
        with (
            subprocess.Popen(
                command, cwd=ROOT, pass_fds=[listener.fileno()], stdout=quiet, stderr=quiet
            ) as server,
            closing(HTTPConnection("127.0.0.1", listener.getsockname()[1], timeout=120)) as connection,
        ):
            try:
                yield connection
            finally:
                server.terminate()
