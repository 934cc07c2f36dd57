"""The SQL of one kind of upload: a row of metadata, and its contents as named parts in chunks."""

from collections.abc import Collection, Mapping
from typing import Any, Generic, TypeVar
from uuid import UUID, uuid4

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app import paging
from app.db import binary_cursor, chunks, metadata
from app.errors import NotFound
from app.uploads.schemas import Upload

Record = TypeVar("Record", bound=Upload)


class UploadStore(Generic[Record]):
    def __init__(self, kind: str, record: type[Record], *columns: sa.Column[Any]) -> None:
        self.kind = kind
        self.record = record
        self.table = sa.Table(
            f"{kind}s",
            metadata,
            sa.Column("id", sa.Uuid, primary_key=True),
            sa.Column("name", sa.Text),
            sa.Column("report", JSONB, nullable=False),
            sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
            *columns,
            sa.Index(None, "created_at", "id"),
        )
        self.chunks = sa.Table(
            f"{kind}_chunks",
            metadata,
            sa.Column("upload_id", sa.ForeignKey(self.table.c.id, ondelete="CASCADE"), primary_key=True),
            sa.Column("part", sa.Text, primary_key=True),
            sa.Column("position", sa.Integer, primary_key=True),
            sa.Column("content", sa.LargeBinary, nullable=False),
        )
        self._get = self.table.select().where(self.table.c.id == sa.bindparam("id"))

    def insert(
        self, connection: sa.Connection, parts: Mapping[str, pl.DataFrame], **values: object
    ) -> Record:
        row = connection.execute(self.table.insert().values(id=uuid4(), **values).returning(self.table)).one()
        statement = f"COPY {self.chunks.name} (upload_id, part, position, content) FROM STDIN (FORMAT BINARY)"
        with binary_cursor(connection) as cursor, cursor.copy(statement) as copy:
            copy.set_types(["uuid", "text", "int4", "bytea"])
            for chunk in chunks.split(parts):
                copy.write_row((row.id, *chunk))
        return self.record.model_validate(row)

    def get(self, connection: sa.Connection, upload_id: UUID, *, lock: bool = False) -> Record:
        """With `lock`, no job can come to refer to the upload until the transaction ends."""
        query = self._get.with_for_update() if lock else self._get
        row = connection.execute(query, {"id": upload_id}).one_or_none()
        if row is None:
            raise self._not_found(upload_id)
        return self.record.model_validate(row)

    def page(self, connection: sa.Connection, limit: int, cursor: str | None) -> paging.Page[Record]:
        rows = connection.execute(paging.newest_first(self.table.select(), self.table, limit, cursor))
        records = [self.record.model_validate(row) for row in rows]
        return paging.page_of(records, limit, key=lambda record: (record.created_at, record.id))

    def job_ids(self, connection: sa.Connection, upload_id: UUID) -> list[UUID]:
        """Of the jobs that use it, oldest first."""
        query = sa.text(f"SELECT id FROM jobs WHERE {self.kind}_id = :id ORDER BY created_at")
        return list(connection.scalars(query, {"id": upload_id}))

    def delete(self, connection: sa.Connection, upload_id: UUID) -> None:
        connection.execute(self.table.delete().where(self.table.c.id == upload_id))

    def read(
        self, connection: sa.Connection, upload_id: UUID, parts: Collection[str]
    ) -> dict[str, pl.DataFrame]:
        query = (
            f"SELECT part, content FROM {self.chunks.name} "
            "WHERE upload_id = %s AND part = ANY(%s) ORDER BY position"
        )
        with binary_cursor(connection) as cursor:
            frames = chunks.join(cursor.execute(query, (upload_id, list(parts))))
        if not frames:
            raise self._not_found(upload_id)
        return frames

    def _not_found(self, upload_id: UUID) -> NotFound:
        return NotFound(f"There is no {self.kind} {upload_id}. GET /v1/{self.table.name} lists them.")
