"""Several graphs over the same nodes. Their edges add up, and their places stand side by side."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, NamedTuple, Self, get_args

import numpy as np
import polars as pl
from pydantic import BeforeValidator, ConfigDict, Field, RootModel, model_validator

from netlasso.design.columns import Column
from netlasso.graphs.base import (
    BuildOptions,
    Built,
    Drawing,
    Edges,
    GraphKind,
    Locator,
    Recipe,
    Sites,
    prefixed,
    under,
)
from netlasso.graphs.recipes import Simple, as_part
from netlasso.graphs.time import Time
from netlasso.spec import IdMatch
from netlasso.tables.table import Table
from solver.arrays import AnyArray, Flags, Floats, Ints

MAX_LAYERS = 20
_Layer = Annotated[Simple | Time, BeforeValidator(partial(as_part, get_args(Simple | Time)))]


class _Locator(NamedTuple):
    layers: tuple[tuple[Locator, slice, float], ...]

    @property
    def k(self) -> int:
        return sum(locator.k for locator, _, _ in self.layers)

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        found = [(*locator.around(places[:, axes]), weight) for locator, axes, weight in self.layers]
        return np.hstack([nodes for nodes, _, _ in found]), np.hstack(
            [own * weight for _, own, weight in found]
        )

    def are_apart(self, places: Floats, others: Floats) -> Flags:
        apart = [locator.are_apart(places[:, axes], others[:, axes]) for locator, axes, _ in self.layers]
        return np.asarray(np.any(apart, axis=0))


class Layers(GraphKind, RootModel[Annotated[list[_Layer], Field(min_length=1, max_length=MAX_LAYERS)]]):
    """Graphs over the same nodes, each with a `weight`."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if any(layer.parts() for layer in self.root):
            raise ValueError("A layer cannot have `across`. List that graph as another layer, or use no list")
        if len({layer.polygon_column for layer in self.root} - {None}) > 1:
            raise ValueError("The layers may name only one column of polygons")
        if all(layer.weight == 0 for layer in self.root):
            raise ValueError("Give a layer a weight above 0")
        return self

    def _with_axes(self) -> Iterator[tuple[Recipe, slice]]:
        first = 0
        for layer in self.root:
            yield layer, slice(first, first := first + layer.n_axes)

    @property
    def place_columns(self) -> list[str]:
        return [name for layer in self.root for name in layer.place_columns]

    @property
    def n_axes(self) -> int:
        return sum(layer.n_axes for layer in self.root)

    @property
    def polygon_column(self) -> str | None:
        return next(filter(None, (layer.polygon_column for layer in self.root)), None)

    @property
    def time_axis(self) -> int | None:
        return next((axes.start for layer, axes in self._with_axes() if layer.time_axis is not None), None)

    @property
    def is_on_globe(self) -> bool:
        return any(layer.is_on_globe for layer in self.root)

    @property
    def node_ids(self) -> pl.Series | None:
        given = [ids for layer in self.root if (ids := layer.node_ids) is not None]
        return pl.concat(given).unique().sort() if given else None

    @property
    def layer_weights(self) -> Sequence[float | None]:
        return [layer.weight for layer in self.root]

    def weighted(self, weights: Sequence[float]) -> Layers:
        return Layers(
            [each.model_copy(update={"weight": own}) for each, own in zip(self.root, weights, strict=True)]
        )

    def parts(self) -> Sequence[GraphKind]:
        return self.root

    def learn_columns(self, table: Table) -> list[Column]:
        return [column for layer in self.root for column in layer.learn_columns(table)]

    def read_places(self, table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
        waiting = iter(columns)
        own = ([next(waiting) for _ in layer.place_columns] for layer in self.root)
        return np.hstack([layer.read_places(table, next(own), is_new=is_new) for layer in self.root])

    def without_placeholders(self, places: Floats) -> Floats:
        return np.hstack([layer.without_placeholders(places[:, axes]) for layer, axes in self._with_axes()])

    def check_sites(self, sites: Sites, id_match: IdMatch | None) -> None:
        for layer, axes in self._with_axes():
            layer.check_sites(sites._replace(places=sites.places[:, axes]), id_match)

    def count_edges(self, n_nodes: int) -> int:
        return sum(layer.count_edges(n_nodes) for layer in self.root)

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        layers: list[Edges] = []
        index: dict[str, AnyArray] = {}
        for number, (layer, axes) in enumerate(self._with_axes()):
            built = layer.build(
                sites._replace(places=sites.places[:, axes]), options._replace(holds_out=False)
            )
            layers.append(built.edges)
            index |= prefixed(str(number), built.search_index)
        return Built(Edges.summed(len(sites.ids), layers, self._weights()), None, index, None, layers)

    def locator(self, index: Mapping[str, AnyArray]) -> _Locator | None:
        found = tuple(
            (locator, axes, weight)
            for number, ((layer, axes), weight) in enumerate(
                zip(self._with_axes(), self._weights(), strict=True)
            )
            if (locator := layer.locator(under(str(number), index)))
        )
        return _Locator(found) if found else None

    def draw(self, places: Floats) -> Drawing | None:
        on_globe_first = sorted(self._with_axes(), key=lambda each: not each[0].is_on_globe)
        return next(filter(None, (layer.draw(places[:, axes]) for layer, axes in on_globe_first)), None)

    def _weights(self) -> list[float]:
        return [1.0 if weight is None else weight for weight in self.layer_weights]
