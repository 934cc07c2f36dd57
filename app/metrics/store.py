"""Tallies of jobs in Postgres. A deleted job stays counted, since Prometheus takes a fall for a restart."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import metadata
from app.jobs.store import jobs
from app.work.states import ACTIVE, State
from app.work.store import WorkTable

BUCKETS = (0.01, 0.05, 0.25, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14400.0, math.inf)

deleted_jobs = sa.Table(
    "deleted_jobs",
    metadata,
    sa.Column("state", sa.Text, primary_key=True),
    sa.Column("stage", sa.Text, primary_key=True),
    sa.Column("bucket", sa.Double, primary_key=True),
    sa.Column("jobs", sa.BigInteger, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
)


def tally_ended(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    """Rows like those of `deleted_jobs`, for all jobs that ever ended. A key may come twice."""
    return connection.execute(
        sa.union_all(*_tallies(jobs.c.finished_at.is_not(None)), deleted_jobs.select())
    ).all()


@contextmanager
def keeping_counted(connection: sa.Connection, job_id: UUID) -> Iterator[None]:
    """Around deleting a job that has ended. The shared rows are locked last, since a delete may be slow."""
    tally = connection.execute(sa.union_all(*_tallies(jobs.c.id == job_id))).mappings().all()
    yield
    statement = insert(deleted_jobs).values([dict(row) for row in tally])
    sums = {name: deleted_jobs.c[name] + statement.excluded[name] for name in ("jobs", "seconds")}
    connection.execute(statement.on_conflict_do_update(constraint=deleted_jobs.primary_key, set_=sums))


def tally_active(connection: sa.Connection, work_table: WorkTable) -> dict[State, tuple[int, float]]:
    """For each active state: the count, and the seconds since the oldest was submitted."""
    row = work_table.table.c
    age = _seconds(sa.func.min(row.created_at), sa.func.clock_timestamp())
    query = sa.select(row.state, sa.func.count(), age).where(row.state.in_(ACTIVE)).group_by(row.state)
    found = {State(state): (count, seconds) for state, count, seconds in connection.execute(query)}
    return dict.fromkeys(ACTIVE, (0, 0.0)) | found


def _tallies(which: sa.ColumnElement[bool]) -> list[sa.Select[Any, Any, Any, Any, Any]]:
    started = sa.func.coalesce(jobs.c.started_at, jobs.c.finished_at)
    stages = {"wait": _seconds(jobs.c.created_at, started), "run": _seconds(started, jobs.c.finished_at)}
    tallies = []
    for stage, seconds in stages.items():
        bucket = sa.case(*((seconds <= bound, bound) for bound in BUCKETS)).label("bucket")
        sums = sa.func.count().label("jobs"), sa.func.sum(seconds).label("seconds")
        columns = jobs.c.state, sa.literal(stage).label("stage"), bucket, *sums
        tallies.append(sa.select(*columns).where(which).group_by(jobs.c.state, bucket))
    return tallies


def _seconds(start: sa.ColumnElement[Any], end: sa.ColumnElement[Any]) -> sa.ColumnElement[float]:
    return sa.func.date_part("epoch", end - start, type_=sa.Double)
