"""Say that a warning was irrelevant, so that the same evidence draws no other."""

import argparse

from historian.advice import feedback
from historian.cli import reading
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", default="", metavar="ID", help="if left out, the latest warning's")
    parser.add_argument("what", nargs="?", default="", metavar="WHAT", help="the dependency, name or file")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    reading.current_history(workspace)
    print(feedback.dismiss(workspace.command_writer(), workspace.advisor.told, options.id, options.what))
    return 0
