"""Puts diagnostics in the user's names, and in plain words."""

import math
from dataclasses import asdict, fields

import numpy as np
import polars as pl
from numpy.typing import NDArray

import solver
from netlasso.diagnostics.schemas import Bound, ClusterVerdict, DiagnosticsSpec, Findings, Suggestion
from solver import Verdict

_CLUSTERS_SHOWN = 20


def cluster_table(clusters: solver.ClusterDiagnostics, names: pl.Series) -> pl.DataFrame:
    """Weakest first: by the nodes that are not held, then by L."""
    table = pl.DataFrame({field.name: getattr(clusters, field.name) for field in fields(clusters)})
    messages = [_about_cluster(*row) for row in table["verdict", "size", "n_loose", "boundary", "L"].rows()]
    return (
        table.with_columns(cluster=names, message=pl.Series(messages))
        .sort("n_loose", "L", descending=[True, False], maintain_order=True)
        .with_columns(pl.col("L").replace(math.inf, None), pl.col("K", "spectral_gap").fill_nan(None))
        .select(*ClusterVerdict.model_fields)
    )


def summarize(
    found: solver.Diagnostics,
    table: pl.DataFrame,
    spec: DiagnosticsSpec,
    nodes: pl.Series,
    cluster: NDArray[np.int32],
    names: pl.Series,
) -> Findings:
    verdicts = {verdict: int((table["verdict"] == verdict).sum()) for verdict in Verdict}
    n_left_out = int((cluster < 0).sum())
    caveat = f" Nodes in no cluster, {n_left_out:,} in all, were left out." if n_left_out else ""
    return Findings(
        message=_about_all(found, verdicts) + caveat,
        resolved=found.resolved,
        K=found.K,
        L=found.L,
        condition_number=found.condition_number,
        spectral_gap=found.spectral_gap,
        bound=_bound(found, spec),
        n_clusters=len(table),
        n_labeled=int(found.clusters.n_labeled.sum()),
        n_left_out=n_left_out,
        verdicts=verdicts,
        clusters=[ClusterVerdict.model_validate(row) for row in table.head(_CLUSTERS_SHOWN).to_dicts()],
        suggestions=[
            Suggestion(
                node=nodes[node],
                cluster=names[int(cluster[node])] if cluster[node] >= 0 else None,
                gain=gain,
                loose=bool(found.loose[node]),
            )
            for node, gain in zip(found.suggestions.tolist(), found.gains.tolist(), strict=True)
        ],
    )


def _about_cluster(verdict: str, size: int, n_loose: int, boundary: float, load: float) -> str:
    if verdict == Verdict.unlabeled:
        source = "its neighbors alone set its value" if boundary else "nothing sets its value"
        return f"Not held: it has no label, so {source}."
    if verdict == Verdict.loose:
        return (
            f"Not held: {n_loose:,} of its {size:,} nodes can come away from its labels, "
            "being tied no more strongly to them than to other clusters."
        )
    if math.isinf(load):
        reason = "every node on its boundary is labeled" if boundary else "no other cluster pulls on it"
        return f"Held firmly: {reason}."
    bearing = f"its labels can bear {load:.3g} times the pull of its boundary"
    if verdict == Verdict.held:
        return f"Held in place: {bearing}. The error bound needs more than 3."
    return f"Held firmly: {bearing}."


def _about_all(found: solver.Diagnostics, verdicts: dict[Verdict, int]) -> str:
    if found.resolved:
        return "The labels resolve the clusters: each is held firmly, whichever way its neighbors pull."
    size = found.clusters.size
    n_held = verdicts[Verdict.held] + verdicts[Verdict.resolved]
    if n_held == len(size):
        return f"The labels hold every cluster in place, with L = {found.L:.3g}. Resolving them needs over 3."
    return (
        f"The labels do not resolve the clusters. They hold {n_held:,} of {len(size):,} in place, "
        f"and leave {found.clusters.n_loose.sum():,} of {size.sum():,} nodes loose."
    )


def _bound(found: solver.Diagnostics, spec: DiagnosticsSpec) -> Bound:
    bound = found.bound
    if bound is None:
        return Bound(applies=False, message=f"The error bound does not apply: {found.why_no_bound}.")
    sentences = [
        f"At this lambda the error in total variation exceeds {bound.error:.3g} with probability "
        f"at most {bound.probability:.3g}."
        if bound.probability < 1
        else f"At this lambda the bound says nothing, since its probability is {bound.probability:.3g}.",
        f"At lambda {bound.lam_95:.3g} the error is below {bound.error_95:.3g} with probability 0.95.",
        "It assumes that the true values are constant on each cluster.",
    ]
    if spec.partition is None:
        sentences.append("These clusters were fitted to the same labels, which flatters it.")
    numbers = asdict(bound)
    return Bound(applies=True, message=" ".join(sentences), lambda_95=numbers.pop("lam_95"), **numbers)
