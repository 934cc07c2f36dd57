"""Evaluation over HTTP, in the client and on the command line."""

import json
import subprocess
import sys

import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import netlasso
from app.client import Client
from tests.model.towns import MAP, town
from tests.service.jobs import ok, refusal

TABLE = pl.concat([town().head(20), town(200, seed=1)])


@pytest.fixture(scope="module")
def jobs(stack):
    spec = {"target": "price", "features": ["sqft", "kind"], "transform": "log"}
    with Client(stack.url) as api:
        yield [api.fit(town(), MAP, **spec, lambda_=each, name=f"checked-{each}") for each in (100.0, 0.1)]


def test_a_job_answers_as_its_model_file_does(client, jobs, tmp_path):
    jobs[0].save(tmp_path / "town.netlasso")
    url, local = f"/v1/jobs/{jobs[0].id}/evaluate", netlasso.load(tmp_path / "town.netlasso").evaluate(TABLE)
    report = ok(client.post(url, content=TABLE.write_csv()))
    assert (report["n_rows"], report["left_out"]["trained_on"]) == (200, 20)
    assert report == local == jobs[0].evaluate(TABLE)
    rows = ok(client.post(url, params={"rows": True}, content=TABLE.write_csv()))["rows"]["score"]
    assert (rows[:20], sum(rows[20:]) / 200) == ([None] * 20, approx(report["score"]))
    assert refusal(client.post(url, content=TABLE.drop("price").write_csv()))["column"] == "price"
    assert (
        refusal(client.post(url, params={"period": "kind"}, content=TABLE.write_csv()))["field"] == "period"
    )


def test_the_command_reports_and_compares(stack, jobs):
    def run(*arguments):
        command = [sys.executable, "-m", "app.cli", "evaluate", "--url", stack.url, *arguments, "-"]
        done = subprocess.run(command, input=TABLE.write_csv(), capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "Left out: 20 that it was trained on" in run("checked-0.1")
    found = json.loads(run("--json", str(jobs[0].id), "checked-0.1"))
    assert [each.pop("model") for each in found["models"]] == [str(jobs[0].id), "checked-0.1"]
    assert found == netlasso.compare(jobs, TABLE.write_csv().encode())
    assert (found["best"], found["models"][0]["beyond_chance"]) == (1, True)
