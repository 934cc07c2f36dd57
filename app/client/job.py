"""A job, and all that can be done with one."""

import json
import math
import time
import warnings
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, Literal, Self, Unpack

from pydantic import PrivateAttr

from app.client.connection import Connection
from app.client.errors import JobError, UnconvergedWarning
from app.client.options import Reading
from app.client.output import Target, writing
from app.client.progress import ProgressBar
from app.client.summary import summarize
from app.datasets.schemas import Dataset
from app.jobs.status import JobStatus
from app.work.states import ACTIVE, State
from netlasso.tables import sources
from netlasso.tables.schemas import StoredType

if TYPE_CHECKING:
    import polars as pl

Listing = Literal["nodes", "rows", "clusters", "edges", "path", "shared"]

# The server answers as soon as the work ends, so these set only how often progress is drawn.
SECONDS_PER_FRAME, _SECONDS_PER_POLL = 0.4, 30.0
_CUT_SHORT = ("unconverged", "search_cut_short")


class Job(JobStatus):
    """The fields are those of the API, as of the last `refresh`, `wait` or `cancel`.

    Results come as polars frames, whose `to_pandas` converts them. `step` picks a point of the path.
    """

    _connection: Connection = PrivateAttr()
    _dataset: Dataset | None = PrivateAttr(None)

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
        return summarize(self)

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
                pause = SECONDS_PER_FRAME if bar.show(self.progress) else _SECONDS_PER_POLL
                self._update(self._call("GET", wait=min(pause, seconds_left)))
        if self.result is None:
            raise JobError(self.error.message if self.error else f"Job {self.id} was {self.state}.", self)
        if self.state == State.UNCONVERGED:
            reasons = " ".join(each.message for each in self.result.warnings if each.code in _CUT_SHORT)
            warnings.warn(f"Job {self.id} is unconverged. {reasons}", UnconvergedWarning, stacklevel=2)
        return self

    def cancel(self) -> Self:
        return self._update(self._call("POST", "/cancel"))

    def delete(self) -> None:
        """With its results. Its uploads stay."""
        self._connection.delete(f"/jobs/{self.id}")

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

    def download(self, listing: Listing, target: Target, *, step: int | None = None) -> None:
        """As Parquet or GeoJSON if the name ends so, else as CSV. It is written whole or not at all."""
        with writing(target) as (file, format):
            self._call("GET", f"/{listing}", query={"format": format, "step": step}, into=file)

    def predict(
        self, table: sources.Source, *, step: int | None = None, **reading: Unpack[Reading]
    ) -> "pl.DataFrame":
        """A row for each row of the table, in its order."""
        with sources.opened(table) as body:
            return self._frame("POST", "/predict", {"step": step, **reading}, body)

    def predict_into(
        self, table: sources.Source, target: Target, *, step: int | None = None, **reading: Unpack[Reading]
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
        given = neighbors and [{"node": other, "weight": weight} for other, weight in neighbors.items()]
        cells = values and {column: None if _is_nan(cell) else cell for column, cell in values.items()}
        batch = {"nodes": [{"node": node, "values": cells, "neighbors": given or None}], "method": method}
        answer = json.loads(self._call("POST", "/predict", query={"step": step}, body=batch))
        prediction: dict[str, Any] = answer["predictions"][0]
        return prediction

    def diagnose(
        self, *, partition: str | None = None, sigma: float | None = None, step: int | None = None
    ) -> dict[str, Any]:
        """The findings: whether the labels resolve the clusters, and where to label next."""
        spec = {"partition": partition, "sigma": sigma}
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

        from app.client import retyping

        frame = pl.read_parquet(self._call(method, path, query=query | {"format": "parquet"}, body=body))
        if path == "/edges":
            ends = retyping.ids(pl.concat([frame["source"], frame["target"]]), self._stored_type("node"))
            return frame.with_columns(source=ends[: len(frame)], target=ends[len(frame) :])
        if "node" in frame:
            frame = frame.with_columns(retyping.ids(frame["node"], self._stored_type("node")))
            labels = [frame[name] for name in ("target", "prediction") if frame.schema.get(name) == pl.String]
            frame = frame.with_columns(retyping.classes(each, self._stored_type("target")) for each in labels)
        return frame

    def _stored_type(self, role: str) -> StoredType | None:
        if self._dataset is None:
            answer = self._connection.call("GET", f"/datasets/{self.resolved['dataset']}")
            self._dataset = Dataset.model_validate_json(answer)
        column = self.resolved[role]
        return self._dataset.report.read.stored_types.get(column) if isinstance(column, str) else None


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)
