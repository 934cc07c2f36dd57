from uuid import UUID

from app.db import transaction
from app.errors import Conflict
from app.paging import Page
from app.uploads.store import Record, UploadStore
from netlasso.errors import quoted


def get(store: UploadStore[Record], upload_id: UUID) -> Record:
    with transaction() as connection:
        return store.get(connection, upload_id)


def page(store: UploadStore[Record], limit: int, cursor: str | None) -> Page[Record]:
    with transaction() as connection:
        return store.page(connection, limit, cursor)


def delete(store: UploadStore[Record], upload_id: UUID) -> None:
    with transaction() as connection:
        store.get(connection, upload_id, lock=True)
        if job_ids := store.job_ids(connection, upload_id):
            raise Conflict(
                f"Jobs use this {store.kind}: {quoted(job_ids)}. Delete them first.", jobs=list(job_ids)
            )
        store.delete(connection, upload_id)
