"""From linear predictions to what is said of the target, for training rows and new ones alike."""

from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.manifest import Manifest
from netlasso.design.problem import loss_of
from netlasso.results import fields
from solver.arrays import Floats


class Predicted(NamedTuple):
    """A column per target, in its units or as the number of a class. NaN where there is no prediction."""

    value: Floats
    probabilities: Floats | None
    interval: tuple[Floats, Floats] | None


class Outcomes:
    def __init__(self, manifest: Manifest) -> None:
        self._encoding, self._loss = manifest.encoding, loss_of(manifest.spec, manifest.encoding)
        self._has_probabilities = manifest.spec.loss == "logistic"

    def predict(self, scores: Floats) -> Predicted:
        encoding, decode = self._encoding, self._encoding.decode_targets
        with np.errstate(over="ignore", invalid="ignore"):
            response = self._loss.response(scores)
        if encoding.classes is not None:
            likeliest = scores > 0 if scores.shape[1] == 1 else scores.argmax(axis=1, keepdims=True)
            value = np.where(np.isnan(scores[:, :1]), np.nan, likeliest)
            return Predicted(value, response if self._has_probabilities else None, None)
        if encoding.interval is None:
            return Predicted(decode(response), None, None)
        lower, upper = encoding.interval.around(response)
        return Predicted(decode(response), None, (decode(lower), decode(upper)))

    def fields(self, predicted: Predicted) -> dict[str, pl.Series]:
        shown = {"prediction": self.target(predicted.value)}
        if predicted.probabilities is not None:
            shown["probabilities"] = fields.numbers(predicted.probabilities, self._encoding.classes)
        if predicted.interval is not None:
            pairs = np.stack(predicted.interval, axis=-1)
            shown["interval"] = fields.numbers(pairs, self._encoding.target_keys, length=2)
        return shown

    def target(self, values: Floats) -> pl.Series:
        if self._encoding.classes is None:
            return fields.numbers(values, self._encoding.target_keys)
        return fields.chosen(pl.Series(self._encoding.classes), np.fmax(values[:, 0], -1).astype(np.int32))

    def coefficients(self, parameters: Floats) -> pl.Series:
        encoding = self._encoding
        return fields.numbers(
            encoding.coefficients(parameters), encoding.modeled_classes, encoding.coefficient_keys
        )
