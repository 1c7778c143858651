"""Keeps DECISIONS.md equal to what is pending, and out of git's sight."""

import os
import time
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from historian.commits import commit_plan, following, head_moves, pending, staging
from historian.commits.working_copy import (
    Rendering,
    empty_notice,
    holds_foreign,
    is_foreign,
    is_marked,
    marker,
)
from historian.entries import chat_removal
from historian.entries.edits import keep_link, read_edits
from historian.git import worktree
from historian.git.commits import Commit, read_texts
from historian.git.paths import FILTER, FOLDER, LOG_PATHS
from historian.git.repository import Repository
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.log_format import render_log
from historian.protocols.settings import save_setting
from historian.storage.files import locked, write_atomically
from historian.wiring import git_setup
from historian.workspace import Workspace

_HIDE_ATTEMPTS = 5
_MOST_UNDONE = 5000  # deleted revisions that an undo in the editor can bring back


def refresh(ws: Workspace) -> None:
    """Read edits back, then rewrite the log. It takes git's lock: call it only while the user waits."""
    if ws.is_copy or not (git_setup.is_installed(ws.repository) or git_setup.was_wanted(ws.repository)):
        return
    with exclusive(ws.repository):
        git_setup.mend(ws)
        if (plan := commit_plan.load(ws.repository)) and plan.abandoned:
            staging.withdraw(outside_commit(ws), plan)
        read_changes(ws)
        write(ws)


def read_back(ws: Workspace) -> None:
    """Store any edit of the log, and leave the file and git's index as they are."""
    if git_setup.is_installed(ws.repository):
        with exclusive(ws.repository):
            read_edits(ws)


def read_changes(ws: Workspace, rewritten: Sequence[str] = (), always: bool = False) -> Commit | None:
    """Take in edits and whatever git has done. Returns HEAD if it had to be looked at."""
    repository, head = ws.repository, None
    with suppress(FormatError):  # `write` reports it, and git's doings must be recorded all the same
        read_edits(ws)
    chat_removal.remove_chat(ws)
    name = f"position:{repository.worktree}"
    position = worktree.stamp(*worktree.head_files(repository))
    if rewritten or not worktree.is_rebasing(repository):
        if always or position != ws.ledger.note(name):
            head = head_moves.follow_head(ws, rewritten)
            ws.ledger.set_note(name, position)
        following.follow_stashes(ws)
    return head


def write(ws: Workspace, rebase_done: bool = False, untracked: bool = False) -> None:
    """Rewrite the log if it differs from what is pending, unless git is using it.

    `untracked` is for a caller that knows that git does not track it.
    """
    repository = ws.repository
    if worktree.is_replaying(repository) and not rebase_done:
        return
    if has_changed(ws):
        if repository.git("ls-files", "--unmerged", "--", ws.settings.log_path):
            return
        choose_path(ws)
        read_edits(ws)
    path, last, entries = repository.root / ws.settings.log_path, Rendering.load(ws), pending.here(ws)
    body = render_log(entries, last.preamble) or empty_notice((repository.root / FOLDER).is_dir())
    token, stamp = f"{zlib.crc32(body.encode()):08x}", worktree.stamp(path)
    if (token, stamp) == (last.token, last.written) or stamp != last.read:
        return
    write_atomically(path, "\n\n".join([marker(token), body]).rstrip("\n").encode() + b"\n")
    # Git distrusts a file as new as its index, and would run the filter for every command.
    os.utime(path, (past := time.time() - 2, past))
    keep_link(ws)
    stamp, revisions = worktree.stamp(path), {entry.revision: entry.key for entry in entries}
    keys = set(revisions.values())
    rendering = Rendering(
        token=token,
        revisions=revisions,
        preamble=last.preamble,
        deleted=last.deleted[-_MOST_UNDONE:],
        typed={name: edit for name, edit in last.typed.items() if edit.key in keys},
        tracked=not untracked and _is_tracked(ws),
        read=stamp,
    )
    rendering.save(ws)
    if not rendering.tracked or _hide(ws):
        rendering.save(ws, written=stamp)


def note_if_tracked(ws: Workspace) -> None:
    """After git may have changed that without touching the file, as a mixed reset does."""
    Rendering.load(ws).save(ws, tracked=_is_tracked(ws))


def has_changed(ws: Workspace) -> bool:
    return worktree.stamp(ws.repository.root / ws.settings.log_path) != Rendering.load(ws).written


def choose_path(ws: Workspace) -> list[str]:
    """Step aside if the work tree or the index holds a file of another kind. Returns what was rewired."""
    repository = ws.repository
    if not _taken(ws, ws.settings.log_path):
        return []
    if not (free := next((path for path in LOG_PATHS if not _taken(ws, path)), None)):
        raise HistorianError(f"{', '.join(LOG_PATHS)} all hold files of another kind. Rename one.")
    read_edits(ws)
    hand_back(ws)
    save_setting(repository, "log_path", free)
    ws.settings = ws.settings.model_copy(update={"log_path": free})
    Rendering.load(ws).save(ws, read="", written="")
    return git_setup.wire(ws)


def hand_back(ws: Workspace) -> None:
    """Replace the working copy with the file that git tracks there, if it tracks one."""
    path = ws.repository.root / ws.settings.log_path
    if is_marked(worktree.read_text(path)):
        path.unlink()
        ws.repository.git("checkout-index", "-q", "-u", "--", ws.settings.log_path, check=False)


def outside_commit(ws: Workspace) -> Workspace:
    """The same work tree with its own index, instead of the one that a commit is being made from."""
    if "GIT_INDEX_FILE" not in ws.repository.env:
        return ws
    env = {name: value for name, value in ws.repository.env.items() if name != "GIT_INDEX_FILE"}
    return Workspace(replace(ws.repository, env=env))


def _is_tracked(ws: Workspace) -> bool:
    return bool(ws.repository.git("ls-files", "--", ws.settings.log_path))


def _taken(ws: Workspace, path: str) -> bool:
    staged = read_texts(ws.repository, [f":{path}"]).get(f":{path}", "")
    return holds_foreign(ws.repository.root / path) or is_foreign(staged)


def _hide(ws: Workspace) -> bool:
    """Have git note the new file as unchanged. False if that must be tried again later."""
    repository, path = ws.repository, ws.settings.log_path
    unchanged = f"filter.{FILTER}.clean=git cat-file blob :%f"
    for _ in range(_HIDE_ATTEMPTS):
        done = repository.run("-c", unchanged, "update-index", "--", path, check=False)
        if b".lock" not in done.stderr:
            return not repository.env.get("GIT_INDEX_FILE", "").endswith(".lock")
        time.sleep(0.02)
    return False


LOCK_SECONDS = 3


def exclusive(repository: Repository) -> AbstractContextManager[None]:
    """Keeps the sidecar, hooks and commands from changing one work tree's log at once."""
    return locked(worktree.scratch(repository) / "lock", LOCK_SECONDS)
