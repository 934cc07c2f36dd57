"""The free workers as a job's helpers: subtasks of its work become tasks, and their outputs come back."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa

from app import db, queue
from app.config import settings
from app.tasks import subtasks_store as store
from app.tasks.store import work_table
from app.work.states import ACTIVE, State
from app.work.store import limit_lock_time
from solver import News, Subtask

_RECOUNT_SECONDS = 0.25
_SECONDS_AFTER_FAULT = 5.0
# One to work on, and one to go on to without waiting for the next look.
_OFFERS_PER_SLOT = 2

logger = logging.getLogger(__name__)


class FreeWorkers:
    """The job can do every subtask itself, so no fault here fails it."""

    def __init__(self, job_id: UUID) -> None:
        self._job_id = job_id
        self._offered: dict[Subtask, UUID] = {}
        # A helper failed at these, so they are not offered again.
        self._returned: set[Subtask] = set()
        self._room, self._recount_at = 0, 0.0

    def look(self) -> News:
        is_due = time.monotonic() >= self._recount_at
        if is_due or self._offered:
            with self._forgiving(), db.autocommit() as connection:
                if is_due:
                    self._room = _OFFERS_PER_SLOT * store.count_free_slots(connection, self._job_id)
                    self._recount_at = time.monotonic() + _RECOUNT_SECONDS
                return self._read_news(connection)
        return News(room=self._room)

    def offer(self, subtasks: Sequence[Subtask]) -> None:
        withdrawn = [self._offered.pop(subtask) for subtask in self._offered.keys() - set(subtasks)]
        new = [
            subtask for subtask in subtasks if subtask not in self._offered and subtask not in self._returned
        ]
        if not withdrawn and not new:
            return
        with self._forgiving():
            with db.transaction() as connection:
                # A new task locks its job's row, which a frozen worker must not keep from the others.
                limit_lock_time(connection, timedelta(seconds=settings().lease_seconds))
                store.withdraw(connection, withdrawn)
                created = [store.offer(connection, self._job_id, subtask) for subtask in new]
            self._offered.update(zip(new, created, strict=True))
            if not all(queue.publish(work_table.name, task_id) for task_id in created):
                self._go_on_alone()

    def _read_news(self, connection: sa.Connection) -> News:
        states = store.states(connection, self._job_id) if self._offered else {}
        finished, taken = {}, set()
        for subtask, task_id in self._offered.items():
            state = states.get(task_id)
            if state == State.RUNNING:
                taken.add(subtask)
            elif state == State.SUCCEEDED and (output := store.read_output(connection, task_id)) is not None:
                finished[subtask] = output
            elif state not in ACTIVE:
                self._returned.add(subtask)
        ended = [
            self._offered.pop(subtask) for subtask in self._offered.keys() & {*finished, *self._returned}
        ]
        store.withdraw(connection, ended)
        return News(finished, taken, self._room)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            logger.warning("Job %s goes on without helpers for now: %r", self._job_id, error)
            self._go_on_alone()

    def _go_on_alone(self) -> None:
        """The reconciler clears away the tasks that this forgets."""
        self._offered.clear()
        self._room, self._recount_at = 0, time.monotonic() + _SECONDS_AFTER_FAULT
