"""The reconciler: brings back the work that a worker or the broker has lost.

It runs in the worker's main process, where no job can starve or kill it. Any number may run at once.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Self

from app import cluster, db, queue
from app.config import settings
from app.jobs import store as jobs
from app.tasks import store as tasks
from app.work import store, workers_store
from worker.machine import memory_bytes

MAX_ATTEMPTS = 3
WORK_TABLES = {work_table.name: work_table for work_table in (jobs.work_table, tasks.work_table)}

_LONGEST_PAUSE = timedelta(seconds=2)
_FAREWELL_SECONDS = 5.0
_WORKER_LOST = {
    "code": "worker_lost",
    "message": f"The worker died or stopped answering in each of {MAX_ATTEMPTS} attempts. Most often "
    "the job does not fit in its memory: give it more, or lower NETLASSO_CONCURRENCY. "
    "With `shards`, it may have been a Dask worker.",
}

logger = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, name: str) -> None:
        self._worker = workers_store.Worker(name, settings().concurrency, memory_bytes())
        self._lease = timedelta(seconds=settings().lease_seconds)
        self._pause = min(self._lease / 4, _LONGEST_PAUSE)
        self._last_contact = time.monotonic()
        self._cluster, self._cluster_seen = workers_store.NO_CLUSTER, time.monotonic()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="reconciler", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Hand back what this worker holds. If the database is away, the leases run out instead."""
        self._stopped.set()
        self._thread.join(_FAREWELL_SECONDS)

    def _run(self) -> None:
        logger.info("Worker %s has %d slots and %d bytes of memory", *self._worker)
        while not self._stopped.is_set():
            if settings().dask_url:
                self._try(self._look_at_cluster)
            self._try(self._recover_leases)
            self._try(self._republish)
            self._stopped.wait(self._pause.total_seconds())
        self._try(self._withdraw)

    def _try(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            logger.warning("Could not reconcile: %r", error)

    def _look_at_cluster(self) -> None:
        """Dask workers that are only restarting still count."""
        found = workers_store.NO_CLUSTER
        try:
            found = cluster.size(settings(), self._pause.total_seconds())
        except OSError as error:
            logger.warning("The Dask scheduler at %s does not answer: %r", settings().dask_url, error)
        is_stale = time.monotonic() - self._cluster_seen > workers_store.REMEMBERED.total_seconds()
        if is_stale or found.n_shards >= self._cluster.n_shards:
            self._cluster, self._cluster_seen = found, time.monotonic()

    def _withdraw(self) -> None:
        with db.transaction() as connection:
            workers_store.announce(connection, self._worker, timedelta(0), self._cluster)
            for name, work_table in WORK_TABLES.items():
                for work_id in work_table.hand_back(connection, self._worker.name):
                    logger.info("%s in %s is handed back", work_id, name)

    def _recover_leases(self) -> None:
        with db.transaction() as connection:
            store.limit_lock_time(connection, self._lease)
            workers_store.announce(connection, self._worker, 4 * self._pause, self._cluster)
            if self._was_cut_off():
                return
            for name, work_table in WORK_TABLES.items():
                for work_id in work_table.fail_exhausted(connection, MAX_ATTEMPTS, _WORKER_LOST):
                    logger.error("%s in %s lost its last attempt", work_id, name)
                for work_id in work_table.requeue_expired(connection, MAX_ATTEMPTS):
                    logger.warning("%s in %s lost its lease and is queued again", work_id, name)
                work_table.fail_too_large(connection, workers_store.most_memory(connection) or 0)
            tasks.delete_orphaned_subtasks(connection)

    def _was_cut_off(self) -> bool:
        """Nobody could renew a lease while the database was away, so they get one pause in which to do so."""
        previous, self._last_contact = self._last_contact, time.monotonic()
        return self._last_contact - previous > (self._lease - self._pause).total_seconds()

    def _republish(self) -> None:
        waiting = queue.length()
        if waiting is None:
            return
        # While messages wait, a queued job's is most likely among them, and duplicates would pile up.
        stale_after = 10 * self._lease if waiting else self._pause
        for name, work_table in WORK_TABLES.items():
            with db.transaction() as connection:
                store.limit_lock_time(connection, self._lease)
                work_ids = work_table.take_unpublished(connection, stale_after)
            for work_id in work_ids:
                if not queue.publish(name, work_id):
                    return
