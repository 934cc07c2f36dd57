"""From the user's units to the solver's and back: one encoding for fitting and for `predict`."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

import solver
from netlasso.design.columns import Column
from netlasso.design.smoothed import SmoothedColumns
from netlasso.errors import Invalid, quoted
from netlasso.limits import limits
from netlasso.spec import Transform
from solver.arrays import Floats

INTERCEPT = "intercept"

# Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 4 * np.finfo(np.float64).eps
_LARGEST_LOG = 700.0


class Encoding(BaseModel):
    """A row's *values* are its `columns` as `Column.read` gives them. They yield its features and its offset.

    A feature is encoded as `slope_scale * (value - center) / scale`, where `fill` stands in for an unknown
    value. A class is encoded as its place in `classes`. A node's parameters are a block for each linear
    prediction: slopes, unless `slope_scale` is 0, then an intercept.
    """

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    target: str | list[str]
    transform: Transform
    classes: list[str] | None
    # Those that give features come first.
    columns: list[Column]
    n_feature_columns: int
    fill: list[float]
    center: list[float]
    # 0 for a constant, which is then encoded as 0 whatever its value.
    scale: list[float]
    slope_scale: float
    # The places of the shared columns among `columns`.
    shared: list[int]
    # Those that the graph is built from.
    place_columns: list[Column] = []
    # Labels outside it are not fitted.
    label_range: tuple[float | None, float | None] | None = None
    smoothed: SmoothedColumns | None = None
    # The place of the exposure among `columns`. Counts are fitted as rates per `exposure_unit`.
    exposure: int | None = None
    exposure_unit: float = 1.0
    # What the fit adds, in the solver's plain forms.
    plain_effects: Any = None
    plain_interval: Any = None

    @classmethod
    def learn(
        cls, columns: Sequence[Column], n_feature_columns: int, values: Floats, standardize: bool, **rest: Any
    ) -> Self:
        """Learn from the labeled rows' values, of which each column has one somewhere."""
        _check_names([name for column in columns[:n_feature_columns] for name in column.features])
        moments = [
            _shares(cells, len(column.features)) if column.is_one_hot else mean_and_spread(cells)
            for column, cells in zip(columns[:n_feature_columns], values.T, strict=False)
        ]
        mean, spread = np.hstack([np.empty((2, 0)), *moments])
        return cls(
            columns=list(columns),
            n_feature_columns=n_feature_columns,
            fill=mean.tolist(),
            center=np.where(standardize, mean, 0.0).tolist(),
            scale=np.where(standardize, spread, 1.0).tolist(),
            **rest,
        )

    def changed(self, **fields: Any) -> Self:
        """Unlike `model_copy`, it keeps nothing that was worked out from the old fields."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | fields)

    @property
    def feature_columns(self) -> list[Column]:
        return self.columns[: self.n_feature_columns]

    @property
    def all_columns(self) -> list[Column]:
        """Those that a row needs for its prediction."""
        return [*dict.fromkeys([*self.columns, *self.smoothed.columns])] if self.smoothed else self.columns

    @property
    def has_columns(self) -> bool:
        return bool(self.columns or self.smoothed)

    @cached_property
    def are_one_hot(self) -> NDArray[np.bool_]:
        return np.array([column.is_one_hot for column in self.columns], np.bool_)

    @property
    def shared_columns(self) -> list[Column]:
        return [self.columns[place] for place in self.shared]

    @cached_property
    def features(self) -> list[str]:
        return [name for column in self.feature_columns for name in column.features]

    @cached_property
    def effects(self) -> solver.SharedEffects | None:
        return None if self.plain_effects is None else solver.SharedEffects.from_plain(self.plain_effects)

    @cached_property
    def interval(self) -> solver.Interval | None:
        return None if self.plain_interval is None else solver.Interval.from_plain(self.plain_interval)

    @property
    def target_keys(self) -> list[str] | None:
        """The keys of a prediction, or None where it is one number."""
        return None if isinstance(self.target, str) else self.target

    @property
    def coefficient_keys(self) -> list[str]:
        if self.features or self.target_keys is None:
            return [*self.features, INTERCEPT]
        return self.target_keys

    @property
    def modeled_classes(self) -> list[str] | None:
        """The classes, if each has coefficients of its own. Two share one set, which favors the later."""
        return self.classes if self.classes is not None and len(self.classes) > 2 else None

    @property
    def output_keys(self) -> list[str] | None:
        """The names of a row's linear predictions, or None where it has just the one."""
        return self.modeled_classes or self.target_keys

    @property
    def n_outputs(self) -> int:
        return len(self.output_keys or [None])

    @property
    def n_slopes(self) -> int:
        return len(self.features) if self.slope_scale else 0

    @property
    def n_parameters(self) -> int:
        return self.n_outputs * (self.n_slopes + 1)

    @property
    def n_coefficients(self) -> int:
        return self.n_outputs * (len(self.features) + 1)

    def filled_features(self, values: Floats) -> Floats:
        """In the user's units."""
        blocks = [column.expand(cells) for column, cells in zip(self.feature_columns, values.T, strict=False)]
        features = np.hstack([values[:, :0], *blocks])
        np.copyto(features, self._scaling[0], where=np.isnan(features))
        return features

    def encode_features(self, values: Floats) -> Floats:
        if not self.n_slopes:
            return values[:, :0]
        (_, center, scale), features = self._scaling, self.filled_features(values)
        features -= center
        features /= scale
        # As a search scales them, to the last digit.
        features *= self.slope_scale
        return features

    def shared_values(self, values: Floats) -> Floats:
        return values.take(self.shared, axis=1)

    def offsets(self, values: Floats, smoothed: Floats | None) -> Floats | None:
        """What the shared effects add to each row's linear predictions, plus `smoothed`."""
        if self.effects is None:
            return smoothed
        return self.effects.offset(self.shared_values(values)) + (0.0 if smoothed is None else smoothed)

    def exposures(self, values: Floats) -> Floats:
        """A column with what multiplies each row's mean."""
        if self.exposure is None:
            return np.ones((len(values), 1))
        return values[:, [self.exposure]] / self.exposure_unit

    def encode_targets(self, values: Floats) -> Floats:
        return np.log(values) if self.transform == "log" else values

    def decode_targets(self, values: Floats) -> Floats:
        if self.transform == "none":
            return values
        return np.exp(np.minimum(values, _LARGEST_LOG))

    def coefficients(self, parameters: Floats) -> Floats:
        """The parameters as they apply to the features in the user's units."""
        if not self.features:
            return parameters - math.log(self.exposure_unit)
        _, center, scale = self._scaling
        blocks = parameters.reshape(-1, self.n_slopes + 1)
        found = np.empty((len(blocks), len(self.features) + 1))
        # Without slopes, they are 0 where there is a model and NaN where there is none.
        found[:, :-1] = blocks[:, :-1] / (scale / self.slope_scale) if self.n_slopes else blocks - blocks
        found[:, -1] = (
            blocks[:, -1] - np.einsum("ij,j->i", found[:, :-1], center) - np.log(self.exposure_unit)
        )
        return found.reshape(len(parameters), self.n_coefficients)

    def scores(self, parameters: Floats, values: Floats, smoothed: Floats | None) -> Floats:
        """The linear predictions of each row, from its node's parameters and its values."""
        return solver.linear_predictions(
            parameters, self.encode_features(values), self.offsets(values, smoothed)
        )

    @cached_property
    def _scaling(self) -> tuple[Floats, Floats, Floats]:
        scale = np.array([scale or np.inf for scale in self.scale])
        return np.array(self.fill), np.array(self.center), scale


