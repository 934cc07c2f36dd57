"""What is to be predicted: public tables with their cells as published, and the request for each."""

import gzip
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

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
    # Then a prediction is the probability of the class 1.
    is_ranked: bool = False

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

    def numbers(self) -> pl.DataFrame:
        """`columns` for a peer: dates as days, and categories as codes from 0."""

        def number(name: str) -> pl.Expr:
            if name in self.dates:
                return pl.col(name).str.to_datetime(self.dates[name]).dt.epoch("d")
            if name in self.categories:
                return pl.col(name).rank("dense") - 1
            return pl.col(name).str.replace_all(",", "").cast(float)

        return self.table.select(map(number, self.columns))

    def points(self) -> Floats:
        """The coordinates in one unit, about their mean."""
        points = self.table.select(self.coordinates).cast(pl.Float64).to_numpy()
        # Degrees of longitude are shorter than those of latitude.
        unit = [1, np.cos(np.radians(points[:, 0].mean())) if "latitude" in self.spec["graph"] else 1]
        return np.asarray((points - points.mean(axis=0)) * unit)

    def hiding(self, labeled: Mask) -> pl.DataFrame:
        """The table with an empty target in the other rows."""
        return self.table.with_columns(pl.when(pl.Series(labeled)).then(pl.col(self.spec["target"])))

    def split(self, labeled_percent: int, seed: int, number: int) -> Mask:
        """Which rows keep their label."""
        rank = np.random.default_rng([seed, number]).permutation(len(self.table))
        return rank < round(len(rank) * labeled_percent / 100)

    def error(self, labeled: Mask, predictions: Floats) -> float:
        """The test rows' mean squared error, wrong share or 1 - AUC. NaN takes the best constant."""
        known, wanted = self.truth[labeled], self.truth[~labeled]
        if self.is_ranked:
            return float(1 - roc_auc_score(wanted, predictions))
        if self.has_classes:
            classes, counts = np.unique(known, return_counts=True)
            return float(np.mean(np.nan_to_num(predictions, nan=classes[counts.argmax()]) != wanted))
        return float(np.mean((np.nan_to_num(predictions, nan=known.mean()) - wanted) ** 2))


def read_text(name: str) -> pl.DataFrame:
    path = locate(name)
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:  # Mends CR line ends.
        return pl.read_csv(file.read().encode(), infer_schema=False)


def house_prices(sales: pl.DataFrame, price: str, **graph: str) -> Spec:
    return {
        "graph": graph,
        "target": price,
        "transform": "log",
        "features": [name for name in sales.columns if name not in ("id", price, *graph.values())],
    }


def king_county() -> Task:
    sales = read_text("king_county/kc_house_data.csv")
    spec = house_prices(sales, "price", latitude="lat", longitude="long")
    return Task(sales, spec, dates={"date": "%Y%m%dT%H%M%S"})


def sacramento() -> Task:
    sales = read_text("sacramento/sales_raw.csv")
    return Task(
        sales,
        house_prices(sales, "price", latitude="latitude", longitude="longitude"),
        dates={"sale_date": "%a %b %d %H:%M:%S EDT %Y"},
        categories=("city", "state", "type"),
    )


def county_votes() -> Task:
    share = pl.col("dem_2016").cast(int) / pl.col("total_2016").cast(int)
    votes = read_text("us_counties/election.csv").select(id="fips_code", share=share.cast(str))
    return Task(votes, {"target": "share"}, read_text("us_counties/adjacency.csv"))


def county_votes_with_incomes() -> Task:
    task, incomes = county_votes(), read_text("us_counties/income.csv")
    county = pl.col("FIPS").str.zfill(5)  # This file has lost the leading zeros.
    incomes = incomes.select(county.alias("id"), pl.exclude("FIPS"))
    table = task.table.join(incomes, on="id", how="left", maintain_order="left")
    return replace(task, table=table, spec=task.spec | {"features": incomes.drop("id").columns})


def chameleon() -> Task:
    pages, links = read_text("chameleon/chameleon_target.csv"), read_text("chameleon/chameleon_edges.csv")
    return Task(pages, {"target": "target", "transform": "log"}, links)


def cora() -> Task:
    return Task(
        read_text("cora/nodes.csv"), {"target": "label", "loss": "logistic"}, read_text("cora/edges.csv")
    )


def _classified(folder: str, target: str) -> Task:
    """The classes are numbered, and all other columns but the published split are features."""
    nodes = read_text(f"{folder}/nodes.csv.gz").drop("part").rename({"node": "id"})
    nodes = nodes.with_columns((pl.col(target).rank("dense") - 1).cast(str))
    spec = {"target": target, "loss": "logistic", "features": nodes.drop("id", target).columns}
    return Task(nodes, spec, read_text(f"{folder}/edges.csv.gz"))


def cora_words() -> Task:
    return _classified("cora_words", "topic")


def minesweeper() -> Task:
    return replace(_classified("minesweeper", "mine"), is_ranked=True)
