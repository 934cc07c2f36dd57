"""The one way in which a new row gets its local model."""

import numpy as np
import polars as pl
from scipy import sparse

import solver
from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER
from netlasso.design.node_ids import UNKNOWN, Positions
from netlasso.design.problem import edge_weights, penalty_of
from netlasso.design.regions import NO_REGION
from netlasso.explanations import comparables
from netlasso.explanations.explainer import Rows, explainer_of
from netlasso.guards import flags
from netlasso.results import fields, geometry
from netlasso.results.listing import Listing
from netlasso.results.outcomes import Outcomes
from netlasso.results.scorer import Scorer, Setting
from netlasso.scoring.links import Links
from netlasso.scoring.queries import Queries
from solver.arrays import Flags, Floats, Ints
from solver.boosting.terrain import Where


def predictions(contents: Contents, queries: Queries, step: int | None) -> Listing:
    """An item for each query, in their order."""
    spec, encoding, outcomes = contents.manifest.spec, contents.manifest.encoding, Outcomes(contents.manifest)
    nodes, models, scorer = contents.nodes(), contents.local_models(step), Scorer(contents)
    regions = contents.regions()
    locator = contents.locator() if queries.is_placed.any() else None
    explainer = explainer_of(contents, step) if queries.explain else None
    place = penalty_of(spec).place if queries.method == "weber" else solver.neighbor_mean

    def links_of(at: slice) -> tuple[Links, Flags]:
        """Those given or found by place, less any that say nothing; and the rows far from all nodes."""
        links, is_placed = queries.neighbors.between(at), queries.is_placed[at]
        is_far = np.zeros(len(is_placed), np.bool_)
        if locator is not None and is_placed.any():
            found, weights = locator.around(queries.places[at][is_placed])
            is_remote = weights[:, 0] < scorer.guards.least_weight
            if scorer.is_far is not None:
                is_remote |= scorer.is_far[found[:, 0], 0]
            is_far[is_placed] = is_remote = is_remote & (found[:, 0] >= 0)
            links = links.filled(is_placed, Links.of_grid(found, weights * ~is_remote[:, None]))
        return links.only((models.clusters[links.nodes] != NO_CLUSTER) & (links.weights > 0)), is_far

    def items(at: slice) -> pl.DataFrame:
        (links, is_far), known = links_of(at), queries.known[at]
        weighted = links._replace(weights=edge_weights(spec, links.weights))
        parameters, cluster = place(
            models.parameters, links.indptr, models.clusters[links.nodes], weighted.weights
        )
        setting = _setting_among(scorer, weighted, is_far, Where(known, places(at, links)))
        if (is_known := known != UNKNOWN).any():
            own = known[is_known]
            parameters[is_known], cluster[is_known] = models.of_nodes(own), models.clusters[own]
            of_nodes = scorer.setting_of(own, None if scorer.received is None else scorer.received[own])
            for of_rows, of_known in zip(setting[:-1], of_nodes[:-1], strict=True):
                if of_rows is not None:
                    of_rows[is_known] = of_known
        if setting.smoothed is not None:
            setting.smoothed[:] += queries.smoothed[at]
        scored = scorer.score(parameters, queries.values[at], setting)
        predicted = outcomes.predict(scored)
        shown = outcomes.fields(predicted)
        if "interval" not in shown:
            shown["interval"] = fields.numbers(np.full(len(known), np.nan))
        terms = outcomes.terms(predicted)
        if explainer is not None:
            terms["contributions"] = explainer.field(
                Rows(parameters, queries.values[at], queries.cells[at], scored)
            )
        return pl.DataFrame(
            {
                "node": queries.names[at],
                **shown,
                **terms,
                "cluster": fields.whole(np.where(spec.fuses & ~scored.is_global, cluster, NO_CLUSTER)),
                **(
                    {}
                    if regions is None
                    else {"region": fields.whole(_regions(regions.of_nodes, known, links))}
                ),
                "coefficients": outcomes.coefficients(parameters, scored.is_global),
                "neighbors": neighbors(at, links),
                "warnings": flags.codes(scored.flags | queries.flags[at]),
            }
        )

    def neighbors(at: slice, links: Links) -> pl.Series:
        known, more = queries.known[at], {}
        if queries.explain:
            if (is_known := known != UNKNOWN).any():
                links = links.filled(is_known, Links(*comparables.of_nodes(contents, known[is_known])))
            more = comparables.described(
                contents, places(at).repeat(np.diff(links.indptr), axis=0), links.nodes
            )
        return fields.lists(
            {"node": nodes[links.nodes], "weight": pl.Series(links.weights)} | more, links.indptr
        )

    def places(at: slice, links: Links | None = None) -> Floats:
        """With `links`, a row that is nowhere stands at its first neighbor."""
        nodes, found = queries.known[at].copy(), queries.places[at]
        if links is not None:
            is_led = np.isnan(found).all(axis=1) & (np.diff(links.indptr) > 0)
            nodes[is_led] = links.nodes[links.indptr[:-1][is_led]]
        return np.where(nodes[:, None] == UNKNOWN, found, scorer.places[nodes])

    n_neighbors = len(queries.neighbors.nodes) // max(1, len(queries.names)) + (locator.k if locator else 0)
    width = (
        4
        + contents.manifest.n_tree_inputs
        + 2 * encoding.n_coefficients
        + n_neighbors * (2 + encoding.n_parameters // 2)
    )
    width += encoding.n_outputs * len(explainer.keys) + 2 * n_neighbors if explainer else 0
    on_map = geometry.of_places(contents, places) or geometry.of_nodes(contents, lambda at: queries.known[at])
    if queries.polygons is not None and (column := contents.manifest.polygon_column):
        on_map = geometry.Shapes(queries.polygons.__getitem__, column.crs)
    return Listing(len(queries.names), items, width, on_map)


def _regions(of_nodes: Ints, known: Positions, links: Links) -> Ints:
    """A known node's own, and else the one whose nodes weigh most among the neighbors."""
    region, row = (
        np.where(known == UNKNOWN, NO_REGION, of_nodes[known]),
        np.arange(len(known)).repeat(np.diff(links.indptr)),
    )
    has_region = of_nodes[links.nodes] != NO_REGION
    ends = row[has_region], of_nodes[links.nodes[has_region]]
    if has_region.any():
        votes = sparse.csr_array((links.weights[has_region], ends), (len(known), ends[1].max() + 1))
        region = np.where(np.diff(votes.indptr) > 0, votes.argmax(axis=1), region)
    return region.astype(np.int32)


def _setting_among(scorer: Scorer, links: Links, is_far: Flags, where: Where) -> Setting:
    around = links.indptr, links.nodes.astype(np.int32, copy=False), links.weights
    return Setting(
        is_far,
        None
        if scorer.surroundings is None
        else solver.seen_from(scorer.surroundings, around, scorer.guards.ruler),
        None if scorer.label_means is None else solver.neighbor_mean(scorer.label_means, *around)[0],
        None if scorer.messages is None else np.nan_to_num(solver.neighbor_mean(scorer.messages, *around)[0]),
        where._replace(around=around),
    )
