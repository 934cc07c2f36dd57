"""What a kind of graph provides.

A node's *place* is what the kind reads of its columns, as numbers, with NaN for an empty cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple, Protocol

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from netlasso.tables.table import Table

# The processes that read uploaded edges can do without the solver.
if TYPE_CHECKING:
    import solver
    from netlasso.design.columns import Column
    from netlasso.spec import IdMatch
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

    @classmethod
    def summed(cls, n_nodes: int, layers: Sequence[Edges], weights: Sequence[float]) -> Edges:
        """The layers may list their ends in any order."""
        one, other, _ = (np.concatenate(each).astype(np.int64) for each in zip(*layers, strict=True))
        weight = np.concatenate([own * layer.weight for own, layer in zip(weights, layers, strict=True)])
        pairs = np.minimum(one, other) * n_nodes + np.maximum(one, other)
        pairs, pair = np.unique(pairs[weight > 0], return_inverse=True)
        source, target = (end.astype(np.int32) for end in np.divmod(pairs, n_nodes))
        return cls(source, target, np.bincount(pair, weight[weight > 0]).astype(np.float64))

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
    # The links that were added to join its pieces, if it is a kind that can be joined.
    n_bridges: int | None = None
    # Without their weights, if `edges` is a sum of such.
    layers: Sequence[Edges] = ()


class Sites(NamedTuple):
    """The nodes that a graph is built on."""

    ids: pl.Series
    places: Floats
    # shapely's, if the table has polygons.
    shapes: AnyArray | None = None

    def take(self, nodes: AnyArray) -> Sites:
        return Sites(
            self.ids.gather(nodes), self.places[nodes], None if self.shapes is None else self.shapes[nodes]
        )


class BuildOptions(NamedTuple):
    standardize: bool
    holds_out: bool = False
    joins: bool = False
    id_match: IdMatch | None = None
    threads: int = 1
    # Called now and then, and may raise.
    check: Callable[[], object] = lambda: None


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
    @property
    def is_on_globe(self) -> bool:
        """Whether its drawing is in degrees east and north."""
        return False

    @property
    def place_columns(self) -> list[str]:
        """The columns of the table that it is built from."""
        return []

    @property
    def needed_columns(self) -> list[str]:
        """Those without which a new row has no place."""
        return self.place_columns

    @property
    def n_axes(self) -> int:
        """The numbers in a place."""
        return len(self.place_columns)

    @property
    def polygon_column(self) -> str | None:
        return None

    @property
    def time_axis(self) -> int | None:
        """Where a place has its time, if the graph runs through time."""
        return None

    def column_of_axis(self, axis: int) -> int:
        """Its place among `place_columns`. A polygon gives two axes."""
        owners = [
            at for at, name in enumerate(self.place_columns) for _ in range(1 + (name == self.polygon_column))
        ]
        return owners[axis]

    @property
    def default_target(self) -> list[str] | None:
        return None

    @property
    def node_ids(self) -> pl.Series | None:
        """The nodes that it brings, sorted as text. Without any, they are the table's."""
        return None

    def learn_columns(self, table: Table) -> list[Column]:
        """How to read `place_columns`."""
        return []

    def read_places(self, table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
        return np.empty((table.n_rows, 0))

    def name_nodes(self, table: Table, columns: Sequence[Column]) -> pl.Series | None:
        """Each row's node, if its place settles that."""
        return None

    def check_sites(self, sites: Sites, id_match: IdMatch | None) -> None:
        """Refuse nodes that it cannot be built on."""
        return

    def parts(self) -> Sequence[GraphKind]:
        """The graphs within it."""
        return ()

    @property
    def layer_weights(self) -> Sequence[float | None]:
        """Of `Built.layers`. None is left to tuning, and else counts as 1."""
        return ()

    def weighted(self, weights: Sequence[float]) -> GraphKind:
        return self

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
    def build(self, sites: Sites, options: BuildOptions) -> Built: ...

    def locator(self, index: Mapping[str, AnyArray]) -> Locator | None:
        """What finds a new row's neighbors, if its place can tell them."""
        return None

    def draw(self, places: Floats) -> Drawing | None:
        """Where to show these places, if they say."""
        return None


class Recipe(GraphKind, BaseModel):
    """A graph as the spec describes it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    weight: Annotated[float, Field(ge=0, le=1e50, strict=True)] | None = Field(
        None,
        description="As a layer, or `across` series: multiplies its edges. By default tuned, else 1.",
        exclude_if=lambda value: value is None,
    )


def prefixed(prefix: str, arrays: Mapping[str, AnyArray]) -> dict[str, AnyArray]:
    """A part's `search_index` within the whole's."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, AnyArray]) -> dict[str, AnyArray]:
    return {own: array for name, array in arrays.items() if (own := name.removeprefix(f"{prefix}/")) != name}
