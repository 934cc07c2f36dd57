"""A job, and all that can be done with one."""

import json
import math
import time
import warnings
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, Literal, Self

from pydantic import PrivateAttr

from app.client.connection import Connection
from app.client.errors import JobError
from app.jobs.status import JobStatus
from app.work.states import ACTIVE, State
from netlasso import summary
from netlasso.errors import UnconvergedWarning
from netlasso.output import TYPES_KEY, ListName, Target, writing
from netlasso.progress import ProgressBar
from netlasso.scoring.one_node import batch_of_one
from netlasso.spec import as_json
from netlasso.tables import sources

if TYPE_CHECKING:
    import polars as pl

# The server answers as soon as the work ends, so these set only how often progress is drawn.
SECONDS_PER_FRAME, _SECONDS_PER_POLL = 0.4, 30.0


class Job(JobStatus):
    """The fields are those of the API, as of the last `refresh`, `wait` or `cancel`.

    Results come as polars frames, whose `to_pandas` converts them. `step` picks a point of the path.
    """

    _connection: Connection = PrivateAttr()

    @classmethod
    def of(cls, status: bytes | Mapping[str, Any], connection: Connection) -> Self:
        job = cls.model_validate_json(status) if isinstance(status, bytes) else cls.model_validate(status)
        job._connection = connection
        return job

    @property
    def url(self) -> str:
        """Its page in the dashboard."""
        return f"{self._connection.url}/#/jobs/{self.id}"

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.state}>"

    def __str__(self) -> str:
        heading = f"Job {self.id}{summary.name_of(self.resolved)}: {self.state}"
        if self.finished_at and self.started_at:
            heading += f" after {(self.finished_at - self.started_at).total_seconds():.3g} s"
        elif self.started_at:
            heading += f", {self.progress.phase}, {self.progress.fraction:.0%}"
        return summary.summarize(heading, self.resolved, self.result, self.error)

    def refresh(self) -> Self:
        return self._update(self._call("GET"))

    def wait(self, *, timeout: float = math.inf, progress: bool | None = None) -> Self:
        """Until it has results. Raises `JobError` if it ends without, and `TimeoutError` if it goes on.

        By default a progress bar shows in a terminal or a notebook.
        """
        deadline = time.monotonic() + timeout
        with ProgressBar(progress) as bar:
            while self.state in ACTIVE:
                if (seconds_left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"Job {self.id} is still {self.state} after {timeout:g} s.")
                bar.show(self.progress)
                pause = SECONDS_PER_FRAME if bar.is_shown else _SECONDS_PER_POLL
                self._update(self._call("GET", wait=min(pause, seconds_left)))
        if self.result is None:
            raise JobError(self.error.message if self.error else f"Job {self.id} was {self.state}.", self)
        if self.state == State.UNCONVERGED:
            warnings.warn(
                f"Job {self.id} is unconverged. {self.result.shortfall}", UnconvergedWarning, stacklevel=2
            )
        return self

    def cancel(self) -> Self:
        return self._update(self._call("POST", "/cancel"))

    def delete(self) -> None:
        """With its results. Its uploads stay."""
        self._connection.delete(f"/jobs/{self.id}")

    def save(self, file: Target) -> None:
        """Download the model, for `netlasso.load` or `Client.import_model`. It holds the training rows."""
        with writing(file) as (opened, _):
            self._call("GET", "/model", into=opened)

    def nodes(self, *, step: int | None = None, cluster: int | None = None) -> "pl.DataFrame":
        return self._frame("GET", "/nodes", {"step": step, "cluster": cluster})

    def rows(self, *, step: int | None = None) -> "pl.DataFrame":
        return self._frame("GET", "/rows", {"step": step})

    def clusters(self, *, step: int | None = None) -> "pl.DataFrame":
        return self._frame("GET", "/clusters", {"step": step})

    def edges(self, *, step: int | None = None) -> "pl.DataFrame":
        return self._frame("GET", "/edges", {"step": step})

    def path(self) -> "pl.DataFrame":
        return self._frame("GET", "/path", {})

    def shared(self) -> "pl.DataFrame":
        return self._frame("GET", "/shared", {})

    def download(self, listing: ListName, target: Target, *, step: int | None = None) -> None:
        """As Parquet or GeoJSON if the name ends so, else as CSV. It is written whole or not at all."""
        with writing(target) as (file, format):
            self._call("GET", f"/{listing}", query={"format": format, "step": step}, into=file)

    def predict(self, table: sources.Source, *, step: int | None = None, **reading: Any) -> "pl.DataFrame":
        """A row for each row of the table, in its order."""
        with sources.opened(table) as body:
            return self._frame("POST", "/predict", {"step": step, **reading}, body)

    def predict_into(
        self, table: sources.Source, target: Target, *, step: int | None = None, **reading: Any
    ) -> None:
        """Like `predict`, written as by `download`."""
        with sources.opened(table) as body, writing(target) as (file, format):
            query = {"format": format, "step": step, **reading}
            self._call("POST", "/predict", query=query, body=body, into=file)

    def predict_one(
        self,
        values: Mapping[str, Any] | None = None,
        *,
        node: str | int | None = None,
        neighbors: Mapping[Any, float] | None = None,
        method: Literal["weber", "mean"] = "weber",
        step: int | None = None,
    ) -> dict[str, Any]:
        """A new node by its place in `values` or its `neighbors` and their weights, or a known `node`."""
        batch = batch_of_one(values, node, neighbors, method)
        answer = json.loads(self._call("POST", "/predict", query={"step": step}, body=batch))
        prediction: dict[str, Any] = answer["predictions"][0]
        return prediction

    def diagnose(
        self, *, partition: str | None = None, sigma: float | None = None, step: int | None = None
    ) -> dict[str, Any]:
        """The findings: whether the labels resolve the clusters, and where to label next."""
        spec = as_json({"partition": partition, "sigma": sigma})
        answer = self._call("POST", "/diagnostics", query={"step": step}, body=spec, wait=_SECONDS_PER_POLL)
        while (diagnostics := json.loads(answer))["state"] in ACTIVE:
            answer = self._call("GET", "/diagnostics", wait=_SECONDS_PER_POLL)
        if diagnostics["error"]:
            raise JobError(diagnostics["error"]["message"], self)
        findings: dict[str, Any] = diagnostics["result"]
        return findings

    def _call(self, method: str, path: str = "", **request: Any) -> bytes:
        return self._connection.call(method, f"/jobs/{self.id}{path}", **request)

    def _update(self, status: bytes) -> Self:
        vars(self).update(vars(JobStatus.model_validate_json(status)))
        return self

    def _frame(
        self, method: str, path: str, query: dict[str, Any], body: IO[bytes] | None = None
    ) -> "pl.DataFrame":
        import polars as pl  # Slow to import, and the command line does without.

        from netlasso.results.frames import retyped

        parquet = self._call(method, path, query=query | {"format": "parquet"}, body=body)
        return retyped(pl.read_parquet(parquet), json.loads(pl.read_parquet_metadata(parquet)[TYPES_KEY]))
