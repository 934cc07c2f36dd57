"""/v1/jobs"""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Body, FastAPI, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from app import request_log
from app.jobs import service
from app.jobs.schemas import SPEC_EXAMPLES, Job, JobSpec, Label
from app.jobs.states import State
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.work.endings import endings
from app.work.prefer import Prefer, seconds_to_wait

Spec = Annotated[
    JobSpec, Body(openapi_examples={name: {"value": spec} for name, spec in SPEC_EXAMPLES.items()})
]
IfNoneMatch = Annotated[str | None, Header(description="The `ETag` of an earlier answer.")]
IdempotencyKey = Annotated[
    Label | None, Header(description="Sending the same key and spec again returns the first job.")
]

_UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "The answer still has that `ETag`."}}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with endings.listening():
        yield


router = APIRouter(prefix="/v1/jobs", tags=["jobs"], lifespan=_lifespan)


@router.post("", status_code=HTTPStatus.ACCEPTED)
async def submit_job(
    spec: Spec, response: Response, prefer: Prefer = None, idempotency_key: IdempotencyKey = None
) -> Job:
    """Queue a fit. Whatever can be known to be wrong with it is a 422 at once."""
    job = await run_in_threadpool(service.submit, spec, idempotency_key)
    request_log.name_job(job.id)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    seconds = seconds_to_wait(prefer)
    return await service.wait_for(job.id, seconds) if seconds else job


@router.get("", response_model=Page[Job], responses=_UNCHANGED)
def list_jobs(
    state: State | None = None,
    name: Annotated[Label | None, Query()] = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
    if_none_match: IfNoneMatch = None,
) -> Response:
    """List jobs, newest first."""
    return _tagged(service.find(state, name, limit, cursor), if_none_match)


@router.get("/{job_id}", response_model=Job, responses=_UNCHANGED)
async def get_job(job_id: UUID, prefer: Prefer = None, if_none_match: IfNoneMatch = None) -> Response:
    """Read a job's state, progress and result."""
    return _tagged(await service.wait_for(job_id, seconds_to_wait(prefer)), if_none_match)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: UUID) -> Job:
    """Stop a job that is queued or running. One that has ended otherwise is a 409."""
    return service.cancel(job_id)


@router.delete("/{job_id}", status_code=HTTPStatus.NO_CONTENT)
def delete_job(job_id: UUID) -> None:
    """Delete a job and its results, stopping it if it runs."""
    service.delete(job_id)


def _tagged(answer: BaseModel, if_none_match: str | None) -> Response:
    body = answer.model_dump_json(by_alias=True).encode()
    tag = f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if if_none_match is not None and (tag in if_none_match or if_none_match == "*"):
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    return Response(body, media_type="application/json", headers=headers)
