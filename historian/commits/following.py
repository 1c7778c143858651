"""Pending entries follow the work that they belong to, from one branch to another."""

import json

from historian.git import worktree
from historian.storage.ledger import Stored
from historian.workspace import Workspace


def follow_switch(ws: Workspace, previous: str, branch: str, same_work: bool) -> None:
    """`same_work` is for a branch just started or renamed, where even entries with no changes belong."""
    left = [s for s in ws.ledger.pending() if s.owner[:2] == (ws.repository.worktree, previous)]
    if not left:
        return
    changed, stashed = worktree.changed_files(ws.repository), worktree.recent_stashes(ws.repository)
    waiting = _waiting(ws)
    for stored in left:
        files = stored.entry.files
        carried = (
            worktree.touches(files, changed) if files else any(p != ws.settings.log_path for p in changed)
        )
        stash = "" if carried else worktree.stash_of(stored.entry, stashed)
        if carried or not previous or (same_work and not stash):
            _move(ws, stored, branch)
        elif stash:
            waiting[stored.entry.key] = stash
    _remember(ws, waiting)


def follow_stashes(ws: Workspace) -> None:
    """Bring over the entries whose stashed work has been put back on this branch."""
    if not (waiting := _waiting(ws)):
        return
    remaining, changed = worktree.stash_ids(ws.repository), worktree.changed_files(ws.repository)
    still = {}
    for stored in ws.ledger.pending():
        if not (stash := waiting.get(stored.entry.key)):
            continue
        if stash in remaining:
            still[stored.entry.key] = stash
        elif worktree.touches(stored.entry.files, changed):
            _move(ws, stored, worktree.branch(ws.repository))
    _remember(ws, still)


def waits_for_stash(ws: Workspace) -> bool:
    return bool(_waiting(ws))


def _move(ws: Workspace, stored: Stored, branch: str) -> None:
    chain = ws.ledger.revisions(stored.entry.key)
    together = [s.entry.revision for s in chain if s.state == "pending" and s.owner[:2] == stored.owner[:2]]
    ws.ledger.move(together, ws.repository.worktree, branch)


def _waiting(ws: Workspace) -> dict[str, str]:
    return dict(json.loads(ws.ledger.note(f"stashed:{ws.repository.worktree}") or "{}"))


def _remember(ws: Workspace, waiting: dict[str, str]) -> None:
    ws.ledger.set_note(f"stashed:{ws.repository.worktree}", json.dumps(waiting) if waiting else None)
