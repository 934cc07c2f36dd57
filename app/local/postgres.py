"""A Postgres server on a unix socket."""

import shutil
import signal
import subprocess
from pathlib import Path

import psycopg
from psycopg import pq, sql

from app.local import account
from app.local.errors import LaunchError
from app.local.supervisor import Supervisor

USER = "netlasso"
DATABASE = "netlasso"
# The built-in locale exists on every system, and sorts text the same way on all of them.
INITDB_OPTIONS = ["--encoding=UTF8", "--locale-provider=builtin", "--locale=C"]


def start(supervisor: Supervisor, programs: Path, sockets: Path) -> str:
    """Start the server, and return the URL of the service's database."""
    cluster = cluster_in(supervisor.folder)
    if not cluster.exists():
        _create_cluster(programs, cluster)
    supervisor.start(
        "postgres",
        [programs / "postgres", "-D", account.private_folder(cluster), "-k", sockets, "--listen_addresses="],
        stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
        **account.process_options(),
    )
    supervisor.wait_for("Postgres", lambda: _answers(sockets))
    return ensure_database(sockets, DATABASE)


def cluster_in(data: Path) -> Path:
    return data / "postgres"


def url_if_running(sockets: Path) -> str | None:
    """The URL of the service's database, if another process has started the server."""
    is_running = sockets.exists() and _answers(account.private_folder(sockets))
    return _url(sockets, DATABASE) if is_running else None


def ensure_database(sockets: Path, name: str) -> str:
    """Create the database unless it exists, and return its URL."""
    with psycopg.connect(_url(sockets, "postgres"), autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    return _url(sockets, name)


def _answers(sockets: Path) -> bool:
    return pq.PGconn.ping(_url(sockets, "postgres").encode()) == pq.Ping.OK


def _url(sockets: Path, database: str) -> str:
    # The port is part of the socket's name; left out, it would be taken from PGPORT.
    return f"postgresql://{USER}@/{database}?host={sockets}&port=5432"


def _create_cluster(programs: Path, cluster: Path) -> None:
    # Built aside and then renamed, so that an interrupted first start leaves no half-made cluster.
    draft = cluster.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    account.private_folder(draft)
    # No password: the only way in is a socket in a private folder.
    initdb = subprocess.run(
        [programs / "initdb", "-D", draft, f"--username={USER}", "--auth=trust", *INITDB_OPTIONS],
        capture_output=True,
        text=True,
        **account.process_options(),
    )
    if initdb.returncode != 0:
        cause = initdb.stderr.strip().partition("\n")[0]
        raise LaunchError(f"Could not create a database in {cluster} ({cause}).")
    draft.rename(cluster)
