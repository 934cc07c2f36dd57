"""`select`, and what it reports."""

import math
from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats
from solver.boosting.correction import Correction
from solver.kernels.blas import one_blas_thread
from solver.problems.penalties import Laplacian, Penalty
from solver.problems.solution import StopReason
from solver.selection.blend import Blend, best_blend
from solver.selection.boosted import boost
from solver.selection.fold import Candidate
from solver.selection.folds import Scheme
from solver.selection.interval import Interval
from solver.selection.search import Search, local_baseline
from solver.selection.study import Study, effects_from
from solver.selection.trials import Trials
from solver.selection.tuner import Tuner
from solver.shared import SharedEffects
from solver.solving.executor import Executor, Helpers

# With fewer, shared effects can fit noise, so the model without them is tried too.
_LABELS_TO_TRUST_SHARED = 500
# With more, a classifier's score has one dip along lambda.
_FEW_LABELS = 1000
# In standard errors. The mean of the folds' trees does better than any one of them, so a small gain will do.
_ERRORS_TO_BOOST = 0.2


@dataclass(frozen=True)
class Choice:
    """Scores are means over held-out rows, and lower is better. `curve` holds (lambda, score), rising.

    `shared` is fitted on all labels, and None if the model does better without the columns.
    """

    lam: float
    ridge: float
    slope_scale: float
    penalty: Penalty
    shared: SharedEffects | None
    interactions: bool
    scheme: Scheme
    n_held_out: int
    metric: str
    score: float
    baselines: dict[str, float]
    graph_helps: bool
    curve: list[tuple[float, float]]
    interval: Interval | None
    stop_reason: StopReason
    # `score` and `interval` are those of this mix of the model and its baselines.
    blend: Blend
    # How labels were held out, as `Folding.kind`, and how many of them repeat another.
    holdout: str
    n_copies: int
    # The root mean square of the held-out rows' interval widths.
    width: float | None
    # 0 if the model does better without the smoothed columns.
    smoothed_ridge: float
    # `score` and `interval` include it, and `curve` does not.
    correction: Correction | None


