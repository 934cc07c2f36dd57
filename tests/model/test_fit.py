"""`netlasso.fit` and its `Model`, with no service."""

import os
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from libpysal import graph as pysal_graph
from libpysal import weights
from polars.testing import assert_frame_equal
from scipy import sparse

import netlasso
import solver
from netlasso.errors import Cancelled
from netlasso.fitting.fit import fit_model
from netlasso.graphs.coordinates import Coordinates
from netlasso.spec import Spec
from tests.model.towns import MAP, town

PRICES = {"target": "price", "features": ["sqft", "kind"], "transform": "log"}
ENDS = pl.DataFrame({"y": [0.0, None, None, 10.0, None]})


@pytest.fixture(scope="module")
def model():
    return netlasso.fit(town(), MAP, **PRICES)


def test_it_loads_no_part_of_the_service():
    script = "import sys, netlasso; netlasso.fit, netlasso.NetworkLassoRegressor; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"fastapi", "sqlalchemy", "psycopg", "celery", "app", "worker"}.isdisjoint(loaded.stdout.split())


def test_a_raw_table_becomes_a_predictor(model):
    new = town(seed=1).drop("id")
    errors = np.log(model.predict(new)["prediction"] / new["price"])
    assert errors.abs().median() < 0.1
    assert model.result.gap <= 1e-6
    assert (model.state, model.nodes()["node"].dtype) == ("succeeded", pl.Int64)
    assert "Held out" in str(model)


def test_resolved_gives_the_same_fit(model):
    again = netlasso.fit(town(), **model.resolved)
    assert again.result.objective == model.result.objective
    assert again.rows()["prediction"].equals(model.rows()["prediction"])


