"""spreg's SKATER regression and ruptures' PELT, as their manuals use them."""

import contextlib
import io
import warnings
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

import netlasso
from solver.arrays import Floats, Longs


def skater(model: netlasso.Model, features: Floats, label: Floats, count: int, least: int) -> Longs:
    """On the model's own graph, whose nodes are the rows. It prunes a tree of the standardized features."""
    from libpysal.weights import WSP
    from spreg import OLS
    from spreg.skater_reg import Skater_reg

    source, target = model.edges().select(pl.col("source", "target").cast(pl.Int64)).to_numpy().T
    upper = sparse.csr_matrix((np.ones(len(source)), (source, target)), (len(label),) * 2)
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    data = {"reg": OLS, "y": label[:, None], "x": features}
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        found = Skater_reg().fit(count, WSP(upper + upper.T).to_W(), scaled, data, quorum=least)
    return np.asarray(found.current_labels_)


def pelt(label: Floats, *, is_compiled: bool) -> Longs:
    """With the Bayesian information criterion, and the noise from the differences of neighbors."""
    import ruptures

    variance = (np.median(np.abs(np.diff(label))) / 0.6745) ** 2 / 2
    search: Any = ruptures.KernelCPD("linear") if is_compiled else ruptures.Pelt("l2")
    return np.array(search.fit(label).predict(pen=2 * np.log(len(label)) * variance)[:-1])
