"""From a local model and a row's values to its prediction, for fitted rows and new ones alike."""

from typing import NamedTuple

import numpy as np

import solver
from netlasso.contents.contents import MESSAGES, RECEIVED, Contents
from netlasso.contents.corrector import corrector_of
from netlasso.contents.local_models import LocalModels
from netlasso.design.design import Design
from netlasso.design.problem import loss_of
from netlasso.guards.flags import Bits, Flag
from netlasso.guards.guards import IS_FAR, LABEL_MEANS, SURROUNDINGS
from netlasso.results.fields import Integers
from netlasso.spec import BLENDED
from solver.arrays import Flags, Floats
from solver.boosting.terrain import Where

# Of the normal distribution, at 95%.
_QUANTILE = 1.645
# Of a logarithm: the largest whose `exp` leaves room for an interval, and the most that doubt adds to it.
_LARGEST_LOG, _MOST_LOG_DRIFT = 600.0, 1.0


class Workings(NamedTuple):
    """The steps to a response, from which it can be explained."""

    # As guarded, and what was added in place of that, by column.
    values: Floats
    extensions: dict[int, Floats]
    # What the shared effects and the smoothed columns add.
    effects: Floats
    tree_inputs: Floats | None
    # The linear predictions of the row's node, and those of the global model if it had a say.
    own: Floats
    overall: Floats | None
    # The response before exposure.
    rate: Floats


class Scored(NamedTuple):
    """On the scale of the loss's `response`, with NaN where there is no prediction."""

    response: Floats
    interval: tuple[Floats, Floats] | None
    flags: Bits
    is_global: Flags
    # What the trees and the smoothed columns add to the linear predictions, where the model reports them.
    terms: dict[str, Floats]
    workings: Workings


class Setting(NamedTuple):
    """What the graph says of each row, as far as the model asks."""

    is_far: Flags
    surroundings: Floats | None
    label_means: Floats | None
    # What the smoothed columns add.
    smoothed: Floats | None
    where: Where


class Scorer:
    def __init__(self, contents: Contents) -> None:
        manifest = contents.manifest
        self._spec, self._encoding, self.guards = manifest.spec, manifest.encoding, manifest.guards
        self._loss = loss_of(manifest.spec, manifest.encoding)
        self.blend = solver.Blend(*(self._spec.blend.get(name, 0.0) for name in BLENDED))
        self.is_far, self.surroundings, self.label_means, self.messages, self.received = map(
            contents.of_nodes, (IS_FAR, SURROUNDINGS, LABEL_MEANS, MESSAGES, RECEIVED)
        )
        self._corrector, self.places = corrector_of(contents), contents.places()
        self._could_boost = manifest.result.validation is not None and self._spec.boost is not None

    def setting_of(self, nodes: Integers, smoothed: Floats | None) -> Setting:
        is_far = np.zeros(len(nodes), np.bool_) if self.is_far is None else self.is_far[nodes, 0]
        arrays = (None if each is None else each[nodes] for each in (self.surroundings, self.label_means))
        return Setting(is_far, next(arrays), next(arrays), smoothed, Where(nodes, self.places[nodes]))

    def of_rows(self, design: Design, models: LocalModels, rows: Integers, nodes: Integers) -> Scored:
        """The model's own `rows`, which are at `nodes`."""
        setting = self.setting_of(nodes, None if design.smoothed is None else design.smoothed[rows])
        return self.score(models.of_nodes(nodes), design.values[rows], setting)

    def score(self, parameters: Floats, values: Floats, setting: Setting) -> Scored:
        """A row of `parameters` is NaN where no label reaches."""
        encoding, overall = self._encoding, self.guards.global_model
        values, extensions, drift, flags = self.guards.spans.guard(values)
        extension = sum(extensions.values())
        is_alone = np.isnan(parameters[:, 0]) & ~setting.is_far
        flags |= Flag.far_from_data.where(setting.is_far) | Flag.no_neighbors.where(is_alone)
        is_global = setting.is_far | (is_alone & encoding.has_columns)
        offset = encoding.offsets(values, setting.smoothed)
        local = solver.linear_predictions(parameters, encoding.encode_features(values))
        effects = np.zeros_like(local) if offset is None else offset
        correction, inputs, global_scores = np.zeros_like(local), None, None
        if self._corrector is not None:
            inputs = self._corrector.inputs(setting.where, values, effects)
            correction = self._corrector.correction.of(inputs, local, effects)
            correction[is_global] = 0.0
        terms = {"correction": correction} if self._corrector or self._could_boost else {}
        terms |= {} if setting.smoothed is None else {"smoothed": setting.smoothed}
        own = local + effects + correction + extension
        response = self._response(own)
        if overall is not None and (any(self.blend) or is_global.any()):
            global_scores = overall.scores(values, setting.smoothed) + extension
            of_all = self._response(global_scores)
            response = self.blend.of(
                response, of_all, 0.0 if setting.label_means is None else setting.label_means
            )
            response[is_global] = of_all[is_global]
        workings = Workings(values, extensions, effects, inputs, own, global_scores, response)
        response = response * encoding.exposures(values)
        if encoding.interval is None:
            return Scored(response, None, flags, is_global, terms, workings)
        others = None if setting.surroundings is None else solver.circumstances(setting.surroundings, offset)
        lower, upper = encoding.interval.around(response, others)
        if overall is not None and overall.encoding.interval is not None and is_global.any():
            lower[is_global], upper[is_global] = overall.encoding.interval.around(response[is_global])
        return Scored(
            response, self._widened(response, lower, upper, drift), flags, is_global, terms, workings
        )

    def _response(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._loss.response(
                np.minimum(scores, _LARGEST_LOG) if self._spec.fits_logarithms else scores
            )

    def _widened(
        self, response: Floats, lower: Floats, upper: Floats, drift: Floats | float
    ) -> tuple[Floats, Floats]:
        if self._spec.fits_logarithms:
            drift = np.minimum(drift, _MOST_LOG_DRIFT)
        is_count, half = self._loss.is_for_counts, (upper - lower) / 2
        more = np.hypot(half, _QUANTILE * (drift * response if is_count else drift)) - half
        return np.maximum(lower - more, 0.0) if is_count else lower - more, upper + more
