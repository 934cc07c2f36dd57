"""Jobs as they are right now, written out and ready to send."""

import hashlib
from dataclasses import dataclass
from uuid import UUID

import cachetools

from app.db import autocommit
from app.db.batches import BatchedReader
from app.jobs import store
from app.jobs.schemas import Job
from app.work.states import State

_CACHED_BYTES = 8 * 1024**2


@dataclass
class Snapshot:
    state: State
    body: bytes
    tag: str


def of(job: Job) -> Snapshot:
    body = job.model_dump_json(by_alias=True).encode()
    return Snapshot(job.state, body, tag_of(body))


def tag_of(body: bytes) -> str:
    return f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'


async def take(job_id: UUID) -> Snapshot:
    snapshot = await _reader.get(job_id)
    if snapshot is None:
        raise store.not_found(job_id)
    return snapshot


def _read(job_ids: list[UUID]) -> dict[UUID, Snapshot]:
    with autocommit() as connection:
        return {job_id: _of_row(row) for job_id, row in store.get_as_json(connection, job_ids)}


# Keyed on all that the row says, so it cannot go stale. Only the reader's one thread comes here.
@cachetools.cached(cachetools.LRUCache(_CACHED_BYTES, getsizeof=lambda snapshot: len(snapshot.body)))
def _of_row(row: str) -> Snapshot:
    return of(Job.model_validate_json(row))


_reader = BatchedReader(_read)
