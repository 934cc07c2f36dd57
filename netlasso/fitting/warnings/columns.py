"""The warnings about a fit's features and shared columns."""

from collections.abc import Iterator, Mapping

import numpy as np

from netlasso.design.columns import MAX_CATEGORIES, MAX_FEATURE_CATEGORIES, UNSEEN
from netlasso.design.design import Design
from netlasso.design.encoding import Encoding, is_constant
from netlasso.errors import quoted
from netlasso.report import Notice
from solver.arrays import Floats


def about(design: Design) -> Iterator[Notice]:
    encoding, labeled = design.encoding, design.values[design.labeled_rows]
    has_empty = np.asarray(np.isnan(labeled).any(axis=0))
    # To a shared effect, an empty cell is a value like any other.
    with_gaps = [encoding.columns[place] for place in encoding.shared if has_empty[place]]
    if full := [column.name for column in with_gaps if len(column.categories) == MAX_CATEGORIES]:
        message = f"All but the {MAX_CATEGORIES:,} commonest categories count as empty in {quoted(full)}."
        yield Notice(code="many_shared_categories", message=message)
    if encoding.n_slopes:
        yield from _about_imputation(design)
    if encoding.columns:
        yield from _about_redundancy(encoding, labeled, {column.name for column in with_gaps})


def _about_imputation(design: Design) -> Iterator[Notice]:
    features = design.encoding.feature_columns
    names = [column.name for column in features]
    values = design.values[:, : len(features)]
    is_empty = np.isnan(values) | ((values == UNSEEN) & [column.is_one_hot for column in features])
    n_empty = dict(zip(names, is_empty.sum(axis=0).tolist(), strict=True))
    if counts := _listed(n_empty):
        message = f"Empty cells took their column's mean over the labeled rows: {counts}."
        if any(column.is_one_hot and n_empty[column.name] for column in features):
            message += " A category that no labeled row has counts as empty."
        yield Notice(code="imputed_features", message=message)
    n_rare = {
        column.name: int(((cells >= MAX_FEATURE_CATEGORIES) & (cells < UNSEEN)).sum())
        for column, cells in zip(features, values.T, strict=True)
        if column.is_one_hot
    }
    if counts := _listed(n_rare):
        message = (
            f"Only a column's {MAX_FEATURE_CATEGORIES} commonest categories have a coefficient per node. "
            f"Rows with another were imputed: {counts}. As a `shared` column it keeps more of them."
        )
        yield Notice(code="many_categories", message=message)


def _about_redundancy(encoding: Encoding, labeled: Floats, with_gaps: set[str]) -> Iterator[Notice]:
    names = [column.name for column in encoding.columns]
    flat = zip(names, is_constant(labeled), strict=True)
    if constant := [name for name, is_flat in flat if is_flat and name not in with_gaps]:
        message = f"The same in every labeled row, so they explain nothing: {quoted(constant)}."
        yield Notice(code="constant_features", message=message)
    first_with: dict[bytes, str] = {}
    copies = [
        f"{quoted([first])} and {quoted([name])}"
        for name, cells in zip(names, labeled.T, strict=True)
        if name not in constant and (first := first_with.setdefault(cells.tobytes(), name)) != name
    ]
    if copies:
        message = f"Alike in every labeled row, so only the sum of their effects counts: {'; '.join(copies)}."
        yield Notice(code="duplicate_features", message=message)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} in {quoted([name])}" for name, count in counts.items() if count)
