"""Predictions beside labels."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.contents.contents import Contents
from netlasso.contents.manifest import Manifest
from netlasso.design.problem import loss_of
from netlasso.evaluation.errors import ErrorArrays
from netlasso.evaluation.labels import UNSEEN_CLASS, Labels
from netlasso.evaluation.schemas import Figures
from netlasso.scoring.predictor import predictions
from netlasso.scoring.queries import Queries
from solver.arrays import Flags, Floats

_FIELDS = "^(prediction|probabilities|interval|region)$"


class Verdicts(NamedTuple):
    """A number per row, with NaN where it does not apply."""

    misses: ErrorArrays
    excess: Floats
    is_covered: Floats
    are_classes: bool

    def figures(self, rows: Flags | NDArray[np.int64]) -> Figures:
        misses = self.misses.take(rows)
        return Figures(
            **dict(misses.errors(self.are_classes)),
            bias=misses.mean(self.excess[rows]),
            coverage=misses.mean(self.is_covered[rows]),
        )


def predicted(contents: Contents, queries: Queries) -> pl.DataFrame:
    """What `predict` answers, less what is not judged."""
    return pl.concat(
        batch.select(pl.col(_FIELDS)) for batch in predictions(contents, queries, None).batches()
    )


def judge(manifest: Manifest, answers: pl.DataFrame, labels: Labels, values: Floats) -> list[Verdicts]:
    """One for each target."""
    exposures = manifest.encoding.exposures(values)[:, 0]
    keys: list[str | None] = [*(manifest.encoding.target_keys or [])] or [None]
    # Rows that are left out may hold anything.
    with np.errstate(all="ignore"):
        if manifest.encoding.classes is not None:
            return [_of_classes(manifest, answers, labels)]
        return [
            _of_numbers(
                manifest,
                _part(answers["prediction"], key),
                _part(answers["interval"], key),
                label,
                labels.weights,
                exposures,
            )
            for key, label in zip(keys, labels.targets.T, strict=True)
        ]


def together(of_targets: list[Verdicts]) -> Verdicts:
    """Scores add up over the targets, as in the fit. The rest are averaged."""
    first, misses = of_targets[0], [each.misses for each in of_targets]
    total = first.misses._replace(
        score=np.sum([each.score for each in misses], axis=0),
        absolute_error=np.mean([each.absolute_error for each in misses], axis=0),
        percentage_error=np.mean([each.percentage_error for each in misses], axis=0),
    )
    return Verdicts(
        total,
        np.mean([each.excess for each in of_targets], axis=0),
        np.mean([each.is_covered for each in of_targets], axis=0),
        first.are_classes,
    )


def _part(field: pl.Series, key: str | None) -> pl.Series:
    return field.struct[key] if key is not None and field.dtype == pl.Struct else field


def _of_numbers(
    manifest: Manifest,
    prediction: pl.Series,
    interval: pl.Series,
    label: Floats,
    weights: Floats,
    exposures: Floats,
) -> Verdicts:
    value, encode = prediction.to_numpy(), manifest.encoding.encode_targets
    score = loss_of(manifest.spec, manifest.encoding).error(encode(value)[:, None], encode(label)[:, None])
    absolute = np.abs(value - label)
    percentage = np.where(label == 0, np.nan, 100 * absolute / np.abs(label))
    is_covered = np.full(len(label), np.nan)
    if interval.dtype == pl.Array:
        lower, upper = (interval.arr.get(end).to_numpy() for end in (0, 1))
        is_covered = np.where(np.isnan(lower), np.nan, (lower <= label) & (label <= upper))
    misses = ErrorArrays(score, weights, exposures, absolute, percentage)
    return Verdicts(misses, encode(value) - encode(label), is_covered, are_classes=False)


def _of_classes(manifest: Manifest, answers: pl.DataFrame, labels: Labels) -> Verdicts:
    classes, label = manifest.encoding.classes or [], labels.targets[:, 0]
    chosen = answers["prediction"].replace_strict(classes, range(len(classes)), return_dtype=pl.Float64)
    nothing, later = np.full(len(label), np.nan), chosen.to_numpy()
    score = is_wrong = np.where(np.isnan(later), np.nan, later != label)
    if "probabilities" in answers.columns:
        chances = answers["probabilities"].struct.unnest().to_numpy()
        brier = loss_of(manifest.spec, manifest.encoding).error(chances, labels.targets)
        # An unseen class was given no chance at all.
        score, later = (
            np.where(label == UNSEEN_CLASS, np.square(chances).sum(axis=1) + 1, brier),
            chances[:, 1],
        )
    misses = ErrorArrays(score, labels.weights, np.ones(len(label)), is_wrong, nothing)
    return Verdicts(misses, later - (label == 1) if len(classes) == 2 else nothing, nothing, are_classes=True)
