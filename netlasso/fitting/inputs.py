"""A plan with its graph built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.problem import build_graph, build_problem
from netlasso.fitting.holdout import holdout_of
from netlasso.fitting.plan import Plan
from netlasso.fitting.wild_labels import tame_range
from netlasso.graphs.base import Built, GraphKind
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

    @classmethod
    def of(cls, plan: Plan, threads: int, check: Callable[[], None] = lambda: None) -> Inputs:
        spec, design, kind = plan.spec, plan.design, plan.graph
        if spec.chooses_lambda and spec.standardize:
            labeled = design.labeled_rows
            labels = design.encoding.encode_targets(design.targets[labeled, 0])
            kind = kind.tuned(plan.places[design.row_nodes[labeled]], labels, spec.label_kind == "class")
        places = kind.without_placeholders(plan.places)
        built = kind.build(
            places,
            standardize=spec.standardize,
            holds_out=spec.chooses_lambda,
            joins=bool(spec.join_pieces),
            threads=threads,
            check=check,
        )
        graph = build_graph(spec, design, *built.edges.among(design.in_graph))
        if spec.label_range == AUTO:
            spec = ResolvedSpec.of(spec, {"label_range": tame_range(design, graph)})
            design = replace(design, encoding=design.encoding.changed(label_range=spec.label_range))
        holdout = holdout_of(spec, design, plan.holdout_keys) if spec.chooses_lambda else None
        return cls(spec, design, kind, places, built, graph, holdout)

    @cached_property
    def n_components(self) -> int | None:
        """Of a built graph, less the nodes without a place."""
        if self.built.neighbors is None:
            return None
        return int(self.graph.components().max()) + 1 - int(np.isnan(self.places).all(axis=1).sum())

    def problem(self) -> solver.Problem:
        return build_problem(self.spec, self.design, self.graph)
