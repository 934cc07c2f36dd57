"""What a kind of graph provides.

A node's *place* is its row of the kind's `columns`, with NaN for an empty cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import numpy as np
import polars as pl

from netlasso.tables.table import Refuse

# The processes that read uploaded edges can do without the solver.
if TYPE_CHECKING:
    import solver
    from solver.arrays import AnyArray, Flags, Floats, Ints
    from solver.neighbors.metrics import MetricName


class Edges(NamedTuple):
    """Each pair once, in order, lower end first. The ends index the graph's own nodes."""

    source: Ints
    target: Ints
    weight: Floats

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Edges:
        return cls(*(frame[name].to_numpy(writable=True) for name in cls._fields))

    @classmethod
    def none(cls) -> Edges:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    def among(self, in_graph: Flags) -> Edges:
        """With ends that index a longer list of nodes, of which the graph's are some."""
        if in_graph.all():
            return self
        positions = np.flatnonzero(in_graph).astype(np.int32)
        return Edges(positions[self.source], positions[self.target], self.weight)

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame(self._asdict())


class Built(NamedTuple):
    edges: Edges
    # With these, held-out nodes leave the graph and are scored as new ones. Without, their labels are hidden.
    neighbors: solver.Neighbors | None = None
    # Flat arrays that the model keeps for `GraphKind.locator`.
    search_index: Mapping[str, AnyArray] = {}


class Locator(Protocol):
    @property
    def k(self) -> int:
        """How many neighbors a new row gets."""

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        """A row of nodes and one of weights for each place. Those of a place that is nowhere weigh 0."""

    def are_apart(self, places: Floats, others: Floats) -> Flags:
        """Row by row, whether they differ by more than rounding. Nowhere is apart from anywhere."""


class Drawing(NamedTuple):
    kind: str
    xy: Floats


class GraphKind(ABC):
    # Whether its drawing is in degrees east and north.
    is_on_globe: ClassVar[bool] = False

    @property
    def place_columns(self) -> list[str]:
        """The columns of the table that it is built from."""
        return []

    @property
    def default_target(self) -> list[str] | None:
        return None

    @property
    def node_ids(self) -> pl.Series | None:
        """The nodes that it brings, sorted as text. Without any, they are the table's."""
        return None

    def check_places(self, places: Floats, refuse: Refuse) -> Floats:
        """The places of some rows as the graph takes them."""
        return places

    def without_placeholders(self, places: Floats) -> Floats:
        """The nodes' places, with NaN for any that only stand in for a missing one."""
        return places

    def tuned(self, places: Floats, labels: Floats, are_classes: bool) -> GraphKind:
        """The kind that suits these labels, of which there is one for each place."""
        return self

    @property
    def falloff(self) -> solver.Falloff | None:
        """How its weights follow from distances, if they do."""
        return None

    @property
    def map_metric(self) -> MetricName | None:
        """None unless its places are points on a map."""
        return None

    @property
    def choices(self) -> tuple[Sequence[int], Sequence[solver.Falloff]]:
        """The counts of neighbors and the falloffs that it leaves to tuning, the usual ones first."""
        return (), ()

    @property
    def lowest_rank_share(self) -> float:
        """What is left of a weight at the last rank."""
        return 1.0

    def choosing(self, k: int, falloff: solver.Falloff) -> GraphKind:
        return self

    def least_weight(self, weights: Floats) -> float:
        """Given those of its edges. A lighter link to the nearest node says nothing about a row."""
        return 0.0

    @abstractmethod
    def count_edges(self, n_nodes: int) -> int:
        """At most, before it is built. Too many are refused."""

    @abstractmethod
    def build(
        self,
        places: Floats,
        *,
        standardize: bool,
        holds_out: bool,
        joins: bool,
        threads: int,
        check: Callable[[], object],
    ) -> Built:
        """`check` is called now and then, and may raise."""

    def locator(self, index: Mapping[str, AnyArray]) -> Locator | None:
        """What finds a new row's neighbors, if its place can tell them."""
        return None

    def draw(self, places: Floats) -> Drawing | None:
        """Where to show these places, if they say."""
        return None
