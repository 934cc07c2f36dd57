"""`netlasso fit`, on a service or in this process."""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import catch_warnings

from app.cli import options, remote
from app.cli.remote import given, tell
from netlasso.edge_lists.schemas import EdgeOptions
from netlasso.errors import NetlassoError, ReadingWarning
from netlasso.output import LISTS
from netlasso.spec import Spec
from netlasso.tables.schemas import ColumnSummary, ReadOptions

if TYPE_CHECKING:
    from app.client import Client, Job
    from netlasso.model import Model

_FEW_CATEGORIES = 64
_EDGE_OPTIONS = ("weight", "weight_is", "duplicates")


def add_commands(commands: remote.Commands) -> None:
    fit = remote.add_command(
        commands, "fit", "fit a table, and write a prediction for each row or node", _fit
    )
    fit.usage = (
        "netlasso fit TABLE (--graph EDGES | --coordinates LAT LONG | --polygons | --time COLUMN | ...) ..."
    )
    fit.add_argument(
        "tables",
        nargs="+",
        metavar="TABLE",
        help="a file, - for standard input, or an upload's id; several are read as one",
    )
    fit.add_argument("--local", action="store_true", help="fit in this process, with no service")
    fit.add_argument(
        "--save", type=Path, metavar="FILE", help="write the model, which holds the training rows"
    )
    remote.add_output(fit)
    fit.add_argument(
        "--write", choices=LISTS, help="the results to write (rows; nodes of a --graph without features)"
    )
    group = fit.add_argument_group("the graph")
    graph = group.add_mutually_exclusive_group()
    graph.add_argument(
        "--graph", metavar="EDGES", help="an edge list's file, an upload's id, or the API's JSON"
    )
    graph.add_argument("--coordinates", nargs=2, metavar=("LAT", "LONG"), help="join rows near on the map")
    graph.add_argument("--xy", nargs=2, metavar=("X", "Y"), help="the same, in projected coordinates")
    graph.add_argument("--columns", nargs="+", metavar="COLUMN", help="join rows that are near in these")
    graph.add_argument(
        "--polygons",
        nargs="?",
        const="geometry",
        metavar="COLUMN",
        help="join polygons that touch (geometry)",
    )
    graph.add_argument("--time", metavar="COLUMN", help="a chain in the order of these dates or numbers")
    group.add_argument("--contiguity", help="queen or rook, for --polygons (queen)")
    group.add_argument("--series", metavar="COLUMN", help="a chain for each of its values, for --time")
    group.add_argument(
        "--k", type=int, metavar="N", help="neighbors of each node in a built graph (tuned, or 10)"
    )
    for name, what in (("--decay", "distance (tuned, or 1)"), ("--rank-decay", "rank (tuned, or 0)")):
        group.add_argument(name, type=float, metavar="NUMBER", help=f"how fast a weight falls with {what}")
    group.add_argument("--metric", help="euclidean or cosine, for --columns")
    group.add_argument("--ends", nargs=2, metavar=("SOURCE", "TARGET"), help="the edge list's columns of ids")
    group.add_argument(
        "--weight", metavar="COLUMN", help="the edge list's column of weights; without one, as --row-weight"
    )
    options.add(group, EdgeOptions, _EDGE_OPTIONS[1:])
    group = fit.add_argument_group(
        "the model", "Separate list items with spaces. '' or none stands for null."
    )
    group.add_argument(
        "--features-except", nargs="*", metavar="COLUMN", help="take all other columns but these as features"
    )
    group.add_argument("--row-weight", metavar="COLUMN", help=Spec.model_fields["weight"].description)
    options.add(group, Spec, Spec.model_json_schema()["properties"].keys() - {"weight"})
    group.add_argument(
        "--warm-start", metavar="JOB", help="a job to start from, or with --local a model file"
    )
    group.add_argument(
        "--refit",
        metavar="JOB",
        help="a job or named model whose graph, spec and tuned values to take; with --local a file",
    )
    options.add(fit.add_argument_group("reading the table"), ReadOptions)


def _fit(client: Client, arguments: argparse.Namespace) -> None:
    inputs = [*arguments.tables, *given(arguments, "graph").values()]
    output = remote.output_of(arguments, *inputs)
    if "save" in arguments:
        remote.check_writable(arguments.save, *inputs, output)
    spec, recipe = options.given(arguments, Spec), _recipe(arguments)
    if _has_edge_list(arguments):
        spec.pop("weight", None)  # It is the edge list's.
    if "row_weight" in arguments:
        spec["weight"] = arguments.row_weight
    if spec.get("node") == "":
        spec["node"] = None
    fitted = (
        _fit_here(arguments, recipe, spec)
        if "local" in arguments
        else _wait(_submit(client, arguments, recipe, spec))
    )
    print(fitted, file=sys.stderr)
    if "save" in arguments:
        fitted.save(arguments.save)
        tell(f"  {'Saved':<10}the model to {arguments.save}")
    has_rows = (
        isinstance(fitted.resolved.get("graph"), dict | list)
        or fitted.resolved["features"]
        or fitted.resolved["shared"]
    )
    listing: Any = getattr(arguments, "write", "rows" if has_rows else "nodes")
    fitted.download(listing, output, **given(arguments, "step"))
    if isinstance(output, Path):
        tell(f"  {'Wrote':<10}{listing} to {output}")
    if url := getattr(fitted, "url", None):
        tell(f"  {'Page':<10}{url}")
    remote.exit_unless_succeeded(fitted)


