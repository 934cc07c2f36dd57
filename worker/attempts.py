"""One attempt at leased work of any kind: claim it, do it, and record why if it fails."""

import errno
import logging
import time
from collections.abc import Callable
from functools import partial
from uuid import UUID

import solver
from app import db, logs
from app.diagnostics.schemas import KIND as DIAGNOSTICS
from app.tasks.store import SUBTASK
from app.work.states import State
from app.work.store import WorkTable
from netlasso.errors import Cancelled, Invalid, OutOfTime
from netlasso.report import Notice
from worker import diagnosis, jobs, subtasks
from worker.lease import Lease, LeaseLostError
from worker.machine import memory_bytes

_SECONDS_BETWEEN_TRIES = 0.2
# By kind of work. Each ends with `Lease.finish`, in the transaction that stores what it found.
_HANDLERS: dict[str, Callable[[Lease], None]] = {
    "job": jobs.run,
    DIAGNOSTICS: diagnosis.diagnose,
    SUBTASK: subtasks.help_with,
}

logger = logging.getLogger(__name__)


def run_once_there_is_room(work_table: WorkTable, work_id: UUID, worker: str) -> None:
    """Wait while the worker's other work holds the memory that this needs. Another worker may take it."""
    while not run(work_table, work_id, worker):
        with db.autocommit() as connection:
            if not work_table.is_waiting(connection, work_id, memory_bytes()):
                return
        time.sleep(_SECONDS_BETWEEN_TRIES)


def run(work_table: WorkTable, work_id: UUID, worker: str) -> bool:
    """False if it could not be claimed.

    If the database stays away this raises; the lease then runs out, and the work is tried again.
    """
    lease = Lease.acquire(work_table, work_id, worker)
    if lease is None:
        return False
    if lease.claim.kind != SUBTASK:
        subtasks.free_memory()
    with logs.about_job(lease.claim.job_id, attempt=lease.claim.attempt):
        try:
            with lease:
                _do_or_fail(lease)
            logger.info("The %s has ended", lease.claim)
        except LeaseLostError, Cancelled:
            logger.info("The %s was cancelled, deleted or taken over", lease.claim)
        except solver.ShardLostError as error:
            logger.warning("The %s has lost its attempt: %s", lease.claim, error)
            lease.expire()
    return True


def _do_or_fail(lease: Lease) -> None:
    try:
        lease.despite_outages(partial(_HANDLERS[lease.claim.kind], lease))
    except Exception as error:
        if isinstance(error, LeaseLostError | Cancelled | solver.ShardLostError) or db.is_away(error):
            raise
        with db.transaction() as connection:
            lease.finish(connection, State.FAILED, error=_explain(error).model_dump())
        logger.exception("The %s failed", lease.claim)


def _explain(error: Exception) -> Notice:
    if isinstance(error, Invalid | solver.ProblemError):
        return Notice(code="invalid_problem", message=str(error))
    if isinstance(error, OutOfTime):
        return Notice(code="time_limit", message=str(error))
    if isinstance(error, MemoryError):
        message = "The job does not fit in the worker's memory. Give it more, or lower NETLASSO_CONCURRENCY."
        return Notice(code="out_of_memory", message=message)
    if db.is_disk_full(error):
        return Notice(code="out_of_disk", message=db.DISK_FULL)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        message = "The worker's temporary folder is full. Make room, or move it with TMPDIR."
        return Notice(code="out_of_disk", message=message)
    if refusal := db.refusal(error):
        return Notice(code="internal", message=f"The database refused: {refusal.diag.message_primary}.")
    return Notice(code="internal", message=f"The worker met a {type(error).__name__}. Its log has the cause.")
