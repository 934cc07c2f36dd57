"""Names and their histories in Postgres."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import driver_of, metadata
from app.errors import NotFound
from app.jobs import store as job_store
from app.named_models.schemas import SHOWN_CHANGES, Action
from app.work.store import ENDED_CHANNEL

# Sent in place of a job's id on the channel of endings, when there is a model to load.
CANDIDATE_NOTICE = UUID(int=0)

_Moment, _Name = sa.DateTime(timezone=True), sa.Text(collation="C")
_CANDIDACY = timedelta(minutes=5)
_jobs = job_store.jobs

names = sa.Table(
    "model_names",
    metadata,
    sa.Column("name", _Name, primary_key=True),
    sa.Column("job_id", sa.Uuid, sa.ForeignKey("jobs.id"), nullable=False, index=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("created_at", _Moment, nullable=False),
    sa.Column("updated_at", _Moment, nullable=False),
)
changes = sa.Table(
    "model_changes",
    metadata,
    sa.Column("name", _Name, sa.ForeignKey("model_names.name", ondelete="CASCADE"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("action", sa.Text, nullable=False),
    # No foreign key: the history outlives its jobs.
    sa.Column("job_id", sa.Uuid, nullable=False),
    sa.Column("at", _Moment, nullable=False),
    # Whether a rollback has gone back past it.
    sa.Column("is_undone", sa.Boolean, nullable=False, server_default="false"),
)
# Jobs that are about to get a name.
candidates = sa.Table(
    "model_candidates",
    metadata,
    sa.Column("job_id", sa.Uuid, nullable=False),
    sa.Column("at", _Moment, nullable=False, server_default=sa.func.now()),
)

_has_job = sa.exists().where(_jobs.c.id == changes.c.job_id)
_CHANGES = sa.select(
    *changes.c["name", "version", "action", "at"],
    changes.c.job_id.label("job"),
    (~_has_job).label("is_deleted"),
).order_by(changes.c.version.desc())


def not_found(name: str) -> NotFound:
    return NotFound(f"There is no model named {name!r}. GET /v1/models lists them.")


def is_held_job(error: sa.exc.IntegrityError) -> bool:
    """Whether a job could not be deleted because a name points at it."""
    cause = error.orig
    return isinstance(cause, psycopg.Error) and cause.diag.constraint_name == "fk_model_names_job_id"


def job_of(connection: sa.Connection, name: str) -> UUID:
    """Each `predict` asks this, so it goes straight to the driver."""
    found = driver_of(connection).execute("SELECT job_id FROM model_names WHERE name = %s", [name]).fetchone()
    if found is None:
        raise not_found(name)
    job_id: UUID = found[0]
    return job_id


def names_of(connection: sa.Connection, job_id: UUID) -> Sequence[str]:
    return connection.scalars(sa.select(names.c.name).filter_by(job_id=job_id).order_by(names.c.name)).all()


def find(connection: sa.Connection, name: str | None, after: str, limit: int) -> Sequence[sa.RowMapping]:
    """In the order of names, a row for each of their last changes. One statement sees one moment."""
    query = sa.select(names).where(names.c.name > after).order_by(names.c.name).limit(limit)
    page = (query if name is None else query.filter_by(name=name)).subquery()
    last = _CHANGES.where(changes.c.name == page.c.name).limit(SHOWN_CHANGES).lateral()
    both = sa.select(*last.c, *page.c["created_at", "updated_at"]).join_from(page, last, sa.true())
    return connection.execute(both.order_by(last.c.name, last.c.version.desc())).mappings().all()


def history(connection: sa.Connection, name: str, limit: int, before: int | None) -> Sequence[sa.RowMapping]:
    query = _CHANGES.where(changes.c.name == name).limit(limit)
    if before is not None:
        query = query.where(changes.c.version < before)
    return connection.execute(query).mappings().all()


def lock(connection: sa.Connection, name: str) -> None:
    """Changes to a name take turns, also before it has a row. Readers never wait."""
    key = sa.func.hashtext(names.name), sa.func.hashtext(name)
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(*key)))


def earlier(connection: sa.Connection, name: str, current: UUID) -> tuple[int, UUID] | None:
    """The version and the job of the last promotion that a rollback can return to."""
    query = (
        sa.select(changes.c.version, changes.c.job_id)
        .filter_by(name=name, action="promote", is_undone=False)
        .where(changes.c.job_id != current, _has_job)
        .order_by(changes.c.version.desc())
    )
    found = connection.execute(query.limit(1)).first()
    return found and (found.version, found.job_id)


def undo_after(connection: sa.Connection, name: str, version: int) -> None:
    later = sa.update(changes).filter_by(name=name, is_undone=False).where(changes.c.version > version)
    connection.execute(later.values(is_undone=True))


def point(connection: sa.Connection, name: str, job_id: UUID, action: Action) -> None:
    """Under the name's `lock`. To point it where it points already changes nothing."""
    now = sa.func.statement_timestamp()
    new = insert(names).values(name=name, job_id=job_id, version=1, created_at=now, updated_at=now)
    moved = new.on_conflict_do_update(
        index_elements=["name"],
        set_={"job_id": job_id, "version": names.c.version + 1, "updated_at": now},
        where=names.c.job_id != job_id,
    )
    try:
        row = connection.execute(moved.returning(names.c.version, names.c.updated_at.label("at"))).first()
    except sa.exc.IntegrityError:
        raise job_store.not_found(job_id) from None
    if row:
        connection.execute(sa.insert(changes).values(name=name, job_id=job_id, action=action, **row._mapping))


def delete(connection: sa.Connection, name: str) -> None:
    if not connection.execute(sa.delete(names).filter_by(name=name)).rowcount:
        raise not_found(name)


def announce(connection: sa.Connection, job_id: UUID) -> None:
    connection.execute(sa.delete(candidates).where(candidates.c.at < sa.func.now() - _CANDIDACY))
    connection.execute(sa.insert(candidates).values(job_id=job_id))
    connection.execute(sa.select(sa.func.pg_notify(ENDED_CHANNEL, str(CANDIDATE_NOTICE))))


def wanted_jobs(connection: sa.Connection, limit: int) -> Sequence[UUID]:
    """Those that have a name or are about to get one, the latest first."""
    both = sa.union_all(
        sa.select(candidates).where(candidates.c.at >= sa.func.now() - _CANDIDACY),
        sa.select(names.c.job_id, names.c.updated_at),
    ).subquery()
    query = sa.select(both.c.job_id).group_by(both.c.job_id).order_by(sa.func.max(both.c.at).desc())
    return connection.scalars(query.limit(limit)).all()
