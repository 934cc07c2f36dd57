"""Whether a file's parts fit its manifest and one another. The kernels check no index themselves."""

import numpy as np
import polars as pl

import solver
from netlasso.contents.contents import (
    EDGES,
    INDEX,
    MESSAGES,
    POLYGONS,
    RECEIVED,
    REGIONS,
    SMOOTHED,
    STEPS,
    TREES,
    Contents,
)
from netlasso.contents.corrector import corrector_of
from netlasso.contents.local_models import NO_CLUSTER
from netlasso.design.design import MAX_ID_BYTES
from netlasso.design.encoding import Encoding
from netlasso.design.problem import loss_of, penalty_of
from netlasso.design.regions import NO_REGION, coefficient_keys
from netlasso.guards.guards import IS_FAR, LABEL_MEANS, SURROUNDINGS
from netlasso.tables import crs, shapes
from solver.arrays import AnyArray
from solver.boosting.terrain import Where

_SITUATION_COLUMNS = 4
_TYPES: dict[str, list[type[pl.DataType]]] = {
    "nodes": [pl.String],
    "in_graph": [pl.Boolean],
    "row_nodes": [pl.Int64],
    **{name: [pl.Float64] for name in ("targets", "values", "places")},
    EDGES: [pl.Int32, pl.Int32, pl.Float64],
}


def check(contents: Contents) -> None:
    """Raises `ValueError`, or whatever reading a misshapen part does."""
    for name, types in _TYPES.items():
        frame = contents.parts[name]()
        _require(frame.dtypes == types and not any(column.has_nulls() for column in frame), name)
    _check_manifest(contents)
    _check_encoding(contents.manifest.encoding)
    _check_rows(contents)
    _check_guards(contents)
    _check_graph(contents)
    _check_smoothed(contents)
    _check_trees(contents)
    _check_regions(contents)
    _check_polygons(contents)
    for step in range(len(contents.manifest.path)):
        _check_step(contents, step)


def _check_manifest(contents: Contents) -> None:
    manifest = contents.manifest
    spec, encoding, result = manifest.spec, manifest.encoding, manifest.result
    _require(0 <= result.step < result.n_steps, "the result")
    _require([each.step for each in manifest.path] == list(range(len(manifest.path))), "the path")
    _require(result.n_steps == len(manifest.path), "the path")
    _require((spec.label_kind == "class") == bool(encoding.classes), "the list of classes")
    _require([column.name for column in encoding.place_columns] == contents.graph.place_columns, "the graph")
    penalty_of(spec)
    loss_of(spec, encoding)


def _check_encoding(encoding: Encoding) -> None:
    lengths = {len(each) for each in (encoding.features, encoding.fill, encoding.center, encoding.scale)}
    _require(
        encoding.exposure in (None, *range(len(encoding.columns))) and encoding.exposure_unit > 0,
        "the exposure",
    )
    _require(len(lengths) == 1, "the list of features")
    n_outputs, interval = encoding.n_outputs, encoding.interval
    _check_effects(encoding.effects, len(encoding.shared_columns), n_outputs)
    if interval is not None:
        _require(interval.lower.shape == interval.upper.shape == (n_outputs,), "the interval")
        if interval.spread is not None:
            _check_effects(interval.spread.curves, _SITUATION_COLUMNS, 1)
            _require(interval.spread.lower.shape == (n_outputs,), "the interval")


def _check_effects(effects: solver.SharedEffects | None, n_columns: int, n_outputs: int) -> None:
    for effect in () if effects is None else effects.effects:
        _require(1 <= len(effect.columns) == len(effect.axes) <= 2, "a shared effect")
        _require(all(0 <= column < n_columns for column in effect.columns), "a shared effect")
        _require(
            effect.values.shape == (*(axis.n_slots for axis in effect.axes), n_outputs), "a shared effect"
        )
        for knots in (axis.knots for axis in effect.axes):
            _require(knots.ndim == 1 and len(knots) > 0 and (np.diff(knots) > 0).all(), "a shared effect")
            _require(np.isfinite(np.ptp(knots)), "a shared effect")
    _require(effects is None or effects.n_outputs == n_outputs, "the shared effects")


def _check_guards(contents: Contents) -> None:
    spec, encoding, guards = contents.manifest.spec, contents.manifest.encoding, contents.manifest.guards
    spans, overall = guards.spans, guards.global_model
    columns = [*spans.category_columns, *(span.column for span in spans.spans)]
    _require(_is_within(np.array(columns), 0, len(encoding.columns)), "the guards")
    for end in (end for span in spans.spans for end in (span.low, span.high)):
        _require(
            len(end.doubt) == len(end.doubt if end.slope is None else end.slope) == encoding.n_outputs,
            "the guards",
        )
    if overall is not None:
        own = overall.encoding
        _check_encoding(own)
        _require(
            own.columns == encoding.columns and len(overall.parameters) == own.n_parameters, "the guards"
        )
        _require(
            (own.n_outputs, own.n_coefficients) == (encoding.n_outputs, encoding.n_coefficients), "the guards"
        )
    n_responses = loss_of(spec, encoding).response(np.zeros((1, encoding.n_outputs))).shape[1]
    for name, kind, width in ((IS_FAR, bool, 1), (SURROUNDINGS, float, 2), (LABEL_MEANS, float, n_responses)):
        if (array := contents.of_nodes(name)) is not None:
            _require(array.dtype == kind and array.shape[1] == width, name)


