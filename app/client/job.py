"""A job, and all that can be done with one."""

import json
import math
import time
import warnings
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from app.client.connection import Connection
from app.client.errors import JobError
from app.jobs.status import JobStatus
from app.work.states import ACTIVE, State
from netlasso import summary
from netlasso.errors import UnconvergedWarning
from netlasso.output import TYPES_KEY, Format
from netlasso.progress import ProgressBar
from netlasso.reading import Results
from netlasso.spec import as_json
from netlasso.tables import sources

if TYPE_CHECKING:
    import polars as pl

# The server answers as soon as the work ends, so these set only how often progress is drawn.
_SECONDS_PER_FRAME, _SECONDS_PER_POLL = 0.4, 30.0


class Job(JobStatus, Results):
    """The fields are those of the API, as of the last `refresh`, `wait` or `cancel`."""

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
                pause = _SECONDS_PER_FRAME if bar.is_shown else _SECONDS_PER_POLL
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

    def _list(self, name: str, table: Any, query: dict[str, Any], into: IO[bytes] | None = None) -> bytes:
        if name != "predict":
            return self._call("GET", f"/{name}", query=query, into=into)
        with sources.opened(table) as body:
            return self._call("POST", "/predict", query=query, body=body, into=into)

    def _evaluate(self, table: Any, options: dict[str, Any]) -> dict[str, Any]:
        with sources.opened(table) as body:
            found: dict[str, Any] = json.loads(self._call("POST", "/evaluate", query=options, body=body))
        return found

    def _frame(self, name: str, table: Any, options: dict[str, Any]) -> pl.DataFrame:
        import polars as pl  # Slow to import, and the command line does without.

        from netlasso.results.frames import retyped

        parquet = self._list(name, table, options | {"format": "parquet"})
        return retyped(pl.read_parquet(parquet), json.loads(pl.read_parquet_metadata(parquet)[TYPES_KEY]))

    def _write(self, name: str, table: Any, options: dict[str, Any], file: IO[bytes], format: Format) -> None:
        self._list(name, table, options | {"format": format}, file)

    def _save(self, file: IO[bytes]) -> None:
        self._call("GET", "/model", into=file)

    def _predict_batch(self, batch: bytes, step: int | None, explain: bool = False) -> bytes:
        return self._call("POST", "/predict", query={"step": step, "explain": explain}, body=batch)