def is_constant(values: Floats) -> NDArray[np.bool_]:
    """For each column, whether its known values are the same but for rounding."""
    lowest, highest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    return np.asarray(highest - lowest <= _ROUNDING * np.abs(highest))


def mean_and_spread(cells: Floats) -> Floats:
    """The mean, above the standard deviation once that has filled the gaps."""
    known = cells[~np.isnan(cells)]
    # Rounding would give a constant column a tiny spread, which scaling blows up.
    if is_constant(known):
        return np.array([[known[0]], [0.0]])
    deviations = known - known.mean()
    # The squares of tiny numbers would vanish.
    reach = np.abs(deviations).max()
    return np.array([[known.mean()], [reach * np.sqrt(np.square(deviations / reach).sum() / len(cells))]])


def _shares(cells: Floats, n_kept: int) -> Floats:
    """The `mean_and_spread` of each category's feature."""
    counts = np.bincount(cells[cells < n_kept].astype(np.intp), minlength=n_kept)
    shares = counts / counts.sum()
    return np.array([shares, np.sqrt(counts * (1 - shares) / len(cells))])


def _check_names(features: Sequence[str]) -> None:
    what = "features: With their categories they come to {:,} coefficients per node"
    limits().check("max_columns", len(features), what, "Move some to `shared`", "features", Invalid)
    if repeated := [name for name, count in Counter(features).items() if count > 1]:
        raise Invalid(
            f"features: Two coefficients would be named {quoted(repeated, 1)}. Rename one of their columns.",
            field="features",
        )
