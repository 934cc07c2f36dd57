"""`make prepare`: fill the caches that the processes of a test run share."""

import compileall
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import solver
from app.config import Settings
from app.db.server import OLDEST_VERSION
from app.local import programs
from app.local.services import install_postgres, install_services


def install_compose():
    return programs.install("docker-compose", ["docker-compose"], Settings()) / "docker-compose"


def install_servers():
    install_services(Settings())
    install_postgres(OLDEST_VERSION, Settings())
    install_compose()


if __name__ == "__main__":
    print("Loading the solver's kernels. The first time, that takes about a minute.", flush=True)
    with ThreadPoolExecutor() as threads:
        download = threads.submit(install_servers)
        solver.warm_up()
        download.result()
    # Under PYTHONDONTWRITEBYTECODE, each of hundreds of processes would compile the source again.
    for package in ("app", "benchmarks", "migrations", "netlasso", "solver", "worker"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
