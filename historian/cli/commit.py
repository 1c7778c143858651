"""Commit pending entries by themselves. Staged changes are left for your own next commit."""

import subprocess
from argparse import ArgumentParser, Namespace

from historian.commits import pending
from historian.entries import working_log
from historian.git import worktree
from historian.git.commit_command import DECISIONS_ONLY
from historian.protocols.errors import HistorianError
from historian.wiring.git_setup import is_installed
from historian.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--message", default="docs: record decisions", help="the commit's subject")


def run(options: Namespace) -> int:
    ws = Workspace.discover()
    repository = ws.repository
    if not is_installed(repository):
        raise HistorianError("This repository is not wired. Run `historian init`.")
    if worktree.is_busy(repository):
        raise HistorianError("A merge, rebase, cherry-pick or revert is under way. Finish it first.")
    working_log.refresh(ws.repository, ws.ledger)
    if not (
        entries := pending.going_with(ws.repository, pending.committable(ws.repository, ws.ledger), set())
    ):
        raise HistorianError(_why_nothing(ws))
    command = ["git", "commit", "--allow-empty", "--only", f"--message={options.message}"]
    if code := subprocess.call(command, cwd=repository.root, env={**repository.env, DECISIONS_ONLY: "1"}):
        return code
    working_log.refresh(ws.repository, ws.ledger)
    if pending.without(entries, pending.here(ws.repository, ws.ledger)) != entries:
        raise HistorianError("The commit was made without its entries. Run `historian doctor`.")
    return 0


def _why_nothing(ws: Workspace) -> str:
    if pending.committable(ws.repository, ws.ledger):
        return "Each pending entry waits for changes to its files, and will go with the commit of those."
    if pending.here(ws.repository, ws.ledger):
        return "Only confirmed entries are committed here. Confirm them with `historian review`."
    return "No entry is pending on this branch."
