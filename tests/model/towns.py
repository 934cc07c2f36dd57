"""A generated town, whose prices depend on the side of the river and on size."""

import numpy as np
import polars as pl

MAP = {"latitude": "lat", "longitude": "long"}


def town(n=120, seed=0):
    random = np.random.default_rng(seed)
    lat, long, sqft = random.uniform([47.5, -122.4, 600], [47.7, -122.2, 3600], (n, 3)).T
    kind = random.choice(["house", "condo", "NA"], n)
    price = (
        sqft
        * np.where(lat > 47.6, 350, 250)
        * np.where(kind == "condo", 0.8, 1)
        * random.lognormal(0, 0.05, n)
    )
    return pl.DataFrame(
        {"id": np.arange(n) + 2**60, "lat": lat, "long": long, "sqft": sqft, "kind": kind, "price": price}
    )
