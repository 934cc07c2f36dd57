"""One model, whether the service or the library fits it, and wherever its file goes."""

import io
import os
import subprocess

import networkx as nx
import polars as pl
import psycopg
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

import netlasso
from app.client import Client, ServerError
from app.local.stack import NETLASSO
from tests.model.towns import MAP, town
from tests.service.jobs import refusal

STREETS = nx.path_graph(town()["id"][:100].to_list())


@pytest.fixture(scope="module")
def api(stack):
    with Client(stack.url) as api:
        yield api


def assert_alike(one, other, new):
    for step in {0, one.result.step}:
        for name in ("nodes", "rows", "clusters", "edges"):
            assert_frame_equal(
                getattr(one, name)(step=step), getattr(other, name)(step=step), check_exact=True
            )
        assert_frame_equal(one.predict(new, step=step), other.predict(new, step=step), check_exact=True)
    for name in ("path", "shared"):
        assert_frame_equal(getattr(one, name)(), getattr(other, name)(), check_exact=True)
    assert one.predict_one(new.row(0, named=True), node=2**60) == other.predict_one(
        new.row(0, named=True), node=2**60
    )


@pytest.mark.parametrize(
    ("graph", "spec"),
    [
        (MAP, {"target": "price", "features": ["sqft", "kind"], "transform": "log"}),
        (MAP, {"target": "kind", "features": ["sqft"], "penalty": "laplacian", "lambda_": [1, 2]}),
        (STREETS, {"target": ["price", "sqft"], "lambda_": 1e5}),
    ],
)
def test_the_library_the_service_a_download_and_an_import_agree(api, stack, graph, spec):
    new = town(seed=1).drop("id") if graph is MAP else town(seed=1)
    job, model = api.fit(town(), graph, **spec), netlasso.fit(town(), graph, **spec)
    assert_alike(job, model, new)
    assert job.resolved.items() >= model.resolved.items()

    job.save(file := io.BytesIO())
    assert netlasso.load(file.getvalue()).result == job.result
    imported = api.import_model(file.getvalue(), name="imported")
    query = "SELECT to_jsonb(n) - 'job_id' FROM job_nodes n WHERE job_id = %s ORDER BY node"
    with psycopg.connect(stack.database_url) as database:
        assert (
            database.execute(query, [imported.id]).fetchall() == database.execute(query, [job.id]).fetchall()
        )
    job.delete()
    api.delete_dataset(job.resolved["dataset"])
    if graph is not MAP:
        api.delete_graph(job.resolved["graph"])
    assert (imported.state, imported.resolved["dataset"]) == ("succeeded", None)
    assert next(api.jobs(name="imported")).id == imported.id
    assert_alike(imported, model, new)
    if model.result.n_clusters is not None:
        assert imported.diagnose()["verdicts"] == model.diagnose()["verdicts"]
    with pytest.raises(ServerError, match="not at hand"):
        imported.diagnose(partition="kind")
    imported.delete()


def test_a_matrix_follows_the_rows_through_the_client(api):
    table = pl.DataFrame({"id": [1, 2, 3], "y": [0.0, None, 10.0]})
    job = api.fit(table, sparse.csr_array([[0, 5, 0], [0, 0, 1], [0, 0, 0]]), target="y", lambda_=1)
    assert job.rows()["prediction"].to_list() == pytest.approx([0.5, 0.5, 9.5])


def test_a_file_that_is_no_model_stores_nothing(client):
    before = client.get("/v1/jobs?limit=1").json()["items"]
    assert "not a model file" in refusal(client.post("/v1/jobs/import", content=b"PK\x03\x04 cut"))["detail"]
    assert client.get("/v1/jobs?limit=1").json()["items"] == before


@pytest.mark.thorough
def test_the_command_line_needs_no_service(stack, tmp_path):
    def run(*arguments, url="http://127.0.0.1:1"):
        env = os.environ | {"NETLASSO_URL": url}
        return subprocess.run([*NETLASSO, *arguments], cwd=tmp_path, env=env, capture_output=True)

    town().write_csv(tmp_path / "town.csv")
    town(5, seed=1).drop("id").write_csv(tmp_path / "new.csv")
    options = ["--coordinates", "lat", "long", "--target", "price", "--features-except", "--lambda", "1e4"]
    fitted = run("fit", "town.csv", "--local", "--save", "town.netlasso", *options)
    assert (fitted.returncode, len(pl.read_csv(fitted.stdout))) == (0, 120), fitted.stderr
    offline = run("predict", "town.netlasso", "new.csv").stdout
    assert len(pl.read_csv(offline)) == 5
    assert run("jobs", "import", "town.netlasso", "--name", "from a file", url=stack.url).returncode == 0
    assert run("predict", "from a file", "new.csv", url=stack.url).stdout == offline
    lost = run("fit", "town.csv", "--local", "--save", "town.csv", *options)
    assert (lost.returncode, b"would be lost" in lost.stderr) == (1, True)
