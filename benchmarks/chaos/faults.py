"""The faults. Each one mends what it broke before it returns, as an operator or an init system would."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
import psycopg
import redis

from app.local.child import Child, wait_until
from app.local.stack import Stack
from benchmarks.chaos.client import PATIENCE_SECONDS, BrokenPromiseError, Client
from benchmarks.chaos.store import Database

LEASE_SECONDS = 3.0

# Long enough for a lease to run out.
_OUTAGE_SECONDS = 1.5 * LEASE_SECONDS
_RESPONSE_SECONDS = 30.0


@dataclass(frozen=True)
class Scene:
    stack: Stack
    client: Client
    database: Database
    workers: list[Child]


@dataclass(frozen=True)
class Victim:
    """A worker, with the name under which it holds leases."""

    child: Child
    name: str


def _descendants(child: Child) -> list[psutil.Process]:
    return psutil.Process(child.pid).children(recursive=True)


def _pool_of(worker: Child) -> list[psutil.Process]:
    """The processes that run its jobs: all that it started, but for Celery's keeper of semaphores."""
    pool = []
    for process in _descendants(worker):
        with suppress(psutil.NoSuchProcess):
            if "semaphore_tracker" not in " ".join(process.cmdline()):
                pool.append(process)
    return pool


def kill_pool(worker: Child) -> None:
    """As the kernel does to a job that runs out of memory. The worker's main process lives on."""
    _send(signal.SIGKILL, _pool_of(worker))


def _send(number: signal.Signals, processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@contextmanager
def _stopped(processes: Sequence[psutil.Process]) -> Iterator[None]:
    try:
        _send(signal.SIGSTOP, processes)
        yield
    finally:
        _send(signal.SIGCONT, processes)


@contextmanager
def frozen(child: Child) -> Iterator[None]:
    """Signalling its group would not do: each process of Postgres leads a group of its own."""
    with _stopped([psutil.Process(child.pid)]), _stopped(_descendants(child)):
        yield


def _kill_worker(scene: Scene, victim: Victim) -> None:
    victim.child.send_signal(signal.SIGKILL)
    victim.child.restart()


def _kill_main_process(scene: Scene, victim: Victim) -> None:
    victim.child.process.kill()
    time.sleep(LEASE_SECONDS)  # Its orphans carry on meanwhile.
    victim.child.send_signal(signal.SIGKILL)
    victim.child.restart()


def _kill_pool(scene: Scene, victim: Victim) -> None:
    kill_pool(victim.child)


def _freeze_worker(scene: Scene, victim: Victim) -> None:
    with frozen(victim.child):
        _expect_takeover(scene, victim)


def _freeze_main_process(scene: Scene, victim: Victim) -> None:
    with _stopped([psutil.Process(victim.child.pid)]):
        time.sleep(_OUTAGE_SECONDS)


def _freeze_pool(scene: Scene, victim: Victim) -> None:
    with _stopped(_pool_of(victim.child)):
        _expect_takeover(scene, victim)


def _expect_takeover(scene: Scene, victim: Victim) -> None:
    if not wait_until(lambda: not scene.database.count_leases(victim.name), _RESPONSE_SECONDS, 0.2):
        raise BrokenPromiseError(f"While {victim.child.name} was frozen, its work was not taken from it.")
    time.sleep(0.5)  # It wakes to find the next attempt under way.


def _stop_worker(scene: Scene, victim: Victim) -> None:
    asked = scene.database.now()
    victim.child.stop()
    if status := victim.child.process.returncode:
        raise BrokenPromiseError(f"On SIGTERM, {victim.child.name} exited with status {status}.")
    if scene.database.count_leases(victim.name, expiring_after=asked):
        raise BrokenPromiseError(f"On SIGTERM, {victim.child.name} did not hand its work back.")
    victim.child.restart()


def _kill_shard(scene: Scene, victim: Victim) -> None:
    shard = scene.stack.children["shard-2"]
    shard.send_signal(signal.SIGKILL)
    shard.restart()


def _restart_postgres(scene: Scene, victim: Victim) -> None:
    scene.stack.children["postgres"].stop()
    _expect_refusal(scene.client)
    _start_postgres(scene)


def _kill_postgres(scene: Scene, victim: Victim) -> None:
    postgres = scene.stack.children["postgres"]
    postgres.send_signal(signal.SIGSTOP)  # Or it would replace the others.
    processes = [psutil.Process(postgres.pid), *_descendants(postgres)]
    _send(signal.SIGKILL, processes)
    _expect_refusal(scene.client)
    _start_postgres(scene)


def _freeze_postgres(scene: Scene, victim: Victim) -> None:
    with frozen(scene.stack.children["postgres"]):
        time.sleep(_OUTAGE_SECONDS)
        _expect_refusal(scene.client)


def _start_postgres(scene: Scene) -> None:
    scene.stack.children["postgres"].restart()
    url = scene.stack.database_url.encode()
    if not wait_until(lambda: psycopg.pq.PGconn.ping(url) == psycopg.pq.Ping.OK, PATIENCE_SECONDS, 0.1):
        raise BrokenPromiseError("Postgres did not come back.")


def _expect_refusal(client: Client) -> None:
    deadline = time.monotonic() + _RESPONSE_SECONDS
    # The API may be killed at the same time.
    while (answer := client.answer("GET", "/v1/jobs", timeout=_RESPONSE_SECONDS)) is None:
        if time.monotonic() > deadline:
            raise BrokenPromiseError("While the database was away, the API did not answer.")
    if answer.is_success:
        raise BrokenPromiseError("While the database was away, the API listed jobs.")


def _kill_api(scene: Scene) -> None:
    api = scene.stack.children["api"]
    api.send_signal(signal.SIGKILL)
    api.restart()


def _restart_redis(scene: Scene) -> None:
    broker = scene.stack.children["redis"]
    broker.send_signal(signal.SIGKILL)
    time.sleep(1)
    broker.restart()


def _flush_redis(scene: Scene) -> None:
    with redis.Redis.from_url(scene.stack.broker_url.replace("redis+socket", "unix")) as broker:
        for _ in range(5):
            with suppress(redis.ConnectionError):  # The round before may have just restarted it.
                broker.flushall()
            time.sleep(0.3)


def _freeze_redis(scene: Scene) -> None:
    with frozen(scene.stack.children["redis"]):
        time.sleep(_OUTAGE_SECONDS)


# These can cost running work an attempt.
BLOWS: dict[str, Callable[[Scene, Victim], None]] = {
    "kill a worker": _kill_worker,
    "kill a worker's main process": _kill_main_process,
    "kill a worker's pool": _kill_pool,
    "freeze a worker": _freeze_worker,
    "freeze a worker's main process": _freeze_main_process,
    "freeze a worker's pool": _freeze_pool,
    "stop a worker with SIGTERM": _stop_worker,
    "restart Postgres": _restart_postgres,
    "kill Postgres": _kill_postgres,
    "freeze Postgres": _freeze_postgres,
}
# It falls only on a sharded job, in a phase of its own.
SHARD_BLOW, SHARDED = "kill a Dask worker", "sharded"
BLOWS[SHARD_BLOW] = _kill_shard
# These only delay it, and one of them accompanies each blow.
NUISANCES: dict[str, Callable[[Scene], None]] = {
    "kill the API": _kill_api,
    "restart Redis": _restart_redis,
    "flush Redis": _flush_redis,
    "freeze Redis": _freeze_redis,
}
