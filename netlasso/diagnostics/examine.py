"""Runs the solver's diagnostics on one step of a model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

import solver
from netlasso.contents.contents import Contents
from netlasso.contents.local_models import rows_of
from netlasso.design.problem import build_graph, build_problem
from netlasso.diagnostics import findings, partitions
from netlasso.diagnostics.schemas import DiagnosticsSpec, Findings
from netlasso.tables.table import Table
from solver.arrays import Floats, Ints


class _Solution(NamedTuple):
    x: Floats
    clusters: Ints
    lam: float


def examine(
    contents: Contents,
    step: int | None,
    spec: DiagnosticsSpec,
    table: Table | None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Findings, pl.DataFrame]:
    """The findings, and a verdict on every cluster. `table` has the column of a `partition`."""
    manifest, design, models = contents.manifest, contents.design(), contents.local_models(step)
    cluster, names = partitions.choose(contents, spec.partition, table) or (
        models.clusters,
        pl.Series(np.arange(len(models.parameters))),
    )
    lam = manifest.path[contents.step(step)].lambda_
    found = solver.diagnose(
        build_problem(manifest.spec, design, build_graph(manifest.spec, design, *contents.edges())),
        _Solution(rows_of(models.parameters, models.clusters), models.clusters, lam),
        cluster,
        sigma=spec.sigma,
        n_suggestions=spec.n_suggestions,
        progress=progress,
    )
    verdicts = findings.cluster_table(found.clusters, names)
    return findings.summarize(found, verdicts, spec, design.nodes, cluster, names), verdicts
