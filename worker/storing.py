"""Writes a job's results, in the transaction that ends it."""

import sqlalchemy as sa

from app.jobs.schemas import Progress, ResolvedSpec
from app.places import store as place_store
from app.places.building import BuiltGraph
from app.results import store as result_store
from app.results.tabulation import TABLES, Tabulation
from app.tables.design import Design
from worker.lease import Lease
from worker.trail import Trail

# Where storing starts, as a fraction of the job.
START = 0.9


def store(
    lease: Lease,
    connection: sa.Connection,
    spec: ResolvedSpec,
    design: Design,
    trail: Trail,
    built: BuiltGraph | None,
) -> int:
    """Returns the id of the result."""
    lease.progress = Progress(fraction=START, phase="storing", gap=trail.shown.gap)
    shown = Tabulation(spec, design, trail.point)
    frames = {table: shown.of(table) for table in TABLES}
    frames[result_store.steps] = trail.tabulate(fuses=spec.fuses)
    share = (1 - START) / (1 + sum(map(len, frames.values())))

    def report(n_rows: int) -> None:
        lease.check()
        lease.progress = lease.progress.model_copy(
            update={"fraction": lease.progress.fraction + n_rows * share}
        )

    result_id = result_store.new_id(connection)
    result_store.write_chunks(connection, result_id, trail.other_chunks())
    for table, frame in frames.items():
        result_store.write(connection, table, result_id, frame, report)
    if built is not None:
        place_store.write(connection, result_id, built)
    return result_id
