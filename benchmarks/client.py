"""The HTTP API, as a client sees it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import polars as pl

from app.config import Settings
from app.local.stack import Stack, run_stack
from benchmarks.graphs import Edges

Spec = dict[str, Any]
WAIT_SECONDS = 30


class ServiceError(Exception):
    pass


class Service:
    """Whatever it creates is deleted when `cleanup` ends."""

    def __init__(self, client: httpx.Client, cleanup: ExitStack) -> None:
        self.client, self._cleanup = client, cleanup

    def upload(self, edges: pl.DataFrame | Edges, rows: pl.DataFrame) -> Spec:
        """The `graph` and `dataset` of a job."""
        if isinstance(edges, Edges):
            edges = pl.DataFrame({"source": edges.source, "target": edges.target, "weight": edges.weight})
        return {
            kind: self.create(f"/v1/{kind}s", content=table.write_csv())["id"]
            for kind, table in (("graph", edges), ("dataset", rows))
        }

    def fit(self, spec: Spec) -> str:
        """The job's address, once it has succeeded."""
        job = self.create("/v1/jobs", json={"name": "reproduce", **spec})
        address = f"/v1/jobs/{job['id']}"
        self.wait_for(address)
        return address

    def wait_for(self, address: str) -> None:
        while (work := self.call("GET", address).json())["state"] in ("queued", "running"):
            pass  # The server holds each answer until the work ends, or for a while.
        if work["state"] != "succeeded":
            raise ServiceError(f"{address} ended as {work['state']}: {work['error'] or work['result']}")

    def table(self, address: str, **query: Any) -> pl.DataFrame:
        answer = self.call("GET", address, params={"format": "csv", **query})
        return pl.read_csv(answer.content, infer_schema_length=None)

    def call(self, method: str, address: str, **options: Any) -> httpx.Response:
        answer = self.client.request(method, address, headers={"Prefer": f"wait={WAIT_SECONDS}"}, **options)
        if not answer.is_success:
            raise ServiceError(f"{method} {address} answered {answer.status_code}: {answer.text}")
        return answer

    def create(self, address: str, *, within: str | None = None, **options: Any) -> Any:
        """`within` is the collection that it joins, if that is not `address`."""
        created = self.call("POST", address, **options).json()
        self._cleanup.callback(self.client.delete, f"{within or address}/{created['id']}")
        return created


@contextmanager
def connect(url: str, key: str | None = None) -> Iterator[Service]:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with (
        httpx.Client(base_url=url, headers=headers, timeout=4 * WAIT_SECONDS, trust_env=False) as client,
        ExitStack() as cleanup,
    ):
        yield Service(client, cleanup)


@contextmanager
def own_stack(**settings: Any) -> Iterator[Stack]:
    """A stack that shares nothing with any deployment that the environment names."""
    with tempfile.TemporaryDirectory(prefix="netlasso-reproduce-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)  # Under root, Postgres runs as another user.
        apart = Settings(
            host="127.0.0.1",
            port=0,
            data_dir=Path(folder),
            database_url=None,
            broker_url=None,
            dask_url=None,
            api_keys=[],
            read_keys=[],
            **settings,
        )
        with run_stack(apart) as stack:
            yield stack
