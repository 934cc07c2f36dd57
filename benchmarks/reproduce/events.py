"""Events in the CalIt2 building, from the people who pass its door."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.client import Service
from benchmarks.datasets import read
from benchmarks.reproduce.findings import Finding

TARGETS = ["out_resid", "in_resid"]
LAMBDA = 6
ALARM_FROM = 0.01


class Reference(NamedTuple):
    """The optimum from CVXPY with Clarabel."""

    group: float
    objective: float
    events: int
    alarms: int


REFERENCES = [
    Reference(2.2, 69235.7464, 30, 153),
    Reference(5, 83039.4108, 29, 126),
    Reference(10, 99199.5100, 25, 89),
]


def run(service: Service) -> Iterator[Finding]:
    events = read("calit2/events.csv")
    spec = service.upload(read("calit2/edges.csv"), read("calit2/nodes.csv"))
    for reference in REFERENCES:
        job = service.fit(
            spec | {"target": TARGETS, "lambda": LAMBDA, "group": reference.group, "tolerance": 1e-8}
        )
        objective = service.call("GET", job).json()["result"]["objective"]
        nodes = service.table(f"{job}/nodes").sort("node")
        is_alarm = nodes.select(pl.sum_horizontal("^prediction.*$") >= ALARM_FROM).to_series().to_numpy()
        found = sum(is_alarm[start : end + 1].any() for start, end in events.iter_rows())
        alarms = np.count_nonzero(np.diff(is_alarm.astype(int), prepend=0) == 1)
        yield Finding(
            f"Objective, group {reference.group}",
            f"{objective:.4f}",
            must_show=f"{reference.objective:.4f} within 1e-6",
            is_met=abs(objective / reference.objective - 1) <= 1e-6,
        )
        yield Finding(
            f"Events in alarms, group {reference.group}",
            f"{found} in {alarms}",
            must_show=f"{reference.events} in {reference.alarms}",
            is_met=bool(found == reference.events and alarms == reference.alarms),
        )
