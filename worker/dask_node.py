"""`netlasso scheduler` and `netlasso shard`: Dask's two kinds of process, with our settings and no HTTP."""

import asyncio
import logging
import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from app import cluster, logs
from app.config import settings
from app.errors import SetupError
from worker.machine import memory_bytes, threads_per_job

_CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # After this a frozen shard counts as lost.
    "distributed.scheduler.worker-ttl": "60s",
    # A shard cannot spill, and the others would wait for one that pauses.
    **{f"distributed.worker.memory.{step}": False for step in ("target", "spill", "pause")},
    "distributed.worker.profile.enabled": False,
}

logger = logging.getLogger(__name__)


def _own_host() -> str:
    """That of the interface which leads to the scheduler. Without one, Dask listens on all of them."""
    url = urlsplit(str(settings().dask_url))
    found = socket.getaddrinfo(url.hostname, url.port, type=socket.SOCK_DGRAM)
    family, kind, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    with socket.socket(family, kind) as probe:
        probe.connect(address)  # It sends nothing.
        host: str = probe.getsockname()[0]
    return f"[{host}]" if ":" in host else host


async def _run(role: str, **options: Any) -> None:
    from distributed import Scheduler, Worker

    node: Any
    if role == "scheduler":
        node = Scheduler(host=settings().dask_url, **options)
    else:
        import solver

        solver.warm_up()
        # Local shards share their machine.
        memory = settings().worker_memory_bytes or memory_bytes() // (settings().shards or 1)
        node = Worker(
            settings().dask_url, host=_own_host(), nthreads=threads_per_job(), memory_limit=memory, **options
        )
    async with node:
        node.http_server.stop()
        logger.info("The %s listens at %s", role, node.address)
        await node.finished()


def main(role: str) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    logs.configure()
    try:
        security = cluster.security(settings())
    except SetupError as error:
        sys.exit(str(error))
    import dask.config

    dask.config.set(_CONFIG)
    asyncio.run(_run(role, security=security, dashboard=False, dashboard_address="127.0.0.1:0"))
    # The thread of a solve that was under way would keep the process from ending, and so from restarting.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
