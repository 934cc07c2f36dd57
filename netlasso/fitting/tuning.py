"""An automatic lambda: choose what the spec leaves open on held-out labels, and report how it scored."""

from dataclasses import replace

import solver
from netlasso.design.problem import penalties_of, shared_columns
from netlasso.fitting.budget import Budget
from netlasso.fitting.inputs import Inputs
from netlasso.report import Baselines, Validation, finite
from netlasso.spec import BLENDED, ResolvedSpec

# The search's share of the progress, and the most that it gets of the time. The rest is for the fit itself.
_SHARE = 0.75


def study_of(inputs: Inputs, settings: solver.Settings) -> solver.Study:
    return solver.Study(
        inputs.problem(),
        columns=shared_columns(inputs.design),
        neighbors=inputs.built.neighbors,
        sqrt_weights=inputs.spec.sqrt_weights,
        holdout=inputs.holdout,
        penalties=penalties_of(inputs.spec),
        seed=inputs.spec.seed,
        settings=settings,
    )


def choose(inputs: Inputs, budget: Budget, helpers: solver.Helpers | None) -> solver.Choice:
    spec = inputs.spec
    choice = solver.select(
        study_of(inputs, budget.stage("tuning", _SHARE, _SHARE)),
        may_drop_columns=spec.shared is None,
        interactions=spec.interactions,
        tune_ridge=spec.ridge is None,
        tune_slope_scale=spec.slope_scale is None,
        adds_fusion=spec.penalty in (None, "elastic"),
        helpers=helpers,
    )
    budget.check()
    return choice


def adopt(inputs: Inputs, choice: solver.Choice) -> Inputs:
    """The inputs of a fit that names the chosen values, plus the interval."""
    spec, design = inputs.spec, inputs.design
    tuned = {
        "lambda": choice.lam,
        "penalty": next(name for name, kind in solver.PENALTIES.items() if kind is type(choice.penalty)),
        "fusion": choice.penalty.fusion if isinstance(choice.penalty, solver.Elastic) else None,
        "blend": {name: share for name, share in zip(BLENDED, choice.blend, strict=True) if share},
        "ridge": choice.ridge,
        # A given scale was in the features already.
        "slope_scale": choice.slope_scale if spec.slope_scale is None else spec.slope_scale,
        "shared": spec.shared_columns if choice.shared else [],
        "interactions": choice.interactions,
    }
    spec = ResolvedSpec.of(spec, tuned)
    encoding = design.encoding.changed(
        slope_scale=spec.slope_scale,
        shared=design.encoding.shared if choice.shared else [],
        plain_effects=choice.shared and choice.shared.to_plain(),
        plain_interval=None if choice.interval is None else choice.interval.to_plain(),
    )
    return replace(inputs, spec=spec, design=replace(design, encoding=encoding))


def validation(choice: solver.Choice) -> Validation:
    return Validation(
        metric=choice.metric,
        score=finite(choice.score),
        baselines=Baselines.model_validate({name: finite(score) for name, score in choice.baselines.items()}),
        scheme=choice.scheme,
        holdout=choice.holdout,
        n_held_out=choice.n_held_out,
    )
