"""An automatic lambda: choose what the spec leaves open on held-out labels, and report how it scored."""

from dataclasses import replace
from typing import Any

import solver
from app.jobs import posing
from app.jobs.schemas import ResolvedSpec
from app.jobs.status import Baselines, Validation
from netlasso.design.design import Design
from solver import Helpers
from worker.budget import Budget
from worker.loading import Inputs
from worker.trail import finite

# The search's share of the progress, and the most that it gets of the time. The rest is for the fit itself.
_SHARE = 0.75


def study_of(spec: ResolvedSpec, inputs: Inputs, **options: Any) -> solver.Study:
    return solver.Study(
        posing.pose(spec, inputs.design, inputs.graph),
        columns=posing.shared_columns(inputs.design),
        neighbors=None if inputs.built is None else inputs.built.neighbors,
        sqrt_weights=spec.sqrt_weights,
        penalties=posing.penalties_of(spec),
        seed=spec.seed,
        **options,
    )


def choose(spec: ResolvedSpec, inputs: Inputs, budget: Budget, helpers: Helpers) -> solver.Choice:
    options = budget.stretch("tuning", _SHARE)
    options["time_limit"] *= _SHARE
    choice = solver.select(
        study_of(spec, inputs, **options),
        may_drop_columns=spec.shared is None,
        interactions=spec.interactions,
        tune_ridge=spec.ridge is None,
        tune_slope_scale=spec.slope_scale is None,
        helpers=helpers,
    )
    budget.check()
    return choice


def adopt(spec: ResolvedSpec, design: Design, choice: solver.Choice) -> tuple[ResolvedSpec, Design]:
    """The spec and the design of a job that names the chosen values, plus the interval."""
    tuned = {
        "lambda": choice.lam,
        "penalty": next(name for name, kind in solver.PENALTIES.items() if kind is type(choice.penalty)),
        "ridge": choice.ridge,
        # A given scale was in the features already.
        "slope_scale": choice.slope_scale if spec.slope_scale is None else spec.slope_scale,
        "shared": spec.shared_columns if choice.shared else [],
        "interactions": choice.interactions,
    }
    spec = ResolvedSpec.model_validate(spec.model_dump(by_alias=True) | tuned)
    encoding = design.encoding.changed(
        slope_scale=spec.slope_scale,
        shared=design.encoding.shared if choice.shared else [],
        plain_effects=choice.shared and choice.shared.to_plain(),
        plain_interval=None if choice.interval is None else choice.interval.to_plain(),
    )
    return spec, replace(design, encoding=encoding)


def validation(choice: solver.Choice) -> Validation:
    return Validation(
        metric=choice.metric,
        score=finite(choice.score),
        baselines=Baselines.model_validate({name: finite(score) for name, score in choice.baselines.items()}),
        scheme=choice.scheme,
        n_held_out=choice.n_held_out,
    )
