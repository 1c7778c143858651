"""Wires git for Historian, undoes that, and says what is wrong with it."""

import shutil
from functools import partial

from historian.commits import commit_plan, pending, staging
from historian.commits.working_copy import holds_foreign
from historian.entries import working_log
from historian.entries.edits import read_edits
from historian.entries.working_log import exclusive
from historian.git.local_paths import LocalPaths
from historian.git.paths import LOG_PATHS
from historian.git.repository import Repository
from historian.install.judge import unset_default
from historian.locate import SCRATCH
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.problem import Problem
from historian.protocols.settings import git_key
from historian.storage.ledger import Ledger
from historian.wiring import git_hooks, git_setup


def install(repository: Repository, ledger: Ledger) -> list[str]:
    """Returns what changed, a line each."""
    before = repository.settings.log_path
    if before not in LOG_PATHS:
        raise HistorianError(f"The setting log_path must be one of {', '.join(LOG_PATHS)}.")
    with exclusive(repository):
        changes = working_log.choose_path(repository, ledger)
        read_edits(repository, ledger)
        changes += git_setup.wire(repository)
    working_log.refresh(repository, ledger)
    if repository.settings.log_path != before:
        changes.append(f"Left your {before} as it is; decisions go to {repository.settings.log_path}")
    return changes


def uninstall(repository: Repository) -> list[str]:
    """Put back what was there. Pending entries stay in the ledger."""
    trees = repository.work_trees() if git_setup.is_installed(repository) else []
    for tree in trees:
        working_log.read_back(tree, Ledger(tree.state_dir, LocalPaths(tree)))
    for tree in trees:
        with exclusive(tree):
            if plan := commit_plan.load(tree):
                staging.withdraw(tree, plan)
            working_log.restore_tracked_file(tree)
    changes = git_setup.unwire(repository)
    _unset_settings(repository)
    for tree in trees:
        shutil.rmtree(tree.git_dir / SCRATCH, ignore_errors=True)
    return changes


def diagnose(repository: Repository, ledger: Ledger) -> list[Problem]:
    again = partial(install, repository, ledger)
    if not git_setup.is_installed(repository):
        return [Problem("Git is not wired, so commits carry no decisions", "historian init", again)]
    log = repository.settings.log_path
    found = [fault] if (fault := git_hooks.fault(repository)) else []
    for name in git_setup.wrong_blocks(repository):
        found.append(f".git/{name} does not list {log}")
    for key in git_setup.wrong_settings(repository):
        found.append(f"{key} is missing from git's configuration, or stale")
    if holds_foreign(repository.log_file):
        found.append(f"{log} is now a file of another kind, so the log needs another path")
    plan = commit_plan.load(repository)
    if plan and plan.abandoned and (staged := staging.still_staged(repository, plan)):
        found.append(f"An abandoned commit left {staged[0]} staged")
    problems = [Problem(text, "historian init", again) for text in found]
    try:
        working_log.read_back(repository, ledger)
    except FormatError as error:
        problems.append(Problem(str(error), "Mend that line, or delete the file to have it written afresh"))
    if stranded := pending.stranded(repository, ledger):
        ids = pending.name_ids([stored.entry for stored in stranded])
        problems.append(Problem(f"The branch or work tree of {ids} is gone", "historian review", advice=True))
    return problems


def _unset_settings(repository: Repository) -> None:
    """Remove the settings that `init` makes, and their version if no other setting needs that."""
    unset_default(repository)
    repository.git("config", "--local", "--unset", git_key("log_path"), check=False)
    names = repository.git("config", "--local", "--name-only", "--get-regexp", r"^historian\.", check=False)
    if names == git_key("format"):
        repository.git("config", "--local", "--remove-section", "historian")
