"""Answer a coding agent's hook: its payload on standard input, the reply on standard output."""

import argparse

from historian import hook_client, launcher
from historian.protocols.clients.registry import ADAPTERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("client", nargs="?", choices=ADAPTERS)
    either.add_argument(
        "--shortcut", action="store_true", help='print a quicker shell command for `historian hook "$@"`'
    )


def run(options: argparse.Namespace) -> int:
    if options.shortcut:
        print(launcher.hook_command('"$@"'))
        return 0
    return hook_client.main([options.client])
