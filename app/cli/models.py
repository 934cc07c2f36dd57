"""`netlasso models`, and what it can do with a name."""

import argparse
from typing import TYPE_CHECKING

from app.cli import remote

if TYPE_CHECKING:
    from app.client import Client

_MODEL, _CHANGE = "{:<38}{:>7}  {:<18}{}", "{:>7}  {:<18}{:<10}{}"
_TIME = "%Y-%m-%d %H:%M"


def add_commands(commands: remote.Commands) -> None:
    models = remote.add_command(commands, "models", "list named models, or act on one", _list)
    actions = models.add_subparsers(metavar="action")
    remote.add_command(actions, "list", "list the names and their jobs", _list)

    def add(name: str, summary: str, run: remote.Command) -> argparse.ArgumentParser:
        parser = remote.add_command(actions, name, summary, run)
        parser.add_argument("name", help="the model's name")
        return parser

    show = add("show", "print the summary of a name's job, and its history", _show)
    show.add_argument("--json", action="store_true", help="all its fields")
    remote.add_job(add("promote", "point a name, new or not, at a finished job", _promote))
    add("rollback", "point a name at the job before", _roll_back)
    add("delete", "delete a name and its history, and keep its jobs", _delete)


def _list(client: Client, arguments: argparse.Namespace) -> None:
    models = list(client.models())
    print(_MODEL.format("JOB", "VERSION", "SINCE", "NAME"))
    for model in models:
        since = model.updated_at.astimezone().strftime(_TIME)
        print(_MODEL.format(str(model.job), model.history[0].version, since, model.name))


def _show(client: Client, arguments: argparse.Namespace) -> None:
    model = client.model(arguments.name)
    if "json" in arguments:
        print(model.model_dump_json(indent=2))
        return
    print(model, client.job(model.job), "", _CHANGE.format("VERSION", "AT", "ACTION", "JOB"), sep="\n")
    for change in model.history:
        job = f"{change.job} (deleted)" if change.is_deleted else change.job
        print(_CHANGE.format(change.version, change.at.astimezone().strftime(_TIME), change.action, job))


def _promote(client: Client, arguments: argparse.Namespace) -> None:
    print(client.promote(arguments.name, arguments.job))


def _roll_back(client: Client, arguments: argparse.Namespace) -> None:
    print(client.rollback(arguments.name))


def _delete(client: Client, arguments: argparse.Namespace) -> None:
    client.model(arguments.name).delete()
    print(f"Deleted model {arguments.name}")
