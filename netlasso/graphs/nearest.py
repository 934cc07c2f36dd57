"""What the graphs of nearest neighbors share. New rows find theirs just as the nodes did."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

import solver
from netlasso.design.columns import Column, read_columns
from netlasso.design.encoding import mean_and_spread
from netlasso.errors import Invalid
from netlasso.graphs.base import BuildOptions, Built, Edges, Recipe, Sites
from netlasso.tables.table import Refuse, Table
from solver.arrays import AnyArray, Flags, Floats, Ints
from solver.neighbors.metrics import METRICS, MetricName

MAX_K, MAX_PICKS = 1000, 200_000_000
# In typical distances between neighbors.
_SAME_PLACE = 0.1
# A link is too long if it is three times as long as nearly all edges, and six times a typical one.
_FAR_FACTOR, _NEARLY_ALL, _LEAST_FAR = 3.0, 0.99, 6.0
# What tuning tries, the usual values first.
_COUNTS, _DECAYS, _RANK_DECAYS = (10, 5, 20), (1.0, 2.0, 3.0), (0.0, 0.5, 1.0)

K = Annotated[
    int,
    Field(
        ge=1,
        le=MAX_K,
        strict=True,
        description="How many neighbors each node picks. Left out, it may be tuned.",
    ),
]
_Decay = Annotated[float, Field(ge=0, le=8, strict=True)]


class _Axes(NamedTuple):
    """A value is measured as `(value - center) / unit`, where `fill` stands in for an empty cell."""

    fill: Floats
    center: Floats
    unit: Floats

    @classmethod
    def learn(cls, places: Floats, standardize: bool) -> Self:
        mean, spread = np.hstack([mean_and_spread(column) for column in places.T])
        return cls(mean, mean * standardize, np.where(standardize & (spread > 0), spread, 1.0))

    def measure(self, places: Floats) -> Floats:
        """A row with no value at all stays NaN."""
        empty = np.isnan(places)
        places = np.where(empty & ~empty.all(axis=1, keepdims=True), self.fill, places)
        # A new row can lie so many spreads away that its distance would overflow.
        return np.clip((places - self.center) / self.unit, -1e120, 1e120)


@dataclass(frozen=True)
class _Locator:
    axes: _Axes
    index: solver.NeighborIndex
    k: int
    scale: float
    falloff: solver.Falloff

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        nodes, distances = self.index.query(self.axes.measure(places), self.k)
        return nodes, self.falloff.weights(distances, self.scale)

    def are_apart(self, places: Floats, others: Floats) -> Flags:
        distances = METRICS[self.index.metric].between(self.axes.measure(places), self.axes.measure(others))
        return ~(distances <= _SAME_PLACE * self.scale)


class Nearest(Recipe):
    # Whether scaling its columns apart would distort it.
    has_one_unit: ClassVar[bool] = False

    k: K = 10
    decay: Annotated[_Decay, Field(ge=0.25)] | None = Field(
        None,
        description="The power of `s / (s + distance)` in an edge's weight. By default tuned, else 1.",
        exclude_if=lambda value: value is None,
    )
    rank_decay: _Decay | None = Field(
        None,
        description="The weight is divided by the neighbor's rank to this power. By default tuned, else 0.",
        exclude_if=lambda value: value is None,
    )

    @property
    @abstractmethod
    def distance(self) -> MetricName: ...

    @property
    def falloff(self) -> solver.Falloff:
        return solver.Falloff(self.decay or 1.0, self.rank_decay or 0.0)

    @property
    def choices(self) -> tuple[Sequence[int], Sequence[solver.Falloff]]:
        decays = _DECAYS if self.decay is None else [self.decay]
        rank_decays = _RANK_DECAYS if self.rank_decay is None else [self.rank_decay]
        counts = [self.k] if "k" in self.model_fields_set else _COUNTS
        return counts, [solver.Falloff(*each) for each in product(decays, rank_decays)]

    @property
    def lowest_rank_share(self) -> float:
        return float(self.k**-self.falloff.rank_decay)

    def choosing(self, k: int, falloff: solver.Falloff) -> Self:
        return self.model_copy(update={"k": k} | ({} if falloff == self.falloff else falloff._asdict()))

    def least_weight(self, weights: Floats) -> float:
        if not len(weights) or not (lightest := np.quantile(weights, 1 - _NEARLY_ALL)):
            return 0.0
        decay = self.falloff.decay
        longest = (lightest / self.lowest_rank_share) ** (-1 / decay) - 1
        return float((1 + max(_FAR_FACTOR * longest, _LEAST_FAR)) ** -decay)

    def count_edges(self, n_nodes: int) -> int:
        if (n_picks := n_nodes * min(self.k, n_nodes)) > MAX_PICKS:
            raise Invalid(
                f"graph.k: {n_nodes:,} nodes would pick {n_picks:,} neighbors, and the limit is "
                f"{MAX_PICKS:,}. Lower it.",
                field="graph.k",
            )
        return n_picks

    def learn_columns(self, table: Table) -> list[Column]:
        for column, uses in Counter(self.place_columns).items():
            if uses > 1:
                reason = "is named twice. Name each column once"
            elif (kind := table.type_of(column)) == "empty":
                reason = "is empty, so it places no node. Name another"
            elif kind != "number":
                reason = f"holds {kind} values, and distances need numbers. Name a column of numbers"
            else:
                continue
            raise Invalid(f"graph: The column {column!r} {reason}.", field="graph", column=column)
        return [Column.of_numbers(table, name) for name in self.place_columns]

    def read_places(self, table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
        return self.check_places(read_columns(table, columns, is_new=is_new), table.refusal)

    def check_places(self, places: Floats, refuse: Refuse) -> Floats:
        """The places of some rows as the graph takes them."""
        return places

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        places, (standardize, holds_out, joins, _, threads, check) = sites.places, options
        axes = _Axes.learn(places, standardize and self.distance == "euclidean" and not self.has_one_unit)
        index = solver.NeighborIndex(axes.measure(places), self.distance, threads=threads, check=check)
        # Spare neighbors stand in for those that are held out.
        neighbors = solver.Neighbors.of(index, self.k, self.k * holds_out, threads=threads, check=check)
        neighbors = replace(neighbors, falloff=self.falloff)
        neighbors = neighbors.joined(check) if joins else neighbors
        graph, n_bridges = neighbors.graph(), neighbors.bridges.n_edges if neighbors.bridges else 0
        arrays = index.to_arrays() | axes._asdict() | {"scale": np.array([neighbors.scale])}
        return Built(Edges(graph.source, graph.target, graph.weight), neighbors, arrays, n_bridges)

    def locator(self, index: Mapping[str, AnyArray]) -> _Locator:
        axes = _Axes(*(index[name] for name in _Axes._fields))
        return _Locator(
            axes,
            solver.NeighborIndex.from_arrays(index, self.distance),
            self.k,
            index["scale"].item(),
            self.falloff,
        )
