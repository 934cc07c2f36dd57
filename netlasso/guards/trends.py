"""How much of a column's slope goes on past an end of its range."""

import math
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats

# The rows after each of these shares are held out in turn, and predicted from those before.
_CUTS = (0.6, 0.75, 0.88)
_LEVEL_SHARE = 1 / 3
# In standard errors.
_CLEAR_SLOPE = 3.0
# Whatever the data shows, a slope may change by this share, and by so many residuals in one span.
_SLOPE_DOUBT, _RESIDUAL_DOUBT = 0.1, 0.25


class Trend(NamedTuple):
    slope: float
    doubt: float


class _Line(NamedTuple):
    slope: float
    error: float
    noise: float

    @classmethod
    def through(cls, x: Floats, y: Floats) -> _Line:
        x, y = x - x.mean(), y - y.mean()
        if (size := float(x @ x)) == 0:
            return cls(0.0, 0.0, 0.0)
        slope = float(x @ y) / size
        noise = math.sqrt(float(np.square(y - slope * x).sum()) / max(len(x) - 2, 1))
        return cls(slope, noise / math.sqrt(size), noise)


def beyond_last(x: Floats, y: Floats, least_distinct: int) -> Trend:
    """`x` runs from 0 to 1, and `y` is what the other columns and the place leave of the labels."""
    line, slope, misfit = _Line.through(x, y), 0.0, 0.0
    if len(np.unique(x)) >= least_distinct and line.slope:
        share, misfit = _backtest(x, y, line.noise)
        slope = line.slope * share * (1 - min(_CLEAR_SLOPE * line.error / abs(line.slope), 1.0) ** 4)
    doubts = line.error, line.slope - slope, misfit, _SLOPE_DOUBT * slope, _RESIDUAL_DOUBT * line.noise
    return Trend(slope, math.hypot(*doubts))


def _backtest(x: Floats, y: Floats, noise: float) -> tuple[float, float]:
    """The share of earlier slopes that later rows bore out, and by what slope those forecasts missed."""
    aheads, forecasts, changes = [], [], []
    for cut in np.unique(np.quantile(x, _CUTS, method="lower")):
        if (after := x > cut).any():
            slope = _Line.through(x[~after], y[~after]).slope
            recent = ~after & (x >= np.quantile(x[~after], 1 - _LEVEL_SHARE, method="lower"))
            aheads.append(x[after] - x[recent].mean())
            forecasts.append(slope * aheads[-1])
            changes.append(y[after] - y[recent].mean())
    if not (size := sum(float(each @ each) for each in forecasts)):
        return 0.0, 0.0
    share = sum(float(each @ change) for each, change in zip(forecasts, changes, strict=True)) / size
    # The periods overlap, and each level has its own error, which about doubles that of the share.
    is_whole = share > 0.5 and share + 2 * (2 * noise / math.sqrt(size)) >= 1
    share = 1.0 if is_whole else max(share, 0.0)
    misses = [
        (change - share * forecast).mean() / ahead.mean()
        for ahead, forecast, change in zip(aheads, forecasts, changes, strict=True)
    ]
    return share, math.sqrt(np.square(misses).mean())
