"""Record that a dead end is knowingly tried again. It warns again if that entry is backtracked or retired."""

import argparse

from historian.advice import feedback
from historian.cli import reading
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", default="", metavar="ID", help="if left out, the latest warning's")
    parser.add_argument("name", nargs="?", default="", metavar="NAME", help="which, if it rules out several")
    parser.add_argument("--why", default="", metavar="TEXT", help="what has changed")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    reading.current_history(workspace)
    writer, told = workspace.command_writer(), workspace.advisor.told
    print(feedback.retry(writer, told, options.id, options.why, options.name))
    return 0
