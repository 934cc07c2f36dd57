"""scikit-learn's estimators. They make a table of `X` and `y`, and leave the modeling to `netlasso.fit`."""

# ruff: noqa: N803, N806  (scikit-learn's `X`)

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, RegressorMixin, is_classifier
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from netlasso import library
from netlasso.design.encoding import INTERCEPT
from netlasso.errors import Invalid
from netlasso.spec import AUTO, Loss, ResolvedSpec, Spec
from netlasso.tables.table import Table
from solver import LEAST_LABELS_TO_SELECT
from solver.arrays import AnyArray, Floats

# Each parameter's field of the spec. Whatever has a `transform` is a transformer to scikit-learn.
_FIELDS = {
    "target_transform" if field == "transform" else field: field
    for field in Spec.model_fields
    if field not in ("node", "id_match", "target", "seed", "shards")
}
_GRAPH_OPTIONS = {"k", "metric", "decay", "rank_decay"}
# Defaults must be immutable, so None stands for an empty list or mapping.
_DEFAULTS = {name: getattr(Spec(), field) for name, field in _FIELDS.items()}
_DEFAULTS = {name: None if isinstance(value, list | dict) else value for name, value in _DEFAULTS.items()}
_DEFAULTS = {"graph": None, "k": None, **_DEFAULTS, "random_state": 0, "threads": None}
_Parameters: Any = make_dataclass(
    "_Parameters",
    [(name, Any, value) for name, value in _DEFAULTS.items()],
    kw_only=True,
    eq=False,
    repr=False,
)


class _NetworkLasso(_Parameters, BaseEstimator):  # type: ignore[misc]
    def __sklearn_is_fitted__(self) -> bool:
        """`lambda_` would pass for a fitted attribute."""
        return hasattr(self, "model_")

    def _frame(self, X: Any, *, reset: bool) -> Any:
        is_pandas = hasattr(X, "iloc") and X.ndim == 2
        if is_pandas or isinstance(X, pl.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
            cells = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=finite)
            X = pl.DataFrame(cells, orient="row")
        if reset:
            given = list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])]))
            self._names = {name: _unused(name, given) if name == INTERCEPT else name for name in given}
        names = list(self._names.values())
        if is_pandas:
            return X.set_axis(names, axis=1).reset_index(drop=True)
        return X.rename(dict(zip(X.columns, names, strict=True)))

    def _renamed(self, value: Any, *, by_position: bool = False) -> Any:
        """An argument that may name columns of `X`, with the names that they have in the table."""
        if isinstance(value, list | tuple | range) or np.ndim(value) == 1:
            return [self._renamed(each, by_position=by_position) for each in value]
        if by_position and isinstance(value, Integral):
            if not -len(self._names) <= int(value) < len(self._names):
                raise Invalid(
                    f"graph: X has no column {value}: n_features = {len(self._names)}.", field="graph"
                )
            return list(self._names.values())[int(value)]
        return self._names.get(value, value) if isinstance(value, str) else value

    def _arguments(self, table: Table) -> dict[str, Any]:
        """Those of `netlasso.fit`, but for the target."""
        given = {field: getattr(self, name) for name, field in _FIELDS.items()}
        spec = {field: self._renamed(value) for field, value in given.items() if value is not None}
        kind = ResolvedSpec.model_construct(loss=self.loss, target="", id_match="exact").label_kind
        if (kind == "class") != is_classifier(self):
            raise Invalid(f"loss: {self.loss!r} does not suit a {type(self).__name__}.", field="loss")
        columns = list(self._names.values())
        if self.graph is None:
            numbers = [name for name in columns if table.type_of(name) == "number"]
            graph = {"columns": [name for name in numbers if name not in spec.get("categorical", [])]}
            if not graph["columns"]:
                raise Invalid("graph: X has no column of numbers to build one from.", field="graph")
        elif isinstance(self.graph, Mapping):
            graph = {
                key: self._renamed(value, by_position=key not in _GRAPH_OPTIONS)
                for key, value in self.graph.items()
            }
            named = [name for key in graph.keys() - _GRAPH_OPTIONS for name in np.ravel(graph[key])]
            columns = [name for name in columns if name not in named]
        else:
            raise Invalid(
                "graph: Name the columns to build it from. `netlasso.fit` takes edges.", field="graph"
            )
        graph |= {} if self.k is None else {"k": self.k}
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        fixed = {"graph": graph, "node": None, "seed": seed, "threads": self.threads, "progress": False}
        return {"features": columns} | spec | fixed


