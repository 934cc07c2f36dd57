"""`netlasso fit` and `netlasso predict`."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.cli import options, remote
from app.cli.remote import given

if TYPE_CHECKING:
    from app.client import Client, Dataset, Graph, Job
    from netlasso.tables.schemas import ColumnSummary

_FEW_CATEGORIES = 64


def add_commands(commands: remote.Commands) -> None:
    fit = remote.add_command(
        commands, "fit", "fit a table, and write a prediction for each row or node", _fit
    )
    fit.usage = "netlasso fit TABLE (--graph EDGES | --coordinates LAT LONG | --columns COLUMN...) [options]"
    fit.add_argument("table", metavar="TABLE", help="a file, - for standard input, or an upload's id")
    remote.add_output(fit)
    fit.add_argument(
        "--write",
        choices=remote.LISTINGS,
        help="the results to write (rows; nodes of a --graph without features)",
    )
    group = fit.add_argument_group("the graph")
    graph = group.add_mutually_exclusive_group(required=True)
    graph.add_argument("--graph", metavar="EDGES", help="an edge list's file, or an upload's id")
    graph.add_argument("--coordinates", nargs=2, metavar=("LAT", "LONG"), help="join rows near on the map")
    graph.add_argument("--columns", nargs="+", metavar="COLUMN", help="join rows that are near in these")
    options.add(group, options.RECIPE | options.GRAPH_READING)
    group.add_argument("--ends", nargs=2, metavar=("SOURCE", "TARGET"), help="the edge list's columns of ids")
    group = fit.add_argument_group("the model")
    options.add(group, options.MODEL)
    group.add_argument(
        "--features-except", nargs="*", metavar="COLUMN", help="take all other columns but these as features"
    )
    options.add(fit.add_argument_group("fine points, as in the API"), options.FINE_POINTS)
    options.add(fit.add_argument_group("reading the table"), options.READING)

    predict = remote.add_command(
        commands, "predict", "score the rows of a table with a job's model", _predict
    )
    remote.add_job(predict)
    predict.add_argument("table", help="a file, or - for standard input")
    remote.add_output(predict)
    options.add(predict.add_argument_group("reading the table"), options.READING)


def _fit(client: "Client", arguments: argparse.Namespace) -> None:
    from app.client import NetlassoError

    output = remote.output_of(arguments, *given(arguments, "table", "graph").values())
    job = _submit(client, arguments)
    try:
        job.wait()
    except KeyboardInterrupt:
        with suppress(NetlassoError):
            _tell(job.cancel())
        raise
    except NetlassoError:
        _tell(f"Job {job.id}: {job.state}")
        raise
    print(job, file=sys.stderr)
    has_rows = "graph" not in arguments or job.resolved["features"] or job.resolved["shared"]
    listing = getattr(arguments, "write", "rows" if has_rows else "nodes")
    job.download(listing, output, **given(arguments, "step"))  # type: ignore[arg-type]
    if isinstance(output, Path):
        _tell(f"  {'Wrote':<10}{listing} to {output}")
    _tell(f"  {'Page':<10}{job.url}")
    remote.exit_unless_succeeded(job)


def _submit(client: "Client", arguments: argparse.Namespace) -> "Job":
    spec = given(arguments, *options.MODEL, *options.FINE_POINTS)
    for field in spec.keys() & {"target", "lambda_"}:
        spec[field] = spec[field][0] if len(spec[field]) == 1 else spec[field]
    if spec.get("node") == "":
        spec["node"] = None
    if "warm_start" in spec:
        spec["warm_start"] = remote.find_job(client, spec["warm_start"]).id
    with client.discarding_uploads_on_error():
        dataset = client.dataset(remote.table_of(arguments.table), **given(arguments, *options.READING))
        _tell(f"Table {dataset.id}: {dataset.n_rows:,} rows, {len(dataset.columns):,} columns")
        # A refusal names one column, and these show the rest without another try.
        for warning in dataset.report.warnings:
            _tell(f"  {'Warning':<10}{warning}")
        graph = _graph(client, arguments)
        if "features_except" in arguments:
            spec["features"] = _other_columns(dataset, arguments)
        return client.submit(dataset, graph, **spec)


def _graph(client: "Client", arguments: argparse.Namespace) -> "Graph | dict[str, Any]":
    recipe, reading = given(arguments, *options.RECIPE), given(arguments, *options.GRAPH_READING, "ends")
    if idle := recipe if "graph" in arguments else reading:
        sys.exit(f"--{next(iter(idle))} has no meaning for this kind of graph. Leave it out.")
    if "columns" in arguments:
        return recipe | {"columns": arguments.columns}
    if "coordinates" in arguments:
        return recipe | dict(zip(("latitude", "longitude"), arguments.coordinates, strict=True))
    reading |= dict(zip(("source", "target"), reading.pop("ends", ()), strict=False))
    graph = client.graph(remote.table_of(arguments.graph), **reading)
    _tell(f"Graph {graph.id}: {graph.n_nodes:,} nodes, {graph.n_edges:,} edges")
    for warning in graph.report.warnings:
        _tell(f"  {'Warning':<10}{warning}")
    return graph


def _other_columns(dataset: "Dataset", arguments: argparse.Namespace) -> list[str]:
    if "features" in arguments or "target" not in arguments:
        sys.exit("--features-except needs --target, and takes the place of --features.")
    names = [column.name for column in dataset.columns]
    if unknown := [name for name in arguments.features_except if name not in names]:
        sys.exit(f"--features-except: The table has no column {unknown[0]!r}. It has {names}.")
    ids = [name for name in names if name.lower() in ("node", "id")]
    roles = given(arguments, "features_except", "target", "coordinates", "columns", "shared").values()
    taken = {getattr(arguments, "node", None), *ids, *(name for role in roles for name in role)}
    others = [column for column in dataset.columns if column.name not in taken and column.type != "empty"]
    asked = getattr(arguments, "categorical", [])
    prose = [each.name for each in others if each.name not in asked and _is_prose(each, dataset.n_rows)]
    if prose:
        _tell(f"  {'Left out':<10}{', '.join(prose)}: like ids or free text")
    return [column.name for column in others if column.name not in prose]


def _is_prose(column: "ColumnSummary", n_rows: int) -> bool:
    return column.type == "text" and column.distinct > max(_FEW_CATEGORIES, (n_rows - column.missing) / 3)


def _predict(client: "Client", arguments: argparse.Namespace) -> None:
    output = remote.output_of(arguments, arguments.table)
    job = remote.find_job(client, arguments.job).wait()
    job.predict_into(remote.table_of(arguments.table), output, **given(arguments, "step", *options.READING))
    if job.state == "unconverged":
        print(job, file=sys.stderr)
    remote.exit_unless_succeeded(job)


def _tell(line: object) -> None:
    from app.client.summary import printable

    print(printable(str(line)), file=sys.stderr)
