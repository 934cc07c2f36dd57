"""A fitted model, and all that can be done with one."""

from collections.abc import Callable
from io import BytesIO
from typing import IO, Any

import polars as pl

from netlasso import summary
from netlasso.contents import archive
from netlasso.contents.contents import Contents
from netlasso.diagnostics.examine import examine
from netlasso.diagnostics.schemas import DiagnosticsSpec
from netlasso.evaluation.evaluate import evaluate
from netlasso.explanations import importance
from netlasso.output import Format
from netlasso.reading import Results
from netlasso.report import Result
from netlasso.results import files, frames, lists
from netlasso.results.listing import Listing
from netlasso.scoring import batches, queries
from netlasso.scoring.predictor import predictions
from netlasso.spec import checked
from netlasso.tables import sources
from netlasso.tables.inputs import as_table


class Model(Results):
    """What `netlasso.fit` and `netlasso.load` return."""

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

    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
        return load, (b"".join(archive.write(self.contents)),)

    def diagnose(
        self,
        *,
        partition: str | None = None,
        table: Any = None,
        sigma: float | None = None,
        step: int | None = None,
    ) -> dict[str, Any]:
        """Whether the labels resolve the clusters, and where to label next.

        A model keeps only the columns that it uses, so a `partition` needs the `table` that was fitted.
        """
        spec = checked(DiagnosticsSpec, {"partition": partition, "sigma": sigma})
        found, _ = examine(self.contents, step, spec, None if table is None else as_table(table, {}))
        return found.model_dump(mode="json")

    def _evaluate(self, table: Any, options: dict[str, Any]) -> dict[str, Any]:
        asked = {name: options.pop(name) for name in ("period", "all_new", "rows") if name in options}
        return evaluate(self.contents, as_table(table, options), **asked).model_dump(mode="json")

    def _listing(self, name: str, table: Any, options: dict[str, Any]) -> Listing:
        contents, step = self.contents, options.pop("step", None)
        if name == "predict":
            explain = options.pop("explain", False)
            return predictions(contents, queries.of_table(contents, as_table(table, options), explain), step)
        if name == "importance":
            return importance.listing(contents, step)
        return lists.named(contents, name, step, **options)

    def _frame(self, name: str, table: Any, options: dict[str, Any]) -> pl.DataFrame:
        items = pl.concat(self._listing(name, table, options).with_polygons().batches())
        return frames.retyped(frames.flattened(items), self.contents.manifest.stored_types)

    def _write(self, name: str, table: Any, options: dict[str, Any], file: IO[bytes], format: Format) -> None:
        file.writelines(files.write(self._listing(name, table, options), format))

    def _save(self, file: IO[bytes]) -> None:
        file.writelines(archive.write(self.contents))

    def _predict_batch(self, batch: bytes, step: int | None, explain: bool = False) -> bytes:
        listing = predictions(self.contents, batches.read(self.contents, BytesIO(batch), explain), step)
        return b"".join(files.json_array(b'{"predictions":', listing))


def load(file: sources.Source) -> Model:
    """Read a model file, from a path, its bytes or an open file."""
    with sources.opened(file) as opened:
        return Model(archive.read(opened))
