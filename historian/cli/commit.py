"""Commit pending entries by themselves. Staged changes are left for your own next commit."""

import subprocess
from argparse import ArgumentParser, Namespace

from historian.commits import pending
from historian.entries import working_log
from historian.git import worktree
from historian.git.commit_command import DECISIONS_ONLY
from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.storage.ledger import Ledger
from historian.wiring.git_setup import is_installed
from historian.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--message", default="docs: record decisions", help="the commit's subject")


def run(options: Namespace) -> int:
    workspace = Workspace.discover()
    repository = workspace.repository
    if not is_installed(repository):
        raise HistorianError("This repository is not wired. Run `historian init`.")
    if worktree.is_busy(repository):
        raise HistorianError("A merge, rebase, cherry-pick or revert is under way. Finish it first.")
    ledger = workspace.ledger
    working_log.refresh(repository, ledger)
    committable = pending.committable(repository, ledger, alone=True)
    if not (entries := pending.going_with(repository, committable, set())):
        raise HistorianError(_why_nothing(repository, ledger))
    command = ["git", "commit", "--allow-empty", "--only", f"--message={options.message}"]
    if code := subprocess.call(command, cwd=repository.root, env={**repository.env, DECISIONS_ONLY: "1"}):
        return code
    working_log.refresh(repository, ledger)
    if pending.without(entries, pending.here(repository, ledger)) != entries:
        raise HistorianError("The commit was made without its entries. Run `historian doctor`.")
    return 0


def _why_nothing(repository: Repository, ledger: Ledger) -> str:
    if pending.committable(repository, ledger, alone=True):
        return "Each pending entry waits for changes to its files, and will go with the commit of those."
    if pending.here(repository, ledger):
        return "Only confirmed entries are committed here. Confirm them with `historian review`."
    return "No entry is pending on this branch."
