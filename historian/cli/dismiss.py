"""Say that a warning was irrelevant, so that the same evidence draws no other."""

import argparse

from historian.advice import feedback
from historian.cli import reading
from historian.protocols.errors import HistorianError
from historian.search import code
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", default="", metavar="ID", help="if left out, the latest warning's")
    parser.add_argument("file", nargs="?", default="", metavar="FILE", help="the file that `check` reported")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    reading.current_history(workspace)
    spot = code.find_location(workspace.repository, options.file) if options.file else code.Location("")
    if not spot or (options.file and (workspace.repository.root / spot.path).is_dir()):
        raise HistorianError(f"There is no file {options.file} in this repository.")
    print(feedback.dismiss(workspace.command_writer(), workspace.advisor.told, options.id, spot.path))
    return 0
