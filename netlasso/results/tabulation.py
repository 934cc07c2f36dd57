"""What one step of a model says of any of its nodes, rows and clusters, in the user's units."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER, rows_of
from netlasso.design.design import NO_ROW
from netlasso.results import fields
from netlasso.results.fields import Integers
from netlasso.results.outcomes import Outcomes, Predicted
from netlasso.results.scorer import Scored, Scorer
from solver.arrays import Floats

SUPPORTS = ("inferred", "labeled", "unreachable")


class Tabulation:
    """It holds what it has loaded, so a long list loads it once even if no cache can."""

    def __init__(self, contents: Contents, step: int | None) -> None:
        self.design, self.models = contents.design(), contents.local_models(step)
        self.outcomes, self.fuses = Outcomes(contents.manifest), contents.manifest.spec.fuses
        self._scorer = Scorer(contents)

    @property
    def n_clusters(self) -> int:
        return len(self.models.parameters) if self.fuses else 0

    def nodes(self, nodes: Integers) -> tuple[Predicted, dict[str, pl.Series]]:
        """Their predictions, and their `cluster`, `support`, `low` and `high`."""
        design, clusters = self.design, self.models.clusters[nodes]
        parameters, rows = self.models.of_nodes(nodes), design.only_rows[nodes]
        scored = self._scorer.of_rows(design, self.models, rows, nodes)
        if design.encoding.has_columns:
            for array in (scored.response, *(scored.interval or ())):
                array[rows == NO_ROW] = np.nan
            scored.flags[rows == NO_ROW] = 0
        support = np.where(clusters == NO_CLUSTER, SUPPORTS.index("unreachable"), design.labeled_nodes[nodes])
        return self.outcomes.predict(scored), {
            "cluster": fields.whole(clusters if self.fuses else np.full_like(clusters, NO_CLUSTER)),
            "support": pl.Series(SUPPORTS)[support],
            **{end: fields.numbers(self._end(end, nodes, parameters, scored)) for end in ("low", "high")},
        }

    def rows(self, rows: Integers) -> Predicted:
        return self.outcomes.predict(
            self._scorer.of_rows(self.design, self.models, rows, self.design.row_nodes[rows])
        )

    def only_targets(self, nodes: Integers) -> Floats:
        """Of each node's only row."""
        return rows_of(self.design.targets, self.design.only_rows[nodes])

    def cluster_sizes(self) -> pl.DataFrame:
        is_member = (self.models.clusters != NO_CLUSTER) & self.fuses
        members = {"size": is_member, "n_labeled": is_member & self.design.labeled_nodes}
        counts = {
            name: np.bincount(self.models.clusters[mask], minlength=self.n_clusters)
            for name, mask in members.items()
        }
        return pl.DataFrame({"cluster": np.arange(self.n_clusters), **counts}).cast(pl.Int32)

    def _end(self, name: str, nodes: Integers, parameters: Floats, scored: Scored) -> Floats:
        """The ends of a range are those of a node's intercept, so they move with what its row adds."""
        if name not in self.models.ranges:
            return np.full(len(nodes), np.nan)
        spread = (self.models.ranges[name][nodes] - parameters[:, 0]) * ~scored.is_global
        return self.design.encoding.decode_targets(scored.response[:, 0] + spread)
