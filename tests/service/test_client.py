"""The Python client, against the real service."""

import pickle
import socket
import subprocess
import sys
import threading
from typing import get_args

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import solver
from app.client import Client, JobError, ServerError, UnconvergedWarning, UnreachableError
from netlasso import spec
from tests.service.jobs import CHAIN, CHAIN_ENDS, slow_spec

BIG = 2**63 - 4


@pytest.fixture(scope="module")
def api(stack):
    with Client(stack.url) as api:
        yield api


def test_it_loads_neither_the_solver_nor_the_server():
    script = "import sys, app.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"solver", "numba", "numpy", "polars", "pandas", "fastapi", "sqlalchemy", "celery", "app.config"}
    assert heavy.isdisjoint(loaded.stdout.split())


def test_the_spec_names_what_the_solver_has():
    choices = {
        spec.Loss: solver.LOSSES,
        spec.Penalty: [*solver.PENALTIES, "auto"],
        spec.Method: solver.METHODS,
    }
    assert all(set(get_args(field)) == set(names) for field, names in choices.items())
    assert all(spec.Spec(penalty=name).fuses == kind.fuses for name, kind in solver.PENALTIES.items())


@pytest.mark.thorough
@pytest.mark.parametrize("form", ["polars", "pandas", "indexed", "filtered", "path"])
def test_frames_and_paths_give_the_same_fit_and_keep_large_ids(api, form, tmp_path):
    ids = [BIG, BIG + 1, BIG + 2, BIG + 3]
    edges = pl.DataFrame({"source": ids[:-1], "target": ids[1:]})
    table = pl.DataFrame({"id": ids, "y": [0.0, None, None, 1.0]})
    if form == "path":
        edges.write_csv(tmp_path / "edges.csv")
        table.write_parquet(tmp_path / "table.parquet")
        edges, table = tmp_path / "edges.csv", str(tmp_path / "table.parquet")
    elif form != "polars":
        edges, table = edges.to_pandas(), table.to_pandas()
        table = table.set_index("id") if form == "indexed" else table
        edges, table = (edges.iloc[[2, 0, 1]], table.iloc[[3, 0]]) if form == "filtered" else (edges, table)
    job = api.fit(table, edges, lambda_=np.float64(0.1))
    assert job.nodes()["node"].to_list() == ids
    assert job.nodes()["prediction"].to_list() == approx([0.05, 0.5, 0.5, 0.95])
    assert job.predict_one(node=np.int64(BIG + 3))["prediction"] == approx(0.95)
    assert job.predict_one(neighbors={BIG: 2, BIG + 3: 1})["prediction"] == approx(0.05)


@pytest.mark.parametrize("library", ["polars", "pandas"])
@pytest.mark.parametrize("classes", [[False, True], [3, 10], ["left", "stayed"]])
def test_ids_and_classes_come_back_in_the_types_of_the_frame(api, library, classes):
    ids = pl.Series([2**64 - 5 + n for n in range(5)], dtype=pl.UInt64)
    table = pl.DataFrame({"customer": ids, "churn": [classes[0], None, None, classes[1], None]})
    # The last customer has no edge.
    edges = pl.DataFrame({"source": ids[:3], "target": ids[1:4], "weight": [9, 1, 9]})
    sent = table.to_pandas() if library == "pandas" else table
    job = api.job(api.fit(sent, edges, target="churn", loss="logistic", lambda_=0.01).id)
    expected = [classes[0], classes[0], classes[1], classes[1], None]
    for results in job.rows(), job.nodes(), job.predict(sent):
        joined = table.join(results, left_on="customer", right_on="node", maintain_order="left")
        assert joined["prediction"].to_list() == expected
    assert job.rows()["target"].to_list() == table["churn"].to_list()
    assert job.edges().select("source", "target").equals(edges.drop("weight"))


def test_ids_stay_text_where_a_number_would_change_one(api):
    job = api.fit(pl.DataFrame({"id": [1], "y": [2.0]}), b"source,target\n1,007\n", lambda_=1)
    assert job.nodes()["node"].to_list() == ["007", "1"]


def test_a_feature_keeps_its_unit_and_wild_labels_are_named(api):
    area = np.arange(50, 150)
    prices = [f"${1000 * each:,}" for each in area]
    prices[7], prices[8] = "$1", "$0"
    sales = pl.DataFrame({"x": area, "area": [f"{each} m2" for each in area], "price": prices})
    spec = {"target": "price", "transform": "log", "features": ["area"], "lambda_": 1}
    job = api.fit(api.dataset(sales, missing=["price=0"]), {"columns": ["x"]}, **spec)
    [warning] = job.result.warnings
    assert warning.code == "wild_labels"
    assert "1 of the 99 labels" in warning.message
    assert "1 at node '7'" in warning.message
    bare, spelled = (job.predict_one({"x": 99, "area": each})["prediction"] for each in (99, "99 m²"))
    assert bare == spelled
    with pytest.raises(ServerError, match="in 'sqft', and the job's table was in 'm2'"):
        job.predict(pl.DataFrame({"x": [99], "area": ["1,065 sqft"]}))
    clean = api.dataset(sales, missing=["price=0", "price=1"])
    assert api.fit(clean, {"columns": ["x"]}, **spec).result.warnings == []


