"""One split of one case, sent to the service as a user would send it."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from benchmarks.accuracy.cases import Case
from benchmarks.accuracy.records import Trial
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.client import Service, Spec


def _upload(service: Service, task: Task, labeled: Mask) -> Spec:
    """No test label is sent. Where the graph is built from coordinates, no test row is."""
    if task.edges is None:
        dataset = service.create("/v1/datasets", content=task.table.filter(labeled).write_csv())
        return {"dataset": dataset["id"]}
    hidden = task.table.with_columns(pl.when(pl.Series(labeled)).then(pl.col(task.spec["target"])))
    return service.upload(task.edges, hidden)


def _score(service: Service, job: str, task: Task, labeled: Mask) -> tuple[float, float | None]:
    """The error on the test rows, and the share of them that lie within their interval."""
    # A new listing goes without its id, or a house that sold before would be a known node.
    columns = task.columns if task.edges is None else ["id", *task.columns]
    rows = task.table.filter(~labeled).select(columns)
    answers = service.call("POST", f"{job}/predict", content=rows.write_csv()).json()["predictions"]
    error = task.error(labeled, task.scored(pl.Series([answer["prediction"] for answer in answers])))
    if task.has_classes:
        return error, None
    intervals = [answer["interval"] or (None, None) for answer in answers]
    lower, upper = (task.scored(pl.Series(ends)) for ends in zip(*intervals, strict=True))
    truth = task.truth[~labeled]
    return error, float(np.mean((lower <= truth) & (truth <= upper)))


def _seconds(job: dict[str, Any]) -> tuple[float, float]:
    start, end = (datetime.fromisoformat(job[moment]) for moment in ("started_at", "finished_at"))
    return (end - start).total_seconds(), job["result"]["timings"]["solve"]


def run(service: Service, case: Case, task: Task, labeled: Mask) -> Trial:
    spec = _upload(service, task, labeled) | task.spec
    address = service.fit(spec | {"penalty": "auto"} if case.tunes_penalty else spec)
    job = service.call("GET", address).json()
    chosen = {name: job["resolved"][name] for name in ("penalty", "lambda", "ridge")}
    trial = Trial(*_score(service, address, task, labeled), chosen, *_seconds(job))
    if not case.variant_of:
        single = service.call("GET", service.fit(job["resolved"])).json()
        trial.single_job_seconds, trial.single_solve_seconds = _seconds(single)
    if case.tunes_penalty:
        trial.default_penalty_error, _ = _score(service, service.fit(spec), task, labeled)
    return trial
