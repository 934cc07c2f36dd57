"""Targets, predictions and coefficients: as the result tables hold them, and as clients see them."""

import numpy as np
import polars as pl

from app.jobs import posing
from app.jobs.schemas import ResolvedSpec
from app.results.fields import Choices, Field, Numbers, keyed
from app.results.store import INTERVAL_ENDS
from netlasso.design.encoding import Encoding
from solver.arrays import Floats

_PROBABILITIES = "probabilities"


class Outcomes:
    def __init__(self, spec: ResolvedSpec, encoding: Encoding) -> None:
        self._encoding = encoding
        self._loss = posing.loss_of(spec, encoding)
        self._has_probabilities = spec.loss == "logistic"
        self._classes = pl.Series(encoding.classes or [], dtype=pl.String)

    def column(self, name: str) -> str:
        """Where `target`, `prediction` or an end of the interval is stored."""
        if self._encoding.classes is not None:
            return f"{name}_class"
        return name if self._encoding.target_keys is None else f"{name}s"

    @property
    def prediction_columns(self) -> list[str]:
        ends = () if self._encoding.interval is None else INTERVAL_ENDS
        return [*map(self.column, ["prediction", *ends]), *[_PROBABILITIES] * self._has_probabilities]

    def store(self, name: str, values: Floats) -> pl.Series:
        """From a column per target, in which a class is its number and NaN is null."""
        if self._encoding.classes is not None:
            places = pl.Series(values[:, 0], nan_to_null=True).cast(pl.UInt32)
            return self._classes.gather(places).alias(self.column(name))
        return pl.Series(self.column(name), values[:, 0] if self._encoding.target_keys is None else values)

    def predict(self, scores: Floats) -> pl.DataFrame:
        """The `prediction_columns` for linear predictions."""
        response = self._response(scores)
        predicted = self.store("prediction", self._predicted(scores, response)).to_frame()
        if self._has_probabilities:
            return predicted.with_columns(pl.Series(_PROBABILITIES, response))
        return predicted.with_columns(*map(self.store, INTERVAL_ENDS, self._ends(response)))

    def fields(self, scores: Floats) -> dict[str, Field]:
        """What `show_predictions` would make of `predict`, for answers that are not stored."""
        encoding, response = self._encoding, self._response(scores)
        predicted = self._predicted(scores, response)
        fields: dict[str, Field] = {}
        if encoding.classes is None:
            fields["prediction"] = Numbers.under(predicted, encoding.target_keys)
        else:
            fields["prediction"] = Choices(self._classes, np.fmax(predicted[:, 0], -1).astype(np.int32))
        if self._has_probabilities:
            fields[_PROBABILITIES] = Numbers.under(response, encoding.classes)
        ends = self._ends(response)
        fields["interval"] = self._interval(*ends) if ends else Numbers(np.full(len(scores), np.nan))
        return fields

    def coefficients(self, values: Floats) -> Numbers:
        return Numbers.under(values, self._encoding.modeled_classes, self._encoding.coefficient_keys)

    def show(self, name: str, stored: pl.DataFrame) -> pl.Series:
        column = stored[self.column(name)]
        if self._encoding.classes is not None:
            return column.alias(name)
        return keyed(name, column.to_numpy(), self._encoding.target_keys)

    def show_predictions(self, stored: pl.DataFrame) -> list[pl.Series]:
        shown = [self.show("prediction", stored)]
        if self._has_probabilities:
            shown.append(keyed(_PROBABILITIES, stored[_PROBABILITIES].to_numpy(), self._encoding.classes))
        if self._encoding.interval is not None:
            ends = [stored[self.column(end)].to_numpy() for end in INTERVAL_ENDS]
            shown.append(self._interval(*ends).series().alias("interval"))
        return shown

    def show_coefficients(self, values: Floats) -> pl.Series:
        return self.coefficients(values).series().alias("coefficients")

    def _ends(self, response: Floats) -> list[Floats]:
        """Of the interval, if there is one."""
        interval = self._encoding.interval
        return [] if interval is None else list(map(self._encoding.decode_targets, interval.around(response)))

    def _interval(self, lower: Floats, upper: Floats) -> Numbers:
        pairs, keys = (
            np.concatenate([lower[..., None], upper[..., None]], axis=-1),
            self._encoding.target_keys,
        )
        if keys is None:
            return Numbers(pairs.reshape(-1, 2))
        return Numbers(pairs.reshape(-1, len(keys), 2), [keys])

    def _response(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._loss.response(scores)

    def _predicted(self, scores: Floats, response: Floats) -> Floats:
        """As `store` takes it."""
        if self._encoding.classes is None:
            return self._encoding.decode_targets(response)
        likeliest = scores > 0 if scores.shape[1] == 1 else scores.argmax(axis=1, keepdims=True)
        return np.where(np.isnan(scores[:, :1]), np.nan, likeliest)
