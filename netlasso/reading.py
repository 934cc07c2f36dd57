"""What a `Model` and the client's `Job` share. The client loads no solver, so neither does this."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any, Literal

from netlasso.output import Format, ListName, Target, writing
from netlasso.spec import as_json
from netlasso.tables.sources import Source

if TYPE_CHECKING:
    import geopandas
    import polars as pl


class Results(ABC):
    """Results come as polars frames, whose `to_pandas` converts them. `step` picks a step of the path."""

    def nodes(self, *, step: int | None = None, cluster: int | None = None) -> pl.DataFrame:
        return self._frame("nodes", None, {"step": step, "cluster": cluster})

    def rows(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame("rows", None, {"step": step})

    def clusters(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame("clusters", None, {"step": step})

    def regions(self) -> pl.DataFrame:
        return self._frame("regions", None, {})

    def to_geopandas(self, listing: ListName = "nodes", *, step: int | None = None) -> geopandas.GeoDataFrame:
        """Nodes or rows with their polygons or points, or regions with their outlines. It needs geopandas."""
        import geopandas

        self._write(listing, None, {"step": step}, file := BytesIO(), "gpkg")
        frame = self._frame(listing, None, {"step": step}).drop("geometry", strict=False).to_pandas()
        with TemporaryDirectory() as folder:
            # GDAL warns of a GeoPackage whose name has another ending.
            (path := Path(folder, "shapes.gpkg")).write_bytes(file.getvalue())
            return geopandas.GeoDataFrame(frame, geometry=geopandas.read_file(path, columns=[]).geometry)

    def edges(self, *, step: int | None = None) -> pl.DataFrame:
        return self._frame("edges", None, {"step": step})

    def path(self) -> pl.DataFrame:
        return self._frame("path", None, {})

    def shared(self) -> pl.DataFrame:
        return self._frame("shared", None, {})

    def importance(self, *, step: int | None = None) -> pl.DataFrame:
        """The columns by their mean absolute contribution, each with the curve of its average effect."""
        return self._frame("importance", None, {"step": step})

    def download(self, listing: ListName, target: Target, *, step: int | None = None) -> None:
        """As CSV, unless the name ends in .parquet, .geojson, .gpkg or .zip. Whole, or not at all."""
        with writing(target) as (file, format):
            self._write(listing, None, {"step": step}, file, format)

    def save(self, target: Target) -> None:
        """Write the model's file, whole or not at all. It holds the training rows."""
        with writing(target) as (file, _):
            self._save(file)

    def predict(
        self, table: Source, *, step: int | None = None, explain: bool = False, **reading: Any
    ) -> pl.DataFrame:
        """A row for each row of the table, in its order. `explain` adds its `contributions`."""
        return self._frame("predict", table, {"step": step, "explain": explain, **reading})

    def predict_into(
        self, table: Source, target: Target, *, step: int | None = None, explain: bool = False, **reading: Any
    ) -> None:
        """Like `predict`, written as by `download`."""
        with writing(target) as (file, format):
            self._write("predict", table, {"step": step, "explain": explain, **reading}, file, format)

    def predict_one(
        self,
        values: Mapping[str, Any] | None = None,
        *,
        node: str | int | None = None,
        neighbors: Mapping[Any, float] | None = None,
        method: Literal["weber", "mean"] = "weber",
        step: int | None = None,
        explain: bool = False,
    ) -> dict[str, Any]:
        """A new node by its place in `values` or its `neighbors` and their weights, or a known `node`."""
        given = neighbors and [{"node": other, "weight": weight} for other, weight in neighbors.items()]
        cells = values and {column: None if _is_nan(cell) else cell for column, cell in values.items()}
        batch = {"nodes": [{"node": node, "values": cells, "neighbors": given or None}], "method": method}
        answer = self._predict_batch(as_json(batch), step, explain)
        prediction: dict[str, Any] = json.loads(answer)["predictions"][0]
        return prediction

    def evaluate(self, table: Source, *, period: str | None = None, **reading: Any) -> dict[str, Any]:
        """How it does on a labeled table. `period` names a column of dates to split the figures by."""
        return self._evaluate(table, {"period": period, **reading})

    @abstractmethod
    def _evaluate(self, table: Any, options: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def _frame(self, name: str, table: Any, options: dict[str, Any]) -> pl.DataFrame:
        """The list of this name, or under `predict` the table's predictions."""

    @abstractmethod
    def _write(
        self, name: str, table: Any, options: dict[str, Any], file: IO[bytes], format: Format
    ) -> None: ...

    @abstractmethod
    def _save(self, file: IO[bytes]) -> None: ...

    @abstractmethod
    def _predict_batch(self, batch: bytes, step: int | None, explain: bool = False) -> bytes: ...


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)
