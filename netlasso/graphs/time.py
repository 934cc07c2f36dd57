"""Chains through time. A place is a time, then a number for the series, then the place `across`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from netlasso.design import node_ids
from netlasso.design.columns import Column, read_columns
from netlasso.design.design import read_ids
from netlasso.errors import Invalid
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
from netlasso.graphs.recipes import Across
from netlasso.spec import IdMatch
from netlasso.tables import dates, numbers
from netlasso.tables.table import Table
from solver.arrays import AnyArray, Flags, Floats, Ints

_ACROSS = "across"


@dataclass(frozen=True)
class _Locator:
    # Of each node, as series + i time, which sort by series and then by time.
    keys: AnyArray
    nodes: Ints
    across: Locator | None
    # The number of each of the nodes `across`.
    series: Floats
    has_series: bool

    @property
    def k(self) -> int:
        return 2 + (self.across.k if self.across else 0)

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        """The series' nodes before and after. A new series draws on those near it."""
        time, series = places[:, :1], places[:, 1:2] if self.has_series else np.zeros((len(places), 1))
        nodes, weights = self._beside(series, time)
        nodes, weights = nodes[:, :, 0].T, weights[:, :, 0].T
        if self.across is None:
            return nodes, weights
        near, closeness = self.across.around(places[:, 2:])
        theirs, shares = self._beside(self.series[near], time)
        closeness = closeness * shares.any(axis=0) * ~weights.any(axis=1, keepdims=True)
        return np.hstack([nodes, np.where(shares[0] >= shares[1], *theirs)]), np.hstack([weights, closeness])

    def _beside(self, series: Floats, time: Floats) -> tuple[Ints, Floats]:
        after = self.keys.searchsorted(series + 1j * time, "right")
        at = np.array([after - 1, after])
        keys = self.keys.take(at, mode="clip")
        exists = (at >= 0) & (at < len(self.keys)) & (keys.real == series) & ~np.isnan(time)
        apart = np.abs(keys.imag - time)
        with np.errstate(invalid="ignore"):
            weights = np.where(exists.all(axis=0), apart[::-1] / apart.sum(axis=0), exists)
        return self.nodes.take(at, mode="clip"), weights

    def are_apart(self, places: Floats, others: Floats) -> Flags:
        own = slice(1 + self.has_series)
        return np.asarray((places[:, own] != others[:, own]).any(axis=1))


