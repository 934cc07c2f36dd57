"""An automatic lambda: choose what the spec leaves open on held-out labels, and report how it scored."""

from collections.abc import Callable
from dataclasses import replace

import solver
from netlasso.design.problem import penalties_of, shared_columns
from netlasso.errors import Invalid, OutOfTime
from netlasso.fitting.budget import Budget
from netlasso.fitting.inputs import Inputs
from netlasso.report import Baselines, Validation, finite
from netlasso.spec import AUTO, BLENDED, DEFAULT_RIDGE, ResolvedSpec
from solver.boosting import growing

# The search's share of the progress, and the most that it gets of the time. The rest is for the fit itself.
_SHARE = 0.75
# Unasked, trees are tried only with these many labels for each linear prediction, and up to so many of those.
_LABELS_PER_OUTPUT, _MOST_OUTPUTS = 300, 12


def study_of(inputs: Inputs, settings: solver.Settings, must_stop: Callable[[], bool]) -> solver.Study:
    terrain = (
        inputs.outlook().terrain(inputs.design, inputs.graph, inputs.places) if _may_boost(inputs) else None
    )
    return solver.Study(
        inputs.problem(),
        columns=shared_columns(inputs.design),
        smoothing=inputs.smoothing(),
        terrain=terrain,
        neighbors=inputs.built.neighbors,
        exposure=inputs.design.encoding.exposures(inputs.design.values)[inputs.design.labeled_rows, 0],
        sqrt_weights=inputs.spec.sqrt_weights,
        holdout=inputs.holdout,
        penalties=penalties_of(inputs.spec),
        seed=inputs.spec.seed,
        settings=settings,
        must_stop=must_stop,
    )


def _may_boost(inputs: Inputs) -> bool:
    if inputs.spec.boost and not growing.is_available():
        raise Invalid("boost: XGBoost cannot load. On macOS, run `brew install libomp`.", field="boost")
    if inputs.spec.boost is not None:
        return inputs.spec.boost
    n_labels, n_outputs = int(inputs.design.labeled_rows.sum()), inputs.design.encoding.n_outputs
    return (
        n_outputs <= _MOST_OUTPUTS and n_labels >= _LABELS_PER_OUTPUT * n_outputs and growing.is_available()
    )


def grow_trees(inputs: Inputs, budget: Budget, helpers: solver.Helpers | None) -> solver.Correction | None:
    """For a given lambda. They are those that an automatic one had, if it chose these values."""
    spec = inputs.spec
    assert isinstance(spec.lambda_, float)
    try:
        study = study_of(inputs, budget.stage("tuning", _SHARE, _SHARE), budget.is_over)
        trees = solver.fit_correction(
            study,
            spec.lambda_,
            interactions=bool(spec.interactions),
            smoothed_ridge=(spec.smoothed_ridge or study.smoothing.ridges[0]) if study.smoothing else 0.0,
            helpers=helpers,
        )
        budget.cut_short |= study.run.interruption is not None
    except OutOfTime:
        budget.cut_short, trees = True, None
    return trees


def choose(inputs: Inputs, budget: Budget, helpers: solver.Helpers | None) -> solver.Choice | None:
    """None if the time did not suffice even to score what was found."""
    spec = inputs.spec
    try:
        return solver.select(
            study_of(inputs, budget.stage("tuning", _SHARE, _SHARE), budget.is_over),
            may_drop_columns=spec.shared is None,
            interactions=spec.interactions,
            tune_ridge=spec.ridge is None,
            tune_slope_scale=spec.slope_scale is None,
            adds_fusion=spec.penalty in (None, "elastic"),
            may_drop_smoothed=spec.smoothed is None,
            smoothed_ridge=spec.smoothed_ridge,
            may_drop_correction=spec.boost is None,
            lam=spec.lambda_ if isinstance(spec.lambda_, float) else None,
            helpers=helpers,
        )
    except OutOfTime:
        budget.cut_short = True
        return None


def guess(inputs: Inputs) -> Inputs:
    """The inputs of the quickest fit that the spec allows, at the lambda where a search would start."""
    spec, encoding = inputs.spec, inputs.design.encoding
    quickest = {
        "penalty": "l2",
        "slope_scale": 0.0,
        "ridge": DEFAULT_RIDGE,
        "interactions": False,
        "shared": [],
    }
    quickest |= {"smoothed": []}
    quickest |= {"fusion": 1.0} if spec.penalty == "elastic" else {}
    spec = ResolvedSpec.of(
        spec, {field: value for field, value in quickest.items() if getattr(spec, field) in (None, AUTO)}
    )
    encoding = encoding.changed(
        slope_scale=spec.slope_scale,
        shared=encoding.shared if spec.shared else [],
        smoothed=encoding.smoothed if spec.smoothed else None,
    )
    inputs = replace(inputs, spec=spec, design=replace(inputs.design, encoding=encoding))
    return replace(inputs, spec=ResolvedSpec.of(spec, {"lambda": solver.typical_lambda(inputs.problem())}))


def adopt(inputs: Inputs, choice: solver.Choice) -> Inputs:
    """The inputs of a fit that names the chosen values, plus the interval."""
    spec, design = inputs.spec, inputs.design
    smoothed = design.encoding.smoothed if choice.smoothed_ridge else None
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
        "smoothed": [column.name for column in smoothed.columns] if smoothed else [],
        "smoothed_ridge": choice.smoothed_ridge or None,
    }
    spec = ResolvedSpec.of(spec, tuned)
    encoding = design.encoding.changed(
        slope_scale=spec.slope_scale,
        shared=design.encoding.shared if choice.shared else [],
        smoothed=smoothed,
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
