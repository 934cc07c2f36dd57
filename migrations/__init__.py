"""The database schema's history, applied by Alembic."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from app.db import create_engine, driver_of, server

_LOCK = int.from_bytes(b"netlasso")


def upgrade(database_url: str) -> None:
    """Bring the schema up to date in one transaction. Callers that overlap take turns."""
    with create_engine(database_url, poolclass=sa.NullPool).begin() as connection:
        server.require_usable(driver_of(connection).info)
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, "head")
