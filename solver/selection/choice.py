"""`select`, and what it reports."""

import math
from dataclasses import dataclass

from solver.kernels.blas import one_blas_thread
from solver.problems.penalties import Laplacian, Penalty
from solver.problems.solution import StopReason
from solver.selection.blend import Blend, best_blend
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


@one_blas_thread()
def select(
    study: Study,
    *,
    may_drop_columns: bool = True,
    interactions: bool | None = None,
    tune_ridge: bool = True,
    tune_slope_scale: bool = True,
    adds_fusion: bool = False,
    helpers: Helpers | None = None,
) -> Choice:
    """The candidate that predicts held-out labels best. Interrupted, it returns the best so far.

    With `adds_fusion`, `Elastic` takes the place of a `Laplacian` that wins. `helpers` change only the speed.
    """
    has_columns, loss = study.columns is not None, study.problem.loss
    doubts_shared = has_columns and len(study.problem.rows.node) < _LABELS_TO_TRUST_SHARED
    with Executor(study.work, study.subtasks_at_once, helpers) as executor:
        trials = Trials(study, executor, interactions)
        tuner = Tuner(
            study,
            trials.shared[0],
            may_drop_shared=doubts_shared and may_drop_columns,
            tune_ridge=tune_ridge,
            tune_slope_scale=tune_slope_scale,
        )
        search = Search(trials.score, study.run.should_stop)
        best = tuned = tuner.tune(search)
        if adds_fusion and isinstance(best.penalty, Laplacian):
            best = tuner.add_fusion(search, best)
        lam, local = _no_worse_than_local(search, trials, best)
        uses_columns = bool((best.uses_shared and trials.effects) or (has_columns and not may_drop_columns))
        overall, neighbor_mean = trials.predict_globally(uses_shared=uses_columns), trials.neighbor_mean()
        shared = effects_from(trials.whole_effects()) if uses_columns else None
        if search.is_interrupted():
            # Whatever was solved since is unfinished, so only the search's own best trial counts.
            own, blend = trials.prediction((tuned, search.best_lambda(tuned))), Blend()
        else:
            own = trials.prediction((best, lam))
            blend = best_blend(own, overall, neighbor_mean, lambda each: trials.errors(each).mean())
        prediction = blend.of(own, overall, neighbor_mean)
        held_out = None if loss.is_classifier else trials.held_out((best, lam), prediction)

    if held_out is not None and study.run.interruption is not None:
        held_out = held_out[0], []
    interval = None if held_out is None else Interval.adapted(*held_out, loss.is_for_counts)
    gain = trials.errors(overall) - trials.errors(prediction)
    baselines = {
        "global": trials.errors(overall).mean(),
        "local": local,
        "neighbor_mean": trials.errors(neighbor_mean).mean(),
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
        graph_helps=bool(gain.mean() > 2 * gain.std() / math.sqrt(len(gain))),
        curve=search.curve(best),
        interval=interval,
        stop_reason=study.run.interruption or StopReason.converged,
        blend=blend,
        holdout=study.folding.kind,
        n_copies=study.folding.n_copies,
        width=interval.width(held_out[0]) if interval and held_out else None,
    )


def _no_worse_than_local(search: Search, trials: Trials, best: Candidate) -> tuple[float, float]:
    """The lambda to fit, and the score at 0."""
    local = trials.score(local_baseline(best))
    if search.best_score(best) <= local or search.is_interrupted():
        return search.best_lambda(best), local
    lam, score = min(search.curve(best), key=lambda point: point[1])
    if local < score:
        lam, search.scores[local_baseline(best)] = 0.0, local
    return lam, local
