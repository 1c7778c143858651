"""Stop telling agents about an entry. It stays in `log`, and the change goes with the next commit."""

import argparse

from historian.entries.caller import command_desk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def run(options: argparse.Namespace) -> int:
    entry = command_desk().retire(options.id)
    print(f"{entry.id} is retired: {entry.title}")
    return 0
