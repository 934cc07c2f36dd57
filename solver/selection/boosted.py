"""Grows a trial's correction on its out-of-fold predictions, and scores it on rows that neither has seen."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Longs
from solver.boosting import growing
from solver.boosting.correction import Correction, as_singles, inputs_of, shrinkage
from solver.boosting.neighborhood import neighborhood
from solver.boosting.trees import Trees
from solver.kernels.blas import one_blas_thread
from solver.selection.fold import Candidate
from solver.selection.search import Trial
from solver.selection.study import Study
from solver.selection.trials import Trials
from solver.solving.executor import Executor, Helpers

# A fold gives no more examples than this.
_MOST_ROWS = 40_000
_LEAST_EXAMPLES = 5
# A mix of the corrected and the uncorrected prediction often beats both.
_SHARES = (1.0, 0.75)


class Boosted(NamedTuple):
    correction: Correction
    # Corrected, for the held-out rows of each fold and probe. NaN where no label reaches.
    predictions: dict[int, Floats]


class _HeldOut(NamedTuple):
    """The rows of one fold or more, as their folds' models see them."""

    rows: Longs
    inputs: Floats
    local: Floats
    effects: Floats
    given: Floats

    @property
    def scores(self) -> Floats:
        return self.given + self.local + self.effects

    def take(self, at: Longs | Flags) -> _HeldOut:
        return _HeldOut(self.rows[at], *(each[at] for each in self[1:]))


@one_blas_thread()
def fit_correction(
    study: Study,
    lam: float,
    *,
    interactions: bool,
    smoothed_ridge: float = 0.0,
    helpers: Helpers | None = None,
) -> Correction | None:
    """For the study's own problem: the very one that `select` finds, if it chooses that."""
    candidate = Candidate(study.problem.penalty, 1.0, study.problem.ridge, smoothed_ridge=smoothed_ridge)
    with Executor(study.work, study.subtasks_at_once, helpers) as executor:
        boosted = boost(study, Trials(study, executor, interactions), (candidate, lam))
    return boosted and boosted.correction


def boost(study: Study, trials: Trials, trial: Trial) -> Boosted | None:
    """None if it was interrupted, or too few held-out rows are within the labels' reach."""
    folding, loss, numbers = study.folding, study.problem.loss, range(len(study.folding.masks))
    study.run.set_goal(0.9)
    fits = trials.out_of_fold(trial, numbers)
    if study.run.should_stop():
        return None
    with ThreadPoolExecutor(study.cores) as threads:
        folds = list(threads.map(lambda number: _held_out(study, number, *fits[number]), numbers))
        samples = list(map(_sampled, folds))
        every = _HeldOut(*map(np.concatenate, zip(*samples, strict=True)))
        # A model learns only from the rows that its fold has kept.
        roles = [(kept[every.rows], held[every.rows]) for kept, held in folding.masks[: folding.n_scored]]
        if min(int(rows.sum()) for role in roles for rows in role) < _LEAST_EXAMPLES:
            return None
        center, level = np.median(np.nan_to_num(every.inputs[::7]), axis=0), every.local.mean(axis=0)
        parts = [_examples(study, each, center, level) for each in samples]
        examples = growing.Examples(*map(np.concatenate, zip(*parts, strict=True)))
        study.run.set_goal(1.0)

        def grow(number: int) -> tuple[Trees, int]:
            known, held = map(examples.take, roles[number])
            each = max(1, study.cores // len(roles))
            return growing.grow(
                loss, known, held, seed=number, threads=each, should_stop=study.run.should_stop
            )

        grown, best_counts = zip(*threads.map(grow, range(len(roles))), strict=True)
    if study.run.should_stop():
        return None
    # Each is as long as the others would have it, so that its own held-out rows decide nothing.
    others = [np.delete(best_counts, k) if len(grown) > 1 else best_counts for k in range(len(grown))]
    n_outputs = len(level)
    models = [
        Correction(trees.first(int(np.mean(counts)) // n_outputs * n_outputs), center, level)
        for trees, counts in zip(grown, others, strict=True)
    ]
    averaged = (each.trees._replace(value=each.trees.value / len(models)) for each in models)
    added = [_out_of_fold(study, models, fold) for fold in folds]

    def corrected(number: int, share: float) -> Floats:
        return loss.response(folds[number].scores + share * added[number])

    def error(share: float) -> float:
        rows = study.problem.rows
        errors = (
            rows.weight[fold.rows] * loss.error(corrected(k, share), rows.target[fold.rows])
            for k, fold in enumerate(folds[: len(models)])
        )
        return float(sum(map(np.nansum, errors)))

    share = min(_SHARES, key=error)
    correction = Correction(Trees.joined(list(averaged)), center, level, share)
    return Boosted(correction, {number: corrected(number, share) for number in folding.reported})


def _held_out(study: Study, number: int, scores: Floats, effects: Floats | None) -> _HeldOut:
    terrain, rows = study.terrain, study.problem.rows
    assert terrain is not None
    kept, held = map(np.flatnonzero, study.folding.masks[number])
    effects = np.zeros((len(rows.node), scores.shape[1])) if effects is None else effects
    given = np.zeros_like(scores) if rows.offset is None else rows.offset[held]
    labels = neighborhood(
        terrain, study.problem.loss, terrain.labeled[kept], rows.target[kept], effects[kept]
    )
    blocks = (
        inputs_of(labels, terrain.at(rows.node[at]), terrain.values[terrain.labeled[at]], effects[at])
        for at in np.array_split(held, 1 + len(held) * scores.shape[1] // 10_000)
    )
    return _HeldOut(held, np.vstack(list(blocks)), scores - given - effects[held], effects[held], given)


def _sampled(fold: _HeldOut) -> _HeldOut:
    reached = np.flatnonzero(~np.isnan(fold.local[:, 0]))
    return fold.take(reached[:: 1 + len(reached) // _MOST_ROWS])


def _examples(study: Study, fold: _HeldOut, center: Floats, level: Floats) -> growing.Examples:
    start = fold.scores + shrinkage(fold.local, fold.effects, level)
    target, weight = study.problem.rows.target[fold.rows], study.problem.rows.relative_weight[fold.rows, None]
    found = growing.Examples(as_singles(fold.inputs, center), start, target, weight)
    if study.folding.kind != "time" or not len(start):
        return found
    # A period as a whole has moved on since its fold's labels. That is for a trend to follow, not for trees.
    slope, curvature = growing.weighted_terms(study.problem.loss, found)(start)
    return found._replace(start=start - slope.sum(axis=0) / curvature.sum(axis=0))


def _out_of_fold(study: Study, models: list[Correction], fold: _HeldOut) -> Floats:
    """Each row's correction by a model that has not learned from it. NaN if there is none."""
    added = np.full_like(fold.local, np.nan)
    for model, (_, held) in zip(models, study.folding.masks, strict=False):
        own = fold.take(held[fold.rows])
        added[held[fold.rows]] = model.of(own.inputs, own.local, own.effects)
    return added
