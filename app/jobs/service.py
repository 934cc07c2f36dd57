"""What clients can do with jobs."""

import threading
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa
from anyio import CapacityLimiter, to_thread
from pydantic import BaseModel

from app import queue
from app.config import settings
from app.db import autocommit, transaction
from app.errors import Conflict, TooMany
from app.jobs import demands, inputs, store
from app.jobs.schemas import FullSpec, Job, JobSpec
from app.metrics import store as metrics
from app.paging import Page, page_of
from app.results import store as results
from app.results.models import open_model
from app.uploads import datasets, graphs
from app.work import workers_store
from app.work.endings import endings
from app.work.states import State
from app.work.store import Demand, Json
from netlasso.design import problem
from netlasso.errors import Invalid, blaming
from netlasso.fitting.plan import make_plan
from netlasso.fitting.refit import inherited
from netlasso.graphs.kinds import as_recipe
from netlasso.spec import checked

# Of two submissions to this process, only one can take the queue's last place.
_admitting = threading.Lock()
# Small jobs have turns of their own, so that they never wait for large ones.
_SMALL_PLANS, _LARGE_PLANS = CapacityLimiter(2), CapacityLimiter(2)
_SMALL_CELLS = 100_000
_UPLOADS = ("dataset", "graph")
# To plan a column takes as long as this many of its cells.
_CELLS_PER_COLUMN = 2000


class _Request(NamedTuple):
    spec: FullSpec
    n_cells: int
    n_uploaded_edges: int


async def submit(spec: JobSpec, idempotency_key: str | None) -> Job:
    """It waits for its turn with neither a thread nor a connection."""
    found = await to_thread.run_sync(_look_up, spec, idempotency_key, limiter=_SMALL_PLANS)
    if isinstance(found, Job):
        return found
    limiter = _SMALL_PLANS if found.n_cells <= _SMALL_CELLS else _LARGE_PLANS
    resolved, demand = await to_thread.run_sync(_plan, found.spec, found.n_uploaded_edges, limiter=limiter)
    return await to_thread.run_sync(_enqueue, spec, found.spec.part_ids, resolved, demand, idempotency_key)


def _look_up(sent: JobSpec, idempotency_key: str | None) -> Job | _Request:
    """The job that has this key, or else the whole spec and the size of its uploads."""
    with autocommit() as connection:
        if earlier := _replay(connection, sent, idempotency_key):
            return earlier
        _check_queue(connection)  # Planning may take seconds.
        results.check_room(connection)
    spec = _completed(sent)
    with autocommit() as connection:
        with blaming("graph"):
            ids = [spec.graph] if isinstance(spec.graph, UUID) else spec.part_ids
            uploaded = [graphs.get(connection, each) for each in ids]
        with blaming("dataset"):
            tables = [datasets.get(connection, each) for each in spec.dataset_ids]
    n_cells = sum((each.n_rows + _CELLS_PER_COLUMN) * len(each.columns) for each in tables)
    return _Request(
        spec, n_cells + sum(each.n_nodes for each in uploaded), sum(each.n_edges for each in uploaded)
    )


def _completed(spec: JobSpec) -> FullSpec:
    fields = spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    fields = {name: value for name, value in fields.items() if value is not None or name not in _UPLOADS}
    if spec.refit is not None:
        with blaming("refit"):
            manifest, earlier = open_model(spec.refit).manifest, get(spec.refit).resolved
        fields = {name: earlier[name] for name in _UPLOADS if earlier[name]} | inherited(manifest, fields)
    return checked(FullSpec, fields)


def _enqueue(
    spec: JobSpec, graph_parts: list[UUID], resolved: Json, demand: Demand, idempotency_key: str | None
) -> Job:
    sent = spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    with _admitting, transaction() as connection:
        created = None
        while created is None:
            if earlier := _replay(connection, spec, idempotency_key):
                return earlier
            _check_queue(connection)
            created = store.create(connection, sent, resolved, demand, idempotency_key, graph_parts)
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


def _plan(spec: FullSpec, n_uploaded_edges: int) -> tuple[Json, Demand]:
    """Plan the fit just as a worker will, so that bad input is refused now and not later."""
    sent = spec.model_dump(mode="json", by_alias=True)
    graph = inputs.load_graph(spec, with_edges=False)
    table = inputs.load_table(spec, graph)
    with autocommit() as connection:
        with blaming("warm_start"):
            if spec.warm_start and not _has_graph(store.get(connection, spec.warm_start), sent["graph"]):
                raise Invalid(
                    f"Job {spec.warm_start} has another graph. Name a job on this one, or leave it out."
                )
        most_memory, cluster = (
            workers_store.most_memory(connection),
            workers_store.largest_cluster(connection),
        )
    plan = make_plan(table, graph, spec)
    plan, demand = demands.admit(plan, n_uploaded_edges + plan.n_edges, spec.shards, most_memory, cluster)
    problem.check(plan.spec, plan.design)
    if spec.chooses_lambda:
        # What the graph leaves out is for tuning to choose.
        sent |= spec.model_dump(mode="json", include={"graph"}, exclude_unset=True)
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
