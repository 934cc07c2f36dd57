"""What clients can do with jobs."""

import threading
from uuid import UUID

import sqlalchemy as sa

from app import queue
from app.db import autocommit, space, transaction
from app.errors import Conflict
from app.jobs import limits, planning, store
from app.jobs.schemas import Job, JobSpec
from app.metrics import store as metrics
from app.paging import Page, page_of
from app.results import quota
from app.results import store as results
from app.work.endings import endings
from app.work.states import State
from netlasso.errors import Invalid

# Of two submissions to this process, only one can take the queue's last place.
_admitting = threading.Lock()


def submit(spec: JobSpec, idempotency_key: str | None) -> Job:
    limits.check_path(spec)
    sent = spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    with autocommit() as connection:
        if earlier := _replay(connection, spec, idempotency_key):
            return earlier
        limits.check_queue(connection)  # Planning may take seconds.
        quota.check(connection)
        planned, demand = planning.resolve(connection, spec)
        resolved = planned.model_dump(mode="json", by_alias=True)
        with _admitting:
            created = None
            while created is None:
                if earlier := _replay(connection, spec, idempotency_key):
                    return earlier
                limits.check_queue(connection)
                created = store.create(connection, sent, resolved, demand, idempotency_key)
    queue.publish(store.ledger.name, created["id"])
    return Job.model_validate(created)


def find(state: State | None, name: str | None, limit: int, cursor: str | None) -> Page[Job]:
    with autocommit() as connection:
        jobs = [Job.model_validate(job) for job in store.find(connection, state, name, limit, cursor)]
    return page_of(jobs, limit, key=lambda job: (job.created_at, job.id))


def cancel(job_id: UUID) -> Job:
    with transaction() as connection:
        store.cancel(connection, job_id)
        job = Job.model_validate(store.get(connection, job_id))
    if job.state != State.CANCELLED:
        raise Conflict(
            f"Job {job_id} has already ended as {job.state}. Delete it to drop it.", state=job.state
        )
    return job


def delete(job_id: UUID) -> None:
    with transaction() as connection:
        store.lock(connection, job_id)
        store.cancel(connection, job_id)
        with metrics.keeping_counted(connection, job_id):
            if (result_id := store.delete(connection, job_id)) is not None:
                results.delete(connection, result_id)
    # Postgres tells every API process, but the client's next request could outrun the notice.
    endings.epoch += 1
    space.reclaim()


def _replay(connection: sa.Connection, spec: JobSpec, idempotency_key: str | None) -> Job | None:
    earlier = None if idempotency_key is None else store.find_by_key(connection, idempotency_key)
    if earlier is None:
        return None
    if JobSpec.model_validate(earlier["spec"]).model_dump() != spec.model_dump():
        raise Invalid(
            f"This Idempotency-Key belongs to job {earlier['id']}, which has another spec. Use a new key.",
            field="Idempotency-Key",
        )
    return Job.model_validate(earlier)
