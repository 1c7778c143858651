"""Pending entries follow the work that they belong to, from one branch to another."""

from historian.git import stashes, worktree
from historian.git.repository import Repository
from historian.storage.ledger import Ledger, Stored


def follow_switch(
    repository: Repository, ledger: Ledger, previous: str, branch: str, same_work: bool
) -> None:
    """`same_work` is for a branch just started or renamed, where even entries with no changes belong."""
    left = [s for s in ledger.pending() if s.owner[:2] == (repository.worktree, previous)]
    if not left:
        return
    changed, stashed = worktree.changed_files(repository), stashes.recent(repository)
    waiting = ledger.seen.stashed(repository.worktree)
    for stored in left:
        files = stored.entry.files
        carried = (
            worktree.touches(files, changed)
            if files
            else any(p != repository.settings.log_path for p in changed)
        )
        stash = "" if carried else stashes.holding(stored.entry, stashed)
        if carried or not previous or (same_work and not stash):
            _move(repository, ledger, stored, branch)
        elif stash:
            waiting[stored.entry.key] = stash
    ledger.seen.set_stashed(repository.worktree, waiting)


def follow_stashes(repository: Repository, ledger: Ledger) -> None:
    """Bring over the entries whose stashed work has been put back on this branch."""
    if not (waiting := ledger.seen.stashed(repository.worktree)):
        return
    remaining, changed = stashes.ids(repository), worktree.changed_files(repository)
    still = {}
    for stored in ledger.pending():
        if not (stash := waiting.get(stored.entry.key)):
            continue
        if stash in remaining:
            still[stored.entry.key] = stash
        elif worktree.touches(stored.entry.files, changed):
            _move(repository, ledger, stored, worktree.branch(repository))
    ledger.seen.set_stashed(repository.worktree, still)


def _move(repository: Repository, ledger: Ledger, stored: Stored, branch: str) -> None:
    chain = ledger.revisions(stored.entry.key)
    together = [s.entry.revision for s in chain if s.state == "pending" and s.owner[:2] == stored.owner[:2]]
    ledger.move(together, repository.worktree, branch)
