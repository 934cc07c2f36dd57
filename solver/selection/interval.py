"""The 90% prediction interval, by normalized conformal prediction.

Held-out residuals are divided by a spread that is fitted to each row's *situation*: its prediction, its
offset and its `surroundings`. The interval is their quantiles, times a new row's spread.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.graphs.graph import Graph
from solver.problems.losses import Poisson
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.shared import Columns, SharedEffects, fit_shared

_TAIL = 0.05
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


@dataclass(frozen=True, eq=False)
class Interval:
    """What to add to a prediction, per output, in spreads. For counts, also in roots of the prediction."""

    lower: Floats
    upper: Floats
    is_for_counts: bool
    # The logarithm of the spread. Without it, all rows have the same.
    spread: SharedEffects | None = None
    # The circumstances of a typical held-out row.
    usual: tuple[float, ...] = ()

    @classmethod
    def of(cls, prediction: Floats, target: Floats, is_for_counts: bool) -> "Interval":
        """Of one width for all rows."""
        return cls(*_ends(_residuals(prediction, target, is_for_counts)), is_for_counts)

    @classmethod
    def adapted(cls, held: HeldOut, probes: list[HeldOut], is_for_counts: bool) -> "Interval":
        """It covers 90% of rows like `held`. The `probes` only help to fit the spread."""
        prediction, target, others = (np.vstack(each) for each in zip(held, *probes, strict=True))
        residuals, situations = _residuals(prediction, target, is_for_counts), _situations(prediction, others)
        sizes = (np.abs(residuals) / (np.abs(residuals).mean(axis=0) + 1e-300)).mean(axis=1)
        if (n_held := len(held.target)) < _LEAST_FOR_SPREAD or not np.median(sizes) > 0:
            return cls.of(held.prediction, held.target, is_for_counts)
        sizes = np.minimum(sizes, np.quantile(sizes, _TAME_SHARE))
        # A residual is divided by a spread that was fitted without it, as a new one will be.
        part, scaled = np.arange(len(sizes)) % _PARTS, residuals.copy()
        for own in (part == number for number in range(_PARTS)):
            scaled[own] /= np.exp(_fit_spread(situations[~own], sizes[~own]).offset(situations[own]))
        usual = tuple(np.nan_to_num(np.median(held.circumstances, axis=0)).tolist())
        return cls(*_ends(scaled[:n_held]), is_for_counts, _fit_spread(situations, sizes), usual)

    def around(self, prediction: Floats, circumstances: Floats | None = None) -> tuple[Floats, Floats]:
        unit = _unit(prediction, self.is_for_counts)
        if self.spread is not None:
            others = np.tile(self.usual, (len(prediction), 1)) if circumstances is None else circumstances
            unit = unit * np.exp(self.spread.offset(_situations(prediction, others)))
        lower, upper = prediction + unit * self.lower, prediction + unit * self.upper
        return (np.maximum(lower, 0.0), np.maximum(upper, 0.0)) if self.is_for_counts else (lower, upper)

    def to_plain(self) -> dict[str, Any]:
        return {
            "lower": self.lower.tolist(),
            "upper": self.upper.tolist(),
            "is_for_counts": self.is_for_counts,
            "spread": self.spread and self.spread.to_plain(),
            "usual": list(self.usual),
        }

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> "Interval":
        ends = (np.array(data[end], np.float64) for end in ("lower", "upper"))
        spread = SharedEffects.from_plain(data["spread"]) if data.get("spread") else None
        return cls(next(ends), next(ends), data["is_for_counts"], spread, tuple(data.get("usual", ())))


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
