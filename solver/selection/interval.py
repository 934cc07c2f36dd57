"""The 90% prediction interval, by normalized conformal prediction.

Held-out residuals are divided by a spread that is fitted to each row's *situation*: its prediction, its
offset and its `surroundings`. The interval is their quantiles, times a new row's spread.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.graphs.graph import Graph
from solver.problems.losses import Poisson
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.shared import Columns, SharedEffects, fit_shared

_TAIL = 0.05
COVERAGE = 1 - 2 * _TAIL
# Keeps the interval of an expected count near zero from collapsing.
_LEAST_COUNT = 0.25
# With fewer residuals, a spread would only follow their noise.
_LEAST_FOR_SPREAD = 100
_PARTS = 4
# The few largest residuals count as no larger than this share of all.
_TAME_SHARE = 0.99
_FARTHEST = 1e6


class HeldOut(NamedTuple):
    prediction: Floats
    target: Floats
    # A row each from `circumstances`.
    circumstances: Floats


def circumstances(surroundings: Floats, offset: Floats | None) -> Floats:
    """A row's situation but for its prediction."""
    added = np.zeros(len(surroundings)) if offset is None else offset.mean(axis=1)
    return np.column_stack([np.log1p(np.minimum(surroundings[:, 0], _FARTHEST)), surroundings[:, 1], added])


class Spread(NamedTuple):
    """The logarithm of a situation's spread, and the interval's ends in spreads."""

    curves: SharedEffects
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Interval:
    """What to add to a prediction, per output. For counts, in units of the root of the expected count."""

    # For a row whose circumstances are not known.
    lower: Floats
    upper: Floats
    is_for_counts: bool
    spread: Spread | None = None

    @classmethod
    def of(cls, prediction: Floats, target: Floats, is_for_counts: bool) -> Interval:
        """Of one width for all rows."""
        return cls(*_ends(_residuals(prediction, target, is_for_counts)), is_for_counts)

    @classmethod
    def adapted(cls, held: HeldOut, probes: list[HeldOut], is_for_counts: bool) -> Interval:
        """It covers 90% of rows like `held`. The `probes` only help to fit the spread."""
        plain = cls.of(held.prediction, held.target, is_for_counts)
        prediction, target, others = (np.vstack(each) for each in zip(held, *probes, strict=True))
        residuals, situations = _residuals(prediction, target, is_for_counts), _situations(prediction, others)
        sizes = (np.abs(residuals) / (np.abs(residuals).mean(axis=0) + 1e-300)).mean(axis=1)
        # Rows with the same surroundings, as at one place, err alike and count as one.
        n_held, site = len(held.target), np.unique(others[:, :2], axis=0, return_inverse=True)[1].ravel()
        if len(np.unique(site[:n_held])) < _LEAST_FOR_SPREAD or not np.median(sizes) > 0:
            return plain
        sizes = np.minimum(sizes, np.quantile(sizes, _TAME_SHARE))
        # A residual is divided by a spread that was fitted without it, as a new one will be.
        part, scaled = site % _PARTS, residuals.copy()
        for own in (part == number for number in range(_PARTS)):
            scaled[own] /= np.exp(_fit_spread(situations[~own], sizes[~own]).offset(situations[own]))
        return replace(plain, spread=Spread(_fit_spread(situations, sizes), *_ends(scaled[:n_held])))

    def around(self, prediction: Floats, circumstances: Floats | None = None) -> tuple[Floats, Floats]:
        unit, below, above = _unit(prediction, self.is_for_counts), self.lower, self.upper
        if self.spread is not None and circumstances is not None:
            curves, below, above = self.spread
            unit = unit * np.exp(curves.offset(_situations(prediction, circumstances)))
        lower, upper = prediction + unit * below, prediction + unit * above
        return (np.maximum(lower, 0.0), np.maximum(upper, 0.0)) if self.is_for_counts else (lower, upper)

    def width(self, rows: HeldOut) -> float:
        """The root mean square over `rows`."""
        lower, upper = self.around(rows.prediction, rows.circumstances)
        return float(np.sqrt(np.square(upper - lower).mean()))

    def to_plain(self) -> dict[str, Any]:
        spread = self.spread
        return {
            "lower": self.lower.tolist(),
            "upper": self.upper.tolist(),
            "is_for_counts": self.is_for_counts,
            "spread": spread and [spread.curves.to_plain(), spread.lower.tolist(), spread.upper.tolist()],
        }

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> Interval:
        spread = None
        if data.get("spread"):
            curves, *ends = data["spread"]
            spread = Spread(SharedEffects.from_plain(curves), *np.array(ends, np.float64))
        lower, upper = np.array([data["lower"], data["upper"]], np.float64)
        return cls(lower, upper, data["is_for_counts"], spread)


def _situations(prediction: Floats, circumstances: Floats) -> Floats:
    return np.column_stack([prediction.mean(axis=1), circumstances])


def _fit_spread(situations: Floats, sizes: Floats) -> SharedEffects:
    """Poisson's loss fits the logarithm of a mean, whatever the distribution."""
    problem = Problem(Graph(1, [], []), Rows(np.zeros(len(sizes), np.int32), sizes), Poisson())
    return fit_shared(problem, Columns(situations), interactions=False, ignore_graph=True)


def _residuals(prediction: Floats, target: Floats, is_for_counts: bool) -> Floats:
    return (target - prediction) / _unit(prediction, is_for_counts)


def _ends(residuals: Floats) -> tuple[Floats, Floats]:
    # Weibull's positions, k / (n + 1), are the ones that a new residual falls below that often.
    lower, upper = np.quantile(residuals, [_TAIL, 1 - _TAIL], axis=0, method="weibull")
    return lower, upper


def _unit(prediction: Floats, is_for_counts: bool) -> Floats | float:
    return np.sqrt(prediction + _LEAST_COUNT) if is_for_counts else 1.0
