"""Runs the measurements."""

from collections.abc import Callable
from pathlib import Path

from benchmarks import hardware
from benchmarks.accuracy import records, report, trials
from benchmarks.accuracy.cases import CASES, KING_COUNTY, SEARCH, Case
from benchmarks.accuracy.records import Record, Trial
from benchmarks.accuracy.session import store_each
from benchmarks.accuracy.tasks import Task
from benchmarks.client import connect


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
    cases = {case.name: case for case in CASES}
    stored = records.load(path) if reuses_peers else {}

    def record(name: str, url: Callable[[], str]) -> Record:
        if name == SEARCH:
            return Record(seed, hardware.describe(), seconds=_time_search(seed))
        earlier = stored[name].trials if name in stored and stored[name].seed == seed else []
        measured = measure(cases[name], cases[name].load(), url(), seed, splits, earlier)
        return Record(seed, hardware.describe(), measured)

    store_each([name for name in names if name != SEARCH or not reuses_peers], path, record, report.progress)
