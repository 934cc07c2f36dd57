"""The one way in which a new row is scored."""

import numpy as np
import polars as pl

import solver
from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER
from netlasso.design.node_ids import UNKNOWN
from netlasso.design.problem import edge_weights, penalty_of
from netlasso.results import fields, lists
from netlasso.results.listing import Listing
from netlasso.results.outcomes import Outcomes
from netlasso.scoring.links import Links
from netlasso.scoring.queries import Queries
from solver.arrays import Floats


def predictions(contents: Contents, queries: Queries, step: int | None) -> Listing:
    """An item for each query, in their order."""
    spec, encoding, outcomes = contents.manifest.spec, contents.manifest.encoding, Outcomes(contents.manifest)
    nodes, models = contents.nodes(), contents.local_models(step)
    locator = contents.locator() if queries.is_placed.any() else None
    place = penalty_of(spec).place if queries.method == "weber" else solver.neighbor_mean

    def links_of(at: slice) -> Links:
        """Those that were given and those found by place, less any that are unreachable or weigh nothing."""
        links, is_placed = queries.neighbors.between(at), queries.is_placed[at]
        if locator is not None and is_placed.any():
            links = links.filled(is_placed, Links.of_grid(*locator.around(queries.places[at][is_placed])))
        return links.only((models.clusters[links.nodes] != NO_CLUSTER) & (links.weights > 0))

    def items(at: slice) -> pl.DataFrame:
        links, known = links_of(at), queries.known[at]
        parameters, cluster = place(
            models.parameters, links.indptr, models.clusters[links.nodes], edge_weights(spec, links.weights)
        )
        is_known = known != UNKNOWN
        parameters[is_known], cluster[is_known] = (
            models.of_nodes(known[is_known]),
            models.clusters[known[is_known]],
        )
        shown = outcomes.fields(outcomes.predict(encoding.scores(parameters, queries.values[at])))
        if "interval" not in shown:
            shown["interval"] = fields.numbers(np.full(len(known), np.nan))
        neighbors = {"node": nodes[links.nodes], "weight": pl.Series(links.weights)}
        return pl.DataFrame(
            {
                "node": queries.names[at],
                **shown,
                "cluster": fields.whole(cluster if spec.fuses else np.full_like(cluster, NO_CLUSTER)),
                "coefficients": outcomes.coefficients(parameters),
                "neighbors": fields.lists(neighbors, links.indptr),
            }
        )

    def places(at: slice) -> Floats:
        known = queries.known[at]
        return np.where(known[:, None] == UNKNOWN, queries.places[at], contents.places()[known])

    n_neighbors = len(queries.neighbors.nodes) // max(1, len(queries.names)) + (locator.k if locator else 0)
    width = 4 + 2 * encoding.n_coefficients + n_neighbors * (2 + encoding.n_parameters // 2)
    return Listing(len(queries.names), items, width, lists.on_map(contents, places))
