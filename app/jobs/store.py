"""Jobs in Postgres. Their leases are the work table's."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.errors import Conflict, NotFound
from app.paging import newest_first
from app.uploads import datasets, graphs
from app.work.states import ACTIVE, State
from app.work.store import Demand, Json, WorkTable, newly_queued

work_table = WorkTable(
    "jobs",
    sa.Column("name", sa.Text, index=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("graph_id", sa.Uuid, sa.ForeignKey("graphs.id"), index=True),
    # Null for an imported model.
    sa.Column("dataset_id", sa.Uuid, sa.ForeignKey("datasets.id"), index=True),
    sa.Column("spec", sa.JSON, nullable=False),
    sa.Column("result_id", sa.BigInteger, unique=True),
    sa.Index(None, "created_at", "id"),
)
jobs = work_table.table


class References(NamedTuple):
    state: str
    result_id: int | None
    graph_id: UUID | None
    dataset_id: UUID | None


_SHOWN = jobs.c[
    "id",
    "state",
    "spec",
    "resolved",
    "progress",
    "result",
    "error",
    "created_at",
    "started_at",
    "finished_at",
]
_CREATE = insert(jobs).on_conflict_do_nothing(index_elements=["idempotency_key"]).returning(*_SHOWN)
_GET = sa.select(*_SHOWN).where(jobs.c.id == sa.bindparam("id"))
_COUNT_QUEUED = sa.select(sa.func.count()).where(jobs.c.state == State.QUEUED)
_GET_REFERENCES = sa.select(*jobs.c[References._fields]).where(jobs.c.id == sa.bindparam("id"))


def not_found(job_id: UUID) -> NotFound:
    return NotFound(f"There is no job {job_id}. GET /v1/jobs lists them.")


def _one(connection: sa.Connection, query: sa.Executable, job_id: UUID) -> sa.RowMapping:
    job = connection.execute(query, {"id": job_id}).mappings().one_or_none()
    if job is None:
        raise not_found(job_id)
    return job


def create(
    connection: sa.Connection,
    spec: Json,
    resolved: Json,
    demand: Demand,
    idempotency_key: str | None,
    graph_parts: Sequence[UUID] = (),
) -> sa.RowMapping | None:
    """Queue a job. None if another has the key."""
    dataset_ids = resolved["dataset"] if isinstance(resolved["dataset"], list) else [resolved["dataset"]]
    values = newly_queued(resolved) | {
        "name": resolved["name"],
        "idempotency_key": idempotency_key,
        "graph_id": UUID(resolved["graph"]) if isinstance(resolved["graph"], str) else None,
        "dataset_id": UUID(dataset_ids[0]),
        "spec": spec,
        "expected_seconds": demand.seconds,
        "expected_bytes": demand.bytes,
    }
    try:
        if job := connection.execute(_CREATE, values).mappings().one_or_none():
            graphs.uploads.hold(connection, job["id"], graph_parts)
            datasets.uploads.hold(connection, job["id"], list(map(UUID, dataset_ids[1:])))
        return job
    except sa.exc.IntegrityError:
        raise Conflict("The graph or the dataset has just been deleted. Upload it again.") from None


def create_ended(connection: sa.Connection, resolved: Json, ending: Json) -> sa.RowMapping:
    """A job that no worker ran."""
    values = {**newly_queued(resolved), **ending, "name": resolved["name"], "spec": resolved}
    statement = _CREATE.values(started_at=sa.func.now(), finished_at=sa.func.now())
    return connection.execute(statement, values).mappings().one()


def get(connection: sa.Connection, job_id: UUID) -> sa.RowMapping:
    return _one(connection, _GET, job_id)


def count_queued(connection: sa.Connection) -> int:
    return connection.execute(_COUNT_QUEUED).scalar_one()


def get_references(connection: sa.Connection, job_id: UUID) -> References:
    return References(**_one(connection, _GET_REFERENCES, job_id))


def lock(connection: sa.Connection, job_id: UUID) -> None:
    """Until the transaction ends, nobody else deletes the job or holds this lock."""
    _one(connection, _GET_REFERENCES.with_for_update(key_share=True), job_id)


def find_by_key(connection: sa.Connection, idempotency_key: str) -> sa.RowMapping | None:
    query = sa.select(*_SHOWN).where(jobs.c.idempotency_key == idempotency_key)
    return connection.execute(query).mappings().one_or_none()


def find(
    connection: sa.Connection, state: State | None, name: str | None, limit: int, cursor: str | None
) -> Sequence[sa.RowMapping]:
    filters = {column: value for column, value in (("state", state), ("name", name)) if value is not None}
    query = sa.select(*_SHOWN).filter_by(**filters)
    return connection.execute(newest_first(query, jobs, limit, cursor)).mappings().all()


def cancel(connection: sa.Connection, job_id: UUID) -> None:
    work_table.end(connection, (jobs.c.id == job_id) & jobs.c.state.in_(ACTIVE), State.CANCELLED)


def delete(connection: sa.Connection, job_id: UUID) -> int | None:
    """Delete a job, and return the id of the results that it leaves behind."""
    statement = (
        sa.delete(jobs).where(jobs.c.id == sa.bindparam("id")).returning(jobs.c.result_id, work_table.notice)
    )
    result_id: int | None = _one(connection, statement, job_id)["result_id"]
    return result_id
