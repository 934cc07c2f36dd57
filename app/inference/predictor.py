"""Scores queries from a job's model in memory."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import polars as pl

import solver
from app.inference.queries import Links, Queries
from app.jobs import posing
from app.results.cache import cached
from app.results.fields import Choices, Field, Lists, Numbers, Texts, Whole
from app.results.fits import Fit
from app.results.models import load_locator, load_model
from app.results.outcomes import Outcomes
from app.results.points import NO_CLUSTER, rows_of
from netlasso.design import node_ids

# Up to this many ids, a search for each is quicker than a call of polars.
_FEW_IDS = 16


class Predictor:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.model = load_model(fit)
        self.locator = load_locator(fit)
        # Laid out as the kernels take them, which would else copy them for every request.
        self._parameters = np.require(self.model.parameters, np.float64, ["C", "W"])
        self._outcomes = Outcomes(fit.spec, fit.encoding)
        self._place = {"weber": posing.penalty_of(fit.spec).place, "mean": solver.neighbor_mean}

    def estimated_size(self) -> float:
        return self.model.estimated_size() + (0 if self.locator is None else self.locator.estimated_size())

    def find(self, ids: Sequence[str]) -> list[int]:
        """The position of each id among the model's nodes, or `UNKNOWN`."""
        nodes, id_match = self.model.nodes, self.fit.spec.id_match
        if len(ids) > _FEW_IDS or id_match == "loose":
            found: list[int] = node_ids.match(pl.Series(ids, dtype=pl.String), nodes, id_match).tolist()
            return found
        all_but_last, item = range(len(nodes) - 1), nodes.item
        nearest = [bisect_left(all_but_last, name, key=item) for name in ids]
        return [at if item(at) == name else node_ids.UNKNOWN for at, name in zip(nearest, ids, strict=True)]

    def score(self, queries: Queries) -> dict[str, Field]:
        spec, encoding, model = self.fit.spec, self.fit.encoding, self.model
        n_known = int(np.count_nonzero(queries.is_known))
        if n_known == len(queries.is_known):
            cluster = model.clusters[queries.links.nodes]
            parameters, shown = rows_of(self._parameters, cluster), Links.none(n_known)
        else:
            links = self._links(queries)
            parameters, cluster = self._place[queries.method](
                self._parameters, links.indptr, model.clusters[links.nodes], spec.edge_weights(links.weights)
            )
            shown = links.of_rows(~queries.is_known) if n_known else links
        return {
            "node": Texts(queries.names),
            **self._outcomes.fields(encoding.scores(parameters, queries.values)),
            "cluster": Whole(cluster if spec.fuses else np.full_like(cluster, NO_CLUSTER)),
            "coefficients": self._outcomes.coefficients(encoding.coefficients(parameters)),
            "neighbors": Lists(
                {"node": Choices(model.nodes, shown.nodes), "weight": Numbers(shown.weights)}, shown.indptr
            ),
        }

    def _links(self, queries: Queries) -> Links:
        """Those that were given and those found by place, less any that are unreachable or weigh nothing."""
        links, is_placed = queries.links, queries.is_placed
        if self.locator is not None and np.count_nonzero(is_placed):
            links = links.filled(is_placed, Links.of_grid(*self.locator.around(queries.points[is_placed])))
        return links.only((self.model.clusters[links.nodes] != NO_CLUSTER) & (links.weights > 0))


@cached
def load_predictor(fit: Fit) -> Predictor:
    return Predictor(fit)
