"""`make prepare`: fill the caches that the processes of a test run share."""

from concurrent.futures import ThreadPoolExecutor

import solver
from app.config import Settings
from app.local.services import install_services

if __name__ == "__main__":
    print("Loading the solver's kernels. The first time, that takes about a minute.", flush=True)
    with ThreadPoolExecutor() as threads:
        download = threads.submit(install_services, Settings())
        solver.warm_up()
        download.result()
