"""Undo `init`. Entries stay: committed ones in history, pending ones in the git directory."""

import argparse

from historian.commits import pending
from historian.install import clients, git, judge
from historian.protocols.clients import claude_code
from historian.protocols.clients.registry import ADAPTERS
from historian.sidecar import control
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--client", action="append", choices=ADAPTERS, help="unwire only this coding agent; repeatable"
    )


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    repository = workspace.repository
    if options.client:
        keep = [client for client in clients.wired_clients(repository) if client not in options.client]
        print("\n".join(clients.unwire(repository, keep)) or f"Nothing was wired for {options.client[0]}.")
        if claude_code.NAME not in keep:
            judge.unset_default(repository)
        return 0
    had_agents = clients.wired_clients(repository)
    lines = clients.unwire(repository)
    control.stop(repository.state_dir)
    lines += git.uninstall(repository)
    print("\n".join(lines) or "Nothing was wired here.")
    if had_agents:
        print("Restart open coding sessions, which keep their hooks until then.")
    if waiting := len(pending.everywhere(workspace.ledger)):
        print(f"Still pending: {waiting}. `historian log` shows them, and `historian init` brings them back.")
    return 0
