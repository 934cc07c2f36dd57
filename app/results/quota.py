"""The limit on stored results."""

import sqlalchemy as sa

from app.config import settings
from app.errors import Full
from app.results import store


def check(connection: sa.Connection) -> None:
    """Refuse a new job if the results have reached the limit. Jobs that were accepted still store theirs."""
    stored, limit = store.total_bytes(connection), settings().max_result_bytes
    if stored >= limit:
        raise Full(
            f"Stored results take {stored:,} bytes, and the limit is {limit:,}. Delete jobs that you no "
            "longer need with DELETE /v1/jobs/{id}, or raise NETLASSO_MAX_RESULT_BYTES.",
            stored=stored,
            limit=limit,
        )
