"""All the guards of a model. They follow from its rows and its graph, so one that was stored can get them."""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict

import solver
from netlasso.design.design import Design
from netlasso.design.problem import build_graph, build_problem
from netlasso.graphs.base import Edges, GraphKind
from netlasso.guards.global_model import GlobalModel
from netlasso.guards.ranges import learn_spans
from netlasso.guards.spans import Spans
from netlasso.spec import ResolvedSpec
from solver.arrays import AnyArray, Flags

# The parts that only some models have, each with a row per node.
IS_FAR, SURROUNDINGS, LABEL_MEANS = "is_far", "surroundings", "label_means"

_MOST_ROWS = 30_000


class Guards(BaseModel):
    model_config = ConfigDict(frozen=True)

    spans: Spans = Spans()
    # None where no row can need it.
    global_model: GlobalModel | None = None
    # In a built graph, a lighter link says nothing about a row.
    least_weight: float = 0.0
    ruler: solver.Ruler = solver.Ruler(1.0, 0.0)


def learn_guards(
    spec: ResolvedSpec,
    design: Design,
    edges: Edges,
    kind: GraphKind,
    *,
    is_tuned: bool,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[Guards, dict[str, AnyArray]]:
    """With the arrays that they need. The ends of `edges` index the design's nodes."""
    encoding, graph = design.encoding, build_graph(spec, design, *edges)
    found = Guards()
    arrays: dict[str, AnyArray] = {}
    least_weight = kind.least_weight(edges.weight)
    if kind.falloff or least_weight or encoding.has_columns or spec.blend:
        sample = np.flatnonzero(design.labeled_rows)
        if len(sample) > _MOST_ROWS:
            sample = np.sort(np.random.default_rng(0).choice(sample, _MOST_ROWS, replace=False))
        overall = GlobalModel.fit(spec, design, sample, should_stop)
        found = Guards(
            spans=learn_spans(spec, design, graph, overall, sample, is_tuned=is_tuned),
            global_model=overall,
            least_weight=least_weight,
        )
    if (is_far := _far_nodes(design, edges, found.least_weight * kind.lowest_rank_share)).any():
        arrays[IS_FAR] = is_far
    needs_surroundings = encoding.interval is not None and encoding.interval.spread is not None
    if needs_surroundings:
        found = found.model_copy(
            update={"ruler": solver.Ruler.of(graph, kind.falloff and kind.falloff.decay)}
        )
        arrays[SURROUNDINGS] = solver.surroundings(build_problem(spec, design, graph), found.ruler)
    if spec.blend.get("neighbor_mean"):
        arrays[LABEL_MEANS] = solver.label_means(build_problem(spec, design, graph))
    return found, arrays


def _far_nodes(design: Design, edges: Edges, least_weight: float) -> Flags:
    """Those that reach a label only by a link that is too long."""
    if not least_weight or design.labeled_nodes.all() or (is_short := edges.weight >= least_weight).all():
        return np.zeros(0, np.bool_)

    def reaches_label(kept: Flags | slice) -> Flags:
        piece = solver.Graph(len(design.nodes), edges.source[kept], edges.target[kept]).components()
        return np.isin(piece, piece[design.labeled_nodes])

    return reaches_label(slice(None)) & ~reaches_label(is_short)
