"""A plan with its graph built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

import solver
from netlasso.contents.contents import MESSAGES, RECEIVED
from netlasso.design.design import Design
from netlasso.design.problem import build_graph, build_problem, loss_of
from netlasso.design.terrain import Outlook
from netlasso.fitting import graph_tuning
from netlasso.fitting.holdout import holdout_of
from netlasso.fitting.plan import Plan
from netlasso.fitting.wild_labels import tame_range
from netlasso.graphs.base import BuildOptions, Built, GraphKind
from netlasso.spec import AUTO, ResolvedSpec
from solver.arrays import Floats


@dataclass(frozen=True)
class Inputs:
    """Tuning replaces `spec` and the design's encoding by those that it has chosen."""

    spec: ResolvedSpec
    design: Design
    kind: GraphKind
    places: Floats
    built: Built
    graph: solver.Graph
    holdout: solver.Holdout | None
    # Of the encoding's smoothed columns.
    smoothed: sparse.csr_array | None

    @classmethod
    def of(
        cls,
        plan: Plan,
        threads: int,
        check: Callable[[], None] = lambda: None,
        is_over: Callable[[], bool] = lambda: False,
    ) -> Inputs:
        spec, design, kind = plan.spec, plan.design, plan.graph
        if spec.chooses_lambda and spec.standardize:
            labeled = design.labeled_rows
            labels = design.fitted_targets(labeled)[:, 0]
            kind = kind.tuned(plan.places[design.row_nodes[labeled]], labels, spec.label_kind == "class")
        places = kind.without_placeholders(plan.places)
        sites = plan.sites(kind, places)
        if spec.chooses_lambda:
            kind = graph_tuning.tuned(kind, spec, design, sites, threads, is_over)
        options = BuildOptions(
            spec.standardize, spec.holds_out, bool(spec.join_pieces), spec.id_match, threads, check
        )
        built = kind.build(sites, options)
        if spec.chooses_lambda:
            kind, built = graph_tuning.with_layer_weights(kind, built, spec, design, is_over)
        graph = build_graph(spec, design, *built.edges.among(design.in_graph))
        if spec.label_range == AUTO:
            spec = ResolvedSpec.of(spec, {"label_range": tame_range(design, graph)})
            design = replace(design, encoding=design.encoding.changed(label_range=spec.label_range))
        times = None if kind.time_axis is None else places[design.row_nodes, kind.time_axis]
        holdout = holdout_of(spec, design, plan.holdout_keys, times) if spec.holds_out else None
        return cls(spec, design, kind, places, built, graph, holdout, plan.smoothed)

    @cached_property
    def n_components(self) -> int | None:
        """Of a built graph, less the nodes without a place."""
        if not self.kind.place_columns:
            return None
        return int(self.graph.components().max()) + 1 - int(np.isnan(self.places).all(axis=1).sum())

    def smoothing(self) -> solver.Smoothing | None:
        design = self.design
        if self.smoothed is None or design.encoding.smoothed is None:
            return None
        return solver.Smoothing(
            self.graph, design.row_nodes, self.smoothed, np.flatnonzero(design.labeled_rows)
        )

    def outlook(self) -> Outlook:
        design, encoding = self.design, self.design.encoding
        labels = loss_of(self.spec, encoding).as_response(design.fitted_targets(design.labeled_rows))
        return Outlook.of(design, labels, self.places, self.kind.map_metric)

    def problem(self) -> solver.Problem:
        return build_problem(self.spec, self.design, self.graph)


def with_smoothed(inputs: Inputs, should_stop: Callable[[], bool]) -> tuple[Inputs, dict[str, Floats]]:
    """Fitted on what the shared effects leave. Also the arrays with a row per node that new rows need."""
    design, columns = inputs.design, inputs.design.encoding.smoothed
    if (smoothing := inputs.smoothing()) is None or columns is None or inputs.smoothed is None:
        return inputs, {}
    problem, ridge = inputs.problem(), inputs.spec.smoothed_ridge or smoothing.ridges[0]
    rows = problem.rows
    slopes = smoothing.fit(
        problem.loss,
        np.arange(len(rows.node)),
        rows.target,
        rows.offset,
        rows.relative_weight,
        ridge,
        should_stop,
    )
    own, level, messages = smoothing.parts(slopes)
    received = smoothing.received(messages)
    design = replace(
        design,
        encoding=design.encoding.changed(smoothed=columns.fitted(own, level)),
        smoothed=inputs.smoothed @ own + level + received[design.row_nodes],
    )
    return replace(inputs, design=design), {MESSAGES: messages, RECEIVED: received}
