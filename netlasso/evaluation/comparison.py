"""Several models on the same rows. It asks each only for its rows' errors, which a read key may do."""

import math
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from scipy import special

from netlasso.errors import Invalid
from netlasso.evaluation.errors import ErrorArrays
from netlasso.evaluation.schemas import Compared, Comparison
from netlasso.tables import sources

_LEVEL = 0.05
# With fewer, the mean of their differences is too far from normal for the test.
_LEAST_ROWS = 10
_ROUNDING = 1e-12


class Evaluable(Protocol):
    """A model, a job or a named model."""

    def evaluate(self, table: sources.Source, **options: Any) -> dict[str, Any]: ...


def compare(models: Iterable[Evaluable], table: sources.Source, **options: Any) -> dict[str, Any]:
    """Which of these models or jobs does best on the rows that none was trained on, and if beyond chance.

    `options` are those of `evaluate`.
    """
    models = list(models)
    if len(models) < 2:
        raise Invalid("models: Give two or more. For one, call its `evaluate`.", field="models")
    if hasattr(table, "read"):
        with sources.opened(table) as file:
            table = file.read()
    reports = [model.evaluate(table, **options | {"rows": True}) for model in models]
    _check_alike([report["rows"]["basis"] for report in reports])
    misses = [
        ErrorArrays(*(np.array(report["rows"][name], np.float64) for name in ErrorArrays._fields))
        for report in reports
    ]
    shared = np.asarray(~np.isnan([each.score for each in misses]).any(axis=0))
    if not shared.any():
        raise Invalid(
            "No labeled row is new to all these models and scored by all. Give a table of later labels.",
            field="table",
        )
    # Each model has a usual exposure of its own, and the first one's is the unit.
    misses = [each._replace(exposure=misses[0].exposure).take(shared) for each in misses]
    best = int(np.argmin([each.weight @ each.score for each in misses]))
    # The best is picked after the fact, so it could have been any pair.
    n_pairs, are_classes = math.comb(len(models), 2), reports[0]["accuracy"] is not None
    return Comparison(
        n_rows=int(shared.sum()),
        n_left_out=int((~shared).sum()),
        metric=reports[0]["metric"],
        best=best,
        models=[_beside(each, misses[best], n_pairs, are_classes) for each in misses],
    ).model_dump(mode="json")


def _check_alike(bases: list[dict[str, Any]]) -> None:
    for number, basis in enumerate(bases, 1):
        for name, first in bases[0].items():
            if basis[name] != first:
                raise Invalid(
                    f"These models' errors do not compare: the {name} is {first!r} in model 1 and "
                    f"{basis[name]!r} in model {number}. Evaluate each alone, and see its errors in the "
                    "target's units.",
                    field="models",
                )


def _beside(own: ErrorArrays, best: ErrorArrays, n_pairs: int, are_classes: bool) -> Compared:
    """A paired t-test of the rows' scores, with Bonferroni's correction."""
    errors, p_value = own.errors(are_classes), None
    difference, standard_error = own._replace(score=own.score - best.score).mean_score()
    difference = max(difference or 0.0, 0.0)
    n_effective = own.weight.sum() ** 2 / np.square(own.weight).sum()
    if own is not best and standard_error is not None and round(n_effective) >= _LEAST_ROWS:
        ratio = difference / standard_error if standard_error else math.inf
        ratio = 0.0 if difference <= _ROUNDING * (errors.score or 0.0) else ratio
        p_value = min(1.0, 2 * n_pairs * float(special.stdtr(n_effective - 1, -ratio)))
    return Compared(
        **dict(errors),
        difference=difference,
        standard_error=None if own is best else standard_error,
        p_value=p_value,
        beyond_chance=p_value is not None and p_value < _LEVEL,
    )
