"""Starlette's limit on the body, with a refusal in problem+json."""

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import Receive, Scope, Send

from app.web import problems


class BodyLimitMiddleware(RequestBodyLimitMiddleware):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # An excess found while reading reaches the error handlers; a declared one would get plain text.
        if (
            scope["type"] == "http"
            and int(Headers(scope=scope).get("content-length", 0)) > self.max_body_size
        ):
            return await problems.respond(problems.body_too_large())(scope, receive, send)
        return await super().__call__(scope, receive, send)
