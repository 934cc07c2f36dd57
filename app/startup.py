"""What the API and a worker do as they start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def importing() -> Iterator[None]:
    """Modules live for good, so looking for garbage among them only slows the start, and the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def check_servers() -> None:
    """Raise `SetupError` for a server that can never work. One that is only away is waited for."""
    from app import db, queue
    from app.config import settings
    from app.db import server

    queue.check_broker()
    with suppress(*db.AWAY), server.connect(settings().database_url) as connection:
        server.require_usable(connection.info)
