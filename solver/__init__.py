"""Network Lasso on NumPy arrays and SciPy sparse matrices, with a proven gap."""

from solver.compatibility import (
    ClusterDiagnostics,
    Diagnostics,
    ErrorBound,
    Verdict,
    diagnose,
    suggest_labels,
)
from solver.errors import ProblemError
from solver.graphs.graph import Graph
from solver.kernels.jit import is_compiled
from solver.kernels.team import usable_cores
from solver.methods import METHODS, choose_method
from solver.neighbors.graph import Neighbors, closeness
from solver.neighbors.index import NeighborIndex
from solver.paths.path import Path, path
from solver.paths.search import critical_lambda, solve_for_clusters
from solver.problems.losses import (
    LOSSES,
    Absolute,
    Hinge,
    Huber,
    Logistic,
    Loss,
    NodeFunction,
    Poisson,
    Quantile,
    Squared,
)
from solver.problems.penalties import L1, L2, PENALTIES, Elastic, Laplacian, Log, Penalty
from solver.problems.penalties.weber import neighbor_mean, weber
from solver.problems.problem import Problem
from solver.problems.rows import Rows, linear_predictions
from solver.problems.solution import Progress, Solution, Start, StopReason
from solver.selection import LEAST_LABELS_TO_SELECT, TRIAL_TOLERANCE, Choice, Interval, Study, select
from solver.shared import Axis, Columns, Effect, SharedEffects, fit_shared
from solver.solving.engine import solve
from solver.solving.executor import Executor, Helpers, News, Output, Subtask
from solver.solving.settings import Settings
from solver.warmup import warm_up, warm_up_scoring

__all__ = [
    "L1",
    "L2",
    "LEAST_LABELS_TO_SELECT",
    "LOSSES",
    "METHODS",
    "PENALTIES",
    "TRIAL_TOLERANCE",
    "Absolute",
    "Axis",
    "Choice",
    "ClusterDiagnostics",
    "Columns",
    "Diagnostics",
    "Effect",
    "Elastic",
    "ErrorBound",
    "Executor",
    "Graph",
    "Helpers",
    "Hinge",
    "Huber",
    "Interval",
    "Laplacian",
    "Log",
    "Logistic",
    "Loss",
    "NeighborIndex",
    "Neighbors",
    "News",
    "NodeFunction",
    "Output",
    "Path",
    "Penalty",
    "Poisson",
    "Problem",
    "ProblemError",
    "Progress",
    "Quantile",
    "Rows",
    "Settings",
    "SharedEffects",
    "Solution",
    "Squared",
    "Start",
    "StopReason",
    "Study",
    "Subtask",
    "Verdict",
    "choose_method",
    "closeness",
    "critical_lambda",
    "diagnose",
    "fit_shared",
    "is_compiled",
    "linear_predictions",
    "neighbor_mean",
    "path",
    "select",
    "solve",
    "solve_for_clusters",
    "suggest_labels",
    "usable_cores",
    "warm_up",
    "warm_up_scoring",
    "weber",
]
