"""The descents on all labels and on each fold, and the count that held-out labels support."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, Longs, group_sums
from solver.cancellation import Check
from solver.regions.descent import Descent, Territory, patch_size
from solver.regions.labels import Labels, solve_moments

# The most regions that are tried, unless a count is given. Up to the first, every count is.
_MOST_ON_A_MAP, _MOST_ON_CHAINS = 50, 10_000
_PARTS, _ENOUGH_HELD_OUT, _FEW_ROWS, _MANY_ROWS = 5, 10_000, 2000, 50_000
# By how many standard errors a count may trail the best. A chain has far more counts to be lucky at.
_ERRORS_ON_A_MAP, _ERRORS_ON_CHAINS, _HOPELESS_ERRORS = 0.5, 1.0, 8.0
# Held-out errors are compared in this many random batches.
_BATCHES = 2000
_FINAL_ROUNDS = 3
# An error counts by its logarithm beyond so many usual ones.
_TAMING, _ROUNDING = 1.5, 1e-6


class Fold(NamedTuple):
    descent: Descent
    held: Labels
    rows: Longs

    @classmethod
    def of(cls, territory: Territory, labels: Labels, is_held: Flags, check: Check) -> Fold:
        descent = Descent(territory, labels.take(~is_held), check)
        return cls(descent, labels.take(is_held).beyond(descent.overall), np.flatnonzero(is_held))

    def errors(self) -> Floats:
        groups = self.descent.groups
        return self.held.errors(solve_moments(groups.moments, 0.0), groups.of_nodes())


class Search:
    """Rows of one of `units` are held out together."""

    def __init__(
        self, territory: Territory, labels: Labels, units: Ints, count: int | None, seed: int, check: Check
    ) -> None:
        self._territory, self._labels, self._is_given = territory, labels, count is not None
        self._fewest = max(count or 1, territory.n_components)
        usual = _MOST_ON_CHAINS if territory.is_chain else _MOST_ON_A_MAP
        self.most = 3 * self._fewest if self._is_given else max(2 * self._fewest, usual)
        unit = np.unique(units, return_inverse=True)[1]
        unit = unit if unit.max() + 1 >= _PARTS else np.arange(len(units))
        self._batch = np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % _BATCHES
        self.whole = Descent(territory, labels, check)
        self.folds = [
            Fold.of(territory, labels, held, check) for held in self._parts() if 0 < held.mean() < 1
        ]
        self._held_batch = self._batch[
            np.concatenate([np.empty(0, int), *(fold.rows for fold in self.folds)])
        ]
        # At each count: the sum of the held-out errors, and their tamed sums in batches.
        self.errors: dict[int, float] = {}
        self._tamed: dict[int, Floats] = {}
        self._usual_error = 0.0

    def run(self, threads: Executor) -> int:
        """Leaves every descent at the count that it returns."""
        descents, kept = [self.whole, *(fold.descent for fold in self.folds)], {}

        def each(act: Callable[..., None], *arguments: object, **options: object) -> None:
            list(threads.map(lambda descent: act(descent, *arguments, **options), descents))

        size = patch_size(self._territory, self._labels, self._fewest)
        each(Descent.start, *self._territory.patches(size), self._fewest)
        count: int | None = min(self.most, max(self._fewest, len(self.whole.groups) * 2 // 3))
        while count:
            fewest = min(count, max(self._fewest, _MOST_ON_A_MAP))
            each(Descent.descend_to, count, fewest, is_hopeless=self._is_hopeless())
            kept[count] = [descent.groups for descent in descents]
            self._score(count)
            count = self._after(count)
        margin = _ERRORS_ON_CHAINS if self._territory.is_chain else _ERRORS_ON_A_MAP
        chosen = min(at for at in kept if self._is_given or not self._is_worse(at, margin))
        for descent, groups in zip(descents, kept[chosen], strict=True):
            descent.groups = groups
        each(Descent.polish, chosen, _FINAL_ROUNDS)
        return chosen

    def _score(self, count: int) -> None:
        """Counts are compared on tamed errors: the few rows on the wrong side of a boundary are noise."""
        errors = np.concatenate([[], *(fold.errors() for fold in self.folds)])
        self.errors[count] = float(errors.sum())
        self._usual_error = (
            self._usual_error
            or max(self.errors[count], _ROUNDING * self.whole.total_loss) / max(len(errors), 1)
            or 1.0
        )
        self._tamed[count] = group_sums(
            np.log1p(errors / (_TAMING * self._usual_error)), self._held_batch, _BATCHES
        )

    def _parts(self) -> list[Flags]:
        """A break is told by the few rows beside it, so on a chain all are held out in turn."""
        n_rows, needs_all = len(self._batch), self._territory.is_chain and not self._is_given
        # With few labels, a fold needs nearly all of them to find a faint boundary.
        is_scarce = n_rows <= _FEW_ROWS and not self._is_given
        n_parts = 2 if needs_all and n_rows > _MANY_ROWS else 2 * _PARTS if is_scarce else _PARTS
        n_used = n_parts if needs_all else min(n_parts, math.ceil(n_parts * _ENOUGH_HELD_OUT / n_rows))
        return [self._batch % n_parts == part for part in range(n_used)]

    def _after(self, count: int) -> int | None:
        if count <= self._fewest:
            return None
        if self._is_given or (self._is_hopeless() and len(self._batch) > _MANY_ROWS):
            return max(self._fewest, count * 2 // 3)
        if count <= _MOST_ON_A_MAP or len(self.whole.groups) <= self._fewest:
            return count - 1
        return max(min(count - 1, self.whole.next_count(self._fewest)), _MOST_ON_A_MAP, self._fewest)

    def _is_hopeless(self) -> bool:
        """Whether so few regions are far worse than more, and fewer can only be worse still."""
        return bool(self.errors) and not self._is_given and self._is_worse(min(self.errors), _HOPELESS_ERRORS)

    def _is_worse(self, count: int, standard_errors: float) -> bool:
        excess = self._tamed[count] - min(self._tamed.values(), key=np.sum)
        return bool(excess.sum() > standard_errors * np.linalg.norm(excess) + _ROUNDING)
