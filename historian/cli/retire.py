"""Stop telling agents about an entry. It stays in `log`, and the change goes with the next commit."""

import argparse

from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def run(options: argparse.Namespace) -> int:
    entry = Workspace.discover().command_writer().retire(options.id)
    print(f"{entry.id} is retired: {entry.title}")
    return 0
