"""Keeps a model as a job's result."""

import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from app.db import chunks
from app.results import projection_store, store
from netlasso.contents.contents import EDGES, Contents
from netlasso.report import Progress


def keep(
    connection: sa.Connection,
    contents: Contents,
    *,
    has_uploaded_graph: bool,
    report: Callable[[float], None] = lambda fraction: None,
) -> dict[str, Any]:
    """Returns the columns of the job that it ends."""
    started, manifest, result_id = time.perf_counter(), contents.manifest, store.new_id(connection)
    # The upload holds the very same part, serves any number of jobs, and outlasts them.
    own = (
        (name, part()) for name, part in contents.parts.items() if not (has_uploaded_graph and name == EDGES)
    )
    n_bytes = chunks.write(connection, store.parts, result_id, own, len(contents.nodes()))
    n_bytes += projection_store.write(connection, result_id, contents, report)
    timings = manifest.result.timings.model_copy(update={"store": time.perf_counter() - started})
    result = manifest.result.model_copy(update={"timings": timings})
    store.write_manifest(connection, result_id, manifest.model_copy(update={"result": result}), n_bytes)
    return {
        "state": result.state,
        "progress": Progress(fraction=1.0, phase="done", gap=result.gap).model_dump(),
        "result": result.model_dump(by_alias=True),
        "result_id": result_id,
    }
