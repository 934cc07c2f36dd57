"""The points of a path beside an automatic lambda, as pieces that any worker can solve."""

import json
from collections.abc import Callable
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import numpy as np

import solver
from app.jobs import posing
from app.jobs.schemas import ResolvedSpec
from netlasso.design.encoding import Encoding
from solver import Output, Subtask
from worker.loading import Inputs
from worker.machine import threads_per_job

NAME = "point"


def pieces(spec: ResolvedSpec, encoding: Encoding, lambdas: list[float]) -> list[Subtask]:
    tuned = json.dumps([spec.model_dump(mode="json", by_alias=True), encoding.model_dump()])
    return [Subtask(NAME, (tuned, lam)) for lam in lambdas]


class Points:
    """They are there to be looked at, so they are solved no finer than the trials that scored them."""

    def __init__(self, inputs: Inputs, should_stop: Callable[[], bool] = lambda: False) -> None:
        self._inputs, self._should_stop = inputs, should_stop
        self._posed = lru_cache(1)(self._pose)

    def work(self, piece: Subtask, is_abandoned: Callable[[], bool]) -> Output:
        tuned, lam = piece.arguments
        assert isinstance(lam, float)
        spec, problem = self._posed(tuned)
        solution = solver.solve(
            problem,
            lam,
            method=spec.method,
            tolerance=max(spec.tolerance, solver.TRIAL_TOLERANCE),
            threads=threads_per_job(),
            callback=lambda _: is_abandoned() or self._should_stop(),
        )
        kept = replace(solution, flow=np.empty(0), memory=None)
        values = {field.name: getattr(kept, field.name) for field in fields(kept)}
        return {name: np.asarray(value) for name, value in values.items() if value is not None}

    def _pose(self, tuned: str) -> tuple[ResolvedSpec, solver.Problem]:
        plain_spec, plain_encoding = json.loads(tuned)
        spec = ResolvedSpec.model_validate(plain_spec)
        design = replace(self._inputs.design, encoding=Encoding.model_validate(plain_encoding))
        return spec, posing.pose(spec, design, self._inputs.graph)


def solution_of(output: Output) -> solver.Solution:
    values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in output.items()}
    values["stop_reason"] = solver.StopReason(values["stop_reason"])
    values.setdefault("gap", None)
    return solver.Solution(**values)
