"""States a fit in the solver's terms."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.encoding import Encoding
from netlasso.errors import Invalid, blaming
from netlasso.spec import AUTO, DEFAULT_RIDGE, ResolvedSpec
from solver.arrays import Flags, Floats, Ints

_AUTO_PENALTIES = ["l2", "laplacian"]
_LEAST_LABELS_TO_BOOST = 50


def loss_of(spec: ResolvedSpec, encoding: Encoding) -> solver.Loss:
    arguments: dict[str, dict[str, Any]] = {
        "huber": {"delta": spec.huber_delta},
        "quantile": {"quantile": spec.quantile},
        "logistic": {"n_classes": len(encoding.classes or ())},
    }
    return solver.LOSSES[spec.loss](**arguments.get(spec.loss, {}))


def penalties_of(spec: ResolvedSpec) -> list[solver.Penalty]:
    """The fit's penalty, or those that it chooses from."""
    names = _AUTO_PENALTIES if spec.penalty is None or spec.penalty == AUTO else [spec.penalty]
    if spec.penalty == "elastic" and spec.fusion is None:
        names = ["laplacian"]  # The fusion is added once the smoothing is chosen.
    arguments: dict[str, dict[str, Any]] = {
        "log": {"epsilon": spec.epsilon},
        "elastic": {"fusion": spec.fusion},
    }
    return [solver.PENALTIES[name](**arguments.get(name, {})) for name in names]


def penalty_of(spec: ResolvedSpec) -> solver.Penalty:
    return penalties_of(spec)[0]


def edge_weights(spec: ResolvedSpec, weights: Floats) -> Floats:
    """Weights as the objective takes them."""
    return np.sqrt(weights) if spec.sqrt_weights else weights


def build_graph(
    spec: ResolvedSpec, design: Design, source: Ints, target: Ints, weight: Floats
) -> solver.Graph:
    return solver.Graph(len(design.nodes), source, target, edge_weights(spec, weight))


def build_problem(spec: ResolvedSpec, design: Design, graph: solver.Graph) -> solver.Problem:
    labeled, encoding = design.labeled_rows, design.encoding
    features = encoding.encode_features(design.values[labeled])
    total = labeled.sum() if design.weights is None else design.weights[labeled].sum()
    return solver.Problem(
        graph,
        solver.Rows(
            design.row_nodes[labeled],
            design.fitted_targets(labeled),
            features,
            design.offsets(labeled),
            design.fitted_weights(labeled),
        ),
        loss=loss_of(spec, encoding),
        penalty=penalty_of(spec),
        ridge=DEFAULT_RIDGE if spec.ridge is None else spec.ridge,
        loss_weight=1 / float(total) if spec.loss_weight == "mean" else spec.loss_weight,
        l1=spec.l1,
        group=spec.group,
        bounds=None if spec.bounds is None else _closed(*spec.bounds),
    )


def shared_columns(design: Design) -> solver.Columns | None:
    encoding = design.encoding
    if not encoding.shared:
        return None
    is_category = [bool(column.categories) for column in encoding.shared_columns]
    return solver.Columns(encoding.shared_values(design.values[design.labeled_rows]), is_category)


def check(spec: ResolvedSpec, design: Design) -> None:
    """Refuse what the solver would. Its reasons depend on no edge, and on no value between two others."""
    labeled, no_edges = design.labeled_rows, np.empty(0, np.int32)
    extremes = replace(
        design,
        row_nodes=np.zeros(2, np.int64),
        targets=_extremes(design.targets, labeled),
        values=_extremes(design.values, labeled),
        weights=None,
    )
    with blaming("loss", solver.ProblemError):
        problem = build_problem(spec, extremes, solver.Graph(1, no_edges, no_edges))
    with blaming("method", solver.ProblemError):
        for penalty in penalties_of(spec):
            solver.choose_method(spec.method, problem.with_penalty(penalty), is_sharded=spec.is_sharded)
    n_labels = int(labeled.sum())
    if spec.boost and n_labels < _LEAST_LABELS_TO_BOOST:
        reason = f"Trees need {_LEAST_LABELS_TO_BOOST} labeled rows, and the dataset has {n_labels}"
        raise Invalid(f"boost: {reason}. Leave it out.", field="boost")
    if spec.is_validated and not spec.chooses_lambda and n_labels < solver.LEAST_LABELS_TO_SELECT:
        reason = f"It needs {solver.LEAST_LABELS_TO_SELECT} labeled rows, and the dataset has {n_labels}"
        raise Invalid(f"validation: {reason}. Set it to false.", field="validation")
    if spec.chooses_lambda and n_labels < solver.LEAST_LABELS_TO_SELECT:
        raise Invalid(
            f'lambda: "auto", the default, holds labels out, and needs {solver.LEAST_LABELS_TO_SELECT} '
            f'labeled rows where the dataset has {n_labels}. Give `lambda` as a number, or "path".',
            field="lambda",
        )


def _extremes(values: Floats, rows: Flags) -> Floats:
    """Each column's least value in these rows, above its greatest."""
    return np.array([end.reduce(values, where=rows[:, None], initial=np.nan) for end in (np.fmin, np.fmax)])


def _closed(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high
