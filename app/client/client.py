"""The way in: uploads, and jobs on them."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any, Self
from uuid import UUID, uuid4

from app.client.connection import Connection
from app.client.errors import ServerError, UnreachableError
from app.client.job import Job
from app.client.named_model import NamedModel
from app.named_models.schemas import NAME_PATTERN, as_id
from app.uploads.schemas import Dataset, Graph
from app.work.states import ACTIVE, State
from netlasso.errors import NetlassoError
from netlasso.graphs import objects
from netlasso.spec import as_json
from netlasso.tables import sources

DEFAULT_URL = "http://127.0.0.1:8000"

_FINISHED = (State.SUCCEEDED, State.UNCONVERGED)
_USABLE = (*_FINISHED, *ACTIVE)

type Table = Dataset | UUID | sources.Source
type JobReference = Job | NamedModel | UUID | str

_uploads_made: ContextVar[list[str]] = ContextVar("uploads_made")


class Client:
    """`url` and `key` default to NETLASSO_URL and NETLASSO_API_KEY.

    While the service is away or its queue is full, a call keeps trying for `patience` seconds.
    """

    def __init__(self, url: str | None = None, key: str | None = None, *, patience: float = 60.0) -> None:
        url = url or os.environ.get("NETLASSO_URL") or DEFAULT_URL
        self._connection = Connection(url, key or os.environ.get("NETLASSO_API_KEY"), patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def dataset(
        self, table: Dataset | UUID | sources.Source, *, name: str | None = None, **reading: Any
    ) -> Dataset:
        """Upload a table, or look up an upload by its id."""
        return self._upload(Dataset, "/datasets", table, name, reading)

    def graph(
        self,
        edges: Any,
        *,
        name: str | None = None,
        **reading: Any,
    ) -> Graph:
        """Upload edges, as a table or another library's graph, or look up an upload by its id."""
        return self._upload(Graph, "/graphs", objects.as_source(edges), name, reading)

    def fit(
        self,
        dataset: Table | Sequence[Table],
        graph: Any = None,
        *,
        progress: bool | None = None,
        **spec: Any,
    ) -> Job:
        """`submit`, then `Job.wait`."""
        return self.submit(dataset, graph, **spec).wait(progress=progress)

    def submit(
        self,
        dataset: Table | Sequence[Table],
        graph: Any = None,
        *,
        idempotency_key: str | None = None,
        **spec: Any,
    ) -> Job:
        """Queue a job on uploads, or on tables, which are uploaded first. A list is read as one table.

        `graph` may also name the columns to build one from, as `{"latitude": "lat", "longitude": "long"}`.
        The other arguments are the fields of the API's spec, with `lambda_` for `lambda`.
        With `refit`, the graph may be left out. It and `warm_start` take whatever `job` takes.
        """
        for field in ("refit", "warm_start"):
            if spec.get(field) is not None:
                is_id = isinstance(spec[field], str | UUID) and as_id(spec[field])
                spec[field] = is_id or self.job(spec[field], states=_FINISHED).id
        with self.discarding_uploads_on_error():
            is_list = isinstance(dataset, list | tuple)
            tables: Any = dataset if is_list else [dataset]
            uploads = [each if _is_upload(each) else self.dataset(each) for each in tables]
            if objects.is_graph_object(graph):
                read = [self.dataset(each) for each in uploads]
                graph, spec = objects.aligned(
                    graph, spec, sum(each.n_rows for each in read), [each.name for each in read[0].columns]
                )
            ids = [_id_of(each) for each in uploads]
            spec["dataset"] = ids if is_list else ids[0]
            if graph is not None:
                is_described = objects.is_described(graph)
                spec["graph"] = (
                    objects.with_ids(graph, self._graph_id) if is_described else self._graph_id(graph)
                )
            status = self._connection.call(
                "POST", "/jobs", body=as_json(spec), idempotency_key=idempotency_key or str(uuid4())
            )
        return Job.of(status, self._connection)

    def import_model(self, file: sources.Source, *, name: str | None = None) -> Job:
        """Make a finished job of a model file."""
        with sources.opened(file) as body:
            return Job.of(
                self._connection.call("POST", "/jobs/import", query={"name": name}, body=body),
                self._connection,
            )

    def job(self, job_id: JobReference, *, states: Collection[State] = _USABLE) -> Job:
        """By its id, or else a model's name, or else its own name.

        Among jobs of one name it is the newest in one of these `states`, or failing that the newest.
        """
        given = (
            job_id.id
            if isinstance(job_id, Job)
            else job_id.name
            if isinstance(job_id, NamedModel)
            else job_id
        )
        if found := as_id(given) or self._served_job(str(given)):
            return Job.of(self._connection.call("GET", f"/jobs/{found}"), self._connection)
        return self._job_named(str(given), states)

    def promote(self, name: str, job: JobReference) -> NamedModel:
        """Point a name, new or not, at a finished job."""
        path = _path_of_model(name)
        # Jobs are often named like their model, which need not be pointed at its own job.
        found = self._job_named(name, _USABLE) if job == name else self.job(job)
        return NamedModel.of(
            self._connection.call("PUT", path, body=as_json({"job": found.id})), self._connection
        )

    def rollback(self, name: str) -> NamedModel:
        """Point a name at the job before."""
        return self.model(name).rollback()

    def model(self, name: str) -> NamedModel:
        return NamedModel.of(self._connection.call("GET", _path_of_model(name)), self._connection)

    def models(self) -> Iterator[NamedModel]:
        """In the order of their names."""
        return (NamedModel.of(item, self._connection) for item in self._items("/models"))

    def jobs(self, *, state: State | str | None = None, name: str | None = None) -> Iterator[Job]:
        """Newest first."""
        return (Job.of(item, self._connection) for item in self._items("/jobs", state=state, name=name))

    def datasets(self) -> Iterator[Dataset]:
        return map(Dataset.model_validate, self._items("/datasets"))

    def graphs(self) -> Iterator[Graph]:
        return map(Graph.model_validate, self._items("/graphs"))

    def delete_dataset(self, dataset: Dataset | UUID | str) -> None:
        self._connection.delete(f"/datasets/{_id_of(dataset)}")

    def delete_graph(self, graph: Graph | UUID | str) -> None:
        self._connection.delete(f"/graphs/{_id_of(graph)}")

    @contextmanager
    def discarding_uploads_on_error(self) -> Iterator[None]:
        """What this thread uploads for a job that is then refused would only lie about."""
        made: list[str] = []
        token = _uploads_made.set(made)
        try:
            yield
        except BaseException as error:
            for path in [] if isinstance(error, UnreachableError) else made:
                with suppress(NetlassoError):
                    self._connection.delete(path)
            raise
        finally:
            _uploads_made.reset(token)

    def _served_job(self, name: str) -> UUID | None:
        try:
            return self.model(name).job if re.fullmatch(NAME_PATTERN, name) else None
        except ServerError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _job_named(self, name: str, states: Collection[State]) -> Job:
        newest = None
        for job in self.jobs(name=name):
            if job.state in states:
                return job
            newest = newest or job
        if newest is None:
            raise NetlassoError(
                f"No job has the id or the name {name!r}. `netlasso jobs` and `netlasso models` list them."
            )
        return newest

    def _graph_id(self, edges: Any) -> UUID:
        return _id_of(edges if _is_upload(edges) else self.graph(edges))

    def _upload[Upload: (Dataset, Graph)](
        self, kind: type[Upload], path: str, table: Any, name: str | None, reading: Mapping[str, Any]
    ) -> Upload:
        if _is_upload(table):
            if name or reading:
                raise NetlassoError("An upload has been read already. To read it otherwise, give its file.")
            return kind.model_validate_json(self._connection.call("GET", f"{path}/{_id_of(table)}"))
        with sources.opened(table) as body:
            query = {"name": name or sources.name_of(table), **reading}
            upload = kind.model_validate_json(self._connection.call("POST", path, query=query, body=body))
        _uploads_made.get([]).append(f"{path}/{upload.id}")
        return upload

    def _items(self, path: str, **query: object) -> Iterator[dict[str, Any]]:
        while True:
            page = json.loads(self._connection.call("GET", path, query=query))
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]


def _path_of_model(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise NetlassoError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, dots, hyphens and underscores, "
            "starting with a letter or a digit."
        )
    return f"/models/{name}"


def _is_upload(given: object) -> bool:
    """An upload, or its id."""
    return isinstance(given, Dataset | Graph | UUID) or (isinstance(given, str) and bool(as_id(given)))


def _id_of(upload: Dataset | Graph | UUID | str) -> UUID:
    return upload.id if isinstance(upload, Dataset | Graph) else UUID(str(upload))
