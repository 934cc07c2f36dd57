"""A calm run, then the same jobs under faults, then the audit."""

import logging
import math
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path

from app.local.child import wait_until
from app.work.states import ACTIVE
from benchmarks.chaos import faults
from benchmarks.chaos.client import PATIENCE_SECONDS, BrokenPromiseError, Client, Json
from benchmarks.chaos.faults import LEASE_SECONDS, Scene, Victim
from benchmarks.chaos.schedule import Round
from benchmarks.chaos.store import Database
from benchmarks.chaos.workload import Workload
from benchmarks.client import own_stack

_AIMING_SECONDS = 15.0
_ARRIVAL_SECONDS = 3.0
_POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    jobs: Counter[str]
    faults: Counter[str]
    lost_attempts: Counter[str]


@contextmanager
def staged(n_workers: int, logs: Path, shards: int | None = None) -> Iterator[Scene]:
    """A stack of its own, whose logs are copied to `logs` in the end."""
    with own_stack(lease_seconds=LEASE_SECONDS, shards=shards) as stack:
        first = stack.children["worker"]
        others = [
            stack.supervisor.start(f"worker-{number}", first.command, **first.options)
            for number in range(2, n_workers + 1)
        ]
        scene = Scene(stack, Client(stack.url), Database(stack.database_url), [first, *others])
        scene.database.start_journal()
        try:
            yield scene
        finally:
            shutil.copytree(stack.supervisor.logs, logs, dirs_exist_ok=True)


def run(scene: Scene, jobs: Workload, rounds: Sequence[Round], n_jobs: int) -> Summary:
    """Raises `BrokenPromiseError` unless all went as it should."""
    client, database = scene.client, scene.database
    kinds = [*jobs.quick, *(jobs.lingering[phase] for phase in sorted({each.phase for each in rounds}))]
    log.info("A calm run of %d kinds of job", len(kinds))
    calm = {spec["name"]: client.outcome(spec) for spec in kinds}
    lost_before = database.lost_attempts_by_phase()

    def repeat(spec: Json, delay: float) -> str:
        time.sleep(delay)
        _compare(client.outcome(spec), calm[spec["name"]])
        return str(spec["name"])

    quick, n_per_round = cycle(jobs.quick), math.ceil(n_jobs / len(rounds))
    repeats: list[Future[str]] = []
    # The client closes first, so that after a failure no thread waits for its job.
    with ThreadPoolExecutor(n_jobs + 2 * len(rounds)) as threads, closing(client):
        for number, this in enumerate(rounds, 1):
            log.info("Round %d of %d: %s", number, len(rounds), this)
            for place, spec in enumerate([jobs.lingering[this.phase], *islice(quick, n_per_round - 1)]):
                repeats.append(threads.submit(repeat, spec, _ARRIVAL_SECONDS * place / n_per_round))
            _play(scene, this, threads)
            for finished in filter(Future.done, repeats):
                finished.result()
        names = Counter(each.result() for each in repeats)
    _audit(database, client.n_submitted)
    return Summary(
        jobs=names,
        faults=Counter(fault for each in rounds for fault in (each.blow, each.nuisance)),
        lost_attempts=database.lost_attempts_by_phase() - lost_before,
    )


def _play(scene: Scene, this: Round, threads: ThreadPoolExecutor) -> None:
    def disturb() -> None:
        time.sleep(this.delay)
        faults.NUISANCES[this.nuisance](scene)

    nuisance = threads.submit(disturb)
    faults.BLOWS[this.blow](scene, _aim(scene, this.phase))
    # Three blows to one job would rightly fail it, so the next round waits for work that has taken two.
    unrenewed = scene.database.now() + timedelta(seconds=LEASE_SECONDS)
    nuisance.result()
    if not wait_until(lambda: not scene.database.count_endangered(unrenewed), PATIENCE_SECONDS, 0.2):
        raise BrokenPromiseError("Work that had lost two attempts never ended.")
    for child in scene.stack.children.values():
        if not child.running:
            raise BrokenPromiseError(f"The {child.name} process exited by itself: {child.last_words()}")


def _aim(scene: Scene, phase: str) -> Victim:
    """A worker with work in that phase. If the phase slips by unseen, the first worker."""
    deadline = time.monotonic() + _AIMING_SECONDS
    while time.monotonic() < deadline:
        for name in scene.database.workers_in(phase):
            for child in scene.workers:
                if name in child.log_file.read_text(errors="replace"):
                    return Victim(child, name)
        time.sleep(_POLL_SECONDS)
    log.info("No job was seen %s", phase)
    return Victim(scene.workers[0], "")


def fail_a_killer(scene: Scene, spec: Json) -> None:
    """Do to a job what the kernel does to one that runs out of memory."""
    log.info("A job whose process is killed whenever it runs")
    job_id, killed = scene.client.submit(spec), 0
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (job := scene.client.job(job_id))["state"] in ACTIVE and time.monotonic() < deadline:
        if (attempt := scene.database.attempts(job_id)) > killed:
            faults.kill_pool(_aim(scene, "solving").child)
            killed = attempt
        time.sleep(_POLL_SECONDS)
    if (job["state"], (job["error"] or {}).get("code"), killed) != ("failed", "worker_lost", 3):
        raise BrokenPromiseError(f"After {killed} kills, job {job_id} is {job['state']}: {job['error']}")


def _compare(found: Json, calm: Json) -> None:
    if changes := [f"{key} is {found[key]}, not {calm[key]}" for key in calm if found[key] != calm[key]]:
        name = calm["resolved"]["name"]
        raise BrokenPromiseError(f"A job, {name}, differs from its calm run: {'; '.join(changes)}")


def _audit(database: Database, n_submitted: int) -> None:
    if (endings := Counter(database.endings_of_jobs())) != {1: n_submitted}:
        counts = ", ".join(f"{count} ended {times} times" for times, count in endings.items())
        raise BrokenPromiseError(f"Of {n_submitted} submitted jobs, {counts}.")
    if not wait_until(lambda: not database.count_unfinished(), 10 * LEASE_SECONDS, 0.2):
        raise BrokenPromiseError(f"{database.count_unfinished()} tasks have outlived their jobs.")
    if tables := database.tables_with_orphans():
        raise BrokenPromiseError(f"Results that no job owns are in {', '.join(tables)}.")
