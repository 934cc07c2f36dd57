"""Network Lasso on NumPy arrays and SciPy sparse matrices, with a proven gap."""

from solver.boosting.correction import Correction
from solver.boosting.terrain import Terrain
from solver.compatibility import (
    ClusterDiagnostics,
    Diagnostics,
    ErrorBound,
    Verdict,
    diagnose,
    suggest_labels,
)
from solver.errors import ProblemError, ShardLostError
from solver.graphs.distances import Ruler
from solver.graphs.graph import Graph
from solver.graphs.nearest_labels import find_nearest_labels
from solver.kernels.jit import is_compiled
from solver.kernels.team import usable_cores
from solver.methods.dispatch import METHODS, choose_method
from solver.neighbors.falloff import Falloff, closeness
from solver.neighbors.graph import Neighbors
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
from solver.regions import Regions, find_regions
from solver.selection import (
    LEAST_LABELS_TO_SELECT,
    TRIAL_TOLERANCE,
    Blend,
    Choice,
    Holdout,
    Interval,
    Study,
    select,
)
from solver.selection.boosted import fit_correction
from solver.selection.fold import as_one_node
from solver.selection.graph_choice import choose_graph
from solver.selection.interval import circumstances
from solver.selection.layers import choose_layer_weights
from solver.selection.surroundings import label_means, seen_from, surroundings
from solver.selection.tuner import typical_lambda
from solver.shared import Axis, Columns, Effect, SharedEffects, fit_shared
from solver.shared.smoothed import Smoothing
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
    "Blend",
    "Choice",
    "ClusterDiagnostics",
    "Columns",
    "Correction",
    "Diagnostics",
    "Effect",
    "Elastic",
    "ErrorBound",
    "Executor",
    "Falloff",
    "Graph",
    "Helpers",
    "Hinge",
    "Holdout",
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
    "Regions",
    "Rows",
    "Ruler",
    "Settings",
    "ShardLostError",
    "SharedEffects",
    "Smoothing",
    "Solution",
    "Squared",
    "Start",
    "StopReason",
    "Study",
    "Subtask",
    "Terrain",
    "Verdict",
    "as_one_node",
    "choose_graph",
    "choose_layer_weights",
    "choose_method",
    "circumstances",
    "closeness",
    "critical_lambda",
    "diagnose",
    "find_nearest_labels",
    "find_regions",
    "fit_correction",
    "fit_shared",
    "is_compiled",
    "label_means",
    "linear_predictions",
    "neighbor_mean",
    "path",
    "seen_from",
    "select",
    "solve",
    "solve_for_clusters",
    "suggest_labels",
    "surroundings",
    "typical_lambda",
    "usable_cores",
    "warm_up",
    "warm_up_scoring",
    "weber",
]
