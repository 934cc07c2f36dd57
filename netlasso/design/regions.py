"""A model's regions, and the features that they regress on."""

from typing import NamedTuple

import numpy as np

from netlasso.design.encoding import INTERCEPT, Encoding
from netlasso.spec import ResolvedSpec
from solver.arrays import AnyArray, Floats, Ints

NO_REGION = -1


class FoundRegions(NamedTuple):
    of_nodes: Ints
    # A row per region, in the user's units.
    coefficients: Floats
    standard_errors: Floats
    scores: Floats

    def renumbered(self, numbers: AnyArray) -> FoundRegions:
        """Region `r` becomes `numbers[r]`."""
        order = np.argsort(numbers)
        of_nodes = np.append(numbers, NO_REGION).astype(np.int32)[self.of_nodes]
        return FoundRegions(of_nodes, *(each[order] for each in self[1:]))

    def spans(self, times: Floats) -> tuple[Floats, Floats]:
        """Each region's first and last time, given the nodes'."""
        first, last = np.full((2, len(self.scores) + 1), np.nan)
        np.fmin.at(first, self.of_nodes, times)
        np.fmax.at(last, self.of_nodes, times)
        return first[:-1], last[:-1]

    def in_order_of(self, times: Floats) -> FoundRegions:
        return self.renumbered(np.argsort(self.spans(times)[0], kind="stable").argsort())

    def like(self, earlier: Ints) -> FoundRegions:
        """Each takes the number of the earlier region that it overlaps most, the largest overlaps first."""
        count = len(self.scores)
        both = (self.of_nodes != NO_REGION) & (earlier != NO_REGION) & (earlier < count)
        pairs, sizes = np.unique(
            self.of_nodes[both].astype(np.int64) * count + earlier[both], return_counts=True
        )
        numbers, is_free = np.full(count, NO_REGION), np.ones(count, np.bool_)
        for own, number in zip(*np.divmod(pairs[np.argsort(-sizes, kind="stable")], count), strict=True):
            if numbers[own] == NO_REGION and is_free[number]:
                numbers[own], is_free[number] = number, False
        numbers[numbers == NO_REGION] = np.flatnonzero(is_free)
        return self.renumbered(numbers)


def regressors(spec: ResolvedSpec, encoding: Encoding) -> list[int]:
    """Places among the encoding's features. Other categories are compared with a column's commonest."""
    names = {
        name
        for column in encoding.feature_columns
        if column.name in (spec.region_features or ())
        for name in column.features[column.is_one_hot :]
    }
    return [place for place, name in enumerate(encoding.features) if name in names]


def coefficient_keys(spec: ResolvedSpec, encoding: Encoding) -> list[str]:
    if encoding.target_keys is not None and not encoding.features:
        return encoding.target_keys
    return [*(encoding.features[place] for place in regressors(spec, encoding)), INTERCEPT]
