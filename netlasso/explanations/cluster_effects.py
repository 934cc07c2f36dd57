"""Each cluster's whole model at typical values: its own coefficients, the shared effects and the trees."""

from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.explanations.explainer import smoothed_cells
from netlasso.explanations.linear import Linear
from netlasso.explanations.profiles import profiles
from netlasso.results import fields, lists
from netlasso.results.listing import Listing
from netlasso.results.scorer import Scorer
from solver.arrays import Floats

# Trees and smoothed columns differ within a cluster, so some of its nodes are averaged.
_MOST_NODES = 8
_MOST_COLUMNS, _MOST_CATEGORIES = 50, 6


class _Contrast(NamedTuple):
    name: str
    column: int
    low: float
    high: float
    # What the change from `low` to `high` is divided by.
    units: float


def listing(contents: Contents, step: int | None) -> Listing:
    clusters, keys = lists.clusters(contents, step), contents.manifest.encoding.output_keys
    contrasts, probes = _probes(contents)
    names, units = [each.name for each in contrasts], np.array([each.units for each in contrasts])

    def items(at: slice) -> pl.DataFrame:
        sizes = clusters.items(at).drop("coefficients")
        linear = np.empty((len(sizes), len(keys or [None]), len(probes)))
        for row, cluster in enumerate(sizes["cluster"]):
            linear[row] = _linear(contents, step, cluster, probes).T
        found = sizes.with_columns(level=fields.numbers(linear[:, :, 0], keys))
        if not contrasts:
            return found.with_columns(effects=None)
        changes = (linear[:, :, 2::2] - linear[:, :, 1::2]) / units
        return found.with_columns(effects=fields.numbers(changes, keys, names))

    return Listing(clusters.length, items, clusters.width + len(probes))


def _probes(contents: Contents) -> tuple[list[_Contrast], Floats]:
    """The typical row, and then that row at the two ends of each contrast."""
    encoding, found = contents.manifest.encoding, profiles(contents)
    contrasts = []
    for at, (column, profile) in enumerate(zip(encoding.columns[:_MOST_COLUMNS], found, strict=False)):
        if column.is_one_hot:
            others = enumerate(column.features[1:_MOST_CATEGORIES], 1)
            contrasts += [_Contrast(name, at, 0, category, 1) for category, name in others]
        elif profile.low < profile.high and at != encoding.exposure:
            contrasts.append(_Contrast(column.name, at, *profile[1:], profile.high - profile.low))
    probes = np.tile([each.typical for each in found], (1 + 2 * len(contrasts), 1))
    for number, each in enumerate(contrasts):
        probes[1 + 2 * number : 3 + 2 * number, each.column] = each.low, each.high
    return contrasts, probes


def _linear(contents: Contents, step: int | None, cluster: int, probes: Floats) -> Floats:
    """Of each probe, as a new row at the cluster's nodes."""
    encoding, models, scorer = contents.manifest.encoding, contents.local_models(step), Scorer(contents)
    members = np.flatnonzero(models.clusters == cluster)
    members = members[:: -(-len(members) // _MOST_NODES)]
    nodes, values, smoothed = members.repeat(len(probes)), np.tile(probes, (len(members), 1)), None
    if encoding.smoothed is not None and scorer.received is not None:
        own = encoding.smoothed.own_part(len(values), smoothed_cells(encoding, values).T)[0]
        smoothed = scorer.received[nodes] + own
    scored = scorer.score(models.of_nodes(nodes), values, scorer.setting_of(nodes, smoothed))
    linear = Linear(contents)(scored)
    return np.asarray(linear.reshape(len(members), len(probes), -1).mean(axis=0))
