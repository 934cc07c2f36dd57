"""The Dask cluster of `netlasso serve --shards`, on loopback."""

import socket
import sys

from app import cluster
from app.config import Settings
from app.errors import SetupError
from app.local.errors import LaunchError
from app.local.supervisor import Supervisor

DASK = [sys.executable, "-P", "-m", "worker.dask_node"]


def with_address(settings: Settings) -> Settings:
    """The settings, with the address of the cluster that they ask for."""
    if not settings.shards:
        return settings
    if settings.dask_url:
        raise LaunchError("--shards starts a cluster, and NETLASSO_DASK_URL names one. Give only one.")
    try:
        cluster.require_dask()
    except SetupError as error:
        raise LaunchError(str(error)) from error
    with socket.create_server(("127.0.0.1", 0)) as free:
        return settings.model_copy(update={"dask_url": f"tcp://127.0.0.1:{free.getsockname()[1]}"})


def start(supervisor: Supervisor, settings: Settings, env: dict[str, str]) -> None:
    def is_complete() -> bool:
        try:
            return len(cluster.members(settings, 1.0)) == settings.shards
        except OSError:
            return False

    if settings.shards:
        supervisor.start("scheduler", [*DASK, "scheduler"], env=env)
        for number in range(1, settings.shards + 1):
            supervisor.start(f"shard-{number}", [*DASK, "shard"], env=env | {"NETLASSO_THREADS": "1"})
        supervisor.wait_for("The Dask cluster", is_complete)
