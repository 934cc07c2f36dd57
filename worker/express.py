"""The express lane: while a process is held up by long work, a second thread of it takes short work.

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
from app.work.store import Ledger
from worker import attempts
from worker.machine import memory_bytes
from worker.recovery import LEDGERS

_SHORT_SECONDS = 5.0
_PARTS_OF_MEMORY = 8
# Work that was thought short gives the lane up after this long, if other work waits for it.
_OVERSTAY_SECONDS = 15.0
_PAUSE_SECONDS = 0.1

logger = logging.getLogger(__name__)


class _Rider(NamedTuple):
    ledger: Ledger
    id: UUID
    thread: threading.Thread
    started: float


class ExpressLane:
    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._busy_since: float | None = None
        self._rider: _Rider | None = None
        threading.Thread(target=self._watch, name="express", daemon=True).start()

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
        rider = self._rider if self._rider and self._rider.thread.is_alive() else None
        if rider and time.monotonic() - rider.started < _OVERSTAY_SECONDS:
            return False
        with db.transaction() as connection:
            most = _SHORT_SECONDS, memory_bytes() // _PARTS_OF_MEMORY
            found = ((ledger, ledger.shortest(connection, *most)) for ledger in LEDGERS.values())
            waiting = next(((ledger, work_id) for ledger, work_id in found if work_id), None)
            if waiting and rider:
                rider.ledger.hand_back_as_long(connection, rider.id, self._worker)
        if not waiting or rider:
            return False
        thread = threading.Thread(target=self._ride, args=waiting, name="short work", daemon=True)
        self._rider = _Rider(*waiting, thread, time.monotonic())
        thread.start()
        thread.join(_PAUSE_SECONDS)
        return not thread.is_alive()

    def _ride(self, ledger: Ledger, work_id: UUID) -> None:
        try:
            attempts.run(ledger, work_id, self._worker)
        except db.AWAY as error:
            logger.warning("%s in %s lost the database: %r", work_id, ledger.name, error)
