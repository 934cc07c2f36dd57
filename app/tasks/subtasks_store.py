"""Subtasks of a running job as tasks, which last only until the job has read their output."""

import io
from collections.abc import Sequence
from uuid import UUID

import numpy as np
import sqlalchemy as sa

from app.db.chunks import CHUNK_BYTES
from app.jobs.store import jobs
from app.tasks import store
from app.tasks.store import SUBTASK, tasks
from app.work.states import State
from app.work.workers_store import is_live, workers
from solver import Output, Subtask

_JOB = sa.bindparam("job_id", type_=sa.Uuid)
_is_own_subtask = (tasks.c.job_id == _JOB) & (tasks.c.kind == SUBTASK)
_STATES = sa.select(tasks.c.id, tasks.c.state).where(_is_own_subtask)
_running_jobs = sa.select(sa.func.count()).where(
    jobs.c.state == State.RUNNING, jobs.c.worker == workers.c.name
)
_other_tasks = sa.select(sa.func.count()).where(
    tasks.c.state == State.RUNNING, tasks.c.worker == workers.c.name, ~_is_own_subtask
)
_free_slots = workers.c.slots - _running_jobs.scalar_subquery() - _other_tasks.scalar_subquery()
_job_bytes = sa.select(jobs.c.expected_bytes).where(jobs.c.id == _JOB).scalar_subquery()
_FREE_SLOTS = sa.select(sa.func.sum(sa.func.greatest(_free_slots, 0))).where(
    is_live, workers.c.memory_bytes >= _job_bytes
)


def count_free_slots(connection: sa.Connection, job_id: UUID) -> int:
    """Those that are idle, or busy with this job's subtasks."""
    return int(connection.scalar(_FREE_SLOTS, {"job_id": job_id}) or 0)


def offer(connection: sa.Connection, job_id: UUID, subtask: Subtask) -> UUID:
    return store.create_subtask(connection, job_id, subtask._asdict())


def states(connection: sa.Connection, job_id: UUID) -> dict[UUID, str]:
    return {task.id: task.state for task in connection.execute(_STATES, {"job_id": job_id})}


def withdraw(connection: sa.Connection, task_ids: Sequence[UUID]) -> None:
    """Passes over a task that a helper has locked, since that helper may be frozen."""
    if task_ids:
        connection.execute(tasks.delete().where(store.work_table.unlocked(tasks.c.id.in_(task_ids))))


def write_output(connection: sa.Connection, task_id: UUID, output: Output) -> None:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **output)
    archive.seek(0)
    store.write_output(connection, task_id, iter(lambda: archive.read(CHUNK_BYTES), b""))


def read_output(connection: sa.Connection, task_id: UUID) -> Output | None:
    archive = b"".join(store.read_output(connection, task_id))
    return dict(np.load(io.BytesIO(archive))) if archive else None
