"""Columns averaged over the graph, and a built graph that is tuned."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import netlasso
import solver
from solver.shared import smoothed


def ring(n):
    nodes = np.arange(n)
    return pl.DataFrame({"source": nodes, "target": (nodes + 1) % n})


def echoes(n=600):
    """Each label follows its neighbors' `u`, which says nothing of the next label."""
    random = np.random.default_rng(0)
    u = random.normal(size=n)
    truth = np.roll(u, 1) + np.roll(u, -1)
    labels = np.where(random.random(n) < 0.5, truth + random.normal(0, 0.1, n), np.nan)
    return pl.DataFrame({"id": range(n), "u": u, "t": labels}).fill_nan(None), truth


def papers(n, n_words):
    """Three topics in runs along a ring. Each paper has a few words, mostly of its topic."""
    random, topic = np.random.default_rng(0), np.arange(n) // 12 % 3
    words = random.integers(n_words // 3, size=(n, 8)) * 3
    words += np.where(random.random((n, 8)) < 0.6, topic[:, None], random.integers(3, size=(n, 8)))
    counts = sparse.csr_array((np.ones(words.size), (np.arange(n).repeat(8), words.ravel())), (n, n_words))
    names = pl.Series(["a", "b", "c"]).gather(topic)
    return (
        pl.DataFrame({"id": range(n), "t": names.set(pl.Series(random.random(n) > 0.15), None)}),
        counts,
        names,
    )


def test_the_columns_of_unlabeled_neighbors_count():
    table, truth = echoes()
    model = netlasso.fit(table, ring(600), features=["u"], boost=False)
    found = model.rows()
    assert model.resolved["smoothed"] == ["u"]
    assert np.std(found["prediction"].to_numpy() - truth) < 0.1
    new = model.predict_one({"u": 0.0}, neighbors={10: 1.0, 12: 1.0})
    assert new["prediction"] == pytest.approx(truth[11], abs=0.1)

    file = io.BytesIO()
    netlasso.fit(table, ring(600), **model.resolved).save(file)
    again = netlasso.load(file.getvalue()).predict(table)
    for name in ("prediction", "smoothed"):
        np.testing.assert_allclose(again[name], found[name], atol=1e-9)


def test_columns_that_gain_nothing_and_jobs_with_a_lambda_are_not_smoothed():
    table, _ = echoes()
    own = table.with_columns(t=pl.col("u") + (pl.col("t") * 7).sin() / 10)
    assert netlasso.fit(own, ring(600), features=["u"], boost=False).resolved["smoothed"] == []
    given = netlasso.fit(table, ring(600), features=["u"], lambda_=1.0).resolved
    assert (given["smoothed"], given["boost"]) == ([], False)


@pytest.mark.parametrize("few_columns", [0, 40])
def test_the_slopes_are_those_of_a_ridge_regression_on_the_averages(few_columns, monkeypatch):
    monkeypatch.setattr(smoothed, "_FEW_COLUMNS", few_columns)
    monkeypatch.setattr(smoothed, "_STEPS", 50)
    # Else large residuals would weigh less.
    monkeypatch.setattr(solver.Squared, "newton_terms", lambda _, z, target: (z - target, np.ones_like(z)))
    random, rows = np.random.default_rng(0), np.arange(30)
    weights = np.triu(random.random((30, 30)) * (random.random((30, 30)) < 0.3), 1)
    values, labels = random.normal(size=(30, 2)), random.choice([-1.0, 1.0], (30, 1))
    hop = (weights + weights.T) / (weights + weights.T).sum(axis=1, keepdims=True)
    diffused = values
    for _ in range(8):
        diffused = 0.15 * values + 0.85 * hop @ diffused
    design = np.hstack([0.3 * values, 0.15 * hop @ values, hop @ diffused])
    design -= design.mean(axis=0)
    expected = design @ np.linalg.solve(design.T @ design + 0.5 * np.eye(6), design.T @ labels)

    graph = solver.Graph(30, *weights.nonzero(), weights[weights > 0])
    smoothing = solver.Smoothing(graph, rows, sparse.csr_array(values), rows)
    slopes = smoothing.fit(solver.Squared(), rows, labels, None, np.ones(30), 0.5, lambda: False)
    np.testing.assert_allclose(smoothing.offsets(slopes), expected, atol=1e-4)


def test_a_wide_table_is_smoothed_and_predicts_from_any_form():
    table, counts, topics = papers(600, 510)
    model = netlasso.fit(table, ring(600), features=counts, penalty="laplacian", tolerance=1e-3)
    found = model.predict(table, features=counts)
    assert (model.resolved["features"], len(model.resolved["smoothed"])) == ([], 510)
    assert (found["prediction"] == topics).mean() > 0.85
    words = pd.DataFrame(counts[:5].toarray(), columns=model.resolved["smoothed"]).astype(
        pd.SparseDtype(float, 0)
    )
    for frame in (words, words.sparse.to_dense()):
        np.testing.assert_allclose(
            model.predict(frame.assign(id=range(5)))["probabilities.a"], found["probabilities.a"][:5]
        )
    again = netlasso.fit(table, ring(600), **model.resolved | {"features": counts})
    assert again.result.objective == pytest.approx(model.result.objective)
    with pytest.raises(netlasso.Invalid, match="a row for each"):
        model.predict(table, features=counts[:5])


def test_sparse_columns_stay_sparse():
    table, counts, _ = papers(12_000, 900)
    names = [f"feature_{place}" for place in range(900)]
    frame = pd.concat([table.to_pandas(), pd.DataFrame.sparse.from_spmatrix(counts, columns=names)], axis=1)
    tracemalloc.start()
    netlasso.fit(
        frame, ring(12_000), target="t", smoothed=names, lambda_=1.0, penalty="laplacian", tolerance=0.1
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(counts.shape) / 2


def test_a_built_graph_is_tuned_and_new_nodes_follow_its_rule():
    random = np.random.default_rng(0)
    x, y = random.random((2, 1500))
    table, place = pl.DataFrame({"x": x, "y": y, "t": np.sin(40 * x) * np.sin(40 * y)}), {"x": "x", "y": "y"}
    tuned, usual = (
        netlasso.fit(table, place | fixed, boost=False)
        for fixed in ({}, {"k": 10, "decay": 1, "rank_decay": 0})
    )
    assert tuned.result.validation.score < 0.7 * usual.result.validation.score
    assert netlasso.fit(table, **tuned.resolved).edges().equals(tuned.edges())

    k, decay, rank_decay = (tuned.resolved["graph"][name] for name in ("k", "decay", "rank_decay"))
    distances = np.sort(np.hypot(x[:, None] - x, y[:, None] - y), axis=1)
    scale, nearest = np.median(distances[:, 1 : k + 1]), np.sort(np.hypot(x - 0.5, y - 0.5))[:k]
    weights = [each["weight"] for each in tuned.predict_one({"x": 0.5, "y": 0.5})["neighbors"]]
    assert weights == pytest.approx((scale / (scale + nearest)) ** decay / np.arange(1, k + 1) ** rank_decay)


def test_a_wild_cell_without_a_label_reaches_no_further_than_the_labeled_ones():
    table, truth = echoes(200)
    table = table.with_columns(
        u=pl.when(pl.col("t").is_null().cum_sum() == 9, pl.col("t").is_null()).then(999).otherwise("u")
    )
    model = netlasso.fit(table, ring(200), smoothed=["u"], lambda_=100.0)
    assert model.rows()["prediction"].abs().max() < 2 * np.abs(truth).max()


def test_sparse_columns_keep_their_types():
    table = pd.DataFrame(
        {"id": range(60), "kind": list("abc") * 20, "flag": np.arange(60) % 7 == 0, "t": np.arange(60) > 40}
    )
    thin = table.astype(
        {"kind": pd.SparseDtype(object, "a"), "flag": pd.SparseDtype(bool), "t": pd.SparseDtype(bool)}
    )
    model = netlasso.fit(thin, ring(60), target="t", smoothed=["kind", "flag"], lambda_=1.0)
    assert model.resolved["loss"] == "logistic"
    assert model.predict(table).equals(model.predict(thin))
    assert model.predict_one({"kind": "d", "flag": True}, node=3)["warnings"] == ["unseen_category"]
