"""`netlasso backup` and `netlasso restore`: pg_dump and pg_restore of the server's own version."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import psycopg
from psycopg.conninfo import make_conninfo

from app.config import Settings
from app.db import server
from app.local import folders, postgres
from app.local.errors import LaunchError
from app.local.services import install_postgres, start_database
from app.local.supervisor import supervise

_TABLES = "SELECT FROM pg_tables WHERE schemaname = current_schema()"
# conda-forge builds older ones without it.
_ZSTD_VERSION = 17
_TOO_NEW = " A newer Postgres wrote it: restore it into a server of at least that version."


class _Database(NamedTuple):
    url: str
    info: psycopg.ConnectionInfo
    has_tables: bool


def back_up(settings: Settings, file: Path) -> None:
    """One snapshot, whether the service runs or not. The file appears only when it is whole."""
    if file.exists():
        raise LaunchError(f"{file} exists already: name a new file.")
    if (
        not settings.database_url
        and not postgres.cluster_in(folder := folders.data_folder(settings)).exists()
    ):
        raise LaunchError(f"There is no database in {folder}: pass --data-dir, or set NETLASSO_DATABASE_URL.")
    with (
        _explaining(f"Could not back up to {file}"),
        tempfile.TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent) as aside,
        _database(settings) as database,
    ):
        draft = Path(aside) / file.name
        draft.touch(mode=0o600)
        method = "zstd" if server.major_version(database.info) >= _ZSTD_VERSION else "1"
        _run(settings, database, "pg_dump", "--format=custom", f"--compress={method}", f"--file={draft}")
        draft.rename(file)


def restore(settings: Settings, file: Path) -> None:
    """All or nothing, and only into an empty database, so that it can destroy no data."""
    with _explaining(f"Could not restore {file}"), file.open("rb") as dump, _database(settings) as database:
        server.require_usable(database.info)
        if database.has_tables:
            raise LaunchError(
                "The database is not empty: restore into a new --data-dir, or into a new database at "
                "NETLASSO_DATABASE_URL."
            )
        _run(settings, database, "pg_restore", "--single-transaction", "--no-owner", "--no-acl", stdin=dump)


@contextmanager
def _database(settings: Settings) -> Iterator[_Database]:
    """The configured database or the data folder's, which is started if it does not run."""
    with ExitStack() as cleanup:
        url = settings.database_url
        if not url:
            folder = folders.data_folder(settings)
            url = postgres.url_if_running(folders.sockets_folder(folder)) or start_database(
                cleanup.enter_context(supervise(folder)), settings
            )
        connection = cleanup.enter_context(server.connect(url))
        if server.is_pooled(connection.info, connection.execute(server.SESSION_PID).fetchone()):
            raise LaunchError(
                "NETLASSO_DATABASE_URL leads to a pooler such as PgBouncer, whose other clients would "
                "inherit the settings of pg_dump and pg_restore. For this command, name Postgres itself."
            )
        yield _Database(url, connection.info, has_tables=connection.execute(_TABLES).rowcount > 0)


def _run(
    settings: Settings, database: _Database, program: str, *options: str, stdin: IO[bytes] | None = None
) -> None:
    """Newer programs would write archives and statements that this server's version cannot read."""
    programs = install_postgres(server.major_version(database.info), settings)
    parts = server.parameters(database.url)
    # Every user of the machine can read a command line.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    subprocess.run(
        [programs / program, "--no-password", "--dbname", make_conninfo(**parts), *options],
        env=os.environ | secret,
        stdin=stdin,
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    )


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except subprocess.CalledProcessError as error:
        advice = _TOO_NEW if "unsupported version" in error.stderr else ""
        raise LaunchError(f"{failure} ({_first_line(error.stderr)}).{advice}") from error
    except psycopg.Error as error:
        raise LaunchError(f"{failure} ({_first_line(str(error))}).") from error
    except OSError as error:
        raise LaunchError(f"{failure}: {error.strerror}.") from error


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
