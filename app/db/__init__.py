"""The connection to Postgres, and the metadata on which each store declares its tables."""

import select
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, cast

import psycopg
import sqlalchemy as sa

from app.config import settings
from app.db import server

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# What is raised while Postgres is down, frozen or out of connections. It includes each `refusal`.
AWAY = (psycopg.OperationalError, sa.exc.OperationalError, sa.exc.TimeoutError)
DISK_FULL = "The database's disk is full. Delete jobs and uploads that you no longer need, or give it room."

_PING_MILLISECONDS = 2000
# SQLSTATEs of a full disk, a lack of memory, a limit of Postgres, a statement timeout and an I/O error.
_REFUSALS = ("53100", "53200", "54", "57014", "58")


def refusal(error: Exception) -> psycopg.Error | None:
    """The driver's error, if a live server said no and would most likely say so again."""
    cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
    is_refusal = isinstance(cause, psycopg.Error) and (cause.sqlstate or "").startswith(_REFUSALS)
    return cast(psycopg.Error, cause) if is_refusal else None


def is_away(error: Exception) -> bool:
    return isinstance(error, AWAY) and refusal(error) is None


def is_disk_full(error: Exception) -> bool:
    return isinstance(refusal(error), psycopg.errors.DiskFull)


def create_engine(database_url: str | None, **options: Any) -> sa.Engine:
    """The URL goes to libpq and not to SQLAlchemy, which would read it in a way of its own."""
    arguments = server.parameters(database_url) | server.DRIVER_OPTIONS
    return sa.create_engine("postgresql+psycopg://", connect_args=arguments, hide_parameters=True, **options)


@cache
def engine() -> sa.Engine:
    created = create_engine(settings().database_url, pool_size=10, max_overflow=20, pool_timeout=5)
    sa.event.listen(created, "checkout", _require_answer)
    sa.event.listen(created, "handle_error", _count_timeout_as_away)
    return created


def _require_answer(connection: psycopg.Connection[Any], entry: sa.pool.ConnectionPoolEntry, *_: Any) -> None:
    if not _ping(connection):
        if "has_answered" in entry.info:
            raise sa.exc.DisconnectionError  # The pool tries a new one.
        raise psycopg.OperationalError("A new connection got no answer: its pooler has no server for it.")
    entry.info["has_answered"] = True


def _ping(connection: psycopg.Connection[Any]) -> bool:
    """SQLAlchemy's own would wait for a frozen server, whose kernel keeps its sockets open."""
    incoming = select.poll()
    incoming.register(connection, select.POLLIN)
    # An idle connection hears nothing from Postgres but its goodbye.
    if incoming.poll(0):
        return False
    connection.pgconn.send_query(b"")
    if not incoming.poll(_PING_MILLISECONDS):
        return False
    while connection.pgconn.get_result():
        pass
    return True


def _count_timeout_as_away(context: sa.engine.ExceptionContext) -> None:
    """Postgres hangs up on a transaction that froze, with a code that the driver takes for a bug."""
    if isinstance(cause := context.original_exception, psycopg.errors.IdleInTransactionSessionTimeout):
        raise sa.exc.OperationalError(context.statement, None, cause, connection_invalidated=True)


def transaction() -> AbstractContextManager[sa.Connection]:
    """A connection that commits when its block ends, or rolls back on an error.

    Services open it themselves. As a FastAPI dependency it would be held while the request waits
    for a thread, and a burst of requests could then starve both pools.
    """
    return engine().begin()


def autocommit() -> sa.Connection:
    """For a block of reads with one write at most. It spares the round trips of BEGIN and COMMIT."""
    return engine().connect().execution_options(isolation_level="AUTOCOMMIT")


def binary_cursor(connection: sa.Connection) -> psycopg.Cursor[Any]:
    """In text mode, which is SQLAlchemy's, a bytea would travel as hex at twice its size."""
    return driver_of(connection).cursor(binary=True)


def driver_of(connection: sa.Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver
