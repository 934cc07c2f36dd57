"""While a process is held up by long work, a second thread of it takes short work.

It takes that straight from Postgres. The work's message arrives later, finds it claimed, and does nothing.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import UUID

from app import db
from app.work.store import WorkTable
from worker import attempts
from worker.machine import memory_bytes
from worker.recovery import WORK_TABLES

_SHORT_SECONDS = 5.0
_PARTS_OF_MEMORY = 8
# Work that was thought short gives its thread up after this long, if other work waits for it.
_OVERSTAY_SECONDS = 15.0
_PAUSE_SECONDS = 0.1

logger = logging.getLogger(__name__)


class _Running(NamedTuple):
    work_table: WorkTable
    id: UUID
    thread: threading.Thread
    started: float


class ShortWork:
    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._busy_since: float | None = None
        self._running: _Running | None = None
        threading.Thread(target=self._watch, name="short work watch", daemon=True).start()

    @contextmanager
    def open(self) -> Iterator[None]:
        """For as long as the process's own work lasts."""
        self._busy_since = time.monotonic()
        try:
            yield
        finally:
            self._busy_since = None

    def _watch(self) -> None:
        while True:
            time.sleep(_PAUSE_SECONDS)
            try:
                while self._is_held_up() and self._admit():
                    pass
            except db.AWAY as error:
                logger.debug("Could not look for short work: %r", error)

    def _is_held_up(self) -> bool:
        return (since := self._busy_since) is not None and time.monotonic() - since > _PAUSE_SECONDS

    def _admit(self) -> bool:
        """Whether work was let in, and has ended at once."""
        running = self._running if self._running and self._running.thread.is_alive() else None
        if running and time.monotonic() - running.started < _OVERSTAY_SECONDS:
            return False
        with db.transaction() as connection:
            most = _SHORT_SECONDS, memory_bytes() // _PARTS_OF_MEMORY
            found = (
                (work_table, work_table.shortest(connection, *most)) for work_table in WORK_TABLES.values()
            )
            waiting = next(((work_table, work_id) for work_table, work_id in found if work_id), None)
            if waiting and running:
                running.work_table.hand_back_as_long(connection, running.id, self._worker)
        if not waiting or running:
            return False
        thread = threading.Thread(target=self._run, args=waiting, name="short work", daemon=True)
        self._running = _Running(*waiting, thread, time.monotonic())
        thread.start()
        thread.join(_PAUSE_SECONDS)
        return not thread.is_alive()

    def _run(self, work_table: WorkTable, work_id: UUID) -> None:
        try:
            attempts.run(work_table, work_id, self._worker)
        except db.AWAY as error:
            logger.warning("%s in %s lost the database: %r", work_id, work_table.name, error)
