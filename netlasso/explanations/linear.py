"""From a scored response back to the linear predictions that give it."""

import numpy as np

from netlasso.contents.contents import Contents
from netlasso.explanations.terms import TINY, log_exposures
from netlasso.results.scorer import Scored, Scorer
from solver.arrays import Floats


class Linear:
    def __init__(self, contents: Contents) -> None:
        manifest = contents.manifest
        self._encoding, self._blend, self._loss = (
            manifest.encoding,
            Scorer(contents).blend,
            manifest.spec.loss,
        )

    def __call__(self, scored: Scored) -> Floats:
        """The linear predictions that give the scored response, exposure included."""
        workings, is_global = scored.workings, scored.is_global[:, None]
        linear = workings.own
        if workings.overall is not None:
            linear = np.where(is_global, workings.overall, self._blended(scored, workings.overall))
        return linear + log_exposures(self._encoding, workings.values)

    def _blended(self, scored: Scored, overall: Floats) -> Floats:
        """A blend mixes probabilities and counts, and not their logarithms."""
        workings = scored.workings
        if not any(self._blend):
            return workings.own
        if self._loss not in ("logistic", "poisson"):
            return workings.rate
        logs: Floats = np.log(np.maximum(workings.rate, TINY))
        if self._loss == "poisson":
            return logs
        if self._encoding.n_outputs == 1:
            return logs[:, 1:] - logs[:, :1]
        shift: Floats = (self._blend.of(workings.own, overall, 0.0) - logs).mean(axis=1, keepdims=True)
        return logs + shift
