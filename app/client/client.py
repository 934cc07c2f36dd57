"""The way in: uploads, and jobs on them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Self
from uuid import UUID, uuid4

from app.client.connection import Connection
from app.client.errors import UnreachableError
from app.client.job import Job
from app.uploads.schemas import Dataset, Graph
from app.work.states import State
from netlasso.errors import NetlassoError
from netlasso.graphs import objects
from netlasso.spec import as_json
from netlasso.tables import sources

DEFAULT_URL = "http://127.0.0.1:8000"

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
        dataset: Dataset | UUID | sources.Source,
        graph: Any,
        *,
        progress: bool | None = None,
        **spec: Any,
    ) -> Job:
        """`submit`, then `Job.wait`."""
        return self.submit(dataset, graph, **spec).wait(progress=progress)

    def submit(
        self,
        dataset: Dataset | UUID | sources.Source,
        graph: Any,
        *,
        idempotency_key: str | None = None,
        **spec: Any,
    ) -> Job:
        """Queue a job on uploads, or on tables, which are uploaded first.

        `graph` may also name the columns to build one from, as `{"latitude": "lat", "longitude": "long"}`.
        The other arguments are the fields of the API's spec, with `lambda_` for `lambda`.
        """
        with self.discarding_uploads_on_error():
            if objects.is_graph_object(graph):
                dataset = self.dataset(dataset)
                graph, spec = objects.aligned(
                    graph, spec, dataset.n_rows, [each.name for each in dataset.columns]
                )
            upload: Any = dataset if _is_upload(dataset) else self.dataset(dataset)
            graph = (
                objects.with_ids(graph, self._graph_id)
                if objects.is_described(graph)
                else self._graph_id(graph)
            )
            body = as_json(spec | {"dataset": _id_of(upload), "graph": graph})
            status = self._connection.call(
                "POST", "/jobs", body=body, idempotency_key=idempotency_key or str(uuid4())
            )
        return Job.of(status, self._connection)

    def import_model(self, file: sources.Source, *, name: str | None = None) -> Job:
        """Make a finished job of a model file."""
        with sources.opened(file) as body:
            return Job.of(
                self._connection.call("POST", "/jobs/import", query={"name": name}, body=body),
                self._connection,
            )

    def job(self, job_id: UUID | str) -> Job:
        return Job.of(self._connection.call("GET", f"/jobs/{UUID(str(job_id))}"), self._connection)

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


def _is_upload(given: object) -> bool:
    """An upload, or its id."""
    with suppress(ValueError):
        return isinstance(given, Dataset | Graph | UUID) or (isinstance(given, str) and bool(UUID(given)))
    return False


def _id_of(upload: Dataset | Graph | UUID | str) -> UUID:
    return upload.id if isinstance(upload, Dataset | Graph) else UUID(str(upload))
