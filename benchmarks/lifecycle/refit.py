"""A refit of King County with 5% more rows, beside a tuned fit of the same rows."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import netlasso
from benchmarks.figures import Figure, timed

_FEATURES = "date bedrooms bathrooms sqft_living sqft_lot floors waterfront view condition grade yr_built"


def measure(seed: int) -> list[Figure]:
    if not (folder := os.environ.get("NETLASSO_DATA")):
        return []
    sales = pl.read_csv(Path(folder, "king_county/kc_house_data.csv"), infer_schema_length=None).drop("id")
    is_held = np.random.default_rng(seed).random(len(sales)) < 0.2
    known, held, n_old = (
        sales.filter(~is_held).sort("date"),
        sales.filter(is_held),
        int((~is_held).sum() / 1.05),
    )
    graph = {"latitude": "lat", "longitude": "long"}
    spec: dict[str, Any] = {
        "target": "price",
        "transform": "log",
        "features": _FEATURES.split(),
        "regions": 12,
    }
    earlier = netlasso.fit(known[:n_old], graph, **spec)
    tuned, tuned_seconds = timed(netlasso.fit, known, graph, **spec)
    refit, seconds = timed(netlasso.fit, [known[:n_old], known[n_old:]], refit=earlier)
    error, tuned_error = (
        float(np.mean((each.predict(held)["prediction"] / held["price"]).log().to_numpy() ** 2))
        for each in (refit, tuned)
    )
    kept = np.mean(refit.rows()["region"][:n_old].to_numpy() == earlier.rows()["region"].to_numpy())
    return [
        Figure("A refit with 5% more rows", seconds, "s", tuned_seconds, "a tuned fit", at_most=1 / 3),
        Figure("Its squared error on held-out sales", error, "", tuned_error, "a tuned fit", at_most=1.02),
        Figure("Nodes that keep their region's id", 100 * float(kept), "%", at_least=90),
    ]