@one_blas_thread()
def select(
    study: Study,
    *,
    may_drop_columns: bool = True,
    interactions: bool | None = None,
    tune_ridge: bool = True,
    tune_slope_scale: bool = True,
    adds_fusion: bool = False,
    may_drop_smoothed: bool = True,
    smoothed_ridge: float | None = None,
    may_drop_correction: bool = True,
    lam: float | None = None,
    helpers: Helpers | None = None,
) -> Choice:
    """The candidate that predicts held-out labels best. Interrupted, it returns the best so far.

    With `adds_fusion`, `Elastic` takes the place of a `Laplacian` that wins. `helpers` change only the speed.
    Smoothed columns are tried if the study has a `smoothing`, and a correction if it has a `terrain`.
    With `lam` there is no search: the study's own problem is scored.
    """
    has_columns, loss = study.columns is not None, study.problem.loss
    doubts_shared = has_columns and len(study.problem.rows.node) < _LABELS_TO_TRUST_SHARED
    with Executor(study.work, study.subtasks_at_once, helpers) as executor:
        trials = Trials(study, executor, interactions)
        trials.expect_report()
        search = Search(trials.score, study.run.should_stop)
        ridges = (
            [] if study.smoothing is None else [smoothed_ridge] if smoothed_ridge else study.smoothing.ridges
        )
        if lam is None:
            tuner = Tuner(
                study,
                trials.offsets,
                smoothed_ridges=ridges,
                may_drop_smoothed=may_drop_smoothed,
                may_drop_shared=doubts_shared and may_drop_columns,
                tune_ridge=tune_ridge,
                tune_slope_scale=tune_slope_scale,
            )
            best = tuned = tuner.tune(search)
            if (
                loss.is_classifier
                and isinstance(best.penalty, Laplacian)
                and len(trials.target) < _FEW_LABELS
            ):
                search.look_toward_local(best, trials.score(local_baseline(best)))
            if adds_fusion and isinstance(best.penalty, Laplacian):
                best = tuner.add_fusion(search, best)
            lam, local = _no_worse_than_local(search, trials, best)
        else:
            best = tuned = Candidate(
                study.problem.penalty, 1.0, study.problem.ridge, True, next(iter(ridges), 0.0)
            )
            search.scores[best, lam], local = trials.score((best, lam)), trials.score(local_baseline(best))
        uses_columns = bool((best.uses_shared and trials.effects) or (has_columns and not may_drop_columns))
        overall, neighbor_mean = (
            trials.predict_globally(best, uses_shared=uses_columns),
            trials.neighbor_mean(),
        )
        shared = effects_from(trials.whole_effects()) if uses_columns else None
        # Whatever was solved since an interruption is unfinished, so only the search's own best trial counts.
        is_whole = not search.is_interrupted()
        own = trials.prediction((best, lam) if is_whole else (tuned, search.best_lambda(tuned)))

        def blended(model: Floats) -> tuple[Blend, Floats]:
            blend = (
                best_blend(model, overall, neighbor_mean, lambda each: trials.errors(each).mean())
                if is_whole
                else Blend()
            )
            return blend, blend.of(model, overall, neighbor_mean)

        (blend, prediction), final = blended(own), (best._replace(uses_shared=uses_columns), lam)
        if boosted := boost(study, trials, final) if study.terrain and is_whole else None:
            corrected = np.vstack([boosted.predictions[number] for number in range(len(study.folds))])
            with_trees = blended(np.where(np.isnan(corrected), own, corrected))
            if may_drop_correction and not _is_better(
                trials.errors(with_trees[1]), trials.errors(prediction), _ERRORS_TO_BOOST
            ):
                boosted = None
            else:
                blend, prediction = with_trees
        held_out = (
            None
            if loss.is_classifier
            else trials.held_out(final, prediction, boosted and boosted.predictions)
        )

    if held_out is not None and study.run.interruption is not None:
        held_out = held_out[0], []
    interval = None if held_out is None else Interval.adapted(*held_out, loss.is_for_counts)
    baselines = {
        "global": trials.errors(overall).mean(),
        "local": local,
        "neighbor_mean": trials.errors(neighbor_mean).mean(),
        **({"uncorrected": trials.errors(own).mean()} if boosted else {}),
    }
    return Choice(
        lam=lam,
        ridge=best.ridge,
        slope_scale=best.slope_scale,
        penalty=best.penalty,
        shared=shared,
        interactions=trials.interactions if best.uses_shared else bool(interactions),
        scheme=study.scheme,
        n_held_out=len(prediction),
        metric=loss.metric,
        score=float(trials.errors(prediction).mean()),
        baselines={name: float(score) for name, score in baselines.items()},
        graph_helps=bool(best.smoothed_ridge)
        or _is_better(trials.errors(own if boosted else prediction), trials.errors(overall), 2.0),
        curve=search.curve(best),
        interval=interval,
        stop_reason=study.run.interruption or StopReason.converged,
        blend=blend,
        holdout=study.folding.kind,
        n_copies=study.folding.n_copies,
        width=interval.width(held_out[0]) if interval and held_out else None,
        smoothed_ridge=best.smoothed_ridge,
        correction=boosted and boosted.correction,
    )


def _is_better(errors: Floats, others: Floats, standard_errors: float) -> bool:
    gain = others - errors
    return bool(gain.mean() > standard_errors * gain.std() / math.sqrt(len(gain)))


def _no_worse_than_local(search: Search, trials: Trials, best: Candidate) -> tuple[float, float]:
    """The lambda to fit, and the score at 0."""
    local = trials.score(local_baseline(best))
    if search.best_score(best) <= local or search.is_interrupted():
        return search.best_lambda(best), local
    lam, score = min(search.curve(best), key=lambda point: point[1])
    if local < score:
        lam, search.scores[local_baseline(best)] = 0.0, local
    return lam, local
