"""A new table's labels, read as the model's were, and the rows that the model was trained on."""

from collections.abc import Hashable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.manifest import Manifest
from netlasso.design.classes import read_classes
from netlasso.design.columns import UNSEEN
from netlasso.design.design import read_targets, read_weights
from netlasso.errors import Invalid, quoted
from netlasso.scoring.queries import Queries
from netlasso.spec import target_columns
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats

UNSEEN_CLASS = -1.0

_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
# Twelve digits, since a spreadsheet may have rewritten the last few.
_MATCHED_BITS = 40

_WILD_FACTOR = 5.0


class Labels(NamedTuple):
    # As in `Design`.
    targets: Floats
    weights: Floats
    weighted_by: str | None
    is_labeled: Flags
    is_in_range: Flags


def read_labels(manifest: Manifest, table: Table) -> Labels:
    spec, encoding, columns = manifest.spec, manifest.encoding, target_columns(manifest.spec.target)
    low, high = encoding.label_range or (None, None)
    low, high = -np.inf if low is None else low, np.inf if high is None else high
    if manifest.finds_label_range:
        # That range ends at the fitted labels, and a new record is not wild.
        reach = (_WILD_FACTOR - 1) * (high - low)
        low, high = (low / _WILD_FACTOR, high * _WILD_FACTOR) if low > 0 else (low - reach, high + reach)
    if encoding.classes is not None:
        targets = _class_numbers(table, columns[0], encoding.classes)[:, None]
    else:
        # A label that is left out needs no logarithm.
        _, targets = read_targets(table, columns, spec.label_kind, "none" if low > 0 else spec.transform)
    is_labeled = np.asarray(~np.isnan(targets).any(axis=1))
    if not is_labeled.any():
        raise Invalid(
            f"No row has a value for {quoted(columns)}. To score rows without labels, use `predict`.",
            column=columns[0],
        )
    weighted_by = spec.weight if spec.weight in table.columns else None
    weights = read_weights(table, spec.model_copy(update={"weight": weighted_by}), targets, is_labeled)
    weights = np.ones(table.n_rows) if weights is None else weights
    is_in_range = (targets[:, 0] >= low) & (targets[:, 0] <= high)
    return Labels(targets, weights, weighted_by, is_labeled & (weights > 0), is_in_range)


def were_fitted(contents: Contents, queries: Queries, targets: Floats) -> Flags:
    """Whether a fitted row has the same values and label, at the same node or the same place."""
    design = contents.design()
    fitted, nodes = design.labeled_rows, design.row_nodes[design.labeled_rows]
    # The fit took its rarest categories for empty cells.
    values = np.where((queries.values == UNSEEN) & design.encoding.are_one_hot, np.nan, queries.values)
    old, new = _digests(design.targets[fitted], design.values[fitted]), _digests(targets, values)

    def are_among(of_new: Floats, of_old: Floats) -> Flags:
        rows, among = (
            pl.DataFrame({"row": row, "where": _digests(where)})
            for row, where in ((new, of_new), (old, of_old))
        )
        return np.isin(rows.hash_rows().to_numpy(), among.hash_rows().to_numpy())

    found = are_among(queries.known[:, None].astype(float), nodes[:, None].astype(float))
    return found | are_among(queries.places, contents.places()[nodes]) if contents.graph.n_axes else found


def _digests(*blocks: Floats) -> pl.Series:
    """A hash of each row's numbers."""
    fractions, exponents = np.frexp(np.hstack(blocks))
    rounded = np.ldexp(np.round(np.ldexp(fractions, _MATCHED_BITS)), exponents - _MATCHED_BITS)
    return pl.DataFrame(np.where(np.isnan(rounded), np.inf, rounded + 0.0), orient="row").hash_rows()


def _class_numbers(table: Table, column: str, classes: list[str]) -> Floats:
    names, places = read_classes(table, column)
    exact = {name: at for at, name in enumerate(classes)}
    alike = {_meaning(name): at for at, name in enumerate(classes)}
    numbers = np.array(
        [*(exact.get(name, alike.get(_meaning(name), UNSEEN_CLASS)) for name in names), np.nan]
    )
    return numbers[np.nan_to_num(places, nan=-1).astype(np.intp)]


def _meaning(name: str) -> Hashable:
    """`1.0`, `Yes` and `true` are one class."""
    try:
        number = Decimal(name)
    except InvalidOperation:
        return _TRUTHS.get(name.casefold(), name.casefold())
    return number if number.is_finite() else name
