"""How much work may wait."""

import sqlalchemy as sa

from app.config import settings
from app.errors import TooMany
from app.jobs import store


def check_queue(connection: sa.Connection) -> None:
    if store.count_queued(connection) >= (limit := settings().max_queued_jobs):
        raise TooMany(
            f"The queue is at its limit of {limit:,} jobs. Try again later, cancel some, add workers, "
            "or raise NETLASSO_MAX_QUEUED_JOBS.",
            limit=limit,
        )
