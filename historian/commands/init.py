"""Wire this repository: the coding agents' hooks, the MCP server and git's hooks. Safe to run again."""

import argparse
import sys

from historian.git import shortcut
from historian.judges import choose
from historian.memory import meaning
from historian.protocols.clients.registry import ADAPTERS, DEFAULT
from historian.wiring import clients, git, lost_wiring
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--client",
        action="append",
        choices=ADAPTERS,
        help="the coding agent to wire, repeatable (default: those in use)",
    )


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    already = clients.wired_clients(workspace)
    found = list(dict.fromkeys([*already, *(options.client or clients.in_use(workspace))]))
    chosen = found or [DEFAULT]
    changes = clients.plan(workspace, chosen)
    lines = [*git.install(workspace), *clients.apply(workspace, chosen, changes)]
    print("\n".join(lines) or "Everything was already wired; nothing changed.")

    workspace = Workspace.discover()  # installing may have changed the settings
    if not already and sys.stdin.isatty() and sys.stdout.isatty():
        choose.offer(workspace)
    workspace.history.refresh()
    lost_wiring.remember_agents(workspace, [])
    shortcut.update(workspace)
    if note := meaning.prepare(workspace):
        print(note)
    if lines:
        log = workspace.settings.log_path
        print(f"\nWired for {', '.join(chosen)}. Work as usual: decisions collect in {log}.")
    if not found:
        print(f"No coding agent was found, so {DEFAULT} is assumed.")
        print(f"`--client` names another: {', '.join(ADAPTERS)}.")
    for obstacle in clients.obstacles(workspace):
        print(obstacle.description, obstacle.remedy)
    return 0
