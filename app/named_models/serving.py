"""Answers a request to a name with one job, and says which."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any
from uuid import UUID

from anyio import to_thread
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from app.db import autocommit
from app.errors import NotFound
from app.named_models import store, warming
from app.web import request_log

JOB_HEADER = "X-Job-ID"

_JSON = "application/json"


async def answer(name: str, file: UploadFile, respond: Callable[[UUID], Awaitable[Response]]) -> Response:
    """Postgres is asked every time, so that no process serves the old job once a promotion has returned."""
    gone = None
    while True:
        job_id = await to_thread.run_sync(_look_up, name)
        request_log.name_job(job_id)
        try:
            return _signed(await respond(job_id), job_id)
        except NotFound:
            # The name has moved on, and its old job has been deleted, since the look-up.
            if job_id == gone:
                raise
            gone = job_id
            await file.seek(0)


def _look_up(name: str) -> UUID:
    with autocommit() as connection:
        job_id = store.job_of(connection, name)
    # All is loaded before an answer starts, since one that streams cannot start again.
    with suppress(NotFound):
        warming.warm(job_id)
    return job_id


def _signed(response: Response, job_id: UUID) -> Response:
    response.headers[JOB_HEADER] = str(job_id)
    if response.media_type != _JSON:
        return response
    opening = b'{"job":"%b",' % str(job_id).encode()
    if isinstance(response, StreamingResponse):
        response.body_iterator = _opened_with(opening, response.body_iterator)
    else:
        response.body = opening + response.body[1:]
        response.headers["Content-Length"] = str(len(response.body))
    return response


async def _opened_with(opening: bytes, pieces: Any) -> AsyncIterator[bytes]:
    async with aclosing(pieces):
        yield opening + (await anext(pieces))[1:]
        async for piece in pieces:
            yield piece
