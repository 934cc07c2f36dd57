"""Take a table's file from a request."""

import errno
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi import Request
from starlette.datastructures import UploadFile

from netlasso.errors import Invalid, TooLarge, quoted

SMALL_FILE_BYTES = 1024**2


@asynccontextmanager
async def received_file(request: Request, small_bytes: int = SMALL_FILE_BYTES) -> AsyncIterator[UploadFile]:
    """The multipart field `file`, or else the raw body, whatever type the client gave it.

    Unless it is small, it waits in a temporary file without a name, which nothing can leave behind.
    """
    try:
        async with _form_file(request) if _is_form(request) else _raw_file(request, small_bytes) as file:
            yield file
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        detail = "The API's temporary folder has no room for this file. Make room, or move it with TMPDIR."
        raise TooLarge(detail, field="file") from None


def _is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


@asynccontextmanager
async def _raw_file(request: Request, small_bytes: int) -> AsyncIterator[UploadFile]:
    with SpooledTemporaryFile(small_bytes) as spool:
        file = UploadFile(cast(BinaryIO, spool), size=0)
        # Each write to disk changes threads, which costs more than a network's small chunk does.
        waiting = bytearray()
        async for chunk in request.stream():
            if not waiting and spool.tell() + len(chunk) <= small_bytes:
                await file.write(chunk)
                continue
            waiting += chunk
            if len(waiting) > SMALL_FILE_BYTES:
                await file.write(bytes(waiting))
                waiting.clear()
        await file.write(bytes(waiting))
        await file.seek(0)
        yield file


@asynccontextmanager
async def _form_file(request: Request) -> AsyncIterator[UploadFile]:
    async with request.form() as form:
        fields = [field for field, _ in form.multi_items()]
        if fields != ["file"]:
            detail = f"The form must have one field, `file`, but has {quoted(fields) or 'none'}."
            raise Invalid(f"{detail} Options go in the query.", field="file")
        file = form["file"]
        # Starlette holds a field without a file name as text, and only if it is small.
        yield file if isinstance(file, UploadFile) else UploadFile(io.BytesIO(file.encode()))


def describe_body(csv_example: str, json_example: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a table's file."""
    (key,) = json_example
    rows = {"type": "array", "minItems": 1, "items": {"type": "object"}}
    file = {"type": "string", "contentMediaType": "application/octet-stream"}
    content = {
        "application/json": {"schema": _object_with(key, rows), "example": json_example},
        "text/csv": {"schema": {"type": "string"}, "example": csv_example},
        "multipart/form-data": {"schema": _object_with("file", file)},
    }
    return {"requestBody": {"required": True, "content": content}}


def _object_with(key: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "required": [key], "properties": {key: schema}, "additionalProperties": False}