def test_every_list_and_predictions_come_as_frames(api, capsys, tmp_path):
    random = np.random.default_rng(0)
    sales = pd.DataFrame(random.random((300, 3)), columns=["lat", "long", "size"])
    sales["kind"] = pd.Categorical(random.choice(["flat", "house"], 300))
    sales["price"] = 3.0 * (sales["lat"] > 0.5) + 2 * sales["size"] + (sales["kind"] == "house")
    features, place = sales.columns[2:4], {"latitude": "lat", "longitude": "long"}
    job = api.submit(sales, place, target="price", features=features, shared=features, name="frames").wait(
        progress=True
    )
    assert "%" in capsys.readouterr().err
    assert job.result.validation.score < job.result.validation.baselines.global_
    assert f"Job {job.id} (frames): succeeded" in str(job)
    assert job.rows()["target"].to_list() == sales["price"].to_list()
    assert len(job.clusters()) == job.result.n_clusters == job.path()["n_clusters"][job.result.step]
    assert len(job.nodes(cluster=0, step=0)) == job.clusters(step=0)["size"][0]
    assert (job.edges().columns[0], set(job.shared()["column"])) == ("source", {"size", "kind"})
    assert job.diagnose()["n_labeled"] == 300

    new = pd.DataFrame({"lat": [0.9, 0.1], "long": 0.5, "size": [0.5, np.nan], "kind": "flat"})
    predicted = job.predict(new)
    assert predicted["prediction"].to_list() == approx([4, 1], abs=0.3)
    assert job.predict_one(new.iloc[1].to_dict())["prediction"] == approx(predicted["prediction"][1])
    job.predict_into(new, tmp_path / "new.parquet")
    assert pl.read_parquet(tmp_path / "new.parquet").equals(predicted)

    assert next(api.jobs(name="frames")).id == job.id
    job.delete()
    (tmp_path / "old.csv").write_text("kept")
    with pytest.raises(ServerError, match="There is no job"):
        job.download("nodes", tmp_path / "old.csv")
    assert (tmp_path / "old.csv").read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.parquet", "old.csv"]


def test_a_refusal_has_the_servers_message_and_leaves_no_upload(api):
    kept = api.graph(CHAIN.encode())
    before = next(api.datasets(), None)
    table = pd.DataFrame({"id": list("abcd") * 5, "y": [*range(19), "1O"]})
    with pytest.raises(ServerError, match="Row 20, column 'y': '1O' is not a") as raised:
        api.fit(table, kept, lambda_=1)
    assert (raised.value.status, raised.value.problem["column"]) == (422, "y")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert (next(api.datasets(), None), api.graph(str(kept.id))) == (before, kept)


def test_jobs_that_do_not_succeed_say_so(api, client):
    spec = slow_spec(client)
    uploads, spec["lambda_"] = (spec.pop("dataset"), spec.pop("graph")), spec.pop("lambda")
    with pytest.warns(UnconvergedWarning, match="time"):
        assert len(api.fit(*uploads, **spec | {"time_limit": 0.05}).nodes()) == 20_000
    job = api.submit(*uploads, **spec)
    with pytest.raises(TimeoutError):
        job.wait(timeout=0.05)
    with pytest.raises(JobError, match="was cancelled"):
        job.cancel().wait()


class LossyLink:
    """Passes each connection on to the service, but drops the first answer to each kind of request."""

    def __init__(self, url):
        self.listener, self.service, self.dropped = (
            socket.create_server(("127.0.0.1", 0)),
            httpx.URL(url),
            set(),
        )
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            threading.Thread(target=self.relay, args=self.listener.accept()[:1], daemon=True).start()

    def relay(self, near):
        far, asked = socket.create_connection((self.service.host, self.service.port)), []

        def forward():
            while data := near.recv(65536):
                asked.extend(
                    [tuple(data.split()[:2])] if data.startswith((b"GET ", b"POST ", b"DELETE ")) else []
                )
                far.sendall(data)

        threading.Thread(target=forward, daemon=True).start()
        while (data := far.recv(65536)) and asked[-1] in self.dropped:
            near.sendall(data)
        self.dropped.add(asked[-1])
        near.shutdown(socket.SHUT_RDWR)


def test_lost_answers_are_asked_for_again_and_make_one_job(stack, api, tmp_path):
    link = LossyLink(stack.url)
    (tmp_path / "table.csv").write_text(CHAIN_ENDS)
    with Client(link.url) as lossy:
        job = lossy.fit(tmp_path / "table.csv", CHAIN.encode(), lambda_=0.1, name="lossy")
        assert len(job.nodes()) == 4
        assert [each.id for each in api.jobs(name="lossy")] == [job.id]
        job.delete()
    assert (b"POST", b"/v1/jobs") in link.dropped
    assert list(api.jobs(name="lossy")) == []


def test_an_address_where_nothing_runs_is_not_waited_for():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError, match="netlasso serve"):
            next(Client(f"127.0.0.1:{closed.getsockname()[1]}", patience=1000).jobs())
