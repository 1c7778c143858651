"""Undo `init`. Entries stay: committed ones in history, pending ones in the git directory."""

import argparse

from historian.commits import pending
from historian.install import clients, clone_state, git, judge, own_settings, shared
from historian.protocols.clients import claude_code
from historian.protocols.clients.registry import ADAPTERS
from historian.sidecar import control
from historian.workspace import Workspace

_REMOVED = "Commit that to unwire the team's agents. Each clone keeps its git hooks until its own uninstall."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--client", action="append", choices=ADAPTERS, help="unwire only this coding agent; repeatable"
    )
    parser.add_argument(
        "--shared", action="store_true", help="also take Historian out of the files that the team commits"
    )


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    repository, leaving = workspace.repository, options.client or list(ADAPTERS)
    wired = clients.wired_clients(repository)
    had_agents = clone_state.with_joined(repository, wired)
    keep = [client for client in wired if client not in leaving]
    print("".join(map(own_settings.save_replaced, repository.work_trees())), end="")
    lines = clients.unwire(repository, keep)
    clone_state.turn_off(repository, leaving)
    if not options.client:
        control.stop(repository.state_dir)
        lines += git.uninstall(repository)
    elif claude_code.NAME not in keep:
        judge.unset_default(repository)
    if teams := [client for client in shared.clients(repository) if client in leaving]:
        lines += [*shared.remove(repository, teams), _REMOVED] if options.shared else [_left(teams)]
    nothing = f"Nothing was wired for {leaving[0]}." if options.client else "Nothing was wired here."
    print("\n".join(lines) or nothing)
    if options.client:
        return 0
    if had_agents:
        print("Restart open coding sessions, which keep their hooks until then.")
    if waiting := len(pending.everywhere(workspace.ledger)):
        print(f"Still pending: {waiting}. `historian log` shows them, and `historian init` brings them back.")
    if lines:
        print(f"What Historian stored in this clone is still in {repository.state_dir}.")
    return 0


def _left(teams: list[str]) -> str:
    return (
        f"The team's wiring for {', '.join(teams)} is unchanged, and is off in this clone until you run"
        " `historian init`.\n`historian uninstall --shared` takes it out for everyone."
    )
