"""Jobs and workers. They are read from Postgres at each scrape, so every API process reports the same."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from app import db, queue
from app.jobs import store as jobs
from app.metrics import store
from app.tasks import store as tasks
from app.work import workers_store
from app.work.states import ACTIVE, State

_ENDED = [state for state in State if state not in ACTIVE]
_STAGES = {
    "wait": "From submission to the start of the last attempt, of jobs that have ended.",
    "run": "From the start of the last attempt to the end.",
}


class JobCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            with db.autocommit() as connection:
                found = [*_active(connection), *_ended(connection), _workers(connection)]
        except db.AWAY:
            found = []
        yield GaugeMetricFamily("netlasso_database_up", "Whether Postgres answers.", bool(found))
        yield GaugeMetricFamily("netlasso_broker_up", "Whether Redis answers.", queue.broker_is_up())
        yield from found


def _workers(connection: sa.Connection) -> Metric:
    return GaugeMetricFamily(
        "netlasso_workers", "Workers with a recent heartbeat.", workers_store.count_live(connection)
    )


def _active(connection: sa.Connection) -> list[Metric]:
    depth, age, running = (
        GaugeMetricFamily(name, meaning, labels=["queue"])
        for name, meaning in [
            ("netlasso_queue_depth", "Work that waits for a worker."),
            ("netlasso_queue_age_seconds", "Since the oldest of that work was submitted."),
            ("netlasso_running", "Work that a worker holds."),
        ]
    )
    for work_table in (jobs.work_table, tasks.work_table):
        tally = store.tally_active(connection, work_table)
        depth.add_metric([work_table.name], tally[State.QUEUED][0])
        age.add_metric([work_table.name], tally[State.QUEUED][1])
        running.add_metric([work_table.name], tally[State.RUNNING][0])
    return [depth, age, running]


def _ended(connection: sa.Connection) -> Iterator[Metric]:
    rows = store.tally_ended(connection)
    outcomes = CounterMetricFamily("netlasso_jobs_ended", "Jobs that have ended.", labels=["state"])
    for state in _ENDED:
        outcomes.add_metric(
            [state], sum(row.jobs for row in rows if (row.state, row.stage) == (state, "run"))
        )
    yield outcomes
    for stage, meaning in _STAGES.items():
        durations = HistogramMetricFamily(f"netlasso_job_{stage}_seconds", meaning, labels=["state"])
        for state in _ENDED:
            own = [row for row in rows if (row.state, row.stage) == (state, stage)]
            buckets = [
                (floatToGoString(bound), sum(row.jobs for row in own if row.bucket <= bound))  # type: ignore[no-untyped-call]
                for bound in store.BUCKETS
            ]
            durations.add_metric([state], buckets, sum(row.seconds for row in own))
        yield durations
