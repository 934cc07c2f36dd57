"""The fields of a spec that depend on one another."""

import math

from netlasso.errors import Invalid, quoted
from netlasso.graphs.base import GraphKind
from netlasso.limits import limits
from netlasso.spec import AUTO, DEFAULT_RIDGE, MAX_MAGNITUDE, Spec

_DEFAULT_QUANTILE = 0.5
# A parameter's field, the choice that uses it, and what it is.
_PARAMETERS = (
    ("quantile", "loss", "quantile", "the share of labels to lie below the fit"),
    ("huber_delta", "loss", "huber", "the residual, in the fitted units, beyond which the loss is linear"),
    ("epsilon", "penalty", "log", "the difference between neighbors beyond which the penalty flattens"),
    ("fusion", "penalty", "elastic", "the weight of the difference beside its square"),
)


def settle(spec: Spec, graph: GraphKind) -> dict[str, object]:
    """Refuse fields that are missing or would do nothing, and return the defaults that the others imply."""
    _check_lambda(spec)
    _check_bounds(spec)
    _check_categorical(spec)
    _check_regions(spec)
    joins = {"join_pieces": spec.chooses_lambda or bool(spec.regions or graph.polygon_column)}
    implied = {
        field: value for field, value in (_defaults(spec) | joins).items() if getattr(spec, field) is None
    }
    for field, owner, choice, meaning in _PARAMETERS:
        is_used, is_given = getattr(spec, owner) == choice, getattr(spec, field) is not None
        if is_used and not is_given and field not in implied:
            raise Invalid(f'{field}: The {owner} "{choice}" needs it. Give {meaning}.', field=field)
        if is_given and not is_used:
            raise Invalid(
                f'{field}: Only "{owner}": "{choice}" uses it. Choose that {owner}, or leave it out.',
                field=field,
            )
    return implied | ({"lambda": AUTO} if spec.chooses_lambda else {})


def _defaults(spec: Spec) -> dict[str, object]:
    """What has no default here is tuned."""
    defaults: dict[str, object] = {"quantile": _DEFAULT_QUANTILE} if spec.loss == "quantile" else {}
    defaults["shards"] = 1
    if spec.penalty == "elastic":
        defaults["fusion"] = None if spec.chooses_lambda else 1.0
    # Cuts solve no penalty that smooths.
    if not spec.chooses_lambda or spec.method == "cuts":
        defaults["penalty"] = "l2"
    if spec.regions:
        defaults["region_features"] = [name for name in spec.features if name not in (spec.shared or ())]
    # Both would carry a prediction beyond its bounds.
    if not spec.chooses_lambda or spec.bounds is not None:
        defaults |= {"smoothed": [], "boost": False}
    if not spec.chooses_lambda:
        return defaults | {"ridge": DEFAULT_RIDGE, "slope_scale": 1.0, "shared": [], "interactions": True}
    return defaults if spec.standardize else defaults | {"slope_scale": 1.0}


def _check_regions(spec: Spec) -> None:
    for field in ("min_region_size", "region_features"):
        if spec.regions is None and getattr(spec, field) is not None:
            raise Invalid(f"{field}: It needs `regions`. Give that, or leave it out.", field=field)
    if strays := [name for name in spec.region_features or () if name not in spec.features]:
        raise Invalid(
            f"region_features: {quoted(strays, 1)} is not among `features`.", field="region_features"
        )


def _check_categorical(spec: Spec) -> None:
    used = {*spec.features, *spec.shared_columns, *(spec.smoothed or ())}
    if idle := [column for column in spec.categorical if column not in used]:
        raise Invalid(
            f"categorical: {quoted(idle, 1)} is in neither `features` nor `shared`. Add it there, or leave "
            'it out. A target is read as classes under "loss": "logistic".',
            field="categorical",
            column=idle[0],
        )


def _check_bounds(spec: Spec) -> None:
    low = None if spec.bounds is None else spec.bounds[0]
    if spec.fits_logarithms and low is not None and low > math.log(MAX_MAGNITUDE):
        raise Invalid(
            f"bounds: This job fits logarithms, and exp({low:g}) is too large a prediction. "
            f"Give the logarithms of the limits: that of {low:g} is {math.log(low):.4g}.",
            field="bounds",
        )


def _check_lambda(spec: Spec) -> None:
    if isinstance(spec.lambda_, list):
        what = "lambda: The list has {:,} numbers"
        limits().check("max_lambdas", len(spec.lambda_), what, "Give fewer", "lambda", Invalid)
    if spec.blend and spec.chooses_lambda:
        raise Invalid('blend: "lambda": "auto" chooses it. Leave it out, or give `lambda`.', field="blend")
    if spec.boost and not (spec.chooses_lambda or isinstance(spec.lambda_, float)):
        raise Invalid('boost: Trees correct one fit. Give `lambda` as one number or "auto".', field="boost")
    if spec.smoothed_ridge is not None and not (
        spec.smoothed or (spec.smoothed is None and spec.chooses_lambda)
    ):
        raise Invalid(
            "smoothed_ridge: It needs `smoothed` columns. Name them, or leave it out.", field="smoothed_ridge"
        )
    if spec.penalty == AUTO and not spec.chooses_lambda:
        raise Invalid(
            'penalty: "auto" is chosen together with lambda. Name a penalty, or set "lambda": "auto".',
            field="penalty",
        )
    if spec.n_clusters is None:
        return
    if spec.lambda_ is not None:
        raise Invalid("n_clusters: It chooses `lambda`. Give only one of the two.", field="n_clusters")
    if not spec.fuses:
        raise Invalid(
            f'n_clusters: The penalty "{spec.penalty}" forms no clusters. Choose another, or give `lambda`.',
            field="n_clusters",
        )
