"""Learns each column's span from the labeled rows."""

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.encoding import Encoding
from netlasso.design.problem import loss_of
from netlasso.guards import trends
from netlasso.guards.global_model import GlobalModel
from netlasso.guards.spans import End, Span, Spans
from netlasso.spec import MAX_MAGNITUDE, ResolvedSpec
from solver.arrays import Floats, Longs

# In spans. A node's own slope that nothing bears out goes on only a little, and not at all in time.
_FAR_REACH, _NEAR_REACH = 2.0, 0.5
_LEAST_DATES, _LEAST_NUMBERS = 8, 4
# In typical residuals.
_TAMEST = 5.0


def learn_spans(
    spec: ResolvedSpec,
    design: Design,
    graph: solver.Graph,
    overall: GlobalModel,
    sample: Longs,
    *,
    is_tuned: bool,
) -> Spans:
    """Trends come from the labeled rows `sample`."""
    columns, values = design.encoding.columns, design.values[sample]
    ordered = [
        place
        for place, column in enumerate(columns)
        if column.kind in ("number", "date") and place != design.encoding.exposure
    ]
    has_trends = bool(ordered) and spec.label_kind != "class"
    residuals = _residuals(spec, design, graph, overall, sample) if has_trends else None
    spans = []
    for place in ordered:
        cells = design.values[design.labeled_rows, place]
        if np.isnan(cells).all():
            continue
        partial = None if residuals is None else residuals + _effect_of(place, overall, values)
        spans.append(
            _span(
                spec,
                design.encoding,
                place,
                (np.nanmin(cells), np.nanmax(cells)),
                values[:, place],
                partial,
                is_tuned,
            )
        )
    return Spans(spans=spans, category_columns=[at for at, column in enumerate(columns) if column.is_one_hot])


def _span(
    spec: ResolvedSpec,
    encoding: Encoding,
    place: int,
    ends: tuple[float, float],
    cells: Floats,
    partial: Floats | None,
    is_tuned: bool,
) -> Span:
    is_date, is_shared = encoding.columns[place].kind == "date", place in encoding.shared
    levels_off, length, known = spec.fits_logarithms and not is_date, ends[1] - ends[0], ~np.isnan(cells)

    def end(value: float, outward: int) -> End:
        found = np.zeros((encoding.n_outputs, 2))
        if partial is not None and length > 1e-150 and known.any():
            x = outward * (cells[known] - value) / length + 1
            least = _LEAST_DATES if is_date else _LEAST_NUMBERS
            found = np.array([trends.beyond_last(x, y, least) for y in partial[known].T]) / length
        goes_far = is_shared or (found[:, 0].any() and not levels_off)
        reach = length * (_FAR_REACH if goes_far else 0.0 if is_date else _NEAR_REACH)
        if not (is_tuned or is_shared or spec.fits_logarithms):
            # The user asked for just this line.
            reach = length * _FAR_REACH if is_date else 4 * MAX_MAGNITUDE
        if outward < 0 < length and is_shared and not is_date and value >= 0:
            # A size or a count has no trend below zero.
            reach = min(reach, value)
        slope, doubt = found.T.tolist()
        return End(value=value, reach=reach, slope=slope if is_shared else None, doubt=doubt)

    return Span(column=place, low=end(ends[0], -1), high=end(ends[1], 1), levels_off=levels_off)


def _residuals(
    spec: ResolvedSpec, design: Design, graph: solver.Graph, overall: GlobalModel, rows: Longs
) -> Floats:
    """Of the global model, in linear predictions, less what the nearest labels explain of them."""
    encoding, sample = design.encoding, design.take(rows)
    slope, curvature = loss_of(spec, encoding).newton_terms(
        overall.scores(sample.values, sample.smoothed), design.fitted_targets(rows)
    )
    residuals = -slope / curvature
    limit = _TAMEST * np.abs(residuals).mean(axis=0)
    residuals = np.clip(residuals, -limit, limit)
    nearest = solver.find_nearest_labels(graph, design.row_nodes[rows].astype(np.int32))
    tamed: Floats = residuals - nearest.sums(residuals) / (nearest.weights.sum(axis=1, keepdims=True) + 0.25)
    return tamed


def _effect_of(place: int, overall: GlobalModel, values: Floats) -> Floats:
    """What a column adds to the global model's linear predictions, but for a constant."""
    encoding = overall.encoding
    effect = np.zeros((len(values), encoding.n_outputs))
    if place < encoding.n_feature_columns:
        slope = overall.coefficients[encoding.features.index(encoding.columns[place].name)]
        effect += slope * np.nan_to_num(values[:, [place]])
    if encoding.effects is not None and place in encoding.shared:
        at, shared = encoding.shared.index(place), encoding.shared_values(values)
        own = tuple(each for each in encoding.effects.effects if at in each.columns)
        effects = solver.SharedEffects(own, encoding.n_outputs)
        effect += effects.offset(shared)
        # A surface also holds some of its other column's effect.
        known = shared[~np.isnan(shared[:, at]), at]
        shared[:, at] = np.median(known) if len(known) else np.nan
        effect -= effects.offset(shared)
    return effect
