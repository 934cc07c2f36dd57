"""The Celery worker: a pool of processes that fit, and a reconciler beside it.

Only the pool's processes import the solver, which keeps the main one small and quick to start.
"""

import logging
import os
import signal
import socket
import sys
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

from celery import signals
from celery.utils.log import get_multiprocessing_logger
from celery.worker import state

from app import logs, queue, startup
from app.config import settings
from worker.recovery import WORK_TABLES, Reconciler

if TYPE_CHECKING:
    from worker.short_work import ShortWork

celery = queue.create_celery()
celery.conf.update(
    include=[__name__],
    # Leases, not redelivery, bring a lost job back: redelivery loops on a job that kills its worker.
    task_acks_late=True,
    task_reject_on_worker_lost=False,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_prefetch_count_reduction=False,
    # A fork after Numba or polars has started threads kills or hangs the child.
    worker_pool_start_method="spawn",
    # A new process compiles the kernels on a first ever start.
    worker_proc_alive_timeout=900.0,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
)


@celery.task(name=queue.RUN_WORK, bind=True)
def run_work(task: Any, work_table: str, work_id: str) -> None:
    from worker import attempts

    worker = task.request.hostname
    # The pool's handler raises SystemExit, which Numba can turn into an error that would fail the job.
    handler = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with _short_work(worker):
            attempts.run_once_there_is_room(WORK_TABLES[work_table], UUID(work_id), worker)
    finally:
        signal.signal(signal.SIGTERM, handler)


@signals.setup_logging.connect
def _set_up_logs(**_: object) -> None:
    """In place of Celery's own set-up, in each of the pool's processes too."""
    logs.configure()
    # They announce each message, whose work has lines of its own.
    for name in ("celery.worker.strategy", "celery.app.trace"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # The pool would report a process that died in plain text.
    if pool_logger := get_multiprocessing_logger():
        pool_logger.propagate = True
        pool_logger.setLevel(logging.WARNING)


@cache
def _short_work(worker: str) -> ShortWork:
    from worker.short_work import ShortWork

    return ShortWork(worker)


@signals.worker_process_init.connect
def _warm_up(**_: object) -> None:
    with startup.importing():
        from worker import jobs

    jobs.warm_up()


@signals.worker_shutting_down.connect
def _stop_at_once(**_: object) -> None:
    """Celery would wait for running jobs, which may take hours. The reconciler hands them back instead."""
    state.should_terminate = os.EX_OK  # type: ignore[assignment]


def run() -> None:
    # Logs go to standard error. Here Celery would write its farewell, which is not JSON, whatever it is told.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    name = f"{uuid4().hex[:8]}@{socket.gethostname()}"
    with Reconciler(name):
        # Not through Celery's command line, which takes options from variables such as BROKER_URL and APP.
        celery.Worker(
            hostname=name,
            concurrency=settings().concurrency,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
