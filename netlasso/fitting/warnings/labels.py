"""The warnings about a fit's labels."""

from collections.abc import Iterator

import numpy as np

from netlasso.design.design import Design
from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import quoted
from netlasso.report import Notice
from netlasso.spec import ResolvedSpec, target_columns
from solver.arrays import Longs

# Among this many labels per class, a class of one row may well be a typo.
_USUAL_CLASS_ROWS = 10
# Labels are wild if they lie this many times as far from the median as nine in ten do,
_WILD_DISTANCE, _USUAL_SHARE = 4.0, 0.9
# and worth a warning if they hold this share of the squares about it.
_WILD_SHARE = 1 / 3
_FEW_LABELS = 50


def about(spec: ResolvedSpec, design: Design) -> Iterator[Notice]:
    if design.encoding.classes is not None:
        yield from _about_classes(design.encoding.classes, design)
    elif design.encoding.label_range is not None:
        yield from _about_labels_left_out(design)
    elif spec.loss == "squared" and isinstance(spec.target, str):
        yield from _about_wild_labels(spec, design)


def _about_classes(classes: list[str], design: Design) -> Iterator[Notice]:
    counts = np.bincount(design.targets[design.labeled_rows, 0].astype(np.intp))
    lone = [classes[place] for place in np.flatnonzero(counts == 1)]
    if lone and counts.mean() >= _USUAL_CLASS_ROWS:
        message = f"Only one row has each of these classes, which may be misspellings: {quoted(lone)}."
        yield Notice(code="rare_classes", message=message)


def _about_labels_left_out(design: Design) -> Iterator[Notice]:
    counts = ~np.isnan(design.targets[:, 0]) & (True if design.weights is None else design.weights > 0)
    if len(rows := np.flatnonzero(counts & ~design.labeled_rows)):
        message = (
            f"{len(rows):,} labels lie outside `label_range`, far from the rest, and were not fitted: "
            f"{_examples(design, rows)}. If they are right, name a `loss` and leave `label_range` out."
        )
        yield Notice(code="wild_labels", message=message)


def _examples(design: Design, rows: Longs) -> str:
    rows = rows[:EXAMPLES]
    pairs = zip(design.targets[rows, 0], design.nodes.gather(design.row_nodes[rows]), strict=True)
    return ", ".join(f"{label:g} at node {quoted([node])}" for label, node in pairs)


def _about_wild_labels(spec: ResolvedSpec, design: Design) -> Iterator[Notice]:
    labels = design.targets[design.labeled_rows]
    if len(labels) < _FEW_LABELS:
        return
    fitted = design.encoding.encode_targets(labels).ravel()
    distance = np.abs(fitted - np.median(fitted))
    usual = np.quantile(distance, _USUAL_SHARE)
    wild = np.flatnonzero(distance > _WILD_DISTANCE * usual)
    if not usual or (share := np.square(distance[wild]).sum() / np.square(distance).sum()) < _WILD_SHARE:
        return
    examples = _examples(
        design, np.flatnonzero(design.labeled_rows)[wild[np.argsort(-distance[wild], kind="stable")]]
    )
    message = (
        f"{len(wild):,} of the {len(labels):,} labels in {quoted(target_columns(spec.target))} lie far from "
        f"the rest and make up {share:.0%} of their variation: {examples}. They sway the fit and its score. "
        'If they are mistakes, empty them or declare them `missing`; if not, consider "loss": "absolute".'
    )
    yield Notice(code="wild_labels", message=message)
