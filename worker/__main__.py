"""`python -m worker`: run jobs until stopped."""

import os
import sys

from app import cluster, logs, startup
from app.config import settings
from app.errors import SetupError
from worker.machine import threads_per_job


def main() -> None:
    # The libraries read these as they load, here and in the pool's processes.
    threads = str(threads_per_job())
    os.environ.setdefault("POLARS_MAX_THREADS", threads)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", threads)
    # Threads that spin while they wait slow every kernel down many times when cores are shared.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

    logs.configure()
    with startup.importing():
        try:
            if settings().dask_url:
                cluster.security(settings())
            startup.check_servers()
        except SetupError as error:
            sys.exit(str(error))
        from worker.main import run

    run()


if __name__ == "__main__":
    main()
