"""The lists of a job's results. Each is read by key, the same way for a page and for a whole file."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field, TypeAdapter

from app.errors import NotFound
from app.paging import decode_cursor, encode_cursor
from app.results import store
from app.results.fits import Fit
from app.results.models import load_edges, load_members, load_model
from app.results.outcomes import Outcomes
from app.results.points import NO_CLUSTER
from app.results.sources import Source
from netlasso.errors import quoted

_TEXT_KEY: TypeAdapter[str] = TypeAdapter(Annotated[str, Field(pattern=r"^[^\x00]*$")])
_NUMBER_KEY: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=2**31)])
# The place of an edge in its graph, which is its key but is not shown.
_PLACE = "place"

# Reads a download's next batch while this one is sent.
_reading_ahead = ThreadPoolExecutor(thread_name_prefix="download")


@dataclass(frozen=True)
class Listing:
    """`read(limit, after)` gives the next items in the order of the column `key`."""

    read: Callable[[int, Any], pl.DataFrame]
    key: str
    key_type: TypeAdapter[Any]
    # About how many values an item has.
    width: int

    def page(self, limit: int, cursor: str | None) -> tuple[pl.DataFrame, str | None]:
        items = self.read(limit + 1, None if cursor is None else decode_cursor(cursor, self.key_type))
        next_cursor = encode_cursor(items[self.key][limit - 1]) if len(items) > limit else None
        return items.head(limit).drop(_PLACE, strict=False), next_cursor

    def batches(self) -> Iterator[pl.DataFrame]:
        """All items. No connection is held between batches, so a slow or vanished client costs none."""
        limit = store.batch_rows(self.width)
        items = self.read(limit, None)
        while len(items) == limit:
            following = _reading_ahead.submit(self.read, limit, items[self.key][-1])
            yield items.drop(_PLACE, strict=False)
            items = following.result()
        yield items.drop(_PLACE, strict=False)


def path(fit: Fit) -> Listing:
    columns = [column.name for column in store.steps.c if column.name != "result_id"]

    def read(limit: int, after: int | None) -> pl.DataFrame:
        with fit.reading() as connection:
            return store.read(connection, store.steps, fit.result_id, columns, limit, after)

    return Listing(read, "step", _NUMBER_KEY, len(columns))


def nodes(fit: Fit, cluster: int | None) -> Listing:
    source, show = _nodes(fit)
    read = source.read if cluster is None else _reader_of_members(fit, source, cluster)
    return Listing(lambda limit, after: show(read(limit, after)), "node", _TEXT_KEY, _width(fit))


def node(fit: Fit, node_id: str) -> dict[str, Any]:
    source, show = _nodes(fit)
    # Postgres cannot hold a NUL, and refuses to look for one.
    if "\0" not in node_id and len(found := source.look_up(pl.Series([node_id]))):
        return show(found).row(0, named=True)
    raise NotFound(f"Job {fit.job_id} has no node {quoted([node_id])}. Spell its id as the graph does.")


def rows(fit: Fit) -> Listing:
    outcomes = Outcomes(fit.spec, fit.encoding)
    source = Source(fit, store.rows, ["row", "node", outcomes.column("target"), *outcomes.prediction_columns])

    def read(limit: int, after: int | None) -> pl.DataFrame:
        found = source.read(limit, after)
        shown = [outcomes.show("target", found), *outcomes.show_predictions(found)]
        return pl.DataFrame([found["row"], found["node"], *shown])

    return Listing(read, "row", _NUMBER_KEY, _width(fit))


def clusters(fit: Fit) -> Listing:
    source = Source(fit, store.clusters, ["cluster", "size", "n_labeled", "coefficients"])
    outcomes = Outcomes(fit.spec, fit.encoding)

    def read(limit: int, after: int | None) -> pl.DataFrame:
        found = source.read(limit, after)
        return found.with_columns(outcomes.show_coefficients(found["coefficients"].to_numpy()))

    return Listing(read, "cluster", _NUMBER_KEY, _width(fit))


def edges(fit: Fit) -> Listing:
    loaded, cluster_of = load_edges(fit), load_model(fit).clusters
    graph = loaded.graph

    def read(limit: int, after: int | None) -> pl.DataFrame:
        start = 0 if after is None else after + 1
        places = np.arange(start, min(start + limit, len(graph.weight)))
        source, target = graph.source[places], graph.target[places]
        at_source, at_target = (cluster_of[loaded.positions[end]] for end in (source, target))
        return pl.DataFrame(
            {
                _PLACE: places,
                "source": graph.nodes.gather(source),
                "target": graph.nodes.gather(target),
                "weight": graph.weight[places],
                "fused": (at_source == at_target) & (at_source != NO_CLUSTER) & fit.spec.fuses,
            }
        )

    return Listing(read, _PLACE, _NUMBER_KEY, width=4)


def _nodes(fit: Fit) -> tuple[Source, Callable[[pl.DataFrame], pl.DataFrame]]:
    """The stored nodes, and what turns some of them into items."""
    outcomes = Outcomes(fit.spec, fit.encoding)
    plain = ["cluster", "support", "low", "high"]
    own = _own_coefficients(fit, outcomes)
    columns = list(dict.fromkeys(["node", *outcomes.prediction_columns, *plain, own or "cluster"]))
    models = Source(fit, store.clusters, ["cluster", "coefficients"])

    def show(found: pl.DataFrame) -> pl.DataFrame:
        if own is None:
            coefficients = _coefficients_of_clusters(models, outcomes, found["cluster"])
        else:
            coefficients = outcomes.show_coefficients(found[own].to_numpy())
        shown = [*outcomes.show_predictions(found), *(found[name] for name in plain), coefficients]
        return pl.DataFrame([found["node"], *shown])

    return Source(fit, store.nodes, columns), show


def _reader_of_members(fit: Fit, source: Source, cluster: int) -> Callable[[int, str | None], pl.DataFrame]:
    if not fit.spec.fuses:
        return lambda *_: source.look_up(pl.Series(dtype=pl.String))
    ids, members = load_model(fit).nodes, load_members(fit).of(cluster)

    def read(limit: int, after: str | None) -> pl.DataFrame:
        first = 0 if after is None else ids.search_sorted(after, side="right")
        start = members.searchsorted(members.dtype.type(first))
        return source.look_up(ids.gather(members[start : start + limit]))

    return read


def _own_coefficients(fit: Fit, outcomes: Outcomes) -> str | None:
    """The column of a node that holds its coefficients, or None if only its cluster has them."""
    spec = fit.spec
    if not fit.encoding.columns and spec.transform == "none" and spec.label_kind == "quantity":
        return outcomes.column("prediction")
    return None if spec.fuses else "coefficients"


def _coefficients_of_clusters(models: Source, outcomes: Outcomes, cluster: pl.Series) -> pl.Series:
    found = models.look_up(cluster.drop_nulls().unique().sort())
    places = cluster.replace_strict(found["cluster"], pl.Series(np.arange(len(found))), default=None)
    return outcomes.show_coefficients(found["coefficients"].to_numpy()).gather(places)


def _width(fit: Fit) -> int:
    return 4 + 2 * fit.encoding.n_coefficients
