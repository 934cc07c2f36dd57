"""The `netlasso` command. Each subcommand imports what it needs when it runs, so that all start fast."""

import argparse
import sys

from app.cli import evaluate, fit, jobs, models, predict, service
from app.errors import SetupError
from app.local.errors import LaunchError


def main() -> None:
    parser = argparse.ArgumentParser(prog="netlasso", description="Network Lasso as a web service.")
    commands = parser.add_subparsers(required=True, metavar="command")
    for group in (fit, predict, evaluate, jobs, models, service):
        group.add_commands(commands)
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except (LaunchError, SetupError) as error:
        sys.exit(str(error))
