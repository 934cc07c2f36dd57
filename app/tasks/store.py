"""Tasks in Postgres. A task's `kind` picks the worker's code, and it may leave an output, in chunks."""

from collections.abc import Iterable, Sequence
from uuid import UUID, uuid4

import sqlalchemy as sa

from app.db import metadata
from app.jobs.store import jobs
from app.work.states import State
from app.work.store import Json, WorkTable, newly_queued

# The kind of a task that does part of a running job.
SUBTASK = "subtask"

work_table = WorkTable(
    "tasks",
    sa.Column("job_id", sa.Uuid, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
)
tasks = work_table.table
chunks = sa.Table(
    "task_chunks",
    metadata,
    sa.Column("task_id", sa.ForeignKey(tasks.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
_job = jobs.c.id == sa.bindparam("job")
_INSERT = tasks.insert().values(
    job_id=sa.bindparam("job"), expected_bytes=sa.select(jobs.c.expected_bytes).where(_job).scalar_subquery()
)
_INSERT_AS_LONG_AS_JOB = _INSERT.values(
    expected_seconds=sa.select(jobs.c.expected_seconds).where(_job).scalar_subquery()
).returning(tasks)


def create(connection: sa.Connection, job_id: UUID, kind: str, resolved: Json) -> sa.RowMapping:
    """It is expected to take the time and the memory that its job did."""
    values = newly_queued(resolved) | {"job": job_id, "kind": kind}
    return connection.execute(_INSERT_AS_LONG_AS_JOB, values).mappings().one()


def create_subtask(connection: sa.Connection, job_id: UUID, resolved: Json) -> UUID:
    """It never counts as short, so it takes only a slot that is free."""
    task_id = uuid4()
    connection.execute(_INSERT, newly_queued(resolved) | {"id": task_id, "job": job_id, "kind": SUBTASK})
    return task_id


def find(connection: sa.Connection, job_id: UUID, kind: str) -> sa.RowMapping | None:
    """The job's one task of this kind."""
    return connection.execute(tasks.select().filter_by(job_id=job_id, kind=kind)).mappings().one_or_none()


def delete(connection: sa.Connection, task_id: UUID) -> None:
    """A worker that runs it stops at its next heartbeat."""
    connection.execute(tasks.delete().where(tasks.c.id == task_id).returning(work_table.notice))


def delete_orphaned_subtasks(connection: sa.Connection) -> None:
    """Those that a job's worker could not withdraw."""
    is_running = sa.exists().where(jobs.c.id == tasks.c.job_id, jobs.c.state == State.RUNNING)
    connection.execute(
        tasks.delete().where(work_table.unlocked(tasks.c.kind == SUBTASK, ~is_running.correlate(tasks)))
    )


def write_output(connection: sa.Connection, task_id: UUID, contents: Iterable[bytes]) -> None:
    for position, content in enumerate(contents):
        connection.execute(chunks.insert().values(task_id=task_id, position=position, content=content))


def read_output(connection: sa.Connection, task_id: UUID) -> Sequence[bytes]:
    """Empty if the task has no output, or is gone."""
    own = sa.select(chunks.c.content).where(chunks.c.task_id == task_id).order_by(chunks.c.position)
    return connection.scalars(own).all()
