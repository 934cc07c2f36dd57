"""What clients can do with a job's diagnostics. A job keeps those that were last asked for."""

from uuid import UUID

import polars as pl

from app import queue
from app.db import transaction
from app.diagnostics.schemas import KIND, Diagnostics, ResolvedDiagnosticsSpec
from app.errors import Conflict, NotFound
from app.jobs import store as jobs
from app.results.models import open_model
from app.tasks import store
from app.uploads import datasets
from app.work.states import State
from netlasso.diagnostics import partitions
from netlasso.diagnostics.schemas import DiagnosticsSpec
from netlasso.results.listing import Listing
from netlasso.tables.table import Table


def submit(job_id: UUID, step: int | None, asked: DiagnosticsSpec) -> Diagnostics:
    """Asking the same again returns what there is, unless that has failed."""
    model = open_model(job_id)
    spec = ResolvedDiagnosticsSpec(step=model.step(step), **asked.model_dump())
    partitions.choose(model, spec.partition, table_of_partition(job_id, spec))
    with transaction() as connection:
        jobs.lock(connection, job_id)
        if (found := store.find(connection, job_id, KIND)) is not None:
            earlier = Diagnostics.model_validate(found)
            if earlier.spec == spec and earlier.state != State.FAILED:
                return earlier
            store.delete(connection, earlier.id)
        created = Diagnostics.model_validate(store.create(connection, job_id, KIND, spec.model_dump()))
    queue.publish(store.work_table.name, created.id)
    return created


def get(job_id: UUID) -> Diagnostics:
    with transaction() as connection:
        if (found := store.find(connection, job_id, KIND)) is None:
            jobs.get_references(connection, job_id)
            raise NotFound(f"Job {job_id} has no diagnostics yet. POST to /v1/jobs/{job_id}/diagnostics.")
    return Diagnostics.model_validate(found)


def get_unless_replaced(job_id: UUID, expected: UUID) -> Diagnostics:
    diagnostics = get(job_id)
    if diagnostics.id != expected:
        raise _replaced(job_id)
    return diagnostics


def clusters(job_id: UUID) -> Listing:
    diagnostics = get(job_id)
    if diagnostics.result is None:
        advice = "POST them again." if diagnostics.error else "GET them with `Prefer: wait=60`."
        raise Conflict(
            f"The diagnostics of job {job_id} have no results: their state is {diagnostics.state}. {advice}",
            state=diagnostics.state,
        )

    def load() -> pl.DataFrame:
        with transaction() as connection:
            if not (chunks := store.read_output(connection, diagnostics.id)):
                raise _replaced(job_id)
        return pl.concat(map(pl.read_parquet, chunks))

    return Listing.of(open_model(job_id).keep(diagnostics.id, load))


def table_of_partition(job_id: UUID, spec: DiagnosticsSpec) -> Table | None:
    """None without a partition, and for an imported model."""
    with transaction() as connection:
        dataset_id = jobs.get_references(connection, job_id).dataset_id
        if spec.partition is None or dataset_id is None:
            return None
        unpack = datasets.fetch(connection, datasets.get(connection, dataset_id), [spec.partition])
    return unpack()


def _replaced(job_id: UUID) -> Conflict:
    return Conflict(
        f"The diagnostics of job {job_id} have just been replaced or deleted. Ask for them again."
    )
