from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.graphs import service, store
from app.graphs.schemas import Graph, GraphOptions
from app.uploads import intake
from app.uploads.routes import add_list_read_delete
from app.web.files import describe_body, received_file

router = APIRouter(prefix="/v1/graphs", tags=["graphs"])

_BODY = describe_body(
    "source,target,weight\na,b,2\nb,c,0.5\n",
    {"edges": [{"source": "a", "target": "b", "weight": 2}, {"source": "b", "target": "c", "weight": 0.5}]},
)


@router.post("", status_code=201, openapi_extra=_BODY)
async def upload_graph(
    options: Annotated[GraphOptions, Query()], request: Request, response: Response
) -> Graph:
    """Store an edge list. The graph is undirected, and a larger weight means more alike."""
    async with received_file(request) as file:
        graph = await intake.take(partial(service.create, options=options), file)
    response.headers["Location"] = f"{router.prefix}/{graph.id}"
    return graph


add_list_read_delete(router, store.uploads)
