"""Sends each case to the service as a user would, and scores the answers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import hardware
from benchmarks.accuracy import exchange, peers
from benchmarks.accuracy.session import store_each
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.client import Spec, connect
from benchmarks.instance import Floats
from benchmarks.scenarios import report
from benchmarks.scenarios.cases import CASES, LATER
from benchmarks.scenarios.records import Record
from benchmarks.scenarios.splits import Split


def coverage_by_fifths(is_covered: Mask, key: Floats) -> list[float]:
    return [float(fifth.mean()) for fifth in np.array_split(is_covered[key.argsort(kind="stable")], 5)]


def released_spec(task: Task) -> Spec:
    """The released version takes projected coordinates only as `columns`."""
    return task.spec | {"graph": {"columns": task.coordinates}} if "x" in task.spec["graph"] else task.spec


def measure(task: Task, spec: Spec, split: Split, url: str, seed: int) -> Record:
    with connect(url) as service:
        job = service.fit(exchange.upload(service, split.upload) | spec)
        claimed_error = service.call("GET", job).json()["result"]["validation"]["score"]
        ask = exchange.read_rows if split.uploads_test_rows else exchange.predict
        answers = ask(service, job, task, split.labeled)
    is_covered = answers.cover(task.truth[~split.labeled])
    return Record(
        seed,
        hardware.describe(),
        n_test_rows=len(is_covered),
        error=task.error(split.labeled, answers.predictions),
        claimed_error=claimed_error,
        coverage=float(is_covered.mean()),
        by_prediction=coverage_by_fifths(is_covered, answers.predictions),
        by_width=coverage_by_fifths(is_covered, answers.upper - answers.lower),
    )


def run(names: list[str], path: Path, seed: int, url: str | None, is_released: bool) -> None:
    def record(name: str, find_service: Callable[[], str]) -> Record:
        task, scenario = CASES[name].load(), CASES[name].scenario
        split = scenario.split(task, seed)
        measured = measure(
            task, released_spec(task) if is_released else task.spec, split, find_service(), seed
        )
        if scenario is LATER and not is_released:
            measured.lightgbm_error = task.error(split.labeled, peers.lightgbm(task, split.labeled))
        return measured

    store_each(names, path, record, report.progress, url)