@pytest.mark.parametrize("form", ["pandas", "parquet", "open file", "read"])
def test_every_form_of_a_table_gives_the_same_model(form, tmp_path):
    town().write_parquet(path := tmp_path / "town.parquet")
    with path.open("rb") as file:
        table = {
            "pandas": town().to_pandas(),
            "parquet": path,
            "open file": file,
            "read": netlasso.read_table(path),
        }
        fitted = netlasso.fit(table[form], MAP, **PRICES, lambda_=np.float32(0.5))
    assert_frame_equal(
        fitted.nodes(), netlasso.fit(town(), MAP, **PRICES, lambda_=0.5).nodes(), check_exact=True
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_row_is_scored_alike_alone_and_in_any_batch(model, seed):
    new = town(3000, seed + 1).drop("id", "price").with_columns(pl.col("sqft").round())
    whole = model.predict(new)["prediction"]
    assert model.predict(new.write_ndjson().encode())["prediction"].equals(whole)
    for row in np.random.default_rng(seed).integers(len(new), size=5).tolist():
        assert model.predict(new[row]).item(0, "prediction") == whole[row]
        assert model.predict_one(new.row(row, named=True))["prediction"] == whole[row]


def test_a_training_row_is_scored_as_it_was_fitted():
    text = "id;plot;y\n" + "".join(f"h{n};1.{n}50;{n},5\n" for n in range(6))
    fitted = netlasso.fit(
        text.encode(), nx.path_graph([f"h{n}" for n in range(6)]), features=["plot"], lambda_=9
    )
    expected = fitted.rows()["prediction"][2]
    assert fitted.predict_one({"plot": "1.250"}, node="h2")["prediction"] == expected
    assert fitted.predict_one({"PLOT": 1250}, node="h2")["prediction"] == expected
    assert fitted.predict(b"ID,Plot\nh2,1.250\n")["prediction"].item() == expected


def chain_and_loner():
    graph = nx.path_graph(4)
    graph.add_node(4)
    nx.set_edge_attributes(graph, {(0, 1): 5, (1, 2): 1, (2, 3): 5}, "weight")
    return graph


@pytest.mark.filterwarnings("ignore:The weights matrix is not fully connected")
@pytest.mark.parametrize("kind", ["networkx", "directed", "csr", "dok", "W", "Graph"])
def test_other_libraries_graphs_follow_the_rows(kind):
    matrix, names = nx.to_scipy_sparse_array(chain_and_loner()), list("edcba")
    graph = {
        "networkx": chain_and_loner,
        "directed": lambda: chain_and_loner().to_directed(),
        "csr": lambda: sparse.triu(matrix).tocsr(),
        "dok": matrix.todok,
        "W": lambda: weights.WSP(sparse.csr_matrix(matrix), id_order=names).to_W(),
        "Graph": lambda: pysal_graph.Graph.from_sparse(matrix, ids=names),
    }[kind]()
    # A few small numbers are all ids of the graph by chance.
    fitted = netlasso.fit(ENDS.with_columns(beds=pl.Series([1, 2, 3, 1, 2])), graph, target="y", lambda_=1)
    assert fitted.rows()["prediction"].to_list() == pytest.approx([0.5, 0.5, 9.5, 9.5, None])
    assert fitted.edges()["weight"].to_list() == [5, 1, 5]
    assert fitted.predict(pl.DataFrame({"node": [2]}))["prediction"].item() == pytest.approx(9.5)


def test_a_column_of_ids_is_matched_with_the_graphs():
    labels = pd.DataFrame({"y": [10.0, 0.0]}, pd.Index([3, 0], name="id"))
    fitted = netlasso.fit(labels, chain_and_loner(), lambda_=1)
    assert dict(fitted.nodes()["node", "prediction"].rows()) == pytest.approx(
        {0: 0.5, 1: 0.5, 2: 9.5, 3: 9.5, 4: None}
    )


@pytest.mark.parametrize(
    ("graph", "spec", "cause"),
    [
        (MAP, {"target": "prize"}, "Did you mean 'price'"),
        (MAP, {"target": "price", "lamda": 1}, "lamda: There is no such field"),
        (MAP, {"target": "price", "lambda_": -1}, "lambda: Give a number"),
        ({"latitude": "lat"}, {"target": "price"}, "graph.longitude"),
        ({"lat": "lat"}, {"target": "price"}, "graph: Give edges"),
        (sparse.csr_array((2, 3)), {"target": "price"}, "square"),
        (nx.Graph([(1, "1")]), {"target": "price"}, "spelled '1'"),
        (MAP, {"target": "price", "warm_start": "job"}, "warm_start"),
    ],
)
def test_bad_input_is_refused_with_its_cause(graph, spec, cause):
    with pytest.raises(netlasso.Invalid, match=cause):
        netlasso.fit(town(), graph, **spec)


def test_every_step_of_a_path_can_be_read_and_pickled():
    fitted = pickle.loads(pickle.dumps(netlasso.fit(town(30), MAP, target="price", lambda_="path")))
    counts = [len(fitted.clusters(step=step)) for step in range(fitted.result.n_steps)]
    assert counts == fitted.path()["n_clusters"].to_list()
    assert (counts[0], counts[-1]) == (30, 1)
    with pytest.raises(netlasso.Invalid, match="last step"):
        fitted.nodes(step=-1)


def test_a_fit_that_runs_out_of_time_says_so():
    with pytest.warns(netlasso.UnconvergedWarning, match="time limit"):
        fitted = netlasso.fit(town(), MAP, **PRICES, lambda_=1, tolerance=1e-300, time_limit=1e-6)
    assert fitted.state == "unconverged"


def test_progress_rises_and_its_callback_cancels(capsys):
    seen = []
    arguments = netlasso.read_table(town()), Coordinates(**MAP), Spec(**PRICES)
    with pytest.raises(Cancelled):
        fit_model(*arguments, threads=1, callback=lambda now: seen.append(now) or now.phase == "solving")
    assert list(dict.fromkeys(each.phase for each in seen)) == ["loading", "tuning", "solving"]
    assert sorted(fractions := [each.fraction for each in seen]) == fractions
    netlasso.fit(town(), MAP, target="price", lambda_=1, progress=True)
    assert "%" in capsys.readouterr().err


def test_it_says_so_before_it_first_compiles(tmp_path):
    solver.warm_up()
    assert solver.is_compiled()
    script = "import netlasso; netlasso.fit(b'x,y\\n1,2\\n3,4', {'columns': ['x']}, target='y', lambda_=1)"
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=env, stderr=subprocess.PIPE, text=True
    ) as process:
        notice = process.stderr.readline()
        process.kill()
    assert "compiling" in notice


def test_diagnostics_take_a_partition_from_the_table(model):
    table = town().with_columns(side=pl.col("lat") > 47.6)
    assert model.diagnose(partition="side", table=table)["n_clusters"] == 2
    with pytest.raises(netlasso.Invalid, match="not at hand"):
        model.diagnose(partition="side")