def _fit_here(arguments: argparse.Namespace, graph: Any, spec: dict[str, Any]) -> Model:
    from netlasso import library, model
    from netlasso.tables.description import describe

    # They are told below, with the others.
    with catch_warnings(action="ignore", category=ReadingWarning):
        tables = [
            library.read_table(remote.table_of(each), **options.given(arguments, ReadOptions))
            for each in arguments.tables
        ]
    described = [describe(table) for table in tables]
    for table, (columns, warnings) in zip(tables, described, strict=True):
        _tell_of("Table", f"{table.n_rows:,} rows, {len(columns):,} columns", warnings)
    if _has_edge_list(arguments):
        graph, report = library.read_graph_with_report(
            remote.table_of(arguments.graph), _edge_options(arguments)
        )
        _tell_of("Graph", f"{len(graph.nodes):,} nodes, {len(graph.edges.weight):,} edges", report.warnings)
    if "features_except" in arguments:
        spec["features"] = _other_columns(described[0][0], tables[0].n_rows, arguments)
    spec |= {field: model.load(file) for field, file in given(arguments, "warm_start", "refit").items()}
    return library.fit([*tables], graph, **spec)


def _submit(client: Client, arguments: argparse.Namespace, graph: Any, spec: dict[str, Any]) -> Job:
    spec |= given(arguments, "warm_start", "refit")
    with client.discarding_uploads_on_error():
        reading = options.given(arguments, ReadOptions)
        datasets = [client.dataset(remote.table_of(each), **reading) for each in arguments.tables]
        for dataset in datasets:
            sizes = f"{dataset.n_rows:,} rows, {len(dataset.columns):,} columns"
            _tell_of(f"Table {dataset.id}", sizes, dataset.report.warnings)
        if _has_edge_list(arguments):
            graph = client.graph(remote.table_of(arguments.graph), **_edge_options(arguments))
            _tell_of(
                f"Graph {graph.id}",
                f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges",
                graph.report.warnings,
            )
        if "features_except" in arguments:
            spec["features"] = _other_columns(datasets[0].columns, datasets[0].n_rows, arguments)
        return client.submit(datasets[0] if len(datasets) == 1 else [*datasets], graph, **spec)


def _wait(job: Job) -> Job:
    try:
        return job.wait()
    except KeyboardInterrupt:
        with suppress(NetlassoError):
            tell(job.cancel())
        raise
    except NetlassoError:
        tell(f"Job {job.id}: {job.state}")
        raise


def _has_edge_list(arguments: argparse.Namespace) -> bool:
    return "graph" in arguments and not arguments.graph.startswith(('{"', "[{", '["'))


def _recipe(arguments: argparse.Namespace) -> Any:
    """None for an edge list, and for a refit that keeps its graph."""
    recipe, reading = (
        given(arguments, "k", "metric", "decay", "rank_decay", "contiguity", "series"),
        given(arguments, *_EDGE_OPTIONS[1:], "ends"),
    )
    is_edge_list = _has_edge_list(arguments)
    if idle := recipe if is_edge_list else reading:
        sys.exit(
            f"--{next(iter(idle)).replace('_', '-')} has no meaning for this kind of graph. Leave it out."
        )
    if named := given(arguments, "columns", "polygons", "time"):
        return recipe | named
    for option, keys in (("coordinates", ("latitude", "longitude")), ("xy", ("x", "y"))):
        if option in arguments:
            return recipe | dict(zip(keys, getattr(arguments, option), strict=True))
    if "graph" not in arguments:
        if "refit" not in arguments or recipe:
            sys.exit("Name the graph with --graph, --coordinates, --xy, --columns, --polygons or --time.")
        return None
    try:
        described = None if is_edge_list else json.loads(arguments.graph)
        return recipe | described if isinstance(described, dict) else described
    except ValueError as error:
        sys.exit(f"--graph is not valid JSON: {error}.")


def _edge_options(arguments: argparse.Namespace) -> dict[str, Any]:
    ends = zip(("source", "target"), getattr(arguments, "ends", ()), strict=False)
    return options.given(arguments, EdgeOptions, _EDGE_OPTIONS) | dict(ends)


def _tell_of(title: str, sizes: str, warnings: list[str]) -> None:
    """A refusal names one column, and the warnings show the rest without another try."""
    tell(f"{title}: {sizes}")
    for warning in warnings:
        tell(f"  {'Warning':<10}{warning}")


def _other_columns(columns: list[ColumnSummary], n_rows: int, arguments: argparse.Namespace) -> list[str]:
    if "features" in arguments or "target" not in arguments:
        sys.exit("--features-except needs --target, and takes the place of --features.")
    names = [column.name for column in columns]
    if unknown := [name for name in arguments.features_except if name not in names]:
        sys.exit(f"--features-except: The table has no column {unknown[0]!r}. It has {names}.")
    ids = [name for name in names if name.lower() in ("node", "id")]
    roles = given(arguments, "features_except", "target", "coordinates", "xy", "columns", "shared").values()
    single = given(arguments, "node", "time", "series", "weight", "row_weight", "exposure").values()
    taken = {*single, *ids, *(name for role in roles for name in role)}
    others = [
        column for column in columns if column.name not in taken and column.type not in ("empty", "geometry")
    ]
    asked = getattr(arguments, "categorical", [])
    prose = [each.name for each in others if each.name not in asked and _is_prose(each, n_rows)]
    if prose:
        tell(f"  {'Left out':<10}{', '.join(prose)}: like ids or free text")
    return [column.name for column in others if column.name not in prose]


def _is_prose(column: ColumnSummary, n_rows: int) -> bool:
    return column.type == "text" and column.distinct > max(_FEW_CATEGORIES, (n_rows - column.missing) / 3)
