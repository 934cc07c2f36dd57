"""Lists are paged by key: a cursor holds the sort key of the last item that was sent."""

import base64
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

import pydantic_core
import sqlalchemy as sa
from fastapi import Query
from pydantic import BaseModel, Field, TypeAdapter

from netlasso.errors import Invalid

DEFAULT_LIMIT = 100

Limit = Annotated[int, Query(ge=1, le=10_000, description="The most items to return.")]
Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = Field(
        description="Pass it as `cursor` for the next page; null on the last.", examples=[None]
    )


def page_of[Item](items: Sequence[Item], limit: int, key: Callable[[Item], object]) -> Page[Item]:
    """Make a page from up to `limit + 1` items; the extra one only shows that more follow."""
    cursor = encode_cursor(key(items[limit - 1])) if len(items) > limit else None
    return Page(items=list(items[:limit]), next=cursor)


def encode_cursor(key: object) -> str:
    return base64.urlsafe_b64encode(pydantic_core.to_json(key)).decode().rstrip("=")


def decode_cursor[Key](cursor: str, key_type: TypeAdapter[Key]) -> Key:
    try:
        return key_type.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise Invalid("This is not a cursor of this list. Pass a page's `next`.", field="cursor") from None


_CREATION_KEY = TypeAdapter(tuple[datetime, UUID])


def newest_first(query: sa.Select[Any], table: sa.Table, limit: int, cursor: str | None) -> sa.Select[Any]:
    """Order a query by the table's `created_at` and `id`, and cut it for `page_of`."""
    if cursor is not None:
        query = query.where(sa.tuple_(table.c.created_at, table.c.id) < decode_cursor(cursor, _CREATION_KEY))
    return query.order_by(table.c.created_at.desc(), table.c.id.desc()).limit(limit + 1)
