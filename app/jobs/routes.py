"""/v1/jobs"""

import hashlib
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Body, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from app import db
from app.jobs import service
from app.jobs.schemas import SPEC_EXAMPLES, Job, JobSpec
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.web import request_log
from app.web.prefer import Prefer, seconds_to_wait
from app.web.spec_route import SpecRoute
from app.work.endings import endings
from app.work.states import ACTIVE, State
from netlasso.spec import Label

Spec = Annotated[
    JobSpec, Body(openapi_examples={name: {"value": spec} for name, spec in SPEC_EXAMPLES.items()})
]
IfNoneMatch = Annotated[str | None, Header(description="The `ETag` of an earlier answer.")]
IdempotencyKey = Annotated[
    Label | None, Header(description="Sending the same key and spec again returns the first job.")
]

_UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "The answer still has that `ETag`."}}
_FULL: dict[int | str, dict[str, Any]] = {429: {"description": "The queue or the room for results is full"}}
_JSON = "application/json"


router = APIRouter(prefix="/v1/jobs", tags=["jobs"], route_class=SpecRoute)


@router.post("", status_code=HTTPStatus.ACCEPTED, response_model=Job, responses=_FULL)
async def submit_job(spec: Spec, prefer: Prefer = None, idempotency_key: IdempotencyKey = None) -> Response:
    """Queue a fit. Whatever can be known to be wrong with it is a 422 at once."""
    job = await service.submit(spec, idempotency_key)
    request_log.name_job(job.id)
    if job.state in ACTIVE and (seconds := seconds_to_wait(prefer)):
        # The job is accepted. A 503 would have the client submit it again.
        with suppress(*db.AWAY):
            job = await _wait_for(job.id, seconds)
    return Response(
        job.model_dump_json(by_alias=True),
        HTTPStatus.ACCEPTED,
        {"Location": f"{router.prefix}/{job.id}"},
        _JSON,
    )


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
    return _tagged(await _wait_for(job_id, seconds_to_wait(prefer)), if_none_match)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: UUID) -> Job:
    """Stop a job that is queued or running. One that has ended otherwise is a 409."""
    return service.cancel(job_id)


@router.delete("/{job_id}", status_code=HTTPStatus.NO_CONTENT)
def delete_job(job_id: UUID) -> None:
    """Delete a job and its results, stopping it if it runs."""
    service.delete(job_id)


async def _wait_for(job_id: UUID, seconds: float) -> Job:
    return await endings.wait_for(job_id, partial(run_in_threadpool, service.get, job_id), seconds)


def _tagged(answer: BaseModel, if_none_match: str | None) -> Response:
    body = answer.model_dump_json(by_alias=True).encode()
    tag = f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if if_none_match is not None and (tag in if_none_match or if_none_match == "*"):
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    return Response(body, media_type=_JSON, headers=headers)
