"""What clients can do with jobs."""

import threading
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from app import queue
from app.config import settings
from app.db import autocommit, transaction
from app.errors import Conflict, TooMany
from app.jobs import demands, inputs, store
from app.jobs.schemas import Job, JobSpec
from app.metrics import store as metrics
from app.paging import Page, page_of
from app.results import store as results
from app.uploads import graphs
from app.work import workers_store
from app.work.endings import endings
from app.work.states import State
from app.work.store import Demand, Json
from netlasso.design import problem
from netlasso.errors import Invalid, blaming
from netlasso.fitting.plan import make_plan
from netlasso.graphs.kinds import as_recipe

# Of two submissions to this process, only one can take the queue's last place.
_admitting = threading.Lock()


def submit(spec: JobSpec, idempotency_key: str | None) -> Job:
    with autocommit() as connection:
        if earlier := _replay(connection, spec, idempotency_key):
            return earlier
        _check_queue(connection)  # Planning may take seconds.
        results.check_room(connection)
    resolved, demand = _plan(spec)
    sent = spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    with _admitting, autocommit() as connection:
        created = None
        while created is None:
            if earlier := _replay(connection, spec, idempotency_key):
                return earlier
            _check_queue(connection)
            created = store.create(connection, sent, resolved, demand, idempotency_key)
    queue.publish(store.work_table.name, created["id"])
    return Job.model_validate(created)


def get(job_id: UUID) -> Job:
    with autocommit() as connection:
        return Job.model_validate(store.get(connection, job_id))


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


def _plan(spec: JobSpec) -> tuple[Json, Demand]:
    """Plan the fit just as a worker will, so that bad input is refused now and not later."""
    sent = spec.model_dump(mode="json", by_alias=True)
    graph = inputs.load_graph(spec, with_edges=False)
    table = inputs.load_table(spec, graph)
    with autocommit() as connection:
        n_uploaded_edges = graphs.get(connection, spec.graph).n_edges if isinstance(spec.graph, UUID) else 0
        with blaming("warm_start"):
            if spec.warm_start and not _has_graph(store.get(connection, spec.warm_start), sent["graph"]):
                raise Invalid(
                    f"Job {spec.warm_start} has another graph. Name a job on this one, or leave it out."
                )
        most_memory = workers_store.most_memory(connection)
    plan = make_plan(table, graph, spec)
    demand = demands.estimate(plan, n_uploaded_edges + plan.n_edges)
    demands.refuse_if_too_large(demand, most_memory)
    problem.check(plan.spec, plan.design)
    return sent | plan.spec.model_dump(mode="json", by_alias=True), demand


def _has_graph(job: sa.RowMapping, graph: Json | str) -> bool:
    """As it was sent, or as tuning rebuilt it."""
    sent = as_recipe(job["spec"].get("graph"))
    return graph in (
        job["resolved"]["graph"],
        sent.model_dump(mode="json") if isinstance(sent, BaseModel) else sent,
    )


def _check_queue(connection: sa.Connection) -> None:
    if store.count_queued(connection) >= (limit := settings().max_queued_jobs):
        raise TooMany(
            f"The queue is at its limit of {limit:,} jobs. Try again later, cancel some, add workers, "
            "or raise NETLASSO_MAX_QUEUED_JOBS.",
            limit=limit,
        )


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
