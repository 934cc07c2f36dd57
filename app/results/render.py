"""Listings as answers."""

import json
import re
from collections.abc import AsyncIterator, Generator, Mapping
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote
from uuid import UUID

import polars as pl
import pydantic_core
from anyio import CancelScope, CapacityLimiter, to_thread
from fastapi.responses import Response, StreamingResponse
from pydantic import Field, TypeAdapter

from app.paging import decode_cursor, encode_cursor
from netlasso.contents.contents import Contents
from netlasso.output import TYPES_KEY, Format
from netlasso.results import files
from netlasso.results.listing import Listing

_JSON = "application/json"
_MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "geojson": "application/geo+json",
    "gpkg": "application/geopackage+sqlite3",
    "shapefile": "application/zip",
}
_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, strict=True)])
_VALUES_AT_A_TIME = 8192
_STEM_LENGTH = 50
# Diagnostics have a step of their own, which a download does not choose.
_STEPLESS = ("path", "regions", "shared", "diagnostics")
# polars holds the GIL while it writes JSON, so that takes this many times fewer items at a time.
_JSON_WEIGHT = 8
# Downloads take turns piece by piece, so a slow client holds none.
_PIECES = CapacityLimiter(4)


def page_among(length: int, limit: int, cursor: str | None) -> tuple[slice, str | None]:
    """Where a page lies in a list that never changes, and the cursor of the next."""
    start = 0 if cursor is None else min(decode_cursor(cursor, _PLACE) + 1, length)
    stop = min(start + limit, length)
    return slice(start, stop), encode_cursor(stop - 1) if stop < length else None


def json_page(listing: Listing, limit: int, cursor: str | None) -> Response:
    at, following = page_among(listing.length, limit, cursor)
    page = Listing(
        at.stop - at.start,
        lambda within: listing.items(slice(at.start + within.start, at.start + within.stop)),
        listing.width,
    )
    return _json(b'{"next":%b,"items":' % pydantic_core.to_json(following), page)


def json_value(value: object) -> Response:
    return Response(pydantic_core.to_json(value, inf_nan_mode="null"), media_type=_JSON)


def json_values(values: pl.Series) -> bytes:
    """An array, written some values at a time, since that holds the GIL."""
    blocks = (values[at : at + _VALUES_AT_A_TIME] for at in range(0, len(values), _VALUES_AT_A_TIME))
    texts = (pydantic_core.to_json(block.to_list(), inf_nan_mode="null")[1:-1] for block in blocks)
    return b"[%b]" % b",".join(texts)


def json_list(listing: Listing, key: str) -> Response:
    return _json(b'{"%b":' % key.encode(), listing)


def _json(opening: bytes, listing: Listing) -> Response:
    listing = _for_json(listing)
    pieces = files.json_array(opening, listing)
    if len(listing.stretches()) == 1:
        return Response(b"".join(pieces), media_type=_JSON)
    return StreamingResponse(_in_turns(pieces), media_type=_JSON)


def _for_json(listing: Listing) -> Listing:
    return replace(listing, width=_JSON_WEIGHT * listing.width)


def file(listing: Listing, name: str, format: Format, stored_types: Mapping[str, str]) -> StreamingResponse:
    listing = _for_json(listing) if format == "geojson" else listing
    pieces = files.write(listing, format, {TYPES_KEY: json.dumps(stored_types)})
    return attachment(pieces, f"{name}.{'zip' if format == 'shapefile' else format}", _MEDIA_TYPES[format])


def name_of(job_id: UUID, model: Contents, listing: str, step: int | None) -> str:
    has_step = listing not in _STEPLESS and model.manifest.result.n_steps > 1
    return f"{stem_of(job_id, model)}-{listing}" + (f"-step{model.step(step)}" if has_step else "")


def stem_of(job_id: UUID, model: Contents) -> str:
    """The job's name, less all that a file system or a header would mind."""
    return re.sub(r"\W+", "-", model.manifest.spec.name or "").strip("-")[:_STEM_LENGTH] or job_id.hex[:8]


def attachment(pieces: files.Pieces, name: str, media_type: str) -> StreamingResponse:
    parameter = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
    headers = {"Content-Disposition": f"attachment; {parameter}"}
    return StreamingResponse(_in_turns(pieces), media_type=media_type, headers=headers)


async def _in_turns(pieces: files.Pieces) -> AsyncIterator[bytes | memoryview]:
    def closable() -> Generator[bytes | memoryview]:
        yield from pieces

    source = closable()
    try:
        while (piece := await to_thread.run_sync(next, source, None, limiter=_PIECES)) is not None:
            yield piece
    finally:
        # When a client drops, closing waits for the pieces that were begun.
        with CancelScope(shield=True):
            await to_thread.run_sync(source.close)


def _responses(*formats: str) -> dict[int | str, dict[str, Any]]:
    kinds = {name: {"type": "object" if name == "geojson" else "string"} for name in formats}
    return {200: {"content": {_MEDIA_TYPES[name]: {"schema": kinds[name]} for name in formats}}}


# For OpenAPI.
FILES_TOO = _responses("csv", "parquet")
MAPS_TOO = _responses(*_MEDIA_TYPES)
