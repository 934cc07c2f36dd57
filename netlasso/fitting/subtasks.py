"""The work of an automatic lambda that any process can do: a fold's fit, or a step of the path."""

import json
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

import solver
from netlasso.design.encoding import Encoding
from netlasso.fitting import tuning
from netlasso.fitting.inputs import Inputs, with_smoothed
from netlasso.spec import ResolvedSpec

if TYPE_CHECKING:
    from distributed import Client

_STEP = "step"


def of_steps(tuned: Inputs, lambdas: list[float]) -> list[solver.Subtask]:
    text = json.dumps([tuned.spec.model_dump(mode="json", by_alias=True), tuned.design.encoding.model_dump()])
    return [solver.Subtask(_STEP, (text, lam)) for lam in lambdas]


def solution_of(output: solver.Output) -> solver.Solution:
    values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in output.items()}
    values["stop_reason"] = solver.StopReason(values["stop_reason"])
    values.setdefault("gap", None)
    return solver.Solution(**values)


class Subtasks:
    """Built from the same inputs anywhere, it gives the same outputs."""

    def __init__(
        self,
        inputs: Inputs,
        threads: int,
        should_stop: Callable[[], bool] = lambda: False,
        client: Client | None = None,
    ) -> None:
        self._inputs, self._should_stop = inputs, should_stop
        # The other steps are there to be looked at, so they are solved no finer than their trials were.
        tolerance = max(inputs.spec.tolerance, solver.TRIAL_TOLERANCE)
        self._settings = solver.Settings(method=inputs.spec.method, tolerance=tolerance, threads=threads)
        if client is not None:
            self._settings = replace(self._settings, client=client, shards=inputs.spec.shards)
        self._problem = lru_cache(1)(lambda text: _tuned(inputs, text).problem())

    def work(self, subtask: solver.Subtask, is_abandoned: Callable[[], bool]) -> solver.Output:
        if subtask.name != _STEP:
            return self._study.work(subtask, is_abandoned)
        text, lam = subtask.arguments
        assert isinstance(lam, float)
        settings = replace(self._settings, callback=lambda _: is_abandoned() or self._should_stop())
        kept = replace(
            solver.solve(self._problem(text), lam, settings=settings), flow=np.empty(0), memory=None
        )
        values = {field.name: getattr(kept, field.name) for field in fields(kept)}
        return {name: np.asarray(value) for name, value in values.items() if value is not None}

    @cached_property
    def _study(self) -> solver.Study:
        return tuning.study_of(self._inputs, self._settings, self._should_stop)


def _tuned(inputs: Inputs, text: str) -> Inputs:
    spec, encoding = json.loads(text)
    design = replace(inputs.design, encoding=Encoding.model_validate(encoding))
    tuned = replace(inputs, spec=ResolvedSpec.model_validate(spec), design=replace(design, smoothed=None))
    return with_smoothed(tuned, lambda: False)[0]
