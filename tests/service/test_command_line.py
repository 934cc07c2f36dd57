"""`netlasso fit`, `predict` and `jobs`, run as a user runs them."""

import io
import json
import os
import signal
import subprocess

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from app.local.child import wait_until
from app.local.stack import NETLASSO
from tests.service.jobs import CHAIN, CHAIN_ENDS, ok, slow_spec


@pytest.fixture
def start(stack, tmp_path):
    def start(*arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = os.environ | {"NETLASSO_URL": stack.url}
        return subprocess.Popen([*NETLASSO, *arguments], cwd=tmp_path, env=env, text=True, **pipes)

    return start


@pytest.fixture
def run(start):
    def run(line, *more, status=0, given=""):
        process = start(*line.split(), *more)
        out, errors = process.communicate(given)
        assert process.returncode == status, errors
        return out, errors

    return run


def test_one_command_takes_a_table_to_predictions_and_a_summary(run, tmp_path):
    lat, long, size = np.random.default_rng(0).random((3, 300))
    price = 3.0 * (lat > 0.5) + 2 * size
    columns = {"lat": lat, "long": long, "living area": size, "note": "x", "price": [None, *price[1:]]}
    columns["address"] = [f"{number} Elm St" for number in range(len(price))]
    pl.DataFrame(columns).write_csv(tmp_path / "sales.csv")
    line = "fit sales.csv --coordinates lat long --target price --features-except note -o out.csv"
    out, summary = run(line, "--name", "sales\x1b[2J")
    assert pl.read_csv(tmp_path / "out.csv")["prediction"].to_list() == approx(price, abs=1.0)
    assert out == ""
    for part in (
        "succeeded",
        "living area",
        "proven",
        "one model for all",
        "rows to out.csv",
        "address: like ids",
    ):
        assert part in summary
    assert "\x1b" not in summary + run("jobs")[0]

    out, _ = run("predict", "sales\x1b[2J", "-", given="lat;long;living area\n0,9;0,5;0,5\n")
    assert pl.read_csv(io.StringIO(out))["prediction"].item() == approx(4, abs=0.2)


def test_a_graph_gives_every_node_and_its_job_can_be_managed(run, client, tmp_path):
    (tmp_path / "edges.csv").write_text(CHAIN)
    out, _ = run("fit - --graph edges.csv --lambda 0.1 --name managed", given=CHAIN_ENDS)
    assert pl.read_csv(io.StringIO(out))["prediction"].to_list() == approx([0.05, 0.5, 0.5, 0.95])
    assert run("jobs download managed nodes")[0] == out
    job = json.loads(run("jobs show managed --json")[0])
    assert job["result"] == ok(client.get(f"/v1/jobs/{job['id']}"))["result"]
    assert job["id"] in run("jobs --name managed")[0]
    run("jobs delete --uploads", job["id"])
    assert client.get(f"/v1/graphs/{job['spec']['graph']}").status_code == 404


def test_mistakes_are_one_line_and_lose_nothing(run, tmp_path):
    (tmp_path / "edges.csv").write_text(CHAIN)
    (tmp_path / "labels.csv").write_text(CHAIN_ENDS)
    for line, message in {
        "fit labels.csv --graph edges.csv --lambda 1 -o labels.csv": "is an input",
        "fit labels.csv --graph edges.csv --lambda 1 --target why -o out.csv": "'why'",
        "fit labels.csv --graph missing.csv": "missing.csv",
        "fit labels.csv --graph edges.csv --weight-is distance": "needs a column of distances",
        "predict nameless labels.csv": "No job has",
    }.items():
        _, errors = run(line, status=1)
        assert message in errors.splitlines()[-1]
        assert "Traceback" not in errors
    assert (tmp_path / "labels.csv").read_text() == CHAIN_ENDS
    assert not (tmp_path / "out.csv").exists()


def test_the_status_tells_an_unconverged_job_and_ctrl_c_cancels(run, start, client, tmp_path):
    spec = slow_spec(client)
    line = f"fit {spec['dataset']} --graph {spec['graph']} --features u v --lambda 30 --tolerance 1e-300"
    _, summary = run(f"{line} --time-limit 0.05 -o out.parquet", status=3)
    assert "unconverged" in summary
    assert len(pl.read_parquet(tmp_path / "out.parquet")) == 20_000

    def jobs():
        return ok(client.get("/v1/jobs", params={"name": "interrupted"}))["items"]

    process = start(*line.split(), "--name", "interrupted")
    assert wait_until(lambda: any(job["progress"]["gap"] for job in jobs()), 60)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert (process.returncode, jobs()[0]["state"]) == (130, "cancelled")
