"""A plan with its graph built."""

from collections.abc import Callable
from dataclasses import dataclass

import solver
from netlasso.design.design import Design
from netlasso.design.problem import build_graph, build_problem
from netlasso.fitting.plan import Plan
from netlasso.graphs.base import Built
from netlasso.spec import ResolvedSpec


@dataclass(frozen=True)
class Inputs:
    """Tuning replaces `spec` and the design's encoding by those that it has chosen."""

    spec: ResolvedSpec
    design: Design
    built: Built
    graph: solver.Graph

    @classmethod
    def of(cls, plan: Plan, threads: int, check: Callable[[], None] = lambda: None) -> "Inputs":
        spec, design = plan.spec, plan.design
        built = plan.graph.build(
            plan.places,
            standardize=spec.standardize,
            holds_out=spec.chooses_lambda,
            threads=threads,
            check=check,
        )
        return cls(spec, design, built, build_graph(spec, design, *built.edges.among(design.in_graph)))

    def problem(self) -> solver.Problem:
        return build_problem(self.spec, self.design, self.graph)
