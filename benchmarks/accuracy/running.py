"""Runs the measurements."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from benchmarks import hardware
from benchmarks.accuracy import exchange, records, report
from benchmarks.accuracy.cases import CASES, GPBOOST, Case
from benchmarks.accuracy.records import Record, Trial
from benchmarks.accuracy.session import store_each
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.client import Service, connect


def measure(case: Case, task: Task, url: str, seed: int, splits: int, earlier: list[Trial]) -> list[Trial]:
    """A peer is run only where `earlier` lacks its figures."""
    measured = []
    for number in range(splits):
        labeled = task.split(case.labeled_percent, seed, number)
        with connect(url) as service:
            measured.append(trial := _as_a_user(service, task, labeled))
        if number < len(earlier):
            trial.peer_errors, trial.peer_seconds = earlier[number].peer_errors, earlier[number].peer_seconds
        for name, peer in case.peers.items():
            # It takes minutes.
            if name not in trial.peer_errors and not (name == GPBOOST and number):
                started, predictions = time.perf_counter(), peer(task, labeled)
                trial.peer_seconds[name] = time.perf_counter() - started
                trial.peer_errors[name] = task.error(labeled, predictions)
    return measured


def _as_a_user(service: Service, task: Task, labeled: Mask) -> Trial:
    """No test label is sent. Where the graph is built from coordinates, no test row is."""
    if task.edges is None:
        uploads = exchange.upload(service, task.table.filter(labeled))
    else:
        uploads = service.upload(task.edges, task.hiding(labeled))
    address = service.fit(uploads | task.spec)
    job = service.call("GET", address).json()
    start, end = (datetime.fromisoformat(job[moment]) for moment in ("started_at", "finished_at"))
    answers = exchange.predict(service, address, task, labeled)
    return Trial(
        error=task.error(labeled, answers.predictions),
        coverage=None if task.has_classes else float(answers.cover(task.truth[~labeled]).mean()),
        chosen={name: job["resolved"][name] for name in ("penalty", "lambda", "boost")},
        job_seconds=(end - start).total_seconds(),
    )


def run(names: list[str], path: Path, seed: int, splits: int, reuses_peers: bool) -> None:
    cases = {case.name: case for case in CASES}
    stored = records.load(path) if reuses_peers else {}

    def record(name: str, url: Callable[[], str]) -> Record:
        earlier = stored[name].trials if name in stored and stored[name].seed == seed else []
        measured = measure(cases[name], cases[name].load(), url(), seed, splits, earlier)
        return Record(seed, hardware.describe(), measured)

    store_each(names, path, record, report.progress)
