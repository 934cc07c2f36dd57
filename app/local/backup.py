"""`netlasso backup` and `netlasso restore`: pg_dump and pg_restore, on the database of `serve`."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.config import Settings
from app.local import folders, postgres
from app.local.errors import LaunchError
from app.local.services import install_services, start_database
from app.local.supervisor import supervise

_TABLES = "SELECT FROM pg_tables WHERE schemaname = current_schema()"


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
        _database(settings) as url,
    ):
        draft = Path(aside) / file.name
        draft.touch(mode=0o600)
        _run(settings, url, "pg_dump", "--format=custom", "--compress=zstd", f"--file={draft}")
        draft.rename(file)


def restore(settings: Settings, file: Path) -> None:
    """All or nothing, and only into an empty database, so that it can destroy no data."""
    with _explaining(f"Could not restore {file}"), file.open("rb") as dump, _database(settings) as url:
        with psycopg.connect(url) as connection:
            if connection.execute(_TABLES).rowcount:
                raise LaunchError(
                    "The database is not empty: restore into a new --data-dir, or into a new database at "
                    "NETLASSO_DATABASE_URL."
                )
        _run(settings, url, "pg_restore", "--single-transaction", "--no-owner", "--no-acl", stdin=dump)


@contextmanager
def _database(settings: Settings) -> Iterator[str]:
    """The URL of the configured database or the data folder's, which is started if it does not run."""
    with ExitStack() as cleanup:
        url = settings.database_url
        if not url:
            folder = folders.data_folder(settings)
            url = postgres.url_if_running(folders.sockets_folder(folder)) or start_database(
                cleanup.enter_context(supervise(folder)), settings
            )
        yield url


def _run(settings: Settings, url: str, program: str, *options: str, stdin: IO[bytes] | None = None) -> None:
    parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    # Every user of the machine can read a command line.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    subprocess.run(
        [install_services(settings) / program, "--no-password", "--dbname", make_conninfo(**parts), *options],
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
        raise LaunchError(f"{failure} ({_first_line(error.stderr)}).") from error
    except psycopg.OperationalError as error:
        raise LaunchError(f"{failure} ({_first_line(str(error))}).") from error
    except psycopg.ProgrammingError as error:  # Its message would show the password.
        raise LaunchError("NETLASSO_DATABASE_URL is not a postgresql:// URL.") from error
    except OSError as error:
        raise LaunchError(f"{failure}: {error.strerror}.") from error


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
