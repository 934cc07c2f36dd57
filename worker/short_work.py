"""While a process is held up by long work, a second thread of it takes short work.

It takes that straight from Postgres. The work's message arrives later, finds it claimed, and does nothing.
A queue for short work would need another process with the kernels loaded.
"""

import logging
import math
import threading
import time

from app import db
from worker import attempts
from worker.machine import memory_bytes
from worker.recovery import WORK_TABLES

_SHORT_SECONDS = 5.0
_PAUSE_SECONDS = 0.1

logger = logging.getLogger(__name__)


class ShortWork:
    """It is taken for as long as a `with` block on this lasts."""

    def __init__(self, worker: str) -> None:
        self._worker, self._busy_since = worker, math.inf
        threading.Thread(target=self._watch, name="short work", daemon=True).start()

    def __enter__(self) -> None:
        self._busy_since = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._busy_since = math.inf

    def _watch(self) -> None:
        while True:
            time.sleep(_PAUSE_SECONDS)
            try:
                while time.monotonic() - self._busy_since > _PAUSE_SECONDS and self._run_shortest():
                    pass
            except Exception as error:
                logger.warning("Could not do short work: %r", error)

    def _run_shortest(self) -> bool:
        for work_table in WORK_TABLES.values():
            with db.autocommit() as connection:
                work_id = work_table.shortest(connection, _SHORT_SECONDS, memory_bytes())
            if work_id is not None and attempts.run(work_table, work_id, self._worker):
                return True
        return False
