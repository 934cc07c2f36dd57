"""Leased work in Postgres. Every transition is one update, guarded by the state that it leaves."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import psycopg
import sqlalchemy as sa

from app.config import settings
from app.db import metadata, server
from app.work import workers_store
from app.work.states import State

# A job's id is sent here when the job, or a task of it, ends or is deleted.
ENDED_CHANNEL = "work_ended"

Json = Mapping[str, Any]

_Moment = sa.DateTime(timezone=True)
_now = sa.func.clock_timestamp(type_=_Moment)
_LIMIT_LOCK_TIME = sa.func.set_config(
    "idle_in_transaction_session_timeout", sa.bindparam("milliseconds"), True
)
_TAKE_TURN = sa.select(
    _LIMIT_LOCK_TIME, sa.func.pg_advisory_xact_lock(sa.func.hashtext(sa.bindparam("worker", type_=sa.Text)))
)
_WAITING = {"fraction": 0.0, "phase": "queued", "gap": None}


class Demand(NamedTuple):
    """What a piece of work is expected to take."""

    seconds: float
    bytes: int


@dataclass(frozen=True)
class Claim:
    """One attempt's right to a piece of work. For a job, `job_id` is its own `id`."""

    work_table: WorkTable
    id: UUID
    lease: timedelta
    attempt: int
    kind: str
    job_id: UUID
    resolved: Json

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class WorkTable:
    """A table with a row for each piece of work. `resolved` says what to do, and `result` what came of it.

    Unless the table has the columns `kind` and `job_id`, its rows are jobs.
    """

    def __init__(self, name: str, *own: sa.schema.SchemaItem) -> None:
        self.name = name
        self.table = sa.Table(
            name,
            metadata,
            sa.Column("id", sa.Uuid, primary_key=True),
            sa.Column("resolved", sa.JSON, nullable=False),
            sa.Column("state", sa.Text, nullable=False),
            sa.Column("progress", sa.JSON, nullable=False),
            sa.Column("result", sa.JSON),
            sa.Column("error", sa.JSON),
            # Raised by every claim, so that only the latest holder of the lease can write.
            sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
            sa.Column("lost_attempts", sa.Integer, nullable=False, server_default="0"),
            # Null for work that is known not to be short.
            sa.Column("expected_seconds", sa.Double),
            sa.Column("expected_bytes", sa.BigInteger, nullable=False, server_default="0"),
            sa.Column("worker", sa.Text),
            sa.Column("lease_expires_at", _Moment),
            sa.Column("published_at", _Moment, default=_now),
            sa.Column("created_at", _Moment, nullable=False, server_default=sa.func.now()),
            sa.Column("started_at", _Moment),
            sa.Column("finished_at", _Moment),
            sa.Index(None, "state", "created_at"),
            *own,
        )
        self._row = row = self.table.c
        self._job_id = row.get("job_id", row.id)
        self._expired = (row.state == State.RUNNING) & (row.lease_expires_at < _now)
        # Return this from a statement that ends or deletes rows, to wake those who wait for them.
        self.notice = sa.func.pg_notify(ENDED_CHANNEL, sa.cast(self._job_id, sa.Text))
        # Built once, since building these takes longer than running them. Parameters name further columns.
        one, until = row.id == sa.bindparam("work"), _now + sa.bindparam("lease", type_=sa.Interval)
        held = one & (row.attempt == sa.bindparam("mine")) & (row.state == State.RUNNING)
        self._claim = (
            sa.update(self.table)
            .where(one, row.state == State.QUEUED, row.expected_bytes <= sa.bindparam("memory"))
            .values(state=State.RUNNING, attempt=row.attempt + 1, lease_expires_at=until, started_at=_now)
            .returning(row.attempt, row.get("kind", sa.literal("job")), self._job_id, row.resolved)
        )
        self._bytes_held = sa.select(sa.func.sum(row.expected_bytes)).where(
            row.state == State.RUNNING, row.worker == sa.bindparam("worker")
        )
        self._renew = sa.update(self.table).where(held).values(lease_expires_at=until)
        self._end = (
            sa.update(self.table)
            .values(finished_at=_now, lease_expires_at=None)
            .returning(row.id, self.notice)
        )
        self._finish = self._end.where(held).returning(_LIMIT_LOCK_TIME)

    def claim(
        self,
        connection: sa.Connection,
        work_id: UUID,
        worker: str,
        memory: int,
        lease: timedelta,
        progress: Json,
    ) -> Claim | None:
        """Take queued work that fits in `memory`. None for any other, so a duplicate message does nothing."""
        values = {"work": work_id, "memory": memory, "lease": lease, "worker": worker, "progress": progress}
        claimed = connection.execute(self._claim, values).one_or_none()
        return None if claimed is None else Claim(self, work_id, lease, *claimed)

    def bytes_held(self, connection: sa.Connection, worker: str) -> int:
        """What the work that a worker runs is expected to need."""
        return int(connection.scalar(self._bytes_held, {"worker": worker}) or 0)

    def is_waiting(self, connection: sa.Connection, work_id: UUID, memory: int) -> bool:
        """Whether it is queued, and would fit in `memory`."""
        row = self._row
        query = sa.select(row.id).where(
            row.id == work_id, row.state == State.QUEUED, row.expected_bytes <= memory
        )
        return connection.scalar(query) is not None

    def renew(self, connection: sa.Connection, claim: Claim, progress: Json) -> bool:
        """Extend a lease. False once the work is cancelled, deleted or given to another attempt."""
        values = {"work": claim.id, "mine": claim.attempt, "lease": claim.lease, "progress": progress}
        return connection.execute(self._renew, values).rowcount == 1

    def finish(self, connection: sa.Connection, claim: Claim, state: State, **outcome: object) -> bool:
        """End it and set the columns in `outcome`. False, with nothing changed, if the lease is lost."""
        values = {"work": claim.id, "mine": claim.attempt, "state": state, **_lock_time(claim.lease)}
        return connection.execute(self._finish, values | outcome).first() is not None

    def end(
        self, connection: sa.Connection, which: sa.ColumnElement[bool], state: State, **values: object
    ) -> list[UUID]:
        return list(connection.scalars(self._end.where(which).values(state=state, **values)))

    def fail_exhausted(self, connection: sa.Connection, max_attempts: int, error: Json) -> list[UUID]:
        """Fail the work whose last attempt has lost its lease."""
        lost = self._row.lost_attempts + 1
        exhausted = self.unlocked(self._expired, lost >= max_attempts)
        return self.end(connection, exhausted, State.FAILED, error=error, lost_attempts=lost)

    def requeue_expired(self, connection: sa.Connection, max_attempts: int) -> list[UUID]:
        lost = self._row.lost_attempts + 1
        return self._requeue(
            connection, self.unlocked(self._expired, lost < max_attempts), lost_attempts=lost
        )

    def hand_back(self, connection: sa.Connection, worker: str) -> list[UUID]:
        """Requeue what a worker holds, at no cost to its attempts."""
        held = self.unlocked(self._row.state == State.RUNNING, self._row.worker == worker)
        return self._requeue(connection, held)

    def shortest(self, connection: sa.Connection, most_seconds: float, memory: int) -> UUID | None:
        """Of the queued work. That which has lost an attempt could take other work down with it."""
        row = self._row
        query = sa.select(row.id).where(
            row.state == State.QUEUED,
            row.expected_seconds <= most_seconds,
            row.expected_bytes <= memory,
            row.lost_attempts == 0,
        )
        return connection.scalars(query.order_by(row.expected_seconds, row.created_at).limit(1)).first()

    def fail_too_large(self, connection: sa.Connection, most_bytes: int) -> None:
        """Fail what was queued while no worker was known, or when a larger one was."""
        row = self._row
        large = (row.state == State.QUEUED) & (row.expected_bytes > most_bytes)
        for work_id, expected in connection.execute(sa.select(row.id, row.expected_bytes).where(large)).all():
            error = {"code": "out_of_memory", "message": workers_store.too_large(expected, most_bytes)}
            self.end(connection, self.unlocked(large, row.id == work_id), State.FAILED, error=error)

    def take_unpublished(self, connection: sa.Connection, stale_after: timedelta) -> list[UUID]:
        """The queued work that has no message, or perhaps no longer, oldest first. The caller sends it."""
        row = self._row
        stale = row.published_at.is_(None) | (row.published_at < _now - stale_after)
        taken = connection.execute(
            sa.update(self.table)
            .where(self.unlocked(row.state == State.QUEUED, stale))
            .values(published_at=_now)
            .returning(row.created_at, row.id)
        )
        return [work_id for _, work_id in sorted(taken)]

    def unlocked(self, *conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
        """Pass over rows that another transaction holds, so that reconcilers never wait or deadlock."""
        free = sa.select(self._row.id).where(*conditions).with_for_update(skip_locked=True).correlate(None)
        return self._row.id.in_(free)

    def _requeue(
        self, connection: sa.Connection, which: sa.ColumnElement[bool], **values: object
    ) -> list[UUID]:
        cleared = dict.fromkeys(["worker", "lease_expires_at", "published_at", "started_at"])
        statement = sa.update(self.table).where(which)
        statement = statement.values(state=State.QUEUED, progress=_WAITING, **cleared, **values)
        return list(connection.scalars(statement.returning(self._row.id)))


def newly_queued(resolved: Json) -> dict[str, object]:
    """The values of a new row in a work table. The caller publishes its id after the commit."""
    return {
        "id": uuid4(),
        "resolved": resolved,
        "state": State.QUEUED,
        "progress": _WAITING,
    }


@asynccontextmanager
async def listen_for_endings() -> AsyncIterator[AsyncIterator[psycopg.Notify] | None]:
    """Notices that carry a job's id when any work of it ends, on a connection outside the pool.

    None behind a pooler, which would drop the notices or hand them to its other clients.
    """
    options = server.parameters(settings().database_url) | server.DRIVER_OPTIONS
    async with await psycopg.AsyncConnection.connect(autocommit=True, **options) as connection:
        session = await connection.execute(server.SESSION_PID)
        if server.is_pooled(connection.info, await session.fetchone()):
            yield None
        else:
            await connection.execute(f"LISTEN {ENDED_CHANNEL}")
            yield connection.notifies()


def limit_lock_time(connection: sa.Connection, limit: timedelta) -> None:
    """Have Postgres end this transaction if its client freezes, which would keep a row locked."""
    connection.execute(sa.select(_LIMIT_LOCK_TIME), _lock_time(limit))


def take_turn(connection: sa.Connection, worker: str, limit: timedelta) -> None:
    """Until the transaction ends, or has been frozen for `limit`, the worker's other slots claim nothing."""
    connection.execute(_TAKE_TURN, {"worker": worker, **_lock_time(limit)})


def _lock_time(limit: timedelta) -> dict[str, str]:
    return {"milliseconds": str(limit // timedelta(milliseconds=1))}
