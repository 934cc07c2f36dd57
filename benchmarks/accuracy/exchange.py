"""A task's rows going to the service, and its answers coming back on the scale where errors are measured."""

from dataclasses import dataclass

import polars as pl

from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.client import Service, Spec
from benchmarks.instance import Floats


@dataclass(frozen=True)
class Answers:
    """The test rows' predictions and intervals, with NaN where there is none."""

    predictions: Floats
    lower: Floats
    upper: Floats

    def cover(self, truth: Floats) -> Mask:
        return (self.lower <= truth) & (truth <= self.upper)


def upload(service: Service, rows: pl.DataFrame) -> Spec:
    return {"dataset": service.create("/v1/datasets", content=rows.write_csv())["id"]}


def predict(service: Service, job: str, task: Task, labeled: Mask) -> Answers:
    # A new listing goes without its id, or a house that sold before would be a known node.
    columns = task.columns if task.edges is None else ["id", *task.columns]
    rows = task.table.filter(~labeled).select(columns)
    answers = service.call("POST", f"{job}/predict", content=rows.write_csv()).json()["predictions"]
    values = [answer["probabilities"]["1"] if task.is_ranked else answer["prediction"] for answer in answers]
    triples = [
        (value, *(answer.get("interval") or (None, None)))
        for value, answer in zip(values, answers, strict=True)
    ]
    return Answers(*(task.scored(pl.Series(each)) for each in zip(*triples, strict=True)))


def read_rows(service: Service, job: str, task: Task, labeled: Mask) -> Answers:
    """For a job whose dataset is the whole table."""
    rows = service.table(f"{job}/rows").filter(~labeled)
    return Answers(*(task.scored(rows[name]) for name in ("prediction", "interval.lower", "interval.upper")))
