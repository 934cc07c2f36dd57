from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.datasets import service, store
from app.datasets.schemas import Dataset
from app.uploads import intake
from app.uploads.routes import add_list_read_delete
from app.uploads.schemas import UploadOptions
from app.web.files import describe_body, received_file

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])

_BODY = describe_body(
    "id,price\na,210000\nb,\nc,340000\n",
    {"rows": [{"id": "a", "price": 210000}, {"id": "b", "price": None}, {"id": "c", "price": 340000}]},
)


@router.post("", status_code=201, openapi_extra=_BODY)
async def upload_dataset(
    options: Annotated[UploadOptions, Query()], request: Request, response: Response
) -> Dataset:
    """Store a table of labels, features and coordinates. A row with an empty target is unlabeled."""
    async with received_file(request) as file:
        dataset = await intake.take(partial(service.create, options=options), file)
    response.headers["Location"] = f"{router.prefix}/{dataset.id}"
    return dataset


add_list_read_delete(router, store.uploads)
