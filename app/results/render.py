"""Listings as answers."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import pydantic_core
from fastapi.responses import Response, StreamingResponse
from pydantic import Field, TypeAdapter

from app.paging import decode_cursor, encode_cursor
from netlasso.output import TYPES_KEY, Format
from netlasso.results import files
from netlasso.results.listing import Listing

_JSON = "application/json"
_MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "geojson": "application/geo+json",
}
_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, strict=True)])


def page_among(length: int, limit: int, cursor: str | None) -> tuple[slice, str | None]:
    """Where a page lies in a list that never changes, and the cursor of the next."""
    start = 0 if cursor is None else min(decode_cursor(cursor, _PLACE) + 1, length)
    stop = min(start + limit, length)
    return slice(start, stop), encode_cursor(stop - 1) if stop < length else None


def json_page(listing: Listing, limit: int, cursor: str | None) -> Response:
    at, following = page_among(listing.length, limit, cursor)
    items = listing.items(at).write_json().encode()
    return Response(b'{"items":%b,"next":%b}' % (items, pydantic_core.to_json(following)), media_type=_JSON)


def json_value(value: object) -> Response:
    return Response(pydantic_core.to_json(value, inf_nan_mode="null"), media_type=_JSON)


def json_list(listing: Listing, key: str) -> Response:
    pieces = files.json_array(b'{"%b":' % key.encode(), listing)
    if len(listing.stretches()) == 1:
        return Response(b"".join(pieces), media_type=_JSON)
    return StreamingResponse(pieces, media_type=_JSON)


def file(listing: Listing, name: str, format: Format, stored_types: Mapping[str, str]) -> StreamingResponse:
    pieces = files.write(listing, format, {TYPES_KEY: json.dumps(stored_types)})
    return attachment(pieces, f"{name}.{format}", _MEDIA_TYPES[format])


def attachment(pieces: files.Pieces, name: str, media_type: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, media_type=media_type, headers=headers)


def _responses(*formats: str) -> dict[int | str, dict[str, Any]]:
    kinds = {name: {"type": "object" if name == "geojson" else "string"} for name in formats}
    return {200: {"content": {_MEDIA_TYPES[name]: {"schema": kinds[name]} for name in formats}}}


# For OpenAPI.
FILES_TOO = _responses("csv", "parquet")
MAPS_TOO = _responses(*_MEDIA_TYPES)
