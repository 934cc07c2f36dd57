"""`netlasso evaluate`: one model's errors on new labels, or several models' side by side."""

import argparse
import json
from typing import TYPE_CHECKING

import netlasso
from app.cli import options, predict, remote
from app.evaluation.schemas import EvaluateOptions
from netlasso.evaluation import text
from netlasso.tables.schemas import ReadOptions

if TYPE_CHECKING:
    from app.client import Client

_OPTIONS = ("period", "all_new")


def add_commands(commands: remote.Commands) -> None:
    parser = remote.add_command(commands, "evaluate", "check or compare models on new labels", _evaluate)
    parser.add_argument("models", nargs="+", metavar="model", help="a model file, a job's id, or a name")
    parser.add_argument("table", help="a file with labels, or - for standard input")
    parser.add_argument("--json", action="store_true", default=False, help="print every figure as JSON")
    options.add(parser, EvaluateOptions, _OPTIONS)
    options.add(parser.add_argument_group("reading the table"), ReadOptions)


def _evaluate(client: Client, arguments: argparse.Namespace) -> None:
    names, table = arguments.models, remote.table_of(arguments.table)
    models = [predict._find(client, name) for name in names]
    asked = options.given(arguments, EvaluateOptions)
    if len(models) == 1:
        found = models[0].evaluate(table, **asked)
        shown = text.of_evaluation(names[0], found)
    else:
        found = netlasso.compare(models, table, **asked)
        found["models"] = [{"model": name} | each for name, each in zip(names, found["models"], strict=True)]
        shown = text.of_comparison(names, found)
    print(json.dumps(found, indent=2) if arguments.json else shown)
