"""What clients can do with a job's diagnostics. A job keeps those that were last asked for."""

from typing import Annotated
from uuid import UUID

import polars as pl
import sqlalchemy as sa
from pydantic import Field, TypeAdapter

from app import queue
from app.db import transaction
from app.diagnostics import partitions
from app.diagnostics.schemas import (
    KIND,
    ClusterVerdict,
    Diagnostics,
    DiagnosticsSpec,
    ResolvedDiagnosticsSpec,
)
from app.errors import Conflict, NotFound
from app.jobs import planning
from app.jobs import store as jobs
from app.results.fits import Fit, open_fit
from app.results.service import Listing
from app.tasks import store
from app.work.states import State
from netlasso.errors import Invalid

_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=2**31)])


def submit(job_id: UUID, step: int | None, asked: DiagnosticsSpec) -> Diagnostics:
    """Asking the same again returns what there is, unless that has failed."""
    fit = open_fit(job_id, step)
    _check(fit, asked)
    spec = ResolvedDiagnosticsSpec(step=fit.step, **asked.model_dump())
    with transaction() as connection:
        jobs.lock(connection, job_id)
        if (found := store.find(connection, job_id, KIND)) is not None:
            earlier = Diagnostics.model_validate(found)
            if earlier.spec == spec and earlier.state != State.FAILED:
                return earlier
            store.delete(connection, earlier.id)
        created = Diagnostics.model_validate(store.create(connection, job_id, KIND, spec.model_dump()))
    queue.publish(store.ledger.name, created.id)
    return created


def get(job_id: UUID) -> Diagnostics:
    with transaction() as connection:
        if (found := store.find(connection, job_id, KIND)) is None:
            jobs.get_result_id(connection, job_id)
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
        mend = "POST them again." if diagnostics.error else "GET them with `Prefer: wait=60`."
        raise Conflict(
            f"The diagnostics of job {job_id} have no results: their state is {diagnostics.state}. {mend}",
            state=diagnostics.state,
        )

    def read(limit: int, after: int | None) -> pl.DataFrame:
        start = 0 if after is None else after + 1
        with transaction() as connection:
            found = store.read_output(connection, diagnostics.id, start, limit)
        if found is None:
            raise _replaced(job_id)
        return found.with_row_index("place", start)

    return Listing(read, "place", _PLACE, width=len(ClusterVerdict.model_fields))


def _replaced(job_id: UUID) -> Conflict:
    return Conflict(
        f"The diagnostics of job {job_id} have just been replaced or deleted. Ask for them again."
    )


def _check(fit: Fit, spec: DiagnosticsSpec) -> None:
    if spec.partition is not None:
        with transaction() as connection:
            _check_column(connection, fit, spec.partition)
    elif not fit.spec.fuses:
        raise Invalid(
            f"partition: A fit under the {fit.spec.penalty} penalty has no clusters. Name a column of them.",
            field="partition",
        )


def _check_column(connection: sa.Connection, fit: Fit, column: str) -> None:
    design = planning.load_design(connection, fit.spec)
    try:
        partitions.from_column(connection, fit.spec, design, column)
    except Invalid as error:
        raise Invalid(f"partition: {error.detail}", field="partition", **error.members) from None
