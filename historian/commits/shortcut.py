"""Lets git's shell hooks see that they have nothing to do, without starting Python.

The mark is a file for each work tree. The ledger removes it when it changes, and the shell ignores it
once any file that it lists is as new as the mark.
"""

from pathlib import Path

from historian.commits import layouts
from historian.commits.working_copy import Rendering
from historian.git import worktree
from historian.git.repository import Repository
from historian.storage.files import write_atomically
from historian.storage.ledger import NOTHING_PENDING, Ledger
from historian.storage.receipts import agent_files
from historian.wiring import git_setup


def expect_amend(repository: Repository, ledger: Ledger) -> None:
    """After `forget`: no shortcut until HEAD moves, since any form of amend must take the entry out."""
    tree = repository.worktree
    ledger.seen.set_work_tree(tree, forgotten_at=ledger.seen.work_tree(tree).authored)
    _mark(repository).unlink(missing_ok=True)


def _mark(repository: Repository) -> Path:
    return repository.state_dir / NOTHING_PENDING / f"tree-{repository.git_dir.name}"


def update(repository: Repository, ledger: Ledger) -> None:
    """Call it when the log has just been written."""
    last = Rendering.load(repository, ledger)
    log = repository.log_file
    mark = _mark(repository)
    mark.unlink(missing_ok=True)
    if last.revisions or worktree.stamp(log) != last.written or ledger.seen.stashed(repository.worktree):
        return
    seen = ledger.seen.work_tree(repository.worktree)
    if seen.authored and seen.forgotten_at == seen.authored:
        return
    committed = layouts.committed_log(repository, repository.settings.log_path) if last.tracked else None
    if committed is not None and layouts.in_force(repository.settings, committed) == "folder":
        return  # the next commit moves it
    files = [log, *git_setup.watched(repository), *agent_files(repository)]
    with ledger.transaction():  # so that no entry arrives between this check and writing the mark
        waiting = ledger.pending()
        here = (repository.worktree, worktree.branch(repository))
        if any(stored.owner[:2] == here for stored in waiting):
            return
        lines = [
            worktree.read_text(repository.git_dir / "HEAD").strip(),
            f"@{seen.authored or ''}",
            "pending elsewhere" if waiting else "",
            *(str(path) for path in files if path.exists()),
        ]
        write_atomically(mark, "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
