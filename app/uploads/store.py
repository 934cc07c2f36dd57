"""The SQL of one kind of upload: a row of metadata, and its contents as named parts in chunks."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID, uuid4

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app import paging
from app.db import chunks, metadata
from app.errors import Conflict, NotFound
from app.uploads.schemas import Upload
from netlasso.errors import quoted


class UploadStore[Record: Upload]:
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
        # The jobs that use an upload as one of several. A job's only one is a column of the job.
        self.users = sa.Table(
            f"job_{kind}s",
            metadata,
            sa.Column("job_id", sa.Uuid, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
            sa.Column("upload_id", sa.ForeignKey(self.table.c.id), primary_key=True, index=True),
        )
        self._get = self.table.select().where(self.table.c.id == sa.bindparam("id"))

    def insert(
        self, connection: sa.Connection, parts: Mapping[str, pl.DataFrame], **values: object
    ) -> Record:
        row = connection.execute(self.table.insert().values(id=uuid4(), **values).returning(self.table)).one()
        chunks.write(connection, self.chunks, row.id, parts.items(), max(map(len, parts.values())))
        return self.record.model_validate(row)

    def get(self, connection: sa.Connection, upload_id: UUID, *, lock: bool = False) -> Record:
        """With `lock`, no job can come to refer to the upload until the transaction ends."""
        query = self._get.with_for_update() if lock else self._get
        row = connection.execute(query, {"id": upload_id}).one_or_none()
        if row is None:
            raise self._not_found(upload_id)
        return self.record.model_validate(row)

    def hold(self, connection: sa.Connection, job_id: UUID, upload_ids: Collection[UUID]) -> None:
        """They cannot be deleted before the job."""
        if upload_ids:
            connection.execute(
                self.users.insert(), [{"job_id": job_id, "upload_id": each} for each in set(upload_ids)]
            )

    def page(
        self, connection: sa.Connection, limit: int, cursor: str | None, search: str | None
    ) -> paging.Page[Record]:
        query = self.table.select()
        if search:
            is_named = self.table.c.name.icontains(search, autoescape=True)
            query = query.where(is_named | self.table.c.id.cast(sa.Text).startswith(search, autoescape=True))
        rows = connection.execute(paging.newest_first(query, self.table, limit, cursor))
        records = [self.record.model_validate(row) for row in rows]
        return paging.page_of(records, limit, key=lambda record: (record.created_at, record.id))

    def delete(self, connection: sa.Connection, upload_id: UUID) -> None:
        self.get(connection, upload_id, lock=True)
        users = sa.text(
            f"SELECT id FROM jobs WHERE {self.kind}_id = :id "
            f"OR id = ANY(ARRAY(SELECT job_id FROM {self.users.name} WHERE upload_id = :id)) "
            "ORDER BY created_at"
        )
        if job_ids := connection.scalars(users, {"id": upload_id}).all():
            raise Conflict(f"Jobs use this {self.kind}: {quoted(job_ids)}. Delete them first.", jobs=job_ids)
        connection.execute(self.table.delete().where(self.table.c.id == upload_id))

    def fetch(
        self, connection: sa.Connection, upload_id: UUID, parts: Collection[str]
    ) -> list[tuple[str, bytes]]:
        if not (fetched := chunks.fetch(connection, self.chunks, upload_id, parts)):
            raise self._not_found(upload_id)
        return fetched

    def _not_found(self, upload_id: UUID) -> NotFound:
        return NotFound(f"There is no {self.kind} {upload_id}. GET /v1/{self.table.name} lists them.")
