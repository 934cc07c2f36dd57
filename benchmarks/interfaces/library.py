"""The same work with the solver alone, from arrays to arrays."""

from dataclasses import replace
from functools import partial

import numpy as np

import solver
from benchmarks.interfaces.remote import Action, Spec
from benchmarks.interfaces.towns import FEATURES, PLACE, Towns

_K, _RIDGE = 10, 0.01


class Library:
    def __init__(self, towns: Towns) -> None:
        self._n_nodes, self._ends = len(towns.table), [end.to_numpy() for end in towns.edges]
        self._place = towns.table[list(PLACE.values())].to_numpy()
        self._new = towns.new[list(PLACE.values())].to_numpy(), towns.new[FEATURES].to_numpy()
        labeled = towns.table.drop_nulls()
        self._node, self._features = labeled["id"].to_numpy(), labeled[FEATURES].to_numpy()
        self._targets = {name: labeled[name].to_numpy() for name in ("level", "price")}
        self._targets["kind"] = labeled["kind"].rank("dense").to_numpy() - 1

    def fit(self, spec: Spec, *, uploads_graph: bool) -> Action:
        return partial(self._fit, spec, uploads_graph)

    def predict(self, spec: Spec, n_rows: int) -> Action:
        problem, neighbors = self._pose(spec, uploads_graph=False)
        assert neighbors is not None
        x, index = solver.solve(problem, spec["lambda"]).x, self._index()
        place, features = (array[:n_rows] for array in self._new)

        def predict() -> object:
            nearest, distances = index.query(place, _K)
            starts, weights = _K * np.arange(n_rows + 1), neighbors.weights(distances).ravel()
            models, _ = solver.weber(x, starts, nearest.ravel(), weights)
            return (models[:, :-1] * features).sum(axis=1) + models[:, -1]

        return predict

    def diagnose(self, spec: Spec) -> Action:
        problem, _ = self._pose(spec, uploads_graph=True)
        return partial(solver.diagnose, problem, solver.solve(problem, spec["lambda"]), sigma=1.0)

    def _fit(self, spec: Spec, uploads_graph: bool) -> object:
        problem, neighbors = self._pose(spec, uploads_graph)
        if "n_clusters" in spec:
            return solver.solve_for_clusters(problem, spec["n_clusters"])
        if spec["lambda"] == "path":
            return [solution.n_clusters for solution in solver.path(problem)]
        if spec["lambda"] != "auto":
            return solver.solve(problem, spec["lambda"])
        choice = solver.select(
            solver.Study(problem, columns=solver.Columns(self._features), neighbors=neighbors)
        )
        offset = None if choice.shared is None else choice.shared.offset(self._features)
        features = choice.slope_scale * self._features if choice.slope_scale else None
        rows = solver.Rows(self._node, problem.rows.target, features, offset)
        return solver.solve(replace(problem, rows=rows, ridge=choice.ridge), choice.lam)

    def _pose(self, spec: Spec, uploads_graph: bool) -> tuple[solver.Problem, solver.Neighbors | None]:
        spare = _K if spec.get("lambda") == "auto" else 0
        neighbors = None if uploads_graph else solver.Neighbors.of(self._index(), _K, spare)
        graph = solver.Graph(self._n_nodes, *self._ends) if neighbors is None else neighbors.graph()
        features = self._features if "features" in spec else None
        rows = solver.Rows(self._node, self._targets[spec["target"]], features)
        loss = solver.Logistic(3) if spec["target"] == "kind" else solver.Squared()
        return solver.Problem(graph, rows, loss, ridge=_RIDGE), neighbors

    def _index(self) -> solver.NeighborIndex:
        return solver.NeighborIndex(self._place, "great_circle")
