"""Writes a job's results, in the transaction that ends it."""

import sqlalchemy as sa

from app.jobs.schemas import ResolvedSpec
from app.jobs.status import Progress
from app.places.building import BuiltGraph
from app.results import places_store as place_store
from app.results import store as result_store
from app.results.tabulation import Tabulation
from app.results.writing_store import Writer
from netlasso.design.design import Design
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
    lists = {table: shown.of(table) for table in result_store.IN_BLOCKS}
    tables = shown.folded(lists[result_store.nodes], lists[result_store.rows]) | {
        result_store.clusters: shown.of(result_store.clusters),
        result_store.steps: trail.tabulate(fuses=spec.fuses),
    }
    share = (1 - START) / (1 + sum(map(len, tables.values())))

    def report(n_rows: int) -> None:
        lease.check()
        lease.progress = lease.progress.model_copy(
            update={"fraction": lease.progress.fraction + n_rows * share}
        )

    writer = Writer(connection, report)
    writer.write_chunks(trail.other_chunks())
    if built is not None:
        writer.write_chunks(place_store.chunks_of(built))
    writer.write(tables, lists)
    return writer.close(design.encoding)
