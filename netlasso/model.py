"""A fitted model, and all that can be done with one."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from netlasso import summary
from netlasso.contents import archive
from netlasso.contents.contents import Contents
from netlasso.diagnostics.examine import examine
from netlasso.diagnostics.schemas import DiagnosticsSpec
from netlasso.output import ListName, Target, writing
from netlasso.report import Result
from netlasso.results import files, frames, lists
from netlasso.results.listing import Listing
from netlasso.scoring import batches, queries
from netlasso.scoring.one_node import batch_of_one
from netlasso.scoring.predictor import predictions
from netlasso.spec import checked
from netlasso.tables import sources
from netlasso.tables.inputs import as_table
from netlasso.tables.table import Table


class Model:
    """Results come as polars frames, whose `to_pandas` converts them. `step` picks a step of the path."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    @property
    def result(self) -> Result:
        return self.contents.manifest.result

    @property
    def state(self) -> str:
        """`succeeded`, or `unconverged` if a limit stopped the fit short of its tolerance."""
        return self.result.state

    @property
    def resolved(self) -> dict[str, Any]:
        """The arguments that give the same fit, with `graph` if that was built from the table."""
        manifest = self.contents.manifest
        graph = {} if manifest.graph is None else {"graph": manifest.graph.model_dump(mode="json")}
        return graph | manifest.spec.model_dump(mode="json", by_alias=True)

    def __repr__(self) -> str:
        return f"<Model of {self.contents.manifest.spec.target!r}, {self.state}>"

    def __str__(self) -> str:
        return summary.summarize(
            f"Model{summary.name_of(self.resolved)}: {self.state}", self.resolved, self.result
        )

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        return load, (b"".join(archive.write(self.contents)),)

    def save(self, file: Target) -> None:
        """The file holds the training rows. It is written whole or not at all."""
        with writing(file) as (opened, _):
            opened.writelines(archive.write(self.contents))

    def nodes(self, *, step: int | None = None, cluster: int | None = None) -> pl.DataFrame:
        return self._frame(lists.nodes(self.contents, step, lists.members(self.contents, step, cluster)))

    def rows(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame(lists.rows(self.contents, step))

    def clusters(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame(lists.clusters(self.contents, step))

    def edges(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame(lists.edges(self.contents, step))

    def path(self) -> pl.DataFrame:
        return self._frame(lists.path(self.contents))

    def shared(self) -> pl.DataFrame:
        return self._frame(lists.named(self.contents, "shared", None))

    def download(self, listing: ListName, target: Target, *, step: int | None = None) -> None:
        """As Parquet or GeoJSON if the name ends so, else as CSV. It is written whole or not at all."""
        _write(lists.named(self.contents, listing, step), target)

    def predict(
        self, table: "sources.Source | Table", *, step: int | None = None, **reading: Any
    ) -> pl.DataFrame:
        """A row for each row of the table, in its order."""
        return self._frame(self._predictions(table, step, reading))

    def predict_into(
        self, table: "sources.Source | Table", target: Target, *, step: int | None = None, **reading: Any
    ) -> None:
        """Like `predict`, written as by `download`."""
        _write(self._predictions(table, step, reading), target)

    def predict_one(
        self,
        values: Mapping[str, Any] | None = None,
        *,
        node: str | int | None = None,
        neighbors: Mapping[Any, float] | None = None,
        method: queries.Method = "weber",
        step: int | None = None,
    ) -> dict[str, Any]:
        """A new node by its place in `values` or its `neighbors` and their weights, or a known `node`."""
        asked = batches.read(self.contents, batch_of_one(values, node, neighbors, method))
        prediction: dict[str, Any] = json.loads(
            predictions(self.contents, asked, step).items(slice(0, 1)).write_json()
        )[0]
        return prediction

    def diagnose(
        self,
        *,
        partition: str | None = None,
        table: "sources.Source | Table | None" = None,
        sigma: float | None = None,
        step: int | None = None,
    ) -> dict[str, Any]:
        """Whether the labels resolve the clusters, and where to label next.

        A model keeps only the columns that it uses, so a `partition` needs the `table` that was fitted.
        """
        spec = checked(DiagnosticsSpec, {"partition": partition, "sigma": sigma})
        found, _ = examine(self.contents, step, spec, None if table is None else as_table(table, {}))
        return found.model_dump(mode="json")

    def _predictions(
        self, table: "sources.Source | Table", step: int | None, reading: Mapping[str, Any]
    ) -> Listing:
        return predictions(self.contents, queries.of_table(self.contents, as_table(table, reading)), step)

    def _frame(self, listing: Listing) -> pl.DataFrame:
        return frames.retyped(
            frames.flattened(pl.concat(listing.batches())), self.contents.manifest.stored_types
        )


def load(file: "sources.Source") -> Model:
    """Read a model file, from a path, its bytes or an open file."""
    with sources.opened(file) as opened:
        return Model(archive.read(opened))


def _write(listing: Listing, target: Target) -> None:
    with writing(target) as (file, format):
        file.writelines(files.write(listing, format))
