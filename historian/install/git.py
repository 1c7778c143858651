"""Wires git for Historian, undoes that, and says what is wrong with it."""

import shutil
from functools import partial
from pathlib import Path

from historian.commits import commit_plan, pending, staging
from historian.commits.working_copy import holds_foreign
from historian.entries import working_log
from historian.entries.edits import read_edits
from historian.entries.working_log import exclusive
from historian.git.paths import LOG_PATHS
from historian.git.repository import Repository
from historian.locate import SCRATCH
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.problem import Problem
from historian.protocols.settings import git_key
from historian.wiring import git_hooks, git_setup
from historian.workspace import Workspace


def is_installed(ws: Workspace) -> bool:
    return git_setup.is_installed(ws.repository)


def install(ws: Workspace) -> list[str]:
    """Returns what changed, a line each."""
    before = ws.settings.log_path
    if before not in LOG_PATHS:
        raise HistorianError(f"The setting log_path must be one of {', '.join(LOG_PATHS)}.")
    with exclusive(ws.repository):
        changes = working_log.choose_path(ws)
        read_edits(ws)
        changes += git_setup.wire(ws)
    working_log.refresh(ws)
    if ws.settings.log_path != before:
        changes.append(f"Left your {before} as it is; decisions go to {ws.settings.log_path}")
    return changes


def uninstall(ws: Workspace) -> list[str]:
    """Put back what was there. Pending entries stay in the ledger."""
    trees = _work_trees(ws) if is_installed(ws) else []
    for tree in trees:
        working_log.read_back(tree)
    for tree in trees:
        with exclusive(tree.repository):
            if plan := commit_plan.load(tree.repository):
                staging.withdraw(tree, plan)
            working_log.hand_back(tree)
    changes = git_setup.unwire(ws)
    _forget_path(ws.repository)
    for tree in trees:
        shutil.rmtree(tree.repository.git_dir / SCRATCH, ignore_errors=True)
    return changes


def diagnose(ws: Workspace) -> list[Problem]:
    repository, again = ws.repository, partial(install, ws)
    if not is_installed(ws):
        return [Problem("Git is not wired, so commits carry no decisions", "historian init", again)]
    found = []
    if fault := git_hooks.fault(repository):
        found.append(fault)
    found += [f".git/{name} does not list {ws.settings.log_path}" for name in git_setup.wrong_blocks(ws)]
    found += [
        f"{key} is missing from git's configuration, or stale" for key in git_setup.wrong_settings(repository)
    ]
    if holds_foreign(repository.root / ws.settings.log_path):
        found.append(f"{ws.settings.log_path} is now a file of another kind, so the log needs another path")
    if (
        (plan := commit_plan.load(repository))
        and plan.abandoned
        and (staged := staging.still_staged(ws, plan))
    ):
        found.append(f"An abandoned commit left {staged[0]} staged")
    return [Problem(text, "historian init", again) for text in found] + _log_problems(ws)


def _log_problems(ws: Workspace) -> list[Problem]:
    problems = []
    try:
        working_log.read_back(ws)
    except FormatError as error:
        problems.append(Problem(str(error), "Mend that line, or delete the file to have it written afresh"))
    if stranded := pending.stranded(ws):
        ids = ", ".join(stored.entry.id for stored in stranded[:5])
        problems.append(Problem(f"The branch or work tree of {ids} is gone", "historian review", advice=True))
    return problems


def _work_trees(ws: Workspace) -> list[Workspace]:
    listing = ws.repository.git("worktree", "list", "--porcelain").splitlines()
    roots = {Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")}
    others = [root for root in roots - {ws.repository.root} if (root / ".git").exists()]
    return [ws, *(Workspace(Repository.discover(root)) for root in others)]


def _forget_path(repository: Repository) -> None:
    """Remove the one setting that `install` makes, and its version if no other setting needs that."""
    repository.git("config", "--local", "--unset", git_key("log_path"), check=False)
    names = repository.git("config", "--local", "--name-only", "--get-regexp", r"^historian\.", check=False)
    if names == git_key("format"):
        repository.git("config", "--local", "--remove-section", "historian")
