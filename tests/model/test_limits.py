"""Every step of a fit reports progress, and heeds the time limit and a cancel."""

import time

import numpy as np
import polars as pl
import pytest

from netlasso import OutOfTime, read_table
from netlasso.errors import Cancelled
from netlasso.fitting.fit import fit_model
from netlasso.graphs.plane import Plane
from netlasso.spec import Spec

CODES = ["a", "b", "c"]


@pytest.fixture
def fit(monkeypatch):
    """Its clock jumps by a minute at the first progress for which `runs_out` holds."""
    random, clock, lost = np.random.default_rng(0), time.monotonic, []
    table = pl.DataFrame(random.random((1500, 3)), ["x", "y", "t"])
    table = table.with_columns(pl.Series(name, random.integers(300, size=1500)) for name in CODES)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 60 * bool(lost))

    def fit(runs_out=lambda progress: False, cancels=lambda progress: False, **spec):
        seen = []

        def watch(progress):
            seen.append(progress)
            lost.extend([True] * runs_out(progress))
            return cancels(progress)

        spec = Spec(target="t", shared=CODES, categorical=CODES, time_limit=30.0, **spec)
        return fit_model(read_table(table), Plane(x="x", y="y"), spec, threads=1, callback=watch), seen

    return fit


def test_shared_effects_show_progress(fit):
    _, seen = fit(**{"lambda": 1.0})
    fractions = [each.fraction for each in seen]
    assert fractions == sorted(fractions)
    assert len({each.fraction for each in seen if each.phase == "solving" and each.gap is None}) > 10


def test_time_that_runs_out_in_the_shared_effects_leaves_a_model(fit):
    model, _ = fit(lambda progress: progress.phase == "solving", **{"lambda": 1.0})
    assert (model.state, model.result.stop_reason) == ("unconverged", "time_limit")
    assert model.shared().is_empty()
    assert model.nodes()["prediction"].is_finite().all()


def test_time_that_runs_out_before_any_score_leaves_a_guessed_lambda(fit):
    model, _ = fit(lambda progress: progress.phase == "tuning" and progress.fraction > 0.051)
    assert (model.state, model.result.validation) == ("unconverged", None)
    assert "search_cut_short" in {each.code for each in model.result.warnings}
    assert model.resolved["lambda"] > 0


def test_time_that_runs_out_in_the_neighbor_search_is_an_error(fit):
    with pytest.raises(OutOfTime, match="while the graph was built"):
        fit(lambda progress: True)


@pytest.mark.parametrize("phase", ["loading", "tuning", "solving"])
def test_a_cancel_ends_any_phase(fit, phase):
    with pytest.raises(Cancelled):
        fit(
            cancels=lambda progress: progress.phase == phase,
            **({"lambda": 1.0} if phase == "solving" else {}),
        )
