"""The whole service, started with the same commands as in docker-compose.yml."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from pydantic import SecretStr

from app.config import Settings
from app.local import cluster
from app.local.child import Child
from app.local.errors import LaunchError
from app.local.folders import data_folder
from app.local.listener import listen, url_of
from app.local.services import start_services
from app.local.supervisor import Supervisor, supervise

# -P keeps an `app` folder in the working directory from being imported in place of ours.
NETLASSO = [sys.executable, "-P", "-m", "app.cli"]


@dataclass(frozen=True)
class Stack:
    url: str
    database_url: str
    broker_url: str
    env: dict[str, str]
    supervisor: Supervisor

    @property
    def children(self) -> dict[str, Child]:
        return self.supervisor.children


@contextmanager
def run_stack(settings: Settings) -> Iterator[Stack]:
    """Start everything, yield once the API reports ready, and stop everything."""
    settings = cluster.with_address(settings)
    with supervise(data_folder(settings)) as supervisor:
        # Bound here and handed down: a busy port fails first, and clients wait while the API restarts.
        listener = supervisor.cleanup.enter_context(listen(settings))
        services = start_services(supervisor, settings)
        env = _environment(settings.model_copy(update=vars(services)))
        _migrate(env)
        cluster.start(supervisor, settings, env)
        supervisor.start("worker", [*NETLASSO, "worker"], env=env)
        descriptor = listener.fileno()
        supervisor.start("api", [*NETLASSO, "api", f"--fd={descriptor}"], env=env, pass_fds=[descriptor])
        url = url_of(listener)
        with httpx.Client(base_url=url, trust_env=False) as client:
            supervisor.wait_for("The service", lambda: _is_ready(client))
        yield Stack(url, services.database_url, services.broker_url, env, supervisor)


def _environment(settings: Settings) -> dict[str, str]:
    """Our environment, changed so that a child reads exactly these settings."""

    def spelled(value: object) -> str:
        if isinstance(value, list):
            return ",".join(map(spelled, value))
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        return "" if value is None else str(value)

    return os.environ | {f"NETLASSO_{name.upper()}": spelled(value) for name, value in settings}


def _migrate(env: dict[str, str]) -> None:
    migration = subprocess.run([*NETLASSO, "migrate"], env=env, capture_output=True, text=True)
    if migration.returncode != 0:
        raise LaunchError(migration.stderr.strip())


def _is_ready(client: httpx.Client) -> bool:
    try:
        return client.get("/readyz").is_success
    except httpx.TransportError:
        return False
