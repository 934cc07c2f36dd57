"""The way in to a job's model, which shuts once the job is deleted."""

from functools import cache, partial
from typing import NamedTuple
from uuid import UUID

import polars as pl
from cachetools.func import ttl_cache

from app.config import settings
from app.db import autocommit, chunks
from app.errors import Conflict
from app.jobs import store as jobs
from app.results import store
from app.uploads import graphs
from app.work.endings import endings
from app.work.states import ACTIVE
from netlasso.contents.cache import Cache
from netlasso.contents.contents import EDGES, Contents
from netlasso.contents.manifest import Manifest
from netlasso.contents.parts import Part

# Python's objects take about this many times the room of their JSON.
_PARSED_SIZE = 8
# A deletion is announced at once. This bounds the wait if the listening connection has died unnoticed.
_TRUSTED_SECONDS = 5.0


class _Opened(NamedTuple):
    contents: Contents
    nbytes: int


def recent_model(job_id: UUID) -> Contents:
    """For `predict`, where asking Postgres would take a fifth of the time. It asks once any job has gone."""
    return _recent_model(job_id, endings.epoch) if endings.are_announced else open_model(job_id)


@ttl_cache(256, _TRUSTED_SECONDS)
def _recent_model(job_id: UUID, epoch: int) -> Contents:
    return open_model(job_id)


def open_model(job_id: UUID) -> Contents:
    """Always asks Postgres, since another process may have deleted the job."""
    with autocommit() as connection:
        job = jobs.get_references(connection, job_id)
    if job.result_id is None:
        advice = "Wait for it: GET it with `Prefer: wait=60`." if job.state in ACTIVE else "Submit it again."
        raise Conflict(f"Job {job_id} has no results: its state is {job.state}. {advice}", state=job.state)
    return _cache().get(job_id, partial(_open, job_id, job)).contents


@cache
def _cache() -> Cache:
    return Cache(settings().model_cache_bytes)


def _open(job_id: UUID, job: jobs.References) -> _Opened:
    assert job.result_id is not None
    with autocommit() as connection:
        found = store.read_manifest(connection, job.result_id)
    if found is None:
        raise jobs.not_found(job_id)
    text, names = found
    parts: dict[str, Part] = {name: partial(_read_part, job_id, job.result_id, name) for name in names}
    if job.graph_id is not None:
        parts[EDGES] = partial(_read_edges, job.graph_id)
    return _Opened(
        Contents(Manifest.model_validate_json(text), parts, _cache(), job_id), _PARSED_SIZE * len(text)
    )


def _read_part(job_id: UUID, result_id: int, name: str) -> pl.DataFrame:
    with autocommit() as connection:
        fetched = chunks.fetch(connection, store.parts, result_id, [name])
    if not fetched:
        raise jobs.not_found(job_id)
    return chunks.join(fetched)[name]


def _read_edges(graph_id: UUID) -> pl.DataFrame:
    with autocommit() as connection:
        fetched = graphs.uploads.fetch(connection, graph_id, [EDGES])
    return chunks.join(fetched)[EDGES]
