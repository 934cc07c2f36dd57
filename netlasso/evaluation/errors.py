"""Each row's errors, and their averages. Comparing jobs needs no solver, so neither does this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netlasso.evaluation.schemas import Errors
from netlasso.report import finite

type Floats = NDArray[np.float64]


class ErrorArrays(NamedTuple):
    """A number per row, as in `RowErrors`. NaN where it does not apply."""

    score: Floats
    weight: Floats
    exposure: Floats
    absolute_error: Floats
    percentage_error: Floats

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> ErrorArrays:
        return ErrorArrays(*(each[rows] for each in self))

    def mean(self, values: Floats) -> float | None:
        known = ~np.isnan(values)
        return finite(float(np.average(values[known], weights=self.weight[known]))) if known.any() else None

    def mean_score(self) -> tuple[float | None, float | None]:
        """Per unit of exposure, as a fit's validation has it, and its standard error."""
        if not (n_rows := len(self.score)):
            return None, None
        shares = self.weight / (self.weight @ self.exposure)
        with np.errstate(all="ignore"):
            mean = shares @ self.score
            variance = np.square(shares * (self.score - mean * self.exposure)).sum() * n_rows / (n_rows - 1)
        return finite(float(mean)), finite(float(np.sqrt(variance))) if n_rows > 1 else None

    def errors(self, are_classes: bool) -> Errors:
        mean, found = (
            self.mean(self.absolute_error),
            Errors(n_rows=len(self.score), score=self.mean_score()[0]),
        )
        if are_classes:
            found.accuracy = None if mean is None else 1 - mean
        else:
            found.mean_absolute_error = mean
            found.median_absolute_percentage_error = _median(self.percentage_error, self.weight)
        return found


def _median(values: Floats, weights: Floats) -> float | None:
    """Halfway between the two middle values, where the weights leave two."""
    if not (known := ~np.isnan(values)).any():
        return None
    low, high = (
        sign * np.quantile(sign * values[known], 0.5, weights=weights[known], method="inverted_cdf")
        for sign in (1, -1)
    )
    return finite(float(low + high) / 2)