class Time(Recipe):
    """A chain in the order of time, or one for each series. Rows of one series and time are one node."""

    time: str = Field(description="A column of dates or numbers.")
    series: str | None = Field(None, description="A column of ids.", exclude_if=lambda value: value is None)
    across: Across | None = Field(
        None,
        description="A graph among the series, repeated at each time.",
        exclude_if=lambda value: value is None,
    )

    @model_validator(mode="after")
    def _has_series(self) -> Self:
        if self.across is not None and self.series is None:
            raise ValueError("`across` joins series, so name their column in `series`")
        return self

    @property
    def needed_columns(self) -> list[str]:
        return [self.time] if self.series is None else [self.time, self.series]

    @property
    def place_columns(self) -> list[str]:
        return self.needed_columns + (self.across.place_columns if self.across else [])

    @property
    def n_axes(self) -> int:
        return len(self.needed_columns) + (self.across.n_axes if self.across else 0)

    @property
    def polygon_column(self) -> str | None:
        return self.across.polygon_column if self.across else None

    @property
    def time_axis(self) -> int:
        return 0

    @property
    def is_on_globe(self) -> bool:
        return self.across is not None and self.across.is_on_globe

    @property
    def layer_weights(self) -> Sequence[float | None]:
        return (1.0, self.across.weight) if self.across else ()

    def weighted(self, weights: Sequence[float]) -> Self:
        assert self.across is not None
        return self.model_copy(update={_ACROSS: self.across.model_copy(update={"weight": weights[1]})})

    def parts(self) -> Sequence[GraphKind]:
        return [self.across] if self.across else []

    def learn_columns(self, table: Table) -> list[Column]:
        if (kind := table.type_of(self.time)) not in ("date", "number") or self.time == self.series:
            reason = (
                f"holds {kind} values. Name a column of dates or numbers as `time`, and another as `series`"
            )
            raise Invalid(f"graph: The column {self.time!r} {reason}.", field="graph", column=self.time)
        time = Column.learn(table, self.time, np.ones(table.n_rows, np.bool_), is_categorical=False)
        series = [Column(self.series, "category")] if self.series else []
        return [time, *series, *(self.across.learn_columns(table) if self.across else [])]

    def read_places(self, table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
        blocks = [read_columns(table, columns[:1], is_new=is_new)]
        if not is_new:
            table.refuse_cells(
                self.time, pl.Series(np.isnan(blocks[0][:, 0])), lambda _: "The time is empty. Fill it in."
            )
        if self.series:
            blocks.append(
                _numbered(table.text(self.series) if is_new else read_ids(table, self.series))[:, None]
            )
        if self.across and is_new and not set(self.across.place_columns) <= set(table.columns):
            blocks.append(np.full((table.n_rows, self.across.n_axes), np.nan))
        elif self.across:
            blocks.append(self.across.read_places(table, columns[2:], is_new=is_new))
        return np.hstack(blocks)

    def name_nodes(self, table: Table, columns: Sequence[Column]) -> pl.Series:
        times = spelled(read_columns(table, columns[:1], is_new=True)[:, 0], columns[0])
        return table.text(self.series) + "@" + times if self.series else times

    def check_sites(self, sites: Sites, id_match: IdMatch | None) -> None:
        if self.across:
            self.across.check_sites(self._series_of(sites, self.across)[0], id_match)

    def count_edges(self, n_nodes: int) -> int:
        return n_nodes + (self.across.count_edges(n_nodes) if self.across else 0)

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        time, n_nodes = sites.places[:, 0], len(sites.places)
        series = sites.places[:, 1] if self.series else np.zeros(n_nodes)
        # As a layer it may have nodes at one time, whose order must not be the table's.
        order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(time + series)))
        order = order[np.lexsort((time[order], series[order]))].astype(np.int32)
        goes_on = series[order[1:]] == series[order[:-1]]
        layers = [Edges(order[:-1][goes_on], order[1:][goes_on], np.ones(goes_on.sum()))]
        index = {"nodes": order, "series": series[order], "times": time[order]}
        if self.across:
            of_series, member = self._series_of(sites, self.across)
            among = self.across.build(of_series, options._replace(holds_out=False))
            layers.append(_at_each_time(among.edges, member, time))
            index |= prefixed(_ACROSS, among.search_index) | {"numbers": _numbered(of_series.ids)}
        weights = [1.0 if each is None else each for each in self.layer_weights or [1.0]]
        return Built(Edges.summed(n_nodes, layers, weights), None, index, None, layers)

    def _series_of(self, sites: Sites, across: GraphKind) -> tuple[Sites, AnyArray]:
        """The series as sites, each where its first node with a place is; and the series of each node."""
        names = series_of(sites.ids)
        ids, places = names.unique().sort(), sites.places[:, 2:]
        member = node_ids.locate(names, ids)
        placed_first = np.argsort(np.isnan(places).any(axis=1), kind="stable")
        first = sites.take(placed_first[np.unique(member[placed_first], return_index=True)[1]])
        return Sites(ids, across.without_placeholders(first.places[:, 2:]), first.shapes), member

    def locator(self, index: Mapping[str, AnyArray]) -> _Locator:
        across = self.across.locator(under(_ACROSS, index)) if self.across else None
        keys = index["series"] + 1j * index["times"]
        return _Locator(
            keys, index["nodes"], across, index.get("numbers", np.empty(0)), self.series is not None
        )

    def draw(self, places: Floats) -> Drawing | None:
        return self.across.draw(places[:, 2:]) if self.across else None


def series_of(ids: pl.Series) -> pl.Series:
    return ids.str.replace(r"@[^@]*$", "")


def spelled(times: Floats, column: Column) -> pl.Series:
    return (
        dates.spell_all(times)
        if column.kind == "date"
        else numbers.spell(pl.Series(times + 0.0, nan_to_null=True))
    )


def _numbered(series: pl.Series) -> Floats:
    """A number that a name has in any table and any version."""
    coded = series.to_arrow().dictionary_encode(null_encoding="encode")
    digests = (
        name.is_valid and hashlib.blake2b(name.as_py().encode(), digest_size=6) for name in coded.dictionary
    )
    found: Floats = np.fromiter(
        (int.from_bytes(each.digest()) if each else np.nan for each in digests), np.float64
    )
    return np.asarray(found[coded.indices.to_numpy()])


def _at_each_time(among: Edges, member: AnyArray, time: Floats) -> Edges:
    nodes = pl.DataFrame({"series": member.astype(np.int32), "time": time}).with_row_index("node")
    edges = (
        among.to_frame()
        .join(nodes, left_on="source", right_on="series", maintain_order="left_right")
        .join(nodes, left_on=["target", "time"], right_on=["series", "time"], maintain_order="left")
    )
    return Edges(*(edges[name].to_numpy() for name in ("node", "node_right", "weight")))
