"""A model's boosted trees, with the labels that they look at."""

from dataclasses import dataclass

import numpy as np

import solver
from netlasso.contents.contents import TREES, Contents
from netlasso.contents.parts import as_array
from netlasso.design.encoding import Encoding
from netlasso.design.problem import build_graph, loss_of
from netlasso.design.terrain import for_trees
from netlasso.graphs.base import Edges
from solver.arrays import Floats
from solver.boosting.correction import inputs_of
from solver.boosting.neighborhood import Neighborhood, neighborhood
from solver.boosting.terrain import Where
from solver.boosting.trees import Trees


@dataclass(frozen=True)
class Corrector:
    encoding: Encoding
    correction: solver.Correction
    labels: Neighborhood

    def of(self, where: Where, values: Floats, local: Floats, effects: Floats) -> Floats:
        """What to add to the linear predictions `local + effects`."""
        return self.correction.of(self.inputs(where, values, effects), local, effects)

    def inputs(self, where: Where, values: Floats, effects: Floats) -> Floats:
        return inputs_of(self.labels, where, for_trees(self.encoding, values), effects)


def corrector_of(contents: Contents) -> Corrector | None:
    return None if contents.manifest.boosting is None else contents.keep(TREES, lambda: _load(contents))


def _load(contents: Contents) -> Corrector:
    spec, boosting, design = contents.manifest.spec, contents.manifest.boosting, contents.design()
    assert boosting is not None
    encoding, rows = design.encoding, np.flatnonzero(design.labeled_rows)
    trees = Trees(*(as_array(contents.parts[TREES + name]) for name in Trees._fields))
    if not trees.is_sound(len(boosting.center), len(boosting.level)):
        raise ValueError("a tree does not fit the rest")
    graph = build_graph(spec, design, *(Edges.none() if boosting.outlook.metric else contents.edges()))
    effects = design.offsets(rows)
    labels = neighborhood(
        boosting.outlook.terrain(design, graph, contents.places()),
        loss_of(spec, encoding),
        rows,
        design.fitted_targets(rows),
        np.zeros((len(rows), encoding.n_outputs)) if effects is None else effects,
    )
    return Corrector(
        encoding,
        solver.Correction(trees, np.array(boosting.center), np.array(boosting.level), boosting.share),
        labels,
    )
