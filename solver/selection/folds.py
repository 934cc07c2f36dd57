"""Which labels are held out, and how. A fold hides them just as they will be hidden in use."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, Longs
from solver.errors import ProblemError
from solver.graphs.distances import Distances, Ruler
from solver.graphs.graph import Graph
from solver.neighbors.graph import Around, Neighbors
from solver.problems.problem import Problem
from solver.selection import patches
from solver.selection.copies import find_copies

LEAST_LABELS_TO_SELECT = 10
_PARTS = patches.PARTS
# Folds are added until this many labels are held out, or all are.
_ENOUGH_HELD_OUT = 6000
_MANY_ROWS_PER_NODE = 2
# The final periods that are held out in turn, as shares of the labels.
_FINAL_PERIODS = ((0.9, 1.0), (0.8, 0.9), (0.7, 0.8))
_EARLIER_PERIODS = ((0.45, 0.7), (0.2, 0.45))
_LABELS_FOR_ONE_PROBE = 2000

# The rows that are kept, and those that are held out.
Mask = tuple[Flags, Flags]


class Scheme(StrEnum):
    new_nodes = "new_nodes"
    hidden_labels = "hidden_labels"
    held_out_rows = "held_out_rows"


class Holdout(NamedTuple):
    """By default, held-out rows lie as far from the other labels as the nodes without a label do."""

    # For each labeled row. Rows of one group share a fold; with times, the final periods are held out.
    groups: Longs | None = None
    times: Floats | None = None
    is_random: bool = False
    # The node of each unlabeled row.
    unlabeled: Ints | None = None


class Split(NamedTuple):
    """Rows to fit and rows to score. With `around`, the latter's nodes are not in `graph`."""

    graph: Graph
    kept: Longs
    held: Longs
    around: Around | None = None