def _check_rows(contents: Contents) -> None:
    design, nodes = contents.design(), contents.nodes()
    _require(len(nodes) == len(design.in_graph) > 0 and (nodes[:-1] < nodes[1:]).all(), "nodes")
    _require(
        not ((nodes.str.len_bytes() > MAX_ID_BYTES) | nodes.str.contains("\0", literal=True)).any(), "nodes"
    )
    _require(_is_within(design.row_nodes, 0, len(nodes)) and design.labeled_rows.any(), "row_nodes")
    _require(not np.isinf(design.values).any() and not np.isinf(design.targets).any(), "values")
    _require(design.weights is None or _is_within(design.weights, 0, np.inf), "weights")
    if (classes := design.encoding.classes) is not None:
        _require(_is_within(design.targets[design.labeled_rows], 0, len(classes)), "targets")


def _check_graph(contents: Contents) -> None:
    n_nodes, (source, target, weight) = len(contents.nodes()), contents.edges()
    _require(_is_within(source, 0, n_nodes) and _is_within(target, 0, n_nodes), EDGES)
    _require(_is_within(weight, 0, np.inf), EDGES)
    places = contents.places()
    if (locator := contents.locator()) is not None:
        placed = places[~np.isnan(places).all(axis=1)]
        nodes, weights = locator.around(placed[:: 1 + len(placed) // 100])
        _require(_is_within(nodes, -1, n_nodes) and (nodes[weights > 0] >= 0).all(), INDEX)


def _check_smoothed(contents: Contents) -> None:
    encoding = contents.manifest.encoding
    if (smoothed := encoding.smoothed) is None:
        return
    arrays = (
        contents.of_nodes(MESSAGES),
        contents.of_nodes(RECEIVED),
        np.array([*smoothed.slopes, smoothed.level]),
    )
    _require(
        all(
            each is not None and each.dtype == float and each.shape[1] == encoding.n_outputs
            for each in arrays
        ),
        SMOOTHED,
    )
    _require(
        (len(smoothed.slopes), len(smoothed.scalings)) == (smoothed.width, len(smoothed.columns)), SMOOTHED
    )


def _check_trees(contents: Contents) -> None:
    if corrector := corrector_of(contents):
        design, nothing = contents.design(), np.zeros((1, contents.manifest.encoding.n_outputs))
        where = Where(design.row_nodes[:1], contents.places()[design.row_nodes[:1]])
        _require(corrector.of(where, design.values[:1], nothing, nothing).shape == nothing.shape, TREES)


def _check_regions(contents: Contents) -> None:
    if (regions := contents.regions()) is not None:
        spec, encoding = contents.manifest.spec, contents.manifest.encoding
        width = len(encoding.modeled_classes or [None]) * len(coefficient_keys(spec, encoding))
        _require(regions.coefficients.shape[1] == regions.standard_errors.shape[1] == width, REGIONS)
        _require(
            regions.of_nodes.shape == (len(contents.nodes()),) and regions.of_nodes.dtype == np.int32, REGIONS
        )
        _require(_is_within(regions.of_nodes, NO_REGION, len(regions.scores)), REGIONS)


def _check_polygons(contents: Contents) -> None:
    manifest = contents.manifest
    for column in filter(None, [manifest.polygon_column, *manifest.encoding.place_columns]):
        crs.name_of(column.crs)
    if (polygons := contents.polygons()) is not None:
        _require(polygons.of_nodes.shape == (len(contents.nodes()),), POLYGONS)
        _require(_is_within(polygons.of_nodes, -1, len(polygons.distinct)), POLYGONS)
        _require(None not in shapes.parse(polygons.distinct)[0].tolist(), POLYGONS)


def _check_step(contents: Contents, step: int) -> None:
    models, name = contents.local_models(step), f"{STEPS}{step}"
    _require(models.clusters.dtype == np.int32 and models.parameters.dtype == np.float64, name)
    _require(len(models.clusters) == len(contents.nodes()) and models.clusters.min() >= NO_CLUSTER, name)
    _require(models.parameters.shape[1] == contents.manifest.encoding.n_parameters, name)
    _require(set(models.ranges) in (set(), {"low", "high"}), name)


def _is_within(values: AnyArray, low: float, high: float) -> bool:
    return bool(((values >= low) & (values < high)).all())


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} does not fit the rest")
