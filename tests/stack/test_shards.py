"""Sharded jobs over HTTP, on the cluster of `netlasso serve --shards`, and clusters with TLS."""

import json
import os
import subprocess
from ipaddress import ip_address

import numpy as np
import polars as pl
import psutil
import pytest
from distributed import Client
from pydantic import ValidationError

import netlasso
from app import cluster
from app.config import Settings
from app.local.child import wait_until
from app.local.cluster import DASK
from app.local.supervisor import supervise
from benchmarks.chaos.store import Database
from benchmarks.client import connect, own_stack
from tests.stack.launcher import refusal
from tests.stack.test_compose import read_compose_file

N_NODES = 400
FEATURES = [f"x{number}" for number in range(15)]


def ring(reach):
    source = np.arange(N_NODES).repeat(reach)
    target = (source + np.tile(np.arange(1, reach + 1), N_NODES)) % N_NODES
    values = np.random.default_rng(0).normal(size=(len(FEATURES) + 1, N_NODES))
    rows = {"id": np.arange(N_NODES), "y": 3 * (np.arange(N_NODES) < 150) + values[0] + values[-1] / 3}
    return pl.DataFrame({"source": source, "target": target}), pl.DataFrame(
        rows | dict(zip(FEATURES, values, strict=False))
    )


@pytest.fixture(scope="module")
def stack():
    with own_stack(shards=2, worker_memory_bytes=32_000_000) as stack:
        yield stack


@pytest.fixture
def service(stack):
    with connect(stack.url) as service:
        yield service


def fitted(service, spec):
    return service.call("GET", service.fit({"target": "y", **spec})).json()


def test_shards_give_the_answer_of_one_machine(service):
    spec = service.upload(*ring(2)) | {"target": "y", "lambda": 1.0}
    whole, shared = fitted(service, spec), fitted(service, spec | {"shards": 2})
    assert (whole["resolved"]["shards"], shared["resolved"]["shards"]) == (1, 2)
    assert (whole["result"]["method"], shared["result"]["method"]) == ("cuts", "primal_dual")
    assert shared["result"]["objective"] == pytest.approx(whole["result"]["objective"], rel=2e-6)
    for bad, field in (({"shards": 3}, "shards"), ({"shards": 2, "method": "cuts"}, "method")):
        answer = service.client.post("/v1/jobs", json=spec | bad)
        assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_job_that_fits_no_worker_is_sharded_by_itself(service):
    spec = service.upload(*ring(80)) | {"target": "y", "features": FEATURES, "lambda": 0.01, "tolerance": 0.1}
    assert "leave `shards` out" in service.client.post("/v1/jobs", json=spec | {"shards": 1}).json()["detail"]
    assert fitted(service, spec)["resolved"]["shards"] == 2


def test_each_process_of_the_cluster_has_one_port_on_loopback(stack):
    for name in ("scheduler", "shard-1", "shard-2"):
        connections = psutil.Process(stack.children[name].pid).net_connections()
        [address] = [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]
        assert ip_address(address).is_loopback


@pytest.mark.thorough
def test_the_library_tunes_on_a_cluster(stack):
    edges, rows = ring(2)
    with Client(stack.env["NETLASSO_DASK_URL"], direct_to_workers=True, set_as_default=False) as client:
        shared = netlasso.fit(rows, edges, target="y", boost=False, client=client)
        with pytest.raises(netlasso.Invalid, match="only 2 workers"):
            netlasso.fit(rows, edges, target="y", client=client, shards=3)
    whole = netlasso.fit(rows, edges, target="y", boost=False)
    assert shared.resolved["shards"] == 2
    assert shared.result.validation.score == pytest.approx(whole.result.validation.score, rel=0.05)
    assert netlasso.fit(rows, refit=shared).resolved["shards"] == 1
    with pytest.raises(netlasso.Invalid, match="need a Dask cluster"):
        netlasso.fit(rows, edges, target="y", shards=2)


@pytest.mark.thorough
def test_a_job_runs_again_when_a_dask_worker_dies(stack, service):
    endless = {"target": "y", "features": FEATURES, "lambda": 1.0, "tolerance": 1e-300, "time_limit": 4.0}
    job_id = service.client.post("/v1/jobs", json=service.upload(*ring(20)) | endless | {"shards": 2}).json()[
        "id"
    ]
    address = f"/v1/jobs/{job_id}"
    assert wait_until(lambda: service.client.get(address).json()["progress"]["gap"], 30)
    stack.children["shard-2"].process.kill()
    stack.children["shard-2"].restart()
    assert wait_until(lambda: service.call("GET", address).json()["finished_at"], 90)
    assert service.client.get(address).json()["state"] in ("succeeded", "unconverged")
    assert Database(stack.database_url).attempts(job_id) == 2


@pytest.mark.parametrize("url", ["tcp://scheduler:8786", "tcp://0.0.0.0:8786", "tls://scheduler", "a:8786"])
def test_a_scheduler_beyond_loopback_needs_tls(url):
    with pytest.raises(ValidationError, match="tls://"):
        Settings(dask_url=url)


@pytest.mark.thorough
def test_the_certificate_of_compose_admits_only_who_holds_it(folder, dead_address):
    (folder / ".env").write_text("POSTGRES_PASSWORD=a\nNETLASSO_API_KEYS=b\n")
    containers = json.loads(read_compose_file(folder / ".env", "--profile=cluster").stdout)["services"]

    def settings_of(name):
        (tls := folder / name / "tls").mkdir(parents=True)
        subprocess.run(containers["certificate"]["command"], cwd=tls.parent, check=True, capture_output=True)
        files = {
            "ca": folder / "own/tls/cluster.crt",
            "cert": tls / "cluster.crt",
            "key": tls / "cluster.key",
        }
        return {"dask_url": f"tls://{dead_address}"} | {f"dask_{k}_file": str(v) for k, v in files.items()}

    own, other = settings_of("own"), settings_of("other")
    assert "NETLASSO_DASK_CA_FILE" in refusal("shard", NETLASSO_DASK_URL=own["dask_url"])
    env = os.environ | {f"NETLASSO_{name.upper()}": value for name, value in own.items()}
    with supervise(folder) as supervisor:
        for name in ("scheduler", "shard-1", "shard-2"):
            supervisor.start(name, [*DASK, name.partition("-")[0]], env=env | {"NETLASSO_THREADS": "1"})
        with Client(own["dask_url"], security=cluster.security(Settings(**own)), timeout=60) as client:
            client.wait_for_workers(2, timeout=90)
            edges, rows = ring(2)
            assert netlasso.fit(rows, edges, target="y", lambda_=1.0, client=client).state == "succeeded"
        assert cluster.size(Settings(**own), 10).n_shards == 2
        with pytest.raises(OSError):  # noqa: PT011  (the kind depends on who hangs up first)
            cluster.members(Settings(**other), 2)
