"""/v1/graphs and /v1/datasets"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, BinaryIO
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from app.db import transaction
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.uploads import datasets, graphs, intake
from app.uploads.schemas import Dataset, Graph, GraphOptions, Upload, UploadOptions
from app.uploads.store import UploadStore
from app.web.files import describe_body, received_file
from netlasso.spec import Label

router = APIRouter(prefix="/v1")

Search = Annotated[
    Label | None, Query(description="A part of the name, in any case, or the start of the id.")
]

_EDGES = describe_body(
    "source,target,weight\na,b,2\nb,c,0.5\n",
    {"edges": [{"source": "a", "target": "b", "weight": 2}, {"source": "b", "target": "c", "weight": 0.5}]},
)
_ROWS = describe_body(
    "id,price\na,210000\nb,\nc,340000\n",
    {"rows": [{"id": "a", "price": 210000}, {"id": "b", "price": None}, {"id": "c", "price": 340000}]},
)


@router.post("/graphs", status_code=201, tags=["graphs"], openapi_extra=_EDGES)
async def upload_graph(
    options: Annotated[GraphOptions, Query()], request: Request, response: Response
) -> Graph:
    """Store an edge list. The graph is undirected, and a larger weight means more alike."""
    return await _upload(partial(graphs.create, options=options), request, response)


@router.post("/datasets", status_code=201, tags=["datasets"], openapi_extra=_ROWS)
async def upload_dataset(
    options: Annotated[UploadOptions, Query()], request: Request, response: Response
) -> Dataset:
    """Store a table of labels, features and coordinates. A row with an empty target is unlabeled."""
    return await _upload(partial(datasets.create, options=options), request, response)


async def _upload[Record: Upload](
    create: Callable[[BinaryIO], Record], request: Request, response: Response
) -> Record:
    async with received_file(request) as file:
        upload = await intake.take(create, file)
    response.headers["Location"] = f"{request.url.path}/{upload.id}"
    return upload


def _add_list_read_delete[Record: Upload](store: UploadStore[Record]) -> None:
    kind, page_model = store.kind, Page.__class_getitem__(store.record)
    tags: Any = [f"{kind}s"]

    @router.get(f"/{kind}s", name=f"list_{kind}s", tags=tags, response_model=page_model)
    def list_uploads(
        limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None, search: Search = None
    ) -> Page[Record]:
        """Newest first."""
        with transaction() as connection:
            return store.page(connection, limit, cursor, search)

    @router.get(f"/{kind}s/{{id}}", name=f"read_{kind}", tags=tags, response_model=store.record)
    def read_upload(id: UUID) -> Record:
        """The same answer as the upload gave."""
        with transaction() as connection:
            return store.get(connection, id)

    in_use = {"description": "Jobs use it; `jobs` lists them"}

    @router.delete(
        f"/{kind}s/{{id}}", name=f"delete_{kind}", tags=tags, status_code=204, responses={409: in_use}
    )
    def delete_upload(id: UUID) -> None:
        """Delete the jobs that use it first."""
        with transaction() as connection:
            store.delete(connection, id)


_add_list_read_delete(graphs.uploads)
_add_list_read_delete(datasets.uploads)
