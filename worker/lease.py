"""The lease on running work, and the heartbeat that renews it and reports progress."""

import logging
import threading
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import replace
from datetime import timedelta
from typing import Self
from uuid import UUID

import sqlalchemy as sa

from app import db
from app.config import settings
from app.work import store
from app.work.states import State
from netlasso.report import Progress
from worker.machine import memory_bytes
from worker.recovery import WORK_TABLES

# A cancel, or a subtask that is no longer needed, is noticed at the next beat.
_BEAT_SECONDS = 0.1
# An attempt outlasts this many outages of the database, each of up to this long.
_OUTAGES, _OUTAGE_SECONDS = 5, 600.0


logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The work was cancelled, deleted or given to another attempt."""


class Lease:
    """Beats while its block runs. Set `progress`, and the next beat writes it."""

    def __init__(self, claim: store.Claim, progress: Progress) -> None:
        self.claim = claim
        self.progress = progress
        self.lost = False
        self._released, self._answered = threading.Event(), threading.Event()
        self._outages = 0

    @classmethod
    def acquire(cls, work_table: store.WorkTable, work_id: UUID, worker: str) -> Self | None:
        """Claim work, unless it is no longer queued or needs more memory than the worker has free."""
        duration = timedelta(seconds=settings().lease_seconds)
        progress = Progress(fraction=0.0, phase="loading")
        with db.transaction() as connection:
            store.take_turn(connection, worker, duration)
            free = memory_bytes() - sum(each.bytes_held(connection, worker) for each in WORK_TABLES.values())
            claim = work_table.claim(connection, work_id, worker, free, duration, progress.model_dump())
        return None if claim is None else cls(claim, progress)

    def __enter__(self) -> Self:
        # With this context, its log lines name the job too.
        self._heart = threading.Thread(
            target=copy_context().run, args=[self._beat], name="heartbeat", daemon=True
        )
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()

    def check(self) -> None:
        if self.lost:
            raise LeaseLostError

    def despite_outages[Outcome](self, step: Callable[[], Outcome]) -> Outcome:
        """If `step` loses the database, repeat it once a beat gets through and finds the lease still held."""
        while True:
            try:
                return step()
            except db.AWAY as error:
                self._outages += 1
                if not db.is_away(error) or self._outages > _OUTAGES:
                    raise
                logger.warning("The %s waits for the database: %r", self.claim, error)
            self._answered.clear()
            if not self.lost:
                self._answered.wait(_OUTAGE_SECONDS)
            self.check()

    def commit(self, write: Callable[[sa.Connection], None]) -> None:
        """Run `write` in a transaction, and again after an outage, so that what was computed is not lost."""

        def step() -> None:
            with db.transaction() as connection:
                write(connection)

        self.despite_outages(step)

    def finish(self, connection: sa.Connection, state: State, **outcome: object) -> None:
        """End the work in the caller's transaction. If the lease is lost, raise, which rolls that back."""
        if not self.claim.work_table.finish(connection, self.claim, state, **outcome):
            raise LeaseLostError

    def expire(self) -> None:
        """After its block. The attempt counts as lost, and the reconciler need not wait to see that."""
        self._heart.join()  # A last beat would renew it.
        with db.autocommit() as connection:
            ended = replace(self.claim, lease=timedelta(0))
            self.claim.work_table.renew(connection, ended, self.progress.model_dump())

    def _beat(self) -> None:
        pause = min(_BEAT_SECONDS, self.claim.lease.total_seconds() / 4)
        while not self.lost and not self._released.wait(pause):
            try:
                with db.autocommit() as connection:
                    self.lost = not self.claim.work_table.renew(
                        connection, self.claim, self.progress.model_dump()
                    )
                self._answered.set()
            except sa.exc.SQLAlchemyError as error:
                logger.warning("The %s could not renew its lease: %r", self.claim, error)
