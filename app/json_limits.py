"""Limits on JSON, checked before it is parsed: parsing takes many times its size in memory, and recurses."""

from collections.abc import Callable, Coroutine
from typing import Any

import numpy as np
from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from app.config import settings
from app.errors import Invalid, TooLarge

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def check(text: bytes) -> None:
    check_size(text)
    check_depth(text)


def check_size(data: bytes) -> None:
    _check_size(len(data), "max_json_bytes")


def check_depth(text: bytes) -> None:
    limit = settings().max_nesting
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    if len(marks) > limit and _depth(marks) > limit:
        raise Invalid(
            f"The JSON is nested more than {limit} levels deep. Flatten it, or raise NETLASSO_MAX_NESTING.",
            field="body",
            limit=limit,
        )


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
                _check_size(received, "max_spec_bytes")
                return message

            _check_size(int(request.headers.get("content-length", 0)), "max_spec_bytes")
            counted = Request(request.scope, receive)
            check(await counted.body())
            return await handle(counted)

        return handle if self.body_field is None else check_first


def _check_size(n_bytes: int, setting: str) -> None:
    if n_bytes > (limit := getattr(settings(), setting)):
        raise TooLarge(
            f"The JSON is over the limit of {limit:,} bytes. Send less, or raise NETLASSO_{setting.upper()}.",
            field="body",
            limit=limit,
        )


def _depth(marks: bytes) -> int:
    codes = np.frombuffer(marks, np.uint8)
    is_quote = codes == ord('"')
    brackets = codes[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.where(opens, np.int8(1), np.int8(-1)).cumsum(dtype=np.int32).max(initial=0))
