"""Whether a fit's loss suits its target."""

from collections.abc import Mapping

import numpy as np

from netlasso.design.design import Design
from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import Invalid, quoted
from netlasso.spec import ResolvedSpec, Spec, target_columns
from netlasso.tables.schemas import ColumnType

WORD_TYPES = ("text", "boolean", "date", "geometry")

# Whole numbers look like class codes when they take this many values, most of them at least so often.
_CLASS_COUNTS = range(3, 21)
_CLASS_REPEATS = 5
# With more classes than this, and under two rows for each, a target looks like ids.
_FEW_CLASSES, _FEW_CLASSES_IF_ASKED = 20, 100


def default_loss(target: str | list[str], types: Mapping[str, ColumnType]) -> str:
    return "logistic" if isinstance(target, str) and types[target] in WORD_TYPES else "squared"


def check_columns(spec: ResolvedSpec, types: Mapping[str, ColumnType]) -> None:
    """What the types of the columns tell, before their cells are read."""
    if spec.label_kind == "class":
        if not isinstance(spec.target, str):
            raise Invalid(
                f'target: The loss "{spec.loss}" takes one column of classes. Give its name, not a list.',
                field="target",
            )
    elif words := [column for column in target_columns(spec.target) if types[column] in WORD_TYPES]:
        raise Invalid(
            f"target: The column {words[0]!r} holds {types[words[0]]} values, and the loss "
            f'"{spec.loss}" fits only numbers. To classify it, make it the one target of "loss": "logistic".',
            field="target",
            column=words[0],
        )
    if spec.exposure is not None and spec.loss != "poisson":
        raise Invalid(
            'exposure: Only "loss": "poisson" uses it. Choose that, or leave it out.', field="exposure"
        )
    if spec.label_range is not None and (spec.label_kind == "class" or not isinstance(spec.target, str)):
        raise Invalid("label_range: It needs one target of numbers. Leave it out.", field="label_range")
    if spec.transform != "none" and spec.label_kind != "quantity":
        reason = (
            "Classes have no logarithm" if spec.label_kind == "class" else "Poisson has a log link already"
        )
        raise Invalid(f"transform: {reason}. Leave it out.", field="transform")


def check_labels(sent: Spec, spec: ResolvedSpec, design: Design) -> None:
    if not isinstance(spec.target, str):
        return
    if not design.labeled_rows.any():
        raise Invalid(
            "label_range: No label lies within it. Give it in the target's units.", field="label_range"
        )
    if (classes := design.encoding.classes) is not None:
        few = _FEW_CLASSES if sent.loss is None else _FEW_CLASSES_IF_ASKED
        _check_classes(spec.target, spec.loss, classes, few, int(design.labeled_rows.sum()))
    elif sent.loss is None and spec.exposure is None:
        _refuse_class_codes(spec.target, design)


def _check_classes(target: str, loss: str, classes: list[str], few: int, n_labels: int) -> None:
    if len(classes) == 1:
        field, reason = "target", f"has the one class {quoted(classes)}. Label rows of at least two"
    elif len(classes) > max(few, n_labels / 2):
        field = "target"
        reason = (
            f"has {len(classes):,} different values in {n_labels:,} labeled rows, such as "
            f"{quoted(classes[:EXAMPLES])}, like ids or quantities and unlike classes. "
            "Name the column of labels in `target`, or merge its rare classes"
        )
    elif loss == "hinge" and len(classes) > 2:
        field = "loss"
        reason = (
            f'has {len(classes)} classes, {quoted(classes)}, and "hinge" takes two. Set "loss": "logistic"'
        )
    else:
        return
    raise Invalid(f"The target {target!r} {reason}.", field=field, column=target)


def _refuse_class_codes(target: str, design: Design) -> None:
    labels = design.targets[design.labeled_rows, 0]
    if (labels != np.round(labels)).any():
        return
    codes, counts = np.unique(labels, return_counts=True)
    if len(codes) in _CLASS_COUNTS and np.median(counts) >= _CLASS_REPEATS:
        raise Invalid(
            f"The target {target!r} takes only {len(codes)} whole values, from {codes[0]:g} to "
            f"{codes[-1]:g}, like class codes, whose average means nothing. "
            'Set "loss": "logistic" if they are classes, "poisson" if counts, or "squared" if quantities.',
            field="loss",
            column=target,
        )
