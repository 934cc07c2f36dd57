"""What is to be predicted: public tables with their cells as published, and the request for each."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.client import Spec
from benchmarks.datasets import locate
from benchmarks.instance import Floats

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Task:
    """`table` holds text. Without `edges`, the spec builds the graph from coordinates.

    `dates` (each with its format) and `categories` tell the peers what the service finds out by itself.
    """

    table: pl.DataFrame
    spec: Spec
    edges: pl.DataFrame | None = None
    dates: dict[str, str] = field(default_factory=dict)
    categories: tuple[str, ...] = ()

    @property
    def has_classes(self) -> bool:
        return self.spec.get("loss") == "logistic"

    @property
    def coordinates(self) -> list[str]:
        return list(self.spec.get("graph", {}).values())

    @property
    def columns(self) -> list[str]:
        """All that a contestant may know of a test row, apart from its edges."""
        return [*self.spec.get("features", []), *self.coordinates]

    @property
    def truth(self) -> Floats:
        return self.scored(self.table[self.spec["target"]])

    def scored(self, targets: pl.Series) -> Floats:
        """Values of the target on the scale where errors are measured. A null is NaN."""
        values = targets.cast(float).to_numpy()
        return np.log(values) if self.spec.get("transform") == "log" else values

    def split(self, labeled_percent: int, seed: int, number: int) -> Mask:
        """Which rows keep their label."""
        rank = np.random.default_rng([seed, number]).permutation(len(self.table))
        return rank < round(len(rank) * labeled_percent / 100)

    def error(self, labeled: Mask, predictions: Floats) -> float:
        """The test rows' mean squared error, or the share in a wrong class. NaN takes the best constant."""
        known, wanted = self.truth[labeled], self.truth[~labeled]
        if self.has_classes:
            classes, counts = np.unique(known, return_counts=True)
            return float(np.mean(np.nan_to_num(predictions, nan=classes[counts.argmax()]) != wanted))
        return float(np.mean((np.nan_to_num(predictions, nan=known.mean()) - wanted) ** 2))


def _text(name: str) -> pl.DataFrame:
    return pl.read_csv(locate(name).read_text().encode(), infer_schema=False)  # Mends CR line ends.


def _house_prices(sales: pl.DataFrame, latitude: str, longitude: str) -> Spec:
    return {
        "graph": {"latitude": latitude, "longitude": longitude},
        "target": "price",
        "transform": "log",
        "features": [name for name in sales.columns if name not in ("id", "price", latitude, longitude)],
    }


def king_county() -> Task:
    sales = _text("king_county/kc_house_data.csv")
    return Task(sales, _house_prices(sales, "lat", "long"), dates={"date": "%Y%m%dT%H%M%S"})


def king_county_sharing_coordinates() -> Task:
    task = king_county()
    return replace(task, spec=task.spec | {"shared": task.columns})


def sacramento() -> Task:
    sales = _text("sacramento/sales_raw.csv")
    return Task(
        sales,
        _house_prices(sales, "latitude", "longitude"),
        dates={"sale_date": "%a %b %d %H:%M:%S EDT %Y"},
        categories=("city", "state", "type"),
    )


def county_votes() -> Task:
    share = pl.col("dem_2016").cast(int) / pl.col("total_2016").cast(int)
    votes = _text("us_counties/election.csv").select(id="fips_code", share=share.cast(str))
    return Task(votes, {"target": "share"}, _text("us_counties/adjacency.csv"))


def county_votes_with_incomes() -> Task:
    task, incomes = county_votes(), _text("us_counties/income.csv")
    county = pl.col("FIPS").str.zfill(5)  # This file has lost the leading zeros.
    incomes = incomes.select(county.alias("id"), pl.exclude("FIPS"))
    table = task.table.join(incomes, on="id", how="left", maintain_order="left")
    return replace(task, table=table, spec=task.spec | {"features": incomes.drop("id").columns})


def chameleon() -> Task:
    pages, links = _text("chameleon/chameleon_target.csv"), _text("chameleon/chameleon_edges.csv")
    return Task(pages, {"target": "target", "transform": "log"}, links)


def cora() -> Task:
    return Task(_text("cora/nodes.csv"), {"target": "label", "loss": "logistic"}, _text("cora/edges.csv"))
