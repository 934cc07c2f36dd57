"""What a refit takes from an earlier model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel

from netlasso.contents.contents import TREES, Contents
from netlasso.contents.manifest import Manifest
from netlasso.contents.parts import Part, held
from netlasso.design import node_ids
from netlasso.design.design import Design
from netlasso.design.regions import NO_REGION
from netlasso.fitting.inputs import Inputs
from netlasso.fitting.plan import Plan
from netlasso.graphs.base import GraphKind
from netlasso.spec import AUTO
from solver.arrays import AnyArray, Floats, Ints

# Once this share of the labels has changed, the trees, the scores and the intervals are made anew.
_MOST_CHANGED = 0.2
# Giving the first drops what the earlier fit had for the others.
_DEPENDENTS = {
    "lambda": ("n_clusters", "blend"),
    "n_clusters": ("lambda", "blend", "boost"),
    "loss": ("quantile", "huber_delta", "label_range"),
    "penalty": ("epsilon", "fusion"),
    "target": ("label_range",),
    "regions": ("min_region_size",),
    "smoothed": ("smoothed_ridge",),
}
_WITHOUT_EFFECT = {
    *("name", "time_limit", "tolerance", "method", "seed", "shards", "validation", "label_range"),
    *("regions", "min_region_size", "region_features"),
}


def inherited(earlier: Manifest, given: Mapping[str, Any]) -> dict[str, Any]:
    """The earlier spec with its tuned values, under the fields that are `given`."""
    spec: dict[str, Any] = earlier.spec.model_dump(mode="json", by_alias=True) | {
        "validation": earlier.result.validation is not None
    }
    # The new rows and today's machines decide.
    del spec["shards"]
    if earlier.finds_label_range:
        spec["label_range"] = AUTO
    # New times may bring new periods.
    if earlier.result.regions and (earlier.graph is None or earlier.graph.time_axis is None):
        spec["regions"] = earlier.result.regions.count
    changed = {field for field in given if given[field] != spec.get(field)}
    if "features" in changed and isinstance(given["features"], list):
        old, new = spec["features"], given["features"]
        # Tuning gives all features a shared effect, or none.
        added = (
            [name for name in new if name not in old] if old and set(old) <= set(spec["shared"] or ()) else []
        )
        for field in ("shared", "smoothed", "categorical"):
            spec[field] = [name for name in spec[field] or () if name in new or name not in old]
        spec["shared"] += [name for name in added if name not in spec["shared"]]
        spec["smoothed_ridge"] = spec["smoothed_ridge"] if spec["smoothed"] else None
    dropped = {other for field in changed for other in _DEPENDENTS.get(field, ())}
    if isinstance(given.get("lambda"), list) or given.get("lambda") == "path":
        dropped.add("boost")
    spec = {field: value for field, value in spec.items() if field not in dropped} | {**given}
    if "region_features" not in given and isinstance(spec["features"], list):
        # The shared effects that tuning added do not keep a feature out of the regions.
        left_out = (
            set(earlier.spec.features).difference(earlier.spec.region_features or ())
            if earlier.spec.regions
            else set()
        )
        spec["region_features"] = (
            [name for name in spec["features"] if name not in left_out] if spec["regions"] else None
        )
    return spec


class Carried(NamedTuple):
    """The earlier model's trees, scores and intervals, which still hold."""

    manifest: Manifest
    parts: dict[str, Part]
    changed_share: float

    def plan_without_folds(self, plan: Plan) -> Plan:
        encoding = plan.design.encoding.changed(plain_interval=self.manifest.encoding.plain_interval)
        spec = plan.spec.model_copy(update={"validation": False, "boost": False})
        return replace(plan, spec=spec, design=replace(plan.design, encoding=encoding))

    def added_to(self, manifest: Manifest, parts: Mapping[str, Part]) -> Contents:
        result = manifest.result.model_copy(update={"validation": self.manifest.result.validation})
        own = {"result": result, "boosting": self.manifest.boosting, "changed_share": self.changed_share}
        return Contents(manifest.model_copy(update=own), {**parts, **self.parts})


def carried(earlier: Contents, plan: Plan) -> Carried | None:
    """If the spec is the same, and so are nearly all labels."""
    manifest, old, new = earlier.manifest, earlier.design(), plan.design
    fields, old_fields = (each.model_dump(exclude=_WITHOUT_EFFECT) for each in (plan.spec, manifest.spec))
    if not (
        manifest.result.validation
        and plan.spec.is_validated
        and fields == old_fields
        and _is_same(earlier, plan.graph)
    ):
        return None
    if old.encoding.classes != new.encoding.classes or old.values.shape[1] != new.values.shape[1]:
        return None
    places = plan.graph.without_placeholders(plan.places)
    # Trees measure the map from its first place.
    if manifest.boosting and not np.array_equal(
        _first_place(earlier.places()), _first_place(places), equal_nan=True
    ):
        return None
    before, now = _fingerprints(old, earlier.places()), _fingerprints(new, places)
    changed = manifest.changed_share + float(
        max(1 - np.isin(now, before).mean(), 1 - np.isin(before, now).mean())
    )
    if changed > _MOST_CHANGED:
        return None
    trees = {name: held(part()) for name, part in earlier.parts.items() if name.startswith(TREES)}
    return Carried(manifest, trees, changed)


def regions_of(earlier: Contents, inputs: Inputs) -> Ints | None:
    """The earlier region of each node: by its place if it has one, since row numbers may have shifted."""
    if (regions := earlier.regions()) is None:
        return None
    nodes = node_ids.locate(inputs.design.nodes, earlier.nodes())
    if (
        earlier.graph.place_columns == inputs.kind.place_columns
        and (locator := earlier.locator()) is not None
    ):
        is_elsewhere = (nodes < 0) | (earlier.places()[nodes] != inputs.places).any(axis=1)
        if is_elsewhere.any():
            near, weights = locator.around(inputs.places[is_elsewhere])
            nodes[is_elsewhere] = np.where(
                weights.any(axis=1), near[np.arange(len(near)), weights.argmax(axis=1)], -1
            )
    return np.where(nodes < 0, np.int32(NO_REGION), regions.of_nodes[nodes])


def _is_same(earlier: Contents, graph: GraphKind) -> bool:
    if isinstance(graph, BaseModel) and earlier.manifest.graph is not None:
        return graph.model_dump() == earlier.manifest.graph.model_dump()
    n_before = len(earlier.edges().weight)
    return (
        earlier.manifest.graph is None
        and not isinstance(graph, BaseModel)
        and abs(graph.count_edges(0) - n_before) <= _MOST_CHANGED * n_before
    )


def _first_place(places: Floats) -> Floats:
    return np.asarray(places[np.isfinite(places).all(axis=1).argmax()])


def _fingerprints(design: Design, places: Floats) -> AnyArray:
    rows = design.labeled_rows
    frame = pl.DataFrame(
        np.hstack([design.targets[rows], design.values[rows], places[design.row_nodes[rows]]]), orient="row"
    )
    if not places.size:
        frame = frame.with_columns(node=design.nodes.gather(design.row_nodes[rows]))
    return frame.hash_rows().to_numpy()
