"""Every failure, whoever raised it, leaves as RFC 9457 `application/problem+json`."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app import db
from app.config import settings
from app.errors import ServiceError, Unavailable
from netlasso.errors import Invalid, Refusal, TooLarge, from_validation

MEDIA_TYPE = "application/problem+json"

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    """An error, as RFC 9457 defines it."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What failed, and how to fix it.")
    field: str | None = Field(None, description="The request's field or parameter at fault.")
    column: str | None = Field(None, description="The table's column at fault.")
    line: int | None = Field(None, description="The line of the file, or the row of a JSON table, from 1.")


class _ProblemResponse(JSONResponse):
    media_type = MEDIA_TYPE

    def render(self, content: Any) -> bytes:
        # A problem quotes bad input, which may hold half of a surrogate pair.
        return json.dumps(content, ensure_ascii=False).encode(errors="replace")


def respond(error: Refusal) -> JSONResponse:
    if isinstance(error, ServiceError):
        return _response(error.status, error.detail, error.members, error.headers)
    status = (
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        if isinstance(error, TooLarge)
        else HTTPStatus.UNPROCESSABLE_ENTITY
    )
    return _response(status, error.detail, error.members, None)


def crashed() -> JSONResponse:
    detail = "The service failed on this request. Its log has the cause, under this answer's X-Request-ID."
    return _response(HTTPStatus.INTERNAL_SERVER_ERROR, detail, {}, None)


def body_too_large() -> Refusal:
    return settings().refusal("max_body_bytes", "The body has too many bytes", field="body")


def install(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(request: Request, error: Refusal) -> JSONResponse:
        return respond(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return respond(from_validation(error.errors()))

    @app.exception_handler(HTTPException)
    async def refused_by_framework(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return respond(body_too_large())
        # FastAPI's own words for a body that is not UTF-8, or has an endless number, name no cause.
        if isinstance(error.__cause__, ValueError):
            return respond(Invalid(f"body: This is not valid JSON: {error.__cause__}.", field="body"))
        path, docs = request.url.path, f"{settings().root_path}/docs"
        details = {
            404: f"Nothing is served at {path}. See {docs} for the routes.",
            405: f"{path} does not take {request.method}. See {docs} for its methods.",
        }
        detail = details.get(error.status_code, error.detail)
        return _response(HTTPStatus(error.status_code), detail, {}, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> JSONResponse:
        return _response(HTTPStatus.BAD_REQUEST, "The connection closed before the body ended.", {}, None)

    async def database_away(request: Request, error: Exception) -> JSONResponse:
        logger.warning("The database did not answer: %s", error)
        away = "The database is away or busy. Try again in a moment."
        return respond(Unavailable(db.DISK_FULL if db.is_disk_full(error) else away))

    for kind in db.AWAY:
        app.add_exception_handler(kind, database_away)


def _response(
    status: HTTPStatus, detail: str, members: Mapping[str, object], headers: Mapping[str, str] | None
) -> JSONResponse:
    body = {"type": "about:blank", "title": status.phrase, "status": status.value, "detail": detail}
    return _ProblemResponse(body | jsonable_encoder(members), status, headers)
