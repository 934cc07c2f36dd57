"""What the commands on models and jobs share: the service's address, the output, and how they end."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from netlasso.errors import NetlassoError, UnconvergedWarning
from netlasso.summary import printable

if TYPE_CHECKING:
    from app.client import Client, Job
    from netlasso.model import Model

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]
type Command = Callable[[Client, argparse.Namespace], None]

UNCONVERGED_STATUS = 3


def add_command(commands: Commands, name: str, summary: str, run: Command) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="A key, if the service needs one, goes in NETLASSO_API_KEY.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("--url", help="of the service (NETLASSO_URL, or http://127.0.0.1:8000)")
    parser.set_defaults(run=lambda arguments: _run(run, arguments))
    return parser


def add_job(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", help="a job's id, a model's name, or a job's name")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="CSV, .parquet, .geojson, .gpkg or .zip (standard output)",
    )
    parser.add_argument("--step", type=int, help="the step of the path (the chosen one, else the last)")


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Options that were left out stay out, so that the defaults are the server's."""
    return {name: getattr(arguments, name) for name in names if name in arguments}


def output_of(arguments: argparse.Namespace, *inputs: object) -> Path | IO[bytes]:
    """Checked before the work, and not after it."""
    if "output" not in arguments:
        return sys.stdout.buffer
    path: Path = arguments.output
    check_writable(path, *inputs)
    return path


def check_writable(path: Path, *others: object) -> None:
    if path.is_dir() or not path.parent.is_dir():
        sys.exit(f"Cannot write {path}: name a file in a folder that exists.")
    for other in map(Path, map(str, others)):
        if other == path or (path.is_file() and other.is_file() and path.samefile(other)):
            sys.exit(f"{path} is an input or another output, and would be lost. Name another file.")


def tell(line: object) -> None:
    print(printable(str(line)), file=sys.stderr)


def table_of(argument: str) -> str | bytes:
    return sys.stdin.buffer.read() if argument == "-" else argument


def find_job(client: Client, id_or_name: str) -> Job:
    """A model's job, or else the newest of that name that has results or may yet get them."""
    return client.job(id_or_name)


def exit_unless_succeeded(fitted: Job | Model) -> None:
    if fitted.state == "unconverged":
        sys.exit(UNCONVERGED_STATUS)


def _run(command: Command, arguments: argparse.Namespace) -> None:
    from app.client import Client

    # The summary and the exit status say so.
    warnings.simplefilter("ignore", UnconvergedWarning)
    try:
        with Client(**given(arguments, "url")) as client:
            command(client, arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (NetlassoError, OSError) as error:
        sys.exit(printable(str(error)))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