class _Supervised(_NetworkLasso):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, y: AnyArray) -> Self:
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        target = _unused("target", list(frame.columns))
        add = frame.with_columns if isinstance(frame, pl.DataFrame) else frame.assign
        table = library.read_table(add(**{target: y}))
        arguments = self._arguments(table)
        is_open = self.lambda_ is None and self.n_clusters is None and self.penalty != AUTO
        if is_open and np.count_nonzero(~np.isnan(y)) < LEAST_LABELS_TO_SELECT:
            warnings.warn(
                f"Choosing lambda_ needs {LEAST_LABELS_TO_SELECT} labels, so it is 1.", stacklevel=3
            )
            arguments["lambda_"] = 1.0
        self.model_ = library.fit(table, target=target, **arguments)
        return self

    def _predict(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        return self.model_.predict(self._frame(X, reset=False))


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkLassoRegressor(RegressorMixin, _Supervised):  # type: ignore[misc]
    """A linear model for each row, tied to those of its neighbors. NaN in `y` marks an unlabeled row.

    `graph` names the columns that place a row, and the others are features. Most parameters are the spec's.
    """

    loss: Loss = "squared"

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, dtype=np.float64, warn=True)
        return self._fit(X, check_array(y, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y"))

    def predict(self, X: Any) -> Floats:
        return self._predict(X)["prediction"].cast(pl.Float64).to_numpy(writable=True)


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkLassoClassifier(ClassifierMixin, _Supervised):  # type: ignore[misc]
    """Like `NetworkLassoRegressor`, for classes. `model_` knows each by its position in `classes_`."""

    loss: Loss = "logistic"

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_: AnyArray
        self.classes_, positions = np.unique(y, return_inverse=True)
        return self._fit(X, positions)

    def predict(self, X: Any) -> AnyArray:
        positions = self._predict(X)["prediction"]
        if positions.has_nulls():
            row = positions.is_null().arg_true()[0]
            raise Invalid(
                f"Row {row} of X has no place in the graph, and so no class. Fill it in, or drop it."
            )
        return np.take(self.classes_, positions.to_numpy())

    @available_if(lambda self: self.loss == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        predicted = self._predict(X)
        return predicted.select(f"probabilities.{i}" for i in range(len(self.classes_))).to_numpy(
            writable=True
        )


class NetworkLassoClustering(ClusterMixin, _NetworkLasso):  # type: ignore[misc]
    """Convex clustering of the features, or else of the graph's columns. By default into two clusters."""

    def fit(self, X: Any, y: Any = None) -> Self:
        table = library.read_table(self._frame(X, reset=True))
        arguments = self._arguments(table)
        if not Spec.model_construct(penalty=self.penalty).fuses:
            raise Invalid(f"penalty: {self.penalty!r} forms no clusters. Choose another.", field="penalty")
        if self.lambda_ is None:
            arguments.setdefault("n_clusters", 2)
        target = arguments.pop("features") or table.columns
        arguments.setdefault("loss", "squared")
        self.model_ = library.fit(table, target=target, **arguments)
        for notice in self.model_.result.warnings:
            if notice.code == "n_clusters_missed":
                warnings.warn(notice.message, stacklevel=2)
        nodes = self.model_.nodes().sort(pl.col("node").cast(pl.Int64))
        self.labels_ = nodes["cluster"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
        return self


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
