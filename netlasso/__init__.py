"""Network Lasso models: `fit` a table, then predict, list the results, save and `load`.

Names are imported on first use, so that the client and the command line start without the solver.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netlasso.errors import Invalid, NetlassoError, OutOfTime, ReadingWarning, TooLarge, UnconvergedWarning

if TYPE_CHECKING:
    from netlasso.estimators import NetworkLassoClassifier, NetworkLassoClustering, NetworkLassoRegressor
    from netlasso.evaluation.comparison import compare
    from netlasso.library import fit, read_graph, read_table
    from netlasso.model import Model, load

__all__ = [
    "Invalid",
    "Model",
    "NetlassoError",
    "NetworkLassoClassifier",
    "NetworkLassoClustering",
    "NetworkLassoRegressor",
    "OutOfTime",
    "ReadingWarning",
    "TooLarge",
    "UnconvergedWarning",
    "compare",
    "fit",
    "load",
    "read_graph",
    "read_table",
]

_MODULES = {
    "compare": "evaluation.comparison",
    **dict.fromkeys(["fit", "read_graph", "read_table"], "library"),
    **dict.fromkeys(["Model", "load"], "model"),
    **{name: "estimators" for name in __all__ if name.startswith("NetworkLasso")},
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'netlasso' has no attribute {name!r}")
    return getattr(import_module(f"netlasso.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
