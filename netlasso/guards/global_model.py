"""One model for all nodes, which scores the rows that the graph says nothing about."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

import solver
from netlasso.design.design import Design
from netlasso.design.encoding import Encoding
from netlasso.design.problem import build_problem, shared_columns
from netlasso.spec import ResolvedSpec
from solver.arrays import Floats, Longs

_TOLERANCE = 1e-4


class GlobalModel(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    # The fit's own, with this model's slopes, shared effects and interval.
    encoding: Encoding
    parameters: list[float]

    @classmethod
    def fit(cls, spec: ResolvedSpec, design: Design, sample: Longs, should_stop: Callable[[], bool]) -> Self:
        """To the labeled rows `sample`. For a blend, it is the baseline whose effects ignore the graph."""
        is_baseline = bool(spec.blend.get("global") and spec.shared_columns)
        needs_slopes = not is_baseline and not set(spec.features) <= set(spec.shared_columns)
        encoding = design.encoding.changed(
            slope_scale=float(needs_slopes), plain_interval=None, smoothed=None
        )
        rows = replace(design.take(sample), row_nodes=np.zeros_like(sample))

        def problem_of(encoding: Encoding) -> solver.Problem:
            no_edges = solver.Graph(1, [], [])
            stiff = spec.model_copy(update={"ridge": 1.0})
            return solver.as_one_node(build_problem(stiff, replace(rows, encoding=encoding), no_edges))

        if is_baseline and (columns := shared_columns(rows)) is not None:
            effects = solver.fit_shared(
                problem_of(encoding.changed(plain_effects=None)),
                columns,
                interactions=bool(spec.interactions),
                ignore_graph=True,
                should_stop=should_stop,
            )
            encoding = encoding.changed(plain_effects=effects.to_plain())
        problem = problem_of(encoding)
        solution = solver.solve(
            problem, 1.0, tolerance=_TOLERANCE, threads=1, callback=lambda _: should_stop()
        )
        fitted = cls(encoding=encoding, parameters=solution.x[0].tolist())
        if design.encoding.interval is None:
            return fitted
        # One model for all rows hardly overfits, so its own residuals will do.
        prediction = problem.loss.response(fitted.scores(rows.values, rows.smoothed))
        counts = (each * encoding.exposures(rows.values) for each in (prediction, problem.rows.target))
        interval = solver.Interval.of(next(counts), next(counts), problem.loss.is_for_counts)
        return cls(
            encoding=encoding.changed(plain_interval=interval.to_plain()), parameters=fitted.parameters
        )

    def scores(self, values: Floats, smoothed: Floats | None) -> Floats:
        return self.encoding.scores(np.tile(self.parameters, (len(values), 1)), values, smoothed)

    @cached_property
    def coefficients(self) -> Floats:
        found: Floats = self.encoding.coefficients(np.array([self.parameters]))[0]
        return found
