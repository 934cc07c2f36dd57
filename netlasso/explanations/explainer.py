"""A row's linear prediction as a baseline, its location, and a contribution from each column."""

from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.contents.corrector import corrector_of
from netlasso.design.encoding import Encoding
from netlasso.explanations.linear import Linear
from netlasso.explanations.terms import Terms, column_names, log_exposures
from netlasso.explanations.trees import TreeShares
from netlasso.results import fields
from netlasso.results.scorer import Scored, Scorer
from netlasso.results.typical import typical_rows
from solver.arrays import Floats, Longs

BASELINE, LOCATION = "baseline", "location"


class Rows(NamedTuple):
    """What was scored, and how."""

    parameters: Floats
    values: Floats
    # Of the smoothed columns.
    cells: Floats
    scored: Scored


def explainer_of(contents: Contents, step: int | None) -> Explainer:
    return contents.keep(("explainer", contents.step(step)), lambda: Explainer(contents, step))


def typical(contents: Contents, step: int | None) -> Rows:
    return fitted(contents, step, typical_rows(contents))


def fitted(contents: Contents, step: int | None, rows: Longs) -> Rows:
    """These of the model's own rows."""
    design, models = contents.design(), contents.local_models(step)
    nodes, values = design.row_nodes[rows], design.values[rows]
    scored = Scorer(contents).of_rows(design, models, rows, nodes)
    return Rows(models.of_nodes(nodes), values, smoothed_cells(design.encoding, values), scored)


def smoothed_cells(encoding: Encoding, values: Floats) -> Floats:
    """A model keeps no cells of a column that is only smoothed, so those count as empty."""
    kept, empty = dict(zip(encoding.columns, values.T, strict=True)), np.full(len(values), np.nan)
    cells = [kept.get(column, empty) for column in (encoding.smoothed.columns if encoding.smoothed else ())]
    return np.column_stack([values[:, :0], *cells])


class Explainer:
    """Each contribution is counted from its mean over typical rows, whose mean prediction is the baseline."""

    def __init__(self, contents: Contents, step: int | None) -> None:
        manifest, rows = contents.manifest, typical(contents, step)
        encoding, overall, workings = manifest.encoding, manifest.guards.global_model, rows.scored.workings
        self._encoding, self._blend, self.linear = encoding, Scorer(contents).blend, Linear(contents)
        self.names = column_names(encoding)
        self.keys = _keys(self.names)
        place = {name: at for at, name in enumerate(self.names)}
        self._places = [place[column.name] for column in encoding.columns]
        self._smoothed = [place[each.name] for each in encoding.smoothed.columns] if encoding.smoothed else []
        self._terms = Terms.of(encoding, len(place), rows.values)
        self._overall = None if overall is None else Terms.of(overall.encoding, len(place), rows.values)
        self._overall_parameters = np.array([overall.parameters if overall else []])
        corrector = corrector_of(contents)
        self._trees = (
            None if corrector is None else TreeShares.of(corrector.correction, self._places, workings)
        )
        smoothed = self._of_smoothed(rows)
        self._mean_effects = (self._terms.shared(workings.values) + smoothed).mean(axis=0)
        self._mean_own = self._of_nodes(rows, smoothed).mean(axis=0)
        self._mean_overall = self._of_overall(rows, smoothed).mean(axis=0)
        self._mean_exposure = log_exposures(encoding, rows.values).mean()
        self._baseline = self.linear(rows.scored).mean(axis=0)

    @property
    def nbytes(self) -> int:
        trees = 0 if self._trees is None else self._trees.correction.trees.value.nbytes
        tables = (each.values.nbytes for each in (self._terms.effects.effects if self._terms.effects else ()))
        return trees + 4 * sum(tables) + 3 * int(self._mean_own.nbytes)

    def field(self, rows: Rows) -> pl.Series:
        return fields.numbers(self.contributions(rows), self._encoding.output_keys, self.keys)

    def contributions(self, rows: Rows) -> Floats:
        """By row, output and key. NaN where there is no prediction."""
        scored, smoothed = rows.scored, self._of_smoothed(rows)
        parts = self._of_nodes(rows, smoothed) - self._mean_own
        if scored.workings.overall is not None:
            overall = self._of_overall(rows, smoothed) - self._mean_overall
            parts = np.where(scored.is_global[:, None, None], overall, self._blend.of(parts, overall, 0.0))
        for column, extension in scored.workings.extensions.items():
            share = np.where(scored.is_global, 1.0, 1 - self._blend.neighbor_mean)
            parts[:, :, self._places[column]] += share[:, None] * extension
        if (exposure := self._encoding.exposure) is not None:
            parts[:, :, self._places[exposure]] += (
                log_exposures(self._encoding, rows.values) - self._mean_exposure
            )
        # What is left is the node's own level, and all that its neighbors tell the trees and the blend.
        location = self.linear(scored) - self._baseline - parts.sum(axis=2)
        found = np.dstack([np.broadcast_to(self._baseline, location.shape), location, parts])
        found[np.isnan(location)] = np.nan
        return found

    def _of_nodes(self, rows: Rows, smoothed: Floats | float) -> Floats:
        workings = rows.scored.workings
        slopes = self._terms.slopes(rows.parameters, workings.values)
        effects = self._terms.shared(workings.values) + smoothed - self._mean_effects
        parts: Floats = slopes + effects
        return parts if self._trees is None else parts + self._trees.parts(workings, slopes, effects)

    def _of_overall(self, rows: Rows, smoothed: Floats | float) -> Floats:
        if self._overall is None:
            return np.zeros((1, 1, 1))
        terms, values = self._overall, rows.scored.workings.values
        return terms.slopes(self._overall_parameters, values) + terms.shared(values) + smoothed

    def _of_smoothed(self, rows: Rows) -> Floats | float:
        """A row's own cells. Those of its neighbors are location."""
        if (smoothed := self._encoding.smoothed) is None:
            return 0.0
        parts = np.zeros((len(rows.values), self._encoding.n_outputs, len(self.names)))
        for own, place in enumerate(self._smoothed):
            parts[:, :, place] = smoothed.part_of(own, rows.cells[:, own])
        return parts


def _keys(names: list[str]) -> list[str]:
    """A column gives way to the two fixed keys. GIS files tell no capitals apart, so neither does this."""
    keys = [BASELINE, LOCATION]
    for name in names:
        key = name
        while key.lower() in (BASELINE, LOCATION) or (key != name and key in names):
            key += " (column)"
        keys.append(key)
    return keys
