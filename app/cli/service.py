"""The commands that run the service, and keep its data."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from app import startup
from app.cli.remote import Commands
from app.local.errors import LaunchError

if TYPE_CHECKING:
    from app.config import Settings

# Requests that are still open by then, long polls for instance, are cut off.
API_SHUTDOWN_SECONDS = 5


def add_commands(commands: Commands) -> None:
    address = argparse.ArgumentParser(add_help=False)
    address.add_argument("--host", help="address to listen on; only loopback without keys (127.0.0.1)")
    address.add_argument("--port", type=int, help="port to listen on; 0 picks a free one (8000)")

    serve = commands.add_parser("serve", parents=[address], help="run the whole stack on this machine")
    serve.add_argument("--data-dir", help="folder for the database and the logs")
    serve.add_argument("--workers", dest="concurrency", type=int, metavar="N", help="jobs at a time (1)")
    serve.add_argument("--shards", type=int, metavar="N", help="start a local Dask cluster of N workers")
    serve.add_argument("--demo", action="store_true", help="solve a generated example and show how to use it")
    serve.set_defaults(run=_serve)

    commands.add_parser("migrate", help="bring the database's schema up to date").set_defaults(run=_migrate)

    api = commands.add_parser("api", parents=[address], help="run the HTTP API alone")
    api.add_argument("--fd", type=int, help=argparse.SUPPRESS)  # The socket that `serve` hands down.
    api.set_defaults(run=_api)

    commands.add_parser("worker", help="run a worker alone").set_defaults(run=_worker)

    for role, what in (("scheduler", "the scheduler"), ("shard", "a worker")):
        node = commands.add_parser(role, help=f"run {what} of the Dask cluster at NETLASSO_DASK_URL")
        node.set_defaults(run=_dask_node, role=role)

    archive = argparse.ArgumentParser(add_help=False)
    archive.add_argument("file", type=Path, help="an archive in the custom format of pg_dump")
    archive.add_argument("--data-dir", help="the folder of `netlasso serve`")
    backup = commands.add_parser("backup", parents=[archive], help="write all data to a new file")
    backup.set_defaults(run=_backup)
    restore = commands.add_parser("restore", parents=[archive], help="read a backup into an empty database")
    restore.set_defaults(run=_restore)


def _settings(arguments: argparse.Namespace, *required: str) -> Settings:
    """The settings of the environment, overridden by the options of the same names."""
    from pydantic import ValidationError

    from app.config import Settings

    options = {
        name: value
        for name, value in vars(arguments).items()
        if name in Settings.model_fields and value is not None
    }
    try:
        settings = Settings(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        option = "--workers" if name == "concurrency" else f"--{name.replace('_', '-')}"
        source = option if name in options else f"NETLASSO_{name.upper()}"
        raise LaunchError(
            f"{source} is not valid: {problem['msg'].removeprefix('Value error, ')}."
        ) from error
    if missing := [f"NETLASSO_{name.upper()}" for name in required if getattr(settings, name) is None]:
        raise LaunchError(f"Set {' and '.join(missing)}, or use `netlasso serve`, which needs no settings.")
    return settings


def _serve(arguments: argparse.Namespace) -> None:
    from app.local.serve import serve

    serve(_settings(arguments), demo=arguments.demo)


def _migrate(arguments: argparse.Namespace) -> None:
    with startup.importing():
        from alembic.util import CommandError
        from sqlalchemy.exc import DBAPIError

        import migrations

    database_url = str(_settings(arguments, "database_url").database_url)
    try:
        migrations.upgrade(database_url)
    except CommandError as error:
        raise LaunchError(
            f"A newer netlasso has written this database. Install that one. ({error})"
        ) from error
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise LaunchError(f"Could not migrate the database at NETLASSO_DATABASE_URL ({cause}).") from error


def _api(arguments: argparse.Namespace) -> None:
    import socket

    import uvicorn

    from app import logs
    from app.local.listener import listen

    settings = _settings(arguments, "database_url", "broker_url")
    listener = listen(settings) if arguments.fd is None else socket.socket(fileno=arguments.fd)
    logs.configure()
    with startup.importing():
        startup.check_servers()
        from app.main import create_app
    config = uvicorn.Config(
        create_app,
        factory=True,
        http="app.web.protocol:HttpProtocol",
        timeout_graceful_shutdown=API_SHUTDOWN_SECONDS,
        log_config=None,
        # Uvicorn's own lines for requests and WebSockets would show the query, which may hold a key.
        access_log=False,
        ws="none",
    )
    # Uvicorn raises the signal again once it has stopped. Dying of it would skip Python's own cleanup.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    uvicorn.Server(config).run(sockets=[listener])


def _worker(arguments: argparse.Namespace) -> None:
    _settings(arguments, "database_url", "broker_url")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "worker"])


def _dask_node(arguments: argparse.Namespace) -> None:
    _settings(arguments, "dask_url")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "worker.dask_node", arguments.role])


def _backup(arguments: argparse.Namespace) -> None:
    from app.local.backup import back_up

    back_up(_settings(arguments), arguments.file)


def _restore(arguments: argparse.Namespace) -> None:
    from app.local.backup import restore

    restore(_settings(arguments), arguments.file)
