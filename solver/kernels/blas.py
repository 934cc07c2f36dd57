"""NumPy's and SciPy's BLAS threads spin against each other, which slows small matrices tenfold."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_counting = threading.Lock()
_limit, _n_users = ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""
    global _n_users
    with _counting:
        if not _n_users:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _n_users += 1
    try:
        yield
    finally:
        with _counting:
            _n_users -= 1
            if not _n_users:
                _limit.close()


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
