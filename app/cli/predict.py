"""`netlasso predict`, with a job's model or a model file."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import netlasso
from app.cli import options, remote
from netlasso.tables.schemas import ReadOptions

if TYPE_CHECKING:
    from app.client import Client, Job


def add_commands(commands: remote.Commands) -> None:
    predict = remote.add_command(commands, "predict", "score the rows of a table with a model", _predict)
    predict.add_argument("model", help="a model file, which needs no service, or a job's id or name")
    predict.add_argument("table", help="a file, or - for standard input")
    predict.add_argument("--explain", action="store_true", help="add what each column contributes")
    remote.add_output(predict)
    options.add(predict.add_argument_group("reading the table"), ReadOptions)


def _predict(client: Client, arguments: argparse.Namespace) -> None:
    output = remote.output_of(arguments, arguments.table, arguments.model)
    model, reading = _find(client, arguments.model), options.given(arguments, ReadOptions)
    model.predict_into(
        remote.table_of(arguments.table), output, **remote.given(arguments, "step", "explain"), **reading
    )
    if model.state == "unconverged":
        print(model, file=sys.stderr)
    remote.exit_unless_succeeded(model)


def _find(client: Client, name: str) -> netlasso.Model | Job:
    """A job may be named like the file that it was fitted on, so only a model file comes before it."""
    return netlasso.load(name) if _is_model_file(Path(name)) else remote.find_job(client, name).wait()


def _is_model_file(path: Path) -> bool:
    if path.suffix == ".netlasso" or not path.is_file():
        return path.suffix == ".netlasso"
    with path.open("rb") as file:
        head = file.read(64)
    return head.startswith(b"PK") and b"manifest.json" in head
