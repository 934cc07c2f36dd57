"""Compilation ahead of the first real problem."""

import numpy as np

from solver.boosting.trees import Trees
from solver.compatibility import diagnose
from solver.graphs.graph import Graph
from solver.kernels.jit import mark_compiled
from solver.problems.losses import Absolute, Logistic, Poisson
from solver.problems.penalties import L1, L2, Elastic, Laplacian, Log
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.regions import find_regions
from solver.selection import Study, select
from solver.shared import Axis, Columns, Effect, SharedEffects
from solver.solving.engine import solve


def warm_up() -> None:
    """Load every kernel that the service uses from the disk cache, compiling those that it lacks."""
    random = np.random.default_rng(0)
    nodes = np.arange(40)
    chain = Graph(len(nodes), nodes[:-1], nodes[1:])
    labeled = nodes[::2]
    target, features = random.integers(2, size=len(labeled)), random.normal(size=(len(labeled), 1))
    values, regression = Rows(labeled, target), Rows(labeled, target, features)
    problems = [
        Problem(chain, values),
        Problem(chain, values, penalty=Elastic(0.1)),
        Problem(chain, regression, ridge=1.0, penalty=L1()),
        Problem(chain, regression, Absolute(), Laplacian(), ridge=1.0, group=0.1),
        Problem(chain, regression, Poisson()),
        *(Problem(chain, values, Logistic(n_classes)) for n_classes in (2, 3)),
    ]
    for problem in problems:
        problem.cost.spread(problem.consensus, 1.0)
        solution = solve(problem, 0.1, method="primal_dual", tolerance=0.1, threads=1)
        solve(problem, 1e9, tolerance=0.1, threads=1, warm_start=solution)
    for penalty in (L2(), Laplacian()):
        solve(Problem(chain, values, Logistic(3), penalty), 0.1, tolerance=0.1, threads=1)
    log = Log(1.0)
    log.projection()
    solve(Problem(chain, values, penalty=log), 0.1, threads=1)
    diagnose(problems[0], solve(problems[0], 1.0, threads=1), nodes // 10, n_suggestions=0)
    select(Study(problems[1], columns=Columns(np.hstack([features, features**2])), threads=1))
    for graph in (chain, Graph(len(nodes), nodes, np.roll(nodes, 1))):
        find_regions(Problem(graph, Rows(nodes, nodes // 20)), 2)
    warm_up_scoring()
    mark_compiled()


def warm_up_scoring() -> None:
    """Load only the kernels that score new nodes."""
    x = np.zeros((1, 1))
    Log(1.0).place(x, [0, 1], [0], [1.0])
    effects = SharedEffects((Effect((0,), (Axis(np.zeros(1), False),), np.zeros((2, 1))),), 1)
    effects.offset(x)
    effects.by_column(x)
    leaf = np.zeros(1, np.int32)
    trees = Trees(leaf, np.full(1, np.inf, np.float32), leaf, x[0], leaf, leaf)
    trees.sums(x.astype(np.float32), 1)
    trees.credits(x.astype(np.float32), 1)
