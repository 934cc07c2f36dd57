"""A sharded job's connection to the Dask cluster."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from app import cluster
from app.config import settings
from netlasso.errors import Cancelled, Invalid
from solver import ShardLostError
from worker.lease import Lease

if TYPE_CHECKING:
    from distributed import Client

# Long enough for a Dask worker to restart.
_PATIENCE_SECONDS, _ANSWER_SECONDS, _PAUSE_SECONDS = 120.0, 5.0, 0.2


@contextmanager
def connected(lease: Lease, n_shards: int) -> Iterator[Client | None]:
    """Any failure becomes a `ShardLostError` if the cluster has lost a member meanwhile."""
    if n_shards == 1:
        yield None
        return
    if settings().dask_url is None:
        raise Invalid("shards: This worker has no cluster. Set NETLASSO_DASK_URL on every worker.")
    from distributed import Client

    members, security = _wait_for(n_shards, lease), cluster.security(settings())
    try:
        with Client(
            settings().dask_url, security=security, direct_to_workers=True, set_as_default=False
        ) as client:
            yield client
    except Cancelled:
        raise
    except Exception as error:
        if isinstance(error, CancelledError) or not members <= _members():
            raise ShardLostError(f"The Dask cluster lost a process ({error!r}).") from error
        raise


def _wait_for(n_shards: int, lease: Lease) -> set[str]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while len(members := _members()) < n_shards:
        lease.check()
        if time.monotonic() > deadline:
            raise ShardLostError(f"Of {n_shards} Dask workers, only {len(members)} answer.")
        time.sleep(_PAUSE_SECONDS)
    return members


def _members() -> set[str]:
    with suppress(OSError):
        return set(cluster.members(settings(), _ANSWER_SECONDS))
    return set()
