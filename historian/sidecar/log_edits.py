"""Reads the working log around the agent's tool calls, so that each edit gets its real author.

A hook with no sidecar does it itself: by the time of the spool, the file may hold somebody else's edit.
"""

from contextlib import suppress
from pathlib import Path

from historian.entries import agent_edits
from historian.git import worktree
from historian.git.paths import LOG_PATHS
from historian.locate import SCRATCH
from historian.protocols.errors import FormatError
from historian.protocols.events import Event
from historian.protocols.turns import ToolCall
from historian.workspace import Workspace

_LOG_NAMES = tuple(Path(path).name for path in LOG_PATHS)


def folder_to_watch(event: Event) -> str | None:
    """A folder in the work tree whose log the event bears on. None for most events."""
    call = event.call
    if call and call.kind == "edit":
        is_log = event.type == "tool_end" and call.ok and call.path.endswith(_LOG_NAMES)
        return str(Path(event.cwd, call.path).parent) if is_log else None
    ends_commands = event.type in ("prompt", "turn_end", "session_end")
    return event.cwd if ends_commands or (call and call.kind == "shell") else None


def watch(event: Event, workspace: Workspace) -> None:
    repository, call = workspace.repository, event.call
    if not (repository.git_dir / SCRATCH).is_dir():  # there is no working log before `init`
        return
    if call and event.type == "tool_start":
        if agent_edits.may_write_log(repository, call.command):
            _read(workspace)  # what is there already is the user's
            agent_edits.note_command(repository, event)
    elif call and call.kind == "edit":
        _read(workspace, call)
    elif notes := agent_edits.notes_of(repository, event):
        # Without a call, these were refused or interrupted, and the user may have edited the log since.
        if call or any(map(agent_edits.names_log, notes)):
            _read(workspace, ToolCall(kind="shell"))
        for note in notes:
            note.unlink(missing_ok=True)
    elif call and agent_edits.may_write_log(repository, call.command, if_named=True):
        _read(workspace, call)  # its start was not reported


def _read(workspace: Workspace, call: ToolCall | None = None) -> None:
    # Both are imported late, since without a sidecar every hook loads this module.
    from historian.commits.working_copy import Rendering

    repository, ledger = workspace.repository, workspace.ledger
    is_edit = call and call.kind == "edit"
    if is_edit or worktree.stamp(repository.log_file) != Rendering.load(repository, ledger).read:
        from historian.entries import working_log

        with suppress(FormatError):  # the end of the turn reports it
            working_log.read_back(repository, ledger, call)
