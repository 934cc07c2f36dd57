"""Turns a point into the rows of the result tables, in the user's units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from app.jobs.schemas import ResolvedSpec
from app.results import store
from app.results.fields import Whole
from app.results.outcomes import Outcomes
from app.results.points import NO_CLUSTER, Point, rows_of
from app.results.schemas import Support
from netlasso.design.design import Design
from solver.arrays import Floats

_SUPPORTS = pl.Series("support", [Support.INFERRED, Support.LABELED, Support.UNREACHABLE], pl.String)


@dataclass(frozen=True)
class Tabulation:
    spec: ResolvedSpec
    design: Design
    point: Point

    def of(self, table: sa.Table) -> pl.DataFrame:
        return _MAKERS[table](self)

    def folded(self, nodes: pl.DataFrame, rows: pl.DataFrame) -> dict[sa.Table, pl.DataFrame]:
        """As Postgres holds them: a row that is alone at its node shares that node's predictions."""
        design, alone = self.design, np.flatnonzero(self._is_alone)
        places = np.full(len(design.nodes), NO_CLUSTER, np.int32)
        places[design.row_nodes[alone]] = alone
        own = [
            Whole(places).series().alias("row"),
            self._outcomes.store("target", rows_of(design.targets, places)),
        ]
        others = rows.clear() if len(alone) == len(rows) else rows[np.flatnonzero(~self._is_alone)]
        return {store.nodes: nodes.hstack(own), store.rows: others}

    @cached_property
    def _is_alone(self) -> NDArray[np.bool_]:
        """Whether each row is its node's only one."""
        return np.asarray(np.bincount(self.design.row_nodes) == 1)[self.design.row_nodes]

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.spec, self.design.encoding)

    def _nodes(self) -> pl.DataFrame:
        design, point, encoding = self.design, self.point, self.design.encoding
        if encoding.columns:
            of_rows, alone = self._scores_of_rows, self._is_alone
            scores = np.full((len(design.nodes), of_rows.shape[1]), np.nan)
            scores[design.row_nodes[alone]] = of_rows[alone]
        else:
            scores = rows_of(point.parameters, point.clusters)
        columns = [
            design.nodes.alias("node"),
            _SUPPORTS[np.where(point.clusters == NO_CLUSTER, 2, design.labeled_nodes)],
            *self._outcomes.predict(scores),
            *self._ranges(scores),
        ]
        if self.spec.fuses:
            return pl.DataFrame([*columns, Whole(point.clusters).series().alias("cluster")])
        return pl.DataFrame([*columns, *self._models(rows_of(point.parameters, point.clusters))])

    def _ranges(self, scores: Floats) -> Iterator[pl.Series]:
        """The ends are those of a node's intercept, so they move with what its row adds."""
        point, encoding = self.point, self.design.encoding
        for name, end in point.ranges.items():
            if encoding.columns:
                end = scores[:, 0] + (end - rows_of(point.parameters[:, 0], point.clusters))
            yield pl.Series(name, encoding.decode_targets(end), nan_to_null=True)

    def _rows(self) -> pl.DataFrame:
        design, outcomes = self.design, self._outcomes
        return pl.DataFrame(
            [
                pl.Series("row", np.arange(len(design.row_nodes), dtype=np.int32)),
                design.nodes[design.row_nodes].alias("node"),
                outcomes.store("target", design.targets),
                *outcomes.predict(self._scores_of_rows),
            ]
        )

    def _clusters(self) -> pl.DataFrame:
        members = np.flatnonzero((self.point.clusters != NO_CLUSTER) & self.spec.fuses)
        cluster = self.point.clusters[members]
        sizes = np.bincount(cluster).astype(np.int32)
        return pl.DataFrame(
            [
                pl.Series("cluster", np.arange(len(sizes), dtype=np.int32)),
                pl.Series("size", sizes),
                pl.Series(
                    "n_labeled", np.bincount(cluster, self.design.labeled_nodes[members]).astype(np.int32)
                ),
                *self._models(self.point.parameters[: len(sizes)]),
            ]
        )

    @cached_property
    def _scores_of_rows(self) -> Floats:
        """A batch at a time, since a copy of its node's parameters can be many times a row's size."""
        design, point = self.design, self.point
        clusters, size = point.clusters[design.row_nodes], store.batch_rows(design.encoding.n_coefficients)
        batches = (slice(start, start + size) for start in range(0, len(clusters), size))
        return np.concatenate(
            [
                design.encoding.scores(rows_of(point.parameters, clusters[at]), design.values[at])
                for at in batches
            ]
        )

    def _models(self, parameters: Floats) -> list[pl.Series]:
        coefficients = self.design.encoding.coefficients(parameters)
        return [pl.Series("coefficients", coefficients), pl.Series("parameters", parameters)]


_MAKERS: dict[sa.Table, Callable[[Tabulation], pl.DataFrame]] = {
    store.nodes: Tabulation._nodes,
    store.rows: Tabulation._rows,
    store.clusters: Tabulation._clusters,
}
