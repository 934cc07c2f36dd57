"""/v1/jobs/{id}/model and /v1/jobs/import"""

from functools import partial
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from app.jobs.schemas import Job
from app.model_files import service
from app.results import render
from app.results.models import open_model
from app.uploads import intake
from app.web import request_log
from app.web.files import received_file
from netlasso.contents import archive
from netlasso.spec import Label

router = APIRouter(prefix="/v1/jobs", tags=["models"])

_MEDIA_TYPE = "application/zip"
_FILE = {"schema": {"type": "string", "contentMediaType": _MEDIA_TYPE}}
_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}


@router.get("/{job_id}/model", response_class=Response, responses={200: {"content": {_MEDIA_TYPE: _FILE}}})
def download_model(job_id: UUID) -> Response:
    """The model as one file, for `netlasso.load` or another service. It holds the training rows."""
    model = open_model(job_id)
    return render.attachment(archive.write(model), f"{render.stem_of(job_id, model)}.netlasso", _MEDIA_TYPE)


@router.post("/import", status_code=HTTPStatus.CREATED, openapi_extra=_BODY)
async def import_model(
    request: Request,
    response: Response,
    name: Annotated[Label | None, Query(description="In place of the model's own.")] = None,
) -> Job:
    """Make a finished job of a model file. It needs no uploads."""
    async with received_file(request) as file:
        job = await intake.take_apart(partial(service.create, name=name), file)
    request_log.name_job(job.id)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return job
