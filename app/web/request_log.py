"""Gives each request an id, a line in the log and a place in the metrics."""

import re
import secrets
import time
from http import HTTPStatus

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bind_contextvars, clear_contextvars

from app.web import counters, problems

_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[!-~]{1,200}")

log = structlog.get_logger()


class RequestLogMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, request_id, status = time.perf_counter(), _request_id(scope), 0
        clear_contextvars()
        bind_contextvars(request_id=request_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (_HEADER, request_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except Exception:
            # Once an answer has begun, only a broken connection tells the client that it is incomplete.
            if status:
                raise
            log.exception("The request failed")
            await problems.crashed()(scope, receive, send_with_id)
        finally:
            _record(scope, status or HTTPStatus.INTERNAL_SERVER_ERROR.value, time.perf_counter() - started)


def name_job(job_id: object) -> None:
    """Put a job's id on the rest of this request's lines. Call it on the event loop."""
    bind_contextvars(job_id=str(job_id))


def _request_id(scope: Scope) -> str:
    for name, value in scope["headers"]:
        if name == _HEADER and _USABLE_ID.fullmatch(value):
            return str(value, "ascii")
    return secrets.token_hex(16)


def _record(scope: Scope, status: int, seconds: float) -> None:
    counters.count(scope["method"], getattr(scope.get("route"), "path_format", "none"), status, seconds)
    # Never the query or the headers: a client may have put a key there, perhaps another service's.
    line = {"method": scope["method"], "path": scope["path"], "status": status, "seconds": round(seconds, 6)}
    if job_id := scope.get("path_params", {}).get("job_id"):
        line["job_id"] = job_id
    (log.info if status < HTTPStatus.INTERNAL_SERVER_ERROR else log.warning)("request", **line)
