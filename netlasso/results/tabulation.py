"""What one step of a model says of any of its nodes, rows and clusters, in the user's units."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER, rows_of
from netlasso.design.design import NO_ROW
from netlasso.results import fields
from netlasso.results.fields import Integers
from netlasso.results.outcomes import Outcomes, Predicted
from solver.arrays import Floats

SUPPORTS = ("inferred", "labeled", "unreachable")


class Tabulation:
    """It holds what it has loaded, so a long list loads it once even if no cache can."""

    def __init__(self, contents: Contents, step: int | None) -> None:
        self.design, self.models = contents.design(), contents.local_models(step)
        self.outcomes, self.fuses = Outcomes(contents.manifest), contents.manifest.spec.fuses

    @property
    def n_clusters(self) -> int:
        return len(self.models.parameters) if self.fuses else 0

    def nodes(self, nodes: Integers) -> tuple[Predicted, dict[str, pl.Series]]:
        """Their predictions, and their `cluster`, `support`, `low` and `high`."""
        design, clusters = self.design, self.models.clusters[nodes]
        parameters = scores = self.models.of_nodes(nodes)
        if design.encoding.columns:
            rows = design.only_rows[nodes]
            scores = design.encoding.scores(parameters, design.values[rows])
            scores = np.where(rows[:, None] == NO_ROW, np.nan, scores)
        support = np.where(clusters == NO_CLUSTER, SUPPORTS.index("unreachable"), design.labeled_nodes[nodes])
        return self.outcomes.predict(scores), {
            "cluster": fields.whole(clusters if self.fuses else np.full_like(clusters, NO_CLUSTER)),
            "support": pl.Series(SUPPORTS)[support],
            **{end: fields.numbers(self._end(end, nodes, parameters, scores)) for end in ("low", "high")},
        }

    def rows(self, rows: Integers) -> Predicted:
        parameters = self.models.of_nodes(self.design.row_nodes[rows])
        return self.outcomes.predict(self.design.encoding.scores(parameters, self.design.values[rows]))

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

    def _end(self, name: str, nodes: Integers, parameters: Floats, scores: Floats) -> Floats:
        """The ends of a range are those of a node's intercept, so they move with what its row adds."""
        if name not in self.models.ranges:
            return np.full(len(nodes), np.nan)
        end = self.models.ranges[name][nodes]
        if self.design.encoding.columns:
            end = scores[:, 0] + (end - parameters[:, 0])
        return self.design.encoding.decode_targets(end)
