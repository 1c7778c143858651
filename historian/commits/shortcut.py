"""Lets git's shell hooks see that they have nothing to do, without starting Python.

The mark is a file for each work tree. The ledger removes it when it changes, and the shell ignores it
once any file that it lists is as new as the mark.
"""

from pathlib import Path

from historian.commits import following, head_moves, layouts
from historian.commits.working_copy import Rendering
from historian.git import worktree
from historian.install import lost_wiring
from historian.storage.files import write_atomically
from historian.storage.ledger import NOTHING_PENDING
from historian.wiring import git_setup
from historian.workspace import Workspace


def expect_amend(ws: Workspace) -> None:
    """After `forget`: no shortcut until HEAD moves, since any form of amend must take the entry out."""
    ws.ledger.set_note(_forgotten_note(ws), head_moves.authored_if_logged(ws))
    _mark(ws).unlink(missing_ok=True)


def _forgotten_note(ws: Workspace) -> str:
    return f"forgotten-at:{ws.repository.worktree}"


def _mark(ws: Workspace) -> Path:
    return ws.repository.state_dir / NOTHING_PENDING / f"tree-{ws.repository.git_dir.name}"


def update(ws: Workspace) -> None:
    """Call it when the log has just been written."""
    repository, last = ws.repository, Rendering.load(ws)
    log = repository.root / ws.settings.log_path
    mark = _mark(ws)
    mark.unlink(missing_ok=True)
    if last.revisions or worktree.stamp(log) != last.written or following.waits_for_stash(ws):
        return
    if ws.ledger.note(_forgotten_note(ws)) == (authored := head_moves.authored_if_logged(ws)) and authored:
        return
    committed = layouts.committed_log(repository, ws.settings.log_path) if last.tracked else None
    if committed is not None and layouts.in_force(ws.settings, committed) == "folder":
        return  # the next commit moves it
    files = [log, *git_setup.watched(repository), *lost_wiring.agent_files(ws)]
    with ws.ledger.transaction():  # so that no entry arrives between the look and the mark
        waiting = ws.ledger.pending()
        here = (repository.worktree, worktree.branch(repository))
        if any(stored.owner[:2] == here for stored in waiting):
            return
        lines = [
            worktree.read_text(repository.git_dir / "HEAD").strip(),
            f"@{authored}",
            "pending elsewhere" if waiting else "",
            *(str(path) for path in files if path.exists()),
        ]
        write_atomically(mark, "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
