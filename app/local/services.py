"""The database and the broker: those that the settings name, else local ones."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from app.config import Settings
from app.local import account, broker, folders, postgres, programs
from app.local.supervisor import Supervisor

# A cluster's files are tied to the major version of Postgres.
POSTGRES_VERSION = 18
INSTALLATION = f"postgres-{POSTGRES_VERSION}-redis"
PACKAGES = [f"postgresql {POSTGRES_VERSION}.*", "redis-server"]


@dataclass(frozen=True)
class Services:
    database_url: str
    broker_url: str


def start_services(supervisor: Supervisor, settings: Settings) -> Services:
    return Services(
        settings.database_url or start_database(supervisor, settings),
        settings.broker_url or broker.start(supervisor, install_services(settings), _sockets(supervisor)),
    )


def start_database(supervisor: Supervisor, settings: Settings) -> str:
    account.require_reachable(supervisor.folder, "--data-dir")
    return postgres.start(supervisor, install_services(settings), _sockets(supervisor))


def _sockets(supervisor: Supervisor) -> Path:
    """The folder goes after the first server that uses it, which stops last."""
    sockets = account.private_folder(folders.sockets_folder(supervisor.folder))
    if not supervisor.children:
        supervisor.cleanup.callback(shutil.rmtree, sockets, ignore_errors=True)
    return sockets


def install_services(settings: Settings) -> Path:
    account.require_reachable(folders.programs_folder(settings), "NETLASSO_PROGRAMS_DIR")
    return programs.install(INSTALLATION, PACKAGES, settings)


def install_postgres(version: int, settings: Settings) -> Path:
    """The programs of that major version."""
    if version == POSTGRES_VERSION:
        return programs.install(INSTALLATION, PACKAGES, settings)
    return programs.install(f"postgres-{version}", [f"postgresql {version}.*"], settings)
