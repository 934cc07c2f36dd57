"""Holds a spec to the limits on JSON before FastAPI parses it."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from app.config import settings
from netlasso.tables.limits import check_json


def _check_size(n_bytes: int) -> None:
    settings().check("max_spec_bytes", n_bytes, "The JSON has {:,} bytes or more", field="body")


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
                _check_size(received)
                return message

            _check_size(int(request.headers.get("content-length", 0)))
            counted = Request(request.scope, receive)
            check_json(await counted.body())
            return await handle(counted)

        return handle if self.body_field is None else check_first
