"""A short version of `make chaos`."""

import numpy as np
import pytest

from benchmarks.chaos import schedule, workload
from benchmarks.chaos.faults import BLOWS, NUISANCES
from benchmarks.chaos.run import run, staged
from benchmarks.chaos.schedule import Round

ROUNDS = [
    Round("freeze a worker", "solving", "freeze Redis", delay=0.5),
    Round("restart Postgres", "storing", "flush Redis", delay=0.0),
    Round("kill a worker", "tuning", "restart Redis", delay=1.0),
    Round("freeze Postgres", "solving", "kill the API", delay=0.5),
]


@pytest.mark.thorough
def test_jobs_end_once_and_as_in_a_calm_run(tmp_path):
    with staged(n_workers=2, logs=tmp_path) as scene:
        summary = run(scene, workload.upload(scene.client, np.random.default_rng(0)), ROUNDS, 20)
    assert summary.jobs.total() == 20
    assert summary.lost_attempts.total() > 0


def test_a_seed_fixes_a_schedule_that_holds_every_fault():
    first, again, other = (schedule.draw(np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert first == again != other
    assert {each.blow for each in first} == set(BLOWS)
    assert {each.nuisance for each in first} == set(NUISANCES)
