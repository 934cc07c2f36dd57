"""Runs the measurements, and stores each as soon as it ends."""

import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path

import httpx

from benchmarks import hardware
from benchmarks.accuracy import records, report, trials
from benchmarks.accuracy.cases import CASES, KING_COUNTY, SEARCH, Case
from benchmarks.accuracy.records import Record, Trial
from benchmarks.accuracy.tasks import Task
from benchmarks.client import ServiceError, connect, own_stack
from benchmarks.datasets import MissingDataError
from benchmarks.results import write_entry


def measure(case: Case, task: Task, url: str, seed: int, splits: int, earlier: list[Trial]) -> list[Trial]:
    """The peers are run only on the splits that `earlier` lacks."""
    measured = []
    for number in range(splits):
        labeled = task.split(case.labeled_percent, seed, number)
        with connect(url) as service:
            trial = trials.run(service, case, task, labeled)
        if number < len(earlier):
            trial.peer_errors = earlier[number].peer_errors
        elif not case.variant_of:
            predictions = case.peers(task, labeled)
            trial.peer_errors = {peer: task.error(labeled, values) for peer, values in predictions.items()}
        measured.append(trial)
    return measured


def _time_search(seed: int) -> float:
    task = KING_COUNTY.load()
    from benchmarks.accuracy.trees import time_search  # Nothing else needs scikit-learn.

    return time_search(task, task.split(KING_COUNTY.labeled_percent, seed, 0))


def run(names: list[str], path: Path, seed: int, splits: int, reuses_peers: bool) -> None:
    start, cases = time.monotonic(), {case.name: case for case in CASES}
    stored = records.load(path) if reuses_peers else {}
    with ExitStack() as cleanup:
        url = cache(lambda: cleanup.enter_context(own_stack()).url)  # Started by the first case with data.
        for name in names:
            record = Record(seed, hardware.describe())
            try:
                if name != SEARCH:
                    earlier = stored[name].trials if name in stored and stored[name].seed == seed else []
                    record.trials = measure(cases[name], cases[name].load(), url(), seed, splits, earlier)
                elif reuses_peers:
                    continue
                else:
                    record.seconds = _time_search(seed)
            except MissingDataError as reason:
                line = f"skipped, because {reason}"
            except (ServiceError, httpx.TransportError) as error:
                line = f"failed. {error}"
                write_entry(path, name, None)  # An older result must not stand in for this one.
            else:
                write_entry(path, name, asdict(record))
                line = report.progress(record)
            print(f"[{time.monotonic() - start:4.0f} s] {name}: {line}", flush=True)
