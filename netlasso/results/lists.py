"""The lists of a model's results."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.local_models import NO_CLUSTER
from netlasso.errors import Invalid
from netlasso.guards import flags
from netlasso.output import LISTS
from netlasso.results import effects, geometry, regions
from netlasso.results.fields import Integers
from netlasso.results.listing import Listing
from netlasso.results.tabulation import Tabulation

_PATH_TYPES = {"step": pl.Int32, "lambda": pl.Float64, "objective": pl.Float64, "gap": pl.Float64}
_PATH_TYPES |= {"n_clusters": pl.Int32, "score": pl.Float64}


def named(contents: Contents, name: str, step: int | None, cluster: int | None = None) -> Listing:
    """Any but `importance`, which `explanations` gives."""
    if name not in LISTS:
        raise Invalid(f"There is no list {name!r}. Ask for one of {', '.join(LISTS)}.")
    if name in ("path", "shared"):
        return path(contents) if name == "path" else effects.cells(contents)
    if name == "regions":
        return regions.listing(contents)
    if name == "nodes":
        return nodes(contents, step, None if cluster is None else _members(contents, step, cluster))
    return {"rows": rows, "clusters": clusters, "edges": edges}[name](contents, step)


def path(contents: Contents) -> Listing:
    steps = [step.model_dump(by_alias=True) for step in contents.manifest.path]
    return Listing.of(pl.DataFrame(steps, _PATH_TYPES))


def nodes(contents: Contents, step: int | None, among: Integers | None = None) -> Listing:
    """All of them, or those at the positions `among`."""
    shown = Tabulation(contents, step)

    def items(at: slice) -> pl.DataFrame:
        nodes = _positions(at, among)
        predicted, others = shown.nodes(nodes)
        coefficients = shown.outcomes.coefficients(shown.models.of_nodes(nodes))
        predictions = shown.outcomes.fields(predicted)
        return pl.DataFrame(
            {
                "node": shown.design.nodes[nodes],
                **predictions,
                **others,
                **regions.field(contents, nodes),
                "coefficients": coefficients,
                "warnings": flags.codes(predicted.flags),
            }
        )

    length = len(shown.design.nodes if among is None else among)
    return Listing(
        length, items, _width(contents), geometry.of_nodes(contents, lambda at: _positions(at, among))
    )


def _members(contents: Contents, step: int | None, cluster: int) -> Integers:
    exists = cluster >= 0 and contents.manifest.spec.fuses
    return np.flatnonzero((contents.local_models(step).clusters == cluster) & exists)


def rows(contents: Contents, step: int | None, among: Integers | None = None) -> Listing:
    """All of them, or those numbered `among`."""
    shown = Tabulation(contents, step)
    design = shown.design

    def items(at: slice) -> pl.DataFrame:
        rows = _positions(at, among).astype(np.int32)
        predicted = shown.rows(rows)
        target, predictions = shown.outcomes.target(design.targets[rows]), shown.outcomes.fields(predicted)
        return pl.DataFrame(
            {
                "row": rows,
                "node": design.nodes[design.row_nodes[rows]],
                "target": target,
                **predictions,
                **shown.outcomes.terms(predicted),
                **regions.field(contents, design.row_nodes[rows]),
                "warnings": flags.codes(predicted.flags),
            }
        )

    on_map = geometry.of_nodes(contents, lambda at: design.row_nodes[_positions(at, among)])
    return Listing(len(design.row_nodes if among is None else among), items, _width(contents), on_map)


def clusters(contents: Contents, step: int | None) -> Listing:
    shown = Tabulation(contents, step)
    sizes = contents.keep(("sizes", contents.step(step)), shown.cluster_sizes)

    def items(at: slice) -> pl.DataFrame:
        return sizes[at].with_columns(coefficients=shown.outcomes.coefficients(shown.models.parameters[at]))

    return Listing(len(sizes), items, _width(contents))


def edges(contents: Contents, step: int | None) -> Listing:
    ids, cluster, (source, target, weight) = (
        contents.nodes(),
        contents.local_models(step).clusters,
        contents.edges(),
    )

    def items(at: slice) -> pl.DataFrame:
        one, other = cluster[source[at]], cluster[target[at]]
        fused = (one == other) & (one != NO_CLUSTER) & contents.manifest.spec.fuses
        return pl.DataFrame(
            {"source": ids[source[at]], "target": ids[target[at]], "weight": weight[at], "fused": fused}
        )

    return Listing(len(weight), items, width=4)


def _positions(at: slice, among: Integers | None) -> Integers:
    return np.arange(at.start, at.stop) if among is None else among[at]


def _width(contents: Contents) -> int:
    encoding = contents.manifest.encoding
    return 4 + 2 * encoding.n_coefficients + len(encoding.columns) + contents.manifest.n_tree_inputs
