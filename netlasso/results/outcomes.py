"""From scored rows to what is said of the target, for training rows and new ones alike."""

from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.manifest import Manifest
from netlasso.guards.flags import Bits
from netlasso.results import fields
from netlasso.results.scorer import Scored
from solver.arrays import Flags, Floats


class Predicted(NamedTuple):
    """A column per target, in its units or as the number of a class. NaN where there is no prediction."""

    value: Floats
    probabilities: Floats | None
    interval: tuple[Floats, Floats] | None
    flags: Bits
    terms: dict[str, Floats]


class Outcomes:
    def __init__(self, manifest: Manifest) -> None:
        self._encoding, self._global_model = manifest.encoding, manifest.guards.global_model
        self._has_probabilities = manifest.spec.loss == "logistic"

    def predict(self, scored: Scored) -> Predicted:
        response, decode = scored.response, self._encoding.decode_targets
        if self._encoding.classes is not None:
            likeliest = response > 0 if response.shape[1] == 1 else response.argmax(axis=1, keepdims=True)
            value = np.where(np.isnan(response[:, :1]), np.nan, likeliest)
            return Predicted(
                value, response if self._has_probabilities else None, None, scored.flags, scored.terms
            )
        interval = scored.interval and (decode(scored.interval[0]), decode(scored.interval[1]))
        return Predicted(decode(response), None, interval, scored.flags, scored.terms)

    def fields(self, predicted: Predicted) -> dict[str, pl.Series]:
        shown = {"prediction": self.target(predicted.value)}
        if predicted.probabilities is not None:
            shown["probabilities"] = fields.numbers(predicted.probabilities, self._encoding.classes)
        if predicted.interval is not None:
            pairs = np.stack(predicted.interval, axis=-1)
            shown["interval"] = fields.numbers(pairs, self._encoding.target_keys, length=2)
        return shown

    def terms(self, predicted: Predicted) -> dict[str, pl.Series]:
        return {
            name: fields.numbers(each, self._encoding.output_keys) for name, each in predicted.terms.items()
        }

    def target(self, values: Floats) -> pl.Series:
        if self._encoding.classes is None:
            return fields.numbers(values, self._encoding.target_keys)
        return fields.chosen(pl.Series(self._encoding.classes), np.fmax(values[:, 0], -1).astype(np.int32))

    def coefficients(self, parameters: Floats, is_global: Flags | None = None) -> pl.Series:
        encoding = self._encoding
        found = encoding.coefficients(parameters)
        if is_global is not None and self._global_model is not None:
            found = np.where(is_global[:, None], self._global_model.coefficients, found)
        return fields.numbers(found, encoding.modeled_classes, encoding.coefficient_keys)
