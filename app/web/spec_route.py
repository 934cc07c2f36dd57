"""Holds a spec to the limits on JSON before FastAPI parses it."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from app.config import settings
from netlasso.tables import json_limits


class SpecRoute(APIRoute):
    """A route whose body FastAPI parses. That happens on the event loop, so the body has to be small."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def check_first(request: Request) -> Response:
            received = 0

            async def receive() -> Message:
                nonlocal received
                message = await request.receive()
                received += len(message.get("body", b""))
                json_limits.check_size(received, settings().max_spec_bytes, "max_spec_bytes")
                return message

            json_limits.check_size(
                int(request.headers.get("content-length", 0)), settings().max_spec_bytes, "max_spec_bytes"
            )
            counted = Request(request.scope, receive)
            json_limits.check(await counted.body())
            return await handle(counted)

        return handle if self.body_field is None else check_first
