"""One split of one case, sent to the service as a user would send it."""

from datetime import datetime
from typing import Any

from benchmarks.accuracy import exchange
from benchmarks.accuracy.cases import Case
from benchmarks.accuracy.records import Trial
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.client import Service, Spec


def _upload(service: Service, task: Task, labeled: Mask) -> Spec:
    """No test label is sent. Where the graph is built from coordinates, no test row is."""
    if task.edges is None:
        return exchange.upload(service, task.table.filter(labeled))
    return service.upload(task.edges, task.hiding(labeled))


def _seconds(job: dict[str, Any]) -> tuple[float, float]:
    start, end = (datetime.fromisoformat(job[moment]) for moment in ("started_at", "finished_at"))
    return (end - start).total_seconds(), job["result"]["timings"]["solve"]


def run(service: Service, case: Case, task: Task, labeled: Mask) -> Trial:
    spec = _upload(service, task, labeled) | task.spec
    address = service.fit(spec)
    job = service.call("GET", address).json()
    chosen = {name: job["resolved"][name] for name in ("penalty", "lambda", "ridge")}
    answers = exchange.predict(service, address, task, labeled)
    coverage = None if task.has_classes else float(answers.cover(task.truth[~labeled]).mean())
    trial = Trial(task.error(labeled, answers.predictions), coverage, chosen, *_seconds(job))
    if not case.variant_of:
        single = service.call("GET", service.fit(job["resolved"])).json()
        trial.single_job_seconds, trial.single_solve_seconds = _seconds(single)
    return trial
