"""How to reach the Dask cluster, and what it has. Dask is an extra, so it is imported only when needed."""

import asyncio
import logging
from importlib.util import find_spec
from typing import TYPE_CHECKING

from app.config import Settings
from app.errors import SetupError
from app.work.workers_store import Cluster

if TYPE_CHECKING:
    from distributed import Security


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise SetupError("Shards need Dask. Install it with `pip install 'netlasso[cluster]'`.")


def security(settings: Settings) -> Security:
    """Under TLS, both ends of every connection show a certificate."""
    require_dask()
    from distributed import Security

    # On import Dask sets up plain-text logs of its own.
    logger = logging.getLogger("distributed")
    logger.handlers, logger.propagate = [], True
    logger.setLevel(logging.WARNING)
    if not str(settings.dask_url).startswith("tls://"):
        return Security()
    files = {kind: getattr(settings, f"dask_{kind}_file") for kind in ("ca", "cert", "key")}
    if missing := [f"NETLASSO_DASK_{kind.upper()}_FILE" for kind, file in files.items() if file is None]:
        raise SetupError(f"NETLASSO_DASK_URL uses TLS, so set {' and '.join(missing)}.")
    own = {
        f"tls_{role}_{kind}": str(files[kind])
        for role in ("client", "scheduler", "worker")
        for kind in ("cert", "key")
    }
    found = Security(require_encryption=True, tls_ca_file=str(files["ca"]), **own)
    try:
        found.get_connection_args("client")
    except OSError as error:
        names = ", ".join(map(str, files.values()))
        raise SetupError(f"Could not read the Dask cluster's TLS files, {names} ({error}).") from error
    return found


def members(settings: Settings, seconds: float) -> dict[str, int]:
    """Each Dask worker's address and bytes of memory, 0 for no limit. Raises `OSError` without an answer."""
    arguments = security(settings).get_connection_args("client")
    from distributed.core import rpc

    async def ask() -> dict[str, int]:
        async with asyncio.timeout(seconds), rpc(settings.dask_url, connection_args=arguments) as scheduler:
            workers = (await scheduler.identity(n_workers=-1))["workers"]
        return {address: worker["memory_limit"] or 0 for address, worker in workers.items()}

    return asyncio.run(ask())


def size(settings: Settings, seconds: float) -> Cluster:
    memory = members(settings, seconds).values()
    return Cluster(len(memory), min(filter(None, memory), default=0))
