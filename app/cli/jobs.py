"""`netlasso jobs`, and what it can do with one."""

import argparse
from http import HTTPStatus
from itertools import islice
from typing import TYPE_CHECKING

from app.cli import remote
from app.cli.remote import given
from app.work.states import State
from netlasso.output import LISTS
from netlasso.summary import printable

if TYPE_CHECKING:
    from app.client import Client, Job

_ROW = "{:<38}{:<13}{:<18}{:>10}{:>10}{:>11}  {}"


def add_commands(commands: remote.Commands) -> None:
    jobs = remote.add_command(commands, "jobs", "list jobs, newest first, or act on one", _list)
    jobs.add_argument("--state", help="queued, running, succeeded, unconverged, failed or cancelled")
    jobs.add_argument("--name", help="only jobs with this label")
    jobs.add_argument("--limit", type=int, default=20, metavar="N", help="how many at most (20)")
    actions = jobs.add_subparsers(metavar="action")

    def add(name: str, summary: str, run: remote.Command) -> argparse.ArgumentParser:
        parser = remote.add_command(actions, name, summary, run)
        remote.add_job(parser)
        return parser

    add("show", "print a job's summary", _show).add_argument(
        "--json", action="store_true", help="all its fields"
    )
    add("wait", "wait for a job's end, and print its summary", _wait)
    add("cancel", "stop a job", _cancel)
    delete = add("delete", "delete a job and its results", _delete)
    delete.add_argument("--uploads", action="store_true", help="and its uploads, unless other jobs use them")
    download = add("download", "write one of a job's lists of results, or its model file", _download)
    download.add_argument("listing", choices=[*LISTS, "model"])
    remote.add_output(download)
    imported = remote.add_command(actions, "import", "make a finished job of a model file", _import)
    imported.add_argument("file", help="a model file, or - for standard input")
    imported.add_argument("--name", help="a label, in place of the model's own")


def _list(client: Client, arguments: argparse.Namespace) -> None:
    jobs = list(islice(client.jobs(**given(arguments, "state", "name")), max(arguments.limit, 0)))
    print(_ROW.format("ID", "STATE", "SUBMITTED", "LAMBDA", "CLUSTERS", "SCORE", "NAME"))
    for job in jobs:
        result = job.result
        state = f"running {job.progress.fraction:.0%}" if job.state == "running" else job.state
        score = result and result.validation and result.validation.score
        figures = [(result and result.lambda_, ".4g"), (result and result.n_clusters, ","), (score, ".4g")]
        cells = ["" if value is None else format(value, form) for value, form in figures]
        submitted = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
        print(
            printable(_ROW.format(str(job.id), state, submitted, *cells, job.resolved["name"] or "")).rstrip()
        )


def _show(client: Client, arguments: argparse.Namespace) -> None:
    job = client.job(arguments.job, states=State)
    print(job.model_dump_json(by_alias=True, indent=2) if "json" in arguments else job)


def _newest(client: Client, id_or_name: str) -> Job:
    """A model's job has ended, so to wait or to cancel, a job's name comes first."""
    return next(client.jobs(name=id_or_name), None) or client.job(id_or_name)


def _wait(client: Client, arguments: argparse.Namespace) -> None:
    job = _newest(client, arguments.job).wait()
    print(job)
    remote.exit_unless_succeeded(job)


def _cancel(client: Client, arguments: argparse.Namespace) -> None:
    print(_newest(client, arguments.job).cancel())


def _delete(client: Client, arguments: argparse.Namespace) -> None:
    from app.client import ServerError

    job = client.job(arguments.job, states=State)
    job.delete()
    print(f"Deleted job {job.id}")
    for kind, delete in {"dataset": client.delete_dataset, "graph": client.delete_graph}.items():
        used = job.resolved[kind] if "uploads" in arguments else None
        for upload in used if isinstance(used, list) else [used]:
            if not isinstance(upload, str):
                continue
            try:
                delete(upload)
                print(f"Deleted {kind} {upload}")
            except ServerError as error:
                if error.status != HTTPStatus.CONFLICT:
                    raise
                print(f"Kept {kind} {upload}, which other jobs use")


def _download(client: Client, arguments: argparse.Namespace) -> None:
    output, job = remote.output_of(arguments), remote.find_job(client, arguments.job)
    if arguments.listing == "model":
        job.save(output)
    else:
        job.download(arguments.listing, output, **given(arguments, "step"))


def _import(client: Client, arguments: argparse.Namespace) -> None:
    print(client.import_model(remote.table_of(arguments.file), **given(arguments, "name")))
