"""A job's diagnostics: open the model, examine it, store the findings."""

import sqlalchemy as sa

from app.diagnostics.schemas import ResolvedDiagnosticsSpec
from app.diagnostics.service import table_of_partition
from app.results.models import open_model
from app.tasks import store
from app.work.states import State
from netlasso.diagnostics.examine import examine
from netlasso.report import Progress
from netlasso.tables.sources import as_parquet
from worker.lease import Lease

_EXAMINING, _STORING = 0.05, 0.95
_ROWS_PER_CHUNK = 100_000


def diagnose(lease: Lease) -> None:
    def report(fraction: float) -> None:
        lease.check()
        lease.progress = Progress(fraction=_EXAMINING + (_STORING - _EXAMINING) * fraction, phase="solving")

    spec, job_id = ResolvedDiagnosticsSpec.model_validate(lease.claim.resolved), lease.claim.job_id
    findings, verdicts = examine(
        open_model(job_id), spec.step, spec, table_of_partition(job_id, spec), report
    )
    lease.progress = Progress(fraction=_STORING, phase="storing")
    done = Progress(fraction=1.0, phase="done")

    def write(connection: sa.Connection) -> None:
        # First, since the output can refer only to a task that is still there.
        lease.finish(connection, State.SUCCEEDED, progress=done.model_dump(), result=findings.model_dump())
        store.write_output(connection, lease.claim.id, map(as_parquet, verdicts.iter_slices(_ROWS_PER_CHUNK)))

    lease.commit(write)