class Folding:
    """`kind` is `random`, `patches`, `group` or `time`.

    `masks` has the rows that each fold keeps and holds out. A search uses the first `n_searched`, and trees
    learn from all. The last are `probes`, which hold out whole patches where the others do not, to show how
    errors grow with the distance.
    """

    def __init__(
        self,
        problem: Problem,
        values: Floats | None,
        neighbors: Neighbors | None,
        holdout: Holdout,
        *,
        sqrt_weights: bool = False,
        seed: int = 0,
    ) -> None:
        self._problem, self._neighbors, self._power = problem, neighbors, 0.5 if sqrt_weights else 1.0
        self._node, self._random = problem.rows.node, np.random.default_rng(seed)
        if (n_rows := len(self._node)) < LEAST_LABELS_TO_SELECT:
            raise ProblemError(
                f"Choosing lambda needs {LEAST_LABELS_TO_SELECT} labeled rows; there are {n_rows}."
            )
        self.ruler = Ruler.of(problem.graph, neighbors.falloff.decay if neighbors else None)
        self._site = self._node if neighbors is None else neighbors.sites()[self._node]
        _, first, site = np.unique(self._site, return_index=True, return_inverse=True)
        # One node stands for all at its site, so that no patch parts them.
        self._anchor = self._node[first[site]]
        self._original = find_copies(problem.rows, values, self._site)
        self.n_copies = n_rows - len(np.unique(self._original))
        self.kind, masks, self.n_searched = self._hold_out(holdout)
        self.scheme = self._scheme_of(*masks[0])
        # The folds that keep enough rows to score a model.
        self.n_scored = self.n_searched if self.kind == "time" else len(masks)
        self.masks = [*masks, *((~held, held) for held in self._probes())]
        self.probes = range(len(masks), len(self.masks))
        self.reported = [*range(self.n_searched), *self.probes]

    def _hold_out(self, holdout: Holdout) -> tuple[str, list[Mask], int]:
        if holdout.times is not None:
            if not (final := _periods(holdout.times, _FINAL_PERIODS)):
                raise ProblemError("Holding out the final periods needs labels at two times or more.")
            earlier = [
                each for each in _periods(holdout.times, _EARLIER_PERIODS) if (each[1] <= final[-1][0]).all()
            ]
            return "time", final + earlier, len(final)
        if holdout.groups is not None:
            if len(np.unique(holdout.groups)) < 2:
                raise ProblemError("Holding out groups needs labels in two groups or more.")
            return "group", *self._in_turn(patches.deal(holdout.groups, self._random))
        is_labeled = np.bincount(self._node, minlength=self._problem.graph.n_nodes) > 0
        unlabeled = np.flatnonzero(~is_labeled) if holdout.unlabeled is None else holdout.unlabeled
        if self._scores_known_nodes(is_labeled, holdout):
            return "random", *self._in_turn(patches.deal(self._original, self._random))
        units = next(
            each
            for each in (self._site, self._node, np.arange(len(self._node)))
            if len(np.unique(each)) >= _PARTS
        )
        part = patches.deal(units, self._random)
        if not holdout.is_random and patches.are_enough(unlabeled, self._node):
            distances = Distances(self._problem.graph, self.ruler)
            matched = patches.like_unlabeled(distances, self._anchor, part, unlabeled, self._random)
            if matched is not None:
                # The rows of a patch err alike, so it takes more of them to tell the error.
                return "patches", *self._in_turn(matched, 2 * _ENOUGH_HELD_OUT)
        return "random", *self._in_turn(part)

    def _scores_known_nodes(self, is_labeled: Flags, holdout: Holdout) -> bool:
        """A graph is built from places to score new ones, unless the unlabeled rows say otherwise."""
        n_labeled, n_distinct = int(is_labeled.sum()), len(self._node) - self.n_copies
        if n_distinct < max(_MANY_ROWS_PER_NODE * n_labeled, _PARTS):
            return False
        if holdout.is_random or n_labeled < LEAST_LABELS_TO_SELECT:
            return True
        if holdout.unlabeled is not None and len(holdout.unlabeled):
            return bool(is_labeled[holdout.unlabeled].mean() >= 0.5)
        return self._neighbors is None

    def _in_turn(self, part: Longs, enough: int = _ENOUGH_HELD_OUT) -> tuple[list[Mask], int]:
        masks = [(part != number, part == number) for number in range(int(part.max()) + 1)]
        return masks, min(math.ceil(_PARTS * enough / len(part)), len(masks))

    def _scheme_of(self, kept: Flags, held: Flags) -> Scheme:
        if np.isin(self._node[held], self._node[kept]).mean() >= 0.5:
            return Scheme.held_out_rows
        stay_in_graph = self._neighbors is None or self.kind == "patches"
        return Scheme.hidden_labels if stay_in_graph else Scheme.new_nodes

    def _probes(self) -> Iterator[Flags]:
        if self.scheme is Scheme.new_nodes and not self._problem.loss.is_classifier:
            distances = Distances(self._problem.graph, self.ruler)
            for _ in range(1 if len(self._node) >= _LABELS_FOR_ONE_PROBE else 2):
                held = patches.of_mixed_sizes(distances, self._anchor, self._random)
                if 0 < held.mean() < 0.5:
                    yield held

    def split(self, number: int) -> Split:
        kept, held = self.masks[number]
        split = Split(self._problem.graph, np.flatnonzero(kept), np.flatnonzero(held))
        if self.scheme is not Scheme.new_nodes or self._neighbors is None:
            return split
        stays = np.ones(split.graph.n_nodes, np.bool_)
        stays[self._node[~kept]], stays[self._node[kept]] = False, True
        graph, (indptr, nearest, weights) = self._neighbors.without(~stays, self._node[held])
        graph = Graph(graph.n_nodes, graph.source, graph.target, graph.weight**self._power)
        return split._replace(graph=graph, around=(indptr, nearest, weights**self._power))


def _periods(times: Floats, periods: tuple[tuple[float, float], ...]) -> list[Mask]:
    """Each is predicted from the rows before it. A row without a time counts as early."""
    times = np.nan_to_num(times, nan=-np.inf)
    ordered = np.append(np.sort(times), np.inf)
    # Many rows may share a time, and the earliest are always needed for fitting.
    first = ordered[ordered > ordered[0]][0]
    masks = []
    for shares in periods:
        start, end = (max(ordered[int(share * len(times))], first) for share in shares)
        if (held := (times >= start) & (times < end)).any():
            masks.append((times < start, held))
    return masks
