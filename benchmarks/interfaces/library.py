"""The same work in this process, from frames to frames."""

from functools import partial

import netlasso
from benchmarks.interfaces.remote import Action, Spec
from benchmarks.interfaces.towns import PLACE, Towns


class Library:
    def __init__(self, towns: Towns) -> None:
        self._towns = towns

    def fit(self, spec: Spec, *, uploads_graph: bool) -> Action:
        """From the tables to every node's result."""
        return lambda: self.model(spec, uploads_graph=uploads_graph).nodes()

    def model(self, spec: Spec, *, uploads_graph: bool) -> netlasso.Model:
        graph = self._towns.edges if uploads_graph else PLACE
        return netlasso.fit(self._towns.table, graph, progress=False, **spec)

    def predict(self, model: netlasso.Model) -> Action:
        return partial(model.predict, self._towns.new)

    def predict_one(self, model: netlasso.Model) -> Action:
        return partial(model.predict_one, self._towns.new.row(0, named=True))

    def diagnose(self, model: netlasso.Model) -> Action:
        return partial(model.diagnose, sigma=1.0)
