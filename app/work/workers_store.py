"""The workers that have announced themselves in Postgres."""

from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import metadata

# A large worker that is only restarting still counts when a job's memory is weighed.
REMEMBERED = timedelta(minutes=10)
_GET_A_CLUSTER = (
    "A Dask cluster can share a job among machines: name one in NETLASSO_DASK_URL (docs/guides/shards.md)."
)

_now = sa.func.clock_timestamp(type_=sa.DateTime(timezone=True))

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("slots", sa.Integer, nullable=False),
    sa.Column("memory_bytes", sa.BigInteger, nullable=False),
    sa.Column("n_shards", sa.Integer, nullable=False, server_default="0"),
    sa.Column("shard_bytes", sa.BigInteger, nullable=False, server_default="0"),
)
is_live = workers.c.expires_at > _now
_MOST_MEMORY = sa.select(sa.func.max(workers.c.memory_bytes))


class Worker(NamedTuple):
    name: str
    slots: int
    memory_bytes: int


class Cluster(NamedTuple):
    """A Dask cluster's workers, and the memory of the smallest, or 0 if none has a limit."""

    n_shards: int
    shard_bytes: int


NO_CLUSTER = Cluster(0, 0)


def announce(
    connection: sa.Connection, worker: Worker, lifetime: timedelta, cluster: Cluster = NO_CLUSTER
) -> None:
    """Count a worker as live for `lifetime`, and forget those that have long been silent."""
    statement = insert(workers).values(**worker._asdict(), **cluster._asdict(), expires_at=_now + lifetime)
    renewal = {name: statement.excluded[name] for name in ("expires_at", *Cluster._fields)}
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=renewal))
    silent = sa.select(workers.c.name).where(workers.c.expires_at <= _now - REMEMBERED)
    connection.execute(sa.delete(workers).where(workers.c.name.in_(silent.with_for_update(skip_locked=True))))


def count_live(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).where(is_live)).scalar_one()


def most_memory(connection: sa.Connection) -> int | None:
    """Of any worker that has been seen lately."""
    most: int | None = connection.scalar(_MOST_MEMORY)
    return most


def largest_cluster(connection: sa.Connection) -> Cluster | None:
    """Of the workers that were seen last. None if none has been seen lately."""
    query = sa.select(workers.c.n_shards, workers.c.shard_bytes)
    found = connection.execute(query.order_by(is_live.desc(), workers.c.n_shards.desc()).limit(1)).first()
    return None if found is None else Cluster(*found)


def too_large(expected_bytes: int, worker_bytes: int, remedy: str = _GET_A_CLUSTER) -> str:
    return (
        f"The job needs about {expected_bytes / 2**30:.3g} GiB of memory, and the largest worker has "
        f"{worker_bytes / 2**30:.3g} GiB (NETLASSO_WORKER_MEMORY_BYTES). Memory grows with edges times "
        f"parameters per node: move columns from `features` to `shared`, or add a larger worker. {remedy}"
    )
