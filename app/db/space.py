"""Frees the room of deleted data within seconds. Autovacuum waits until a fifth of a table is dead."""

import logging
import threading
import time
from functools import cache

import sqlalchemy as sa

from app.db import autocommit, metadata

_SHORTEST_PAUSE_SECONDS = 1.0
# Of the time, however many deletions there are.
_BUSIEST_SHARE = 0.2

logger = logging.getLogger(__name__)

_deleted = threading.Event()


def reclaim() -> None:
    """Call it once a deletion has committed. It returns at once."""
    _start()
    _deleted.set()


@cache
def _start() -> None:
    threading.Thread(target=_run, name="vacuum", daemon=True).start()


def _run() -> None:
    while _deleted.wait():
        # A client often deletes a job, its graph and its dataset in a row.
        time.sleep(_SHORTEST_PAUSE_SECONDS)
        _deleted.clear()
        started = time.monotonic()
        try:
            _vacuum()
        except sa.exc.SQLAlchemyError as error:
            logger.warning("Could not free the space of deleted data, which is left to autovacuum: %r", error)
        time.sleep((time.monotonic() - started) * (1 / _BUSIEST_SHARE - 1))


def _vacuum() -> None:
    bulky = [name for name in metadata.tables if name.startswith("result") or name.endswith("_chunks")]
    with autocommit() as connection:
        connection.exec_driver_sql(f"VACUUM {', '.join(bulky)}")
