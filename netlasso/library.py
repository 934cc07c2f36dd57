"""`netlasso.fit`: Python's arguments, read and checked as the service reads and checks a job's."""

import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

import solver
from netlasso.contents.contents import EDGES
from netlasso.edge_lists.build import read_edge_list
from netlasso.edge_lists.schemas import EdgeOptions, GraphReport
from netlasso.errors import Invalid, ReadingWarning, UnconvergedWarning, from_validation
from netlasso.fitting.fit import fit_model
from netlasso.fitting.plan import as_one
from netlasso.fitting.refit import inherited
from netlasso.fitting.solving import WarmStart
from netlasso.graphs import objects
from netlasso.graphs.base import Edges, GraphKind
from netlasso.graphs.edge_list import EdgeList
from netlasso.graphs.kinds import RECIPE_FORMS, as_recipe, uploaded_parts, with_edges
from netlasso.model import Model
from netlasso.progress import ProgressBar
from netlasso.spec import Spec, as_plain, checked
from netlasso.tables import sources, sparse
from netlasso.tables.inputs import as_table
from netlasso.tables.table import Table

if TYPE_CHECKING:
    from distributed import Client


def fit(
    table: sources.Source | Table | list[sources.Source | Table],
    graph: Any = None,
    *,
    progress: bool | None = None,
    threads: int | None = None,
    warm_start: Model | None = None,
    refit: Model | None = None,
    client: Client | None = None,
    **spec: Any,
) -> Model:
    """Fit a table, which is a path, bytes, or a pandas or polars frame, or a list of such.

    `graph` names the columns to build one from, as `{"latitude": "lat", "longitude": "long"}`, or is an edge
    list in any form of a table, a networkx graph, a SciPy sparse matrix or libpysal weights, or a list of
    layers. The other arguments are the fields of the API's spec, with `lambda_` for `lambda`, and `features`
    may be a sparse matrix. `refit` is a model whose graph, spec and tuned values to take. By default a
    progress bar shows in a terminal or a notebook, and every core is used. With the `client` of a Dask
    cluster, each solve is shared among `shards` of its workers, by default all.
    """
    for field, model in (("warm_start", warm_start), ("refit", refit)):
        if model is not None and not isinstance(model, Model):
            raise Invalid(f"{field}: Give a `Model` on the same graph.", field=field)
    tables = [as_table(each, {}) for each in (table if isinstance(table, list) else [table])]
    if not tables or (graph is None and refit is None):
        field = "graph" if tables else "table"
        raise Invalid(
            f"{field}: It is missing. Give a table and a graph, or a model to `refit`.", field=field
        )
    if sparse.is_matrix(spec.get("features")):
        if len(tables) > 1:
            raise Invalid(
                "features: A sparse matrix goes with one table. Stack them first.", field="features"
            )
        columns = sparse.of_matrix(spec["features"], tables[0].n_rows)
        tables, spec["features"] = [sparse.joined(tables[0], columns)], list(columns)
    graph, spec = objects.aligned(graph, spec, sum(each.n_rows for each in tables), tables[0].columns)
    if refit is not None:
        spec = inherited(refit.contents.manifest, as_plain(spec))
        graph = _graph_of(refit) if graph is None else graph
    options, kind = checked(Spec, spec), _graph_kind(graph)
    if client is not None:
        options = _on_cluster(options, client)
    rows = as_one(tables, [f"table {number}" for number in range(1, len(tables) + 1)], options, kind)
    start = None if warm_start is None else WarmStart.of(warm_start.contents)
    _compile(is_quiet=progress is False)
    with ProgressBar(progress) as bar:
        model = fit_model(
            rows,
            kind,
            options,
            threads=threads or solver.usable_cores(),
            callback=bar.show,
            warm_start=start,
            earlier=refit.contents if refit else None,
            client=client,
        )
    if model.state == "unconverged":
        warnings.warn(f"The fit is unconverged. {model.result.shortfall}", UnconvergedWarning, stacklevel=2)
    return model


def read_table(table: sources.Source, **reading: Any) -> Table:
    """Read a table once for many fits, or with options such as `decimal`, `sheet` and `missing`."""
    return as_table(table, reading)


def read_graph(edges: Any, **reading: Any) -> EdgeList:
    """Read a graph once for many fits, or with options such as `source`, `weight` and `weight_is`."""
    graph, report = read_graph_with_report(edges, reading)
    for doubt in report.warnings:
        warnings.warn(doubt, ReadingWarning, stacklevel=2)
    return graph


def read_graph_with_report(edges: Any, reading: Mapping[str, Any]) -> tuple[EdgeList, GraphReport]:
    options = checked(EdgeOptions, reading)
    with sources.opened(objects.as_source(edges)) as file:
        return read_edge_list(file, options)


def _on_cluster(spec: Spec, client: Client) -> Spec:
    if not hasattr(client, "nthreads"):
        raise Invalid("client: Give a `distributed.Client`.", field="client")
    n_workers = len(client.nthreads())
    if (spec.shards or 1) > n_workers:
        raise Invalid(f"shards: The Dask cluster has only {n_workers} workers.", field="shards")
    return spec.model_copy(update={"shards": spec.shards or n_workers})


def _graph_of(model: Model) -> GraphKind:
    contents = model.contents
    if contents.manifest.graph is not None:
        return contents.manifest.graph
    return EdgeList(
        contents.nodes().filter(contents.design().in_graph), Edges.from_frame(contents.parts[EDGES]())
    )


def _graph_kind(graph: Any) -> GraphKind:
    if isinstance(graph, GraphKind):
        return graph
    if not objects.is_described(graph):
        return read_graph(graph)
    given: list[Any] = []
    try:
        recipe = as_recipe(as_plain({"graph": objects.with_ids(graph, given.append)})["graph"])
    except ValidationError as error:
        raise from_validation([each | {"loc": ("graph", *each["loc"])} for each in error.errors()]) from None
    except ValueError as error:
        raise Invalid(f"graph: {error}.", field="graph") from None
    if not isinstance(recipe, GraphKind):
        raise Invalid(
            f"graph: Give edges, or the columns to build a graph from: {RECIPE_FORMS}.", field="graph"
        )
    if len(given) != len(list(uploaded_parts(recipe))):
        raise Invalid('graph: Only a service knows ids. Give a part as {"edges": ...}.', field="graph")
    lists = (edges if isinstance(edges, EdgeList) else read_graph(edges) for edges in given)
    return with_edges(recipe, lambda _: next(lists))


def _compile(*, is_quiet: bool) -> None:
    if solver.is_compiled():
        return
    if not is_quiet:
        print(
            "netlasso is compiling its solver. That takes a minute or two, once.", file=sys.stderr, flush=True
        )
    solver.warm_up()
