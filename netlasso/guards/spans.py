"""The range that the labels cover in each column, and what becomes of a value beyond it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from netlasso.design.columns import UNSEEN
from netlasso.guards.flags import Bits, Flag
from solver.arrays import Floats, Longs

# Beyond so many spans, a row is no more doubtful than there.
_DOUBT_SPANS = 6.0


class End(BaseModel):
    """Slopes are in linear predictions per unit outward, and there is one for each output."""

    value: float
    # How far beyond `value` a prediction still changes.
    reach: float
    # What goes on in place of a shared column's effects. Another column keeps its nodes' slopes.
    slope: list[float] | None
    # The standard error of the slope that goes on.
    doubt: list[float]


class Span(BaseModel):
    column: int
    low: End
    high: End
    # Whether a slope is one of the target itself, where the logarithm of that is fitted.
    levels_off: bool


class Guarded(NamedTuple):
    """What to score in place of the values, what to add to that, and the standard error that this brings."""

    values: Floats
    # By the place of its column.
    extensions: dict[int, Floats]
    drift: Floats | float
    flags: Bits


class Spans(BaseModel):
    model_config = ConfigDict(frozen=True)

    spans: list[Span] = []
    category_columns: list[int] = []

    def guard(self, values: Floats) -> Guarded:
        columns, low, high, categories = self._arrays
        cells = values.take(columns, axis=1)
        outside = (cells < low) | (cells > high)
        flags = Flag.outside_range.where(np.asarray(outside.any(axis=1)))
        flags |= Flag.unseen_category.where((values.take(categories, axis=1) == UNSEEN).any(axis=1))
        passed = [self.spans[place] for place in np.flatnonzero(outside.any(axis=0))]
        values = values.copy() if passed else values
        extensions: dict[int, Floats] = {}
        drift: Floats | float = 0.0
        for span in passed:
            for end, outward in ((span.low, -1), (span.high, 1)):
                beyond = np.fmax(outward * (values[:, [span.column]] - end.value), 0.0)
                counted = np.minimum(beyond, end.reach)
                if end.slope is not None:
                    change = counted * end.slope
                    change = np.sign(change) * np.log1p(np.abs(change)) if span.levels_off else change
                    extensions[span.column] = extensions.get(span.column, 0.0) + change
                doubtful = np.minimum(beyond, _DOUBT_SPANS * (span.high.value - span.low.value))
                drift = np.hypot(drift, doubtful * end.doubt)
                last = end.value + outward * end.reach * (end.slope is None)
                values[:, span.column] = outward * np.minimum(
                    outward * values[:, span.column], outward * last
                )
        return Guarded(values, extensions, drift, flags)

    @cached_property
    def _arrays(self) -> tuple[Longs, Floats, Floats, Longs]:
        return (
            np.array([span.column for span in self.spans], np.int64),
            np.array([span.low.value for span in self.spans]),
            np.array([span.high.value for span in self.spans]),
            np.array(self.category_columns, np.int64),
        )
