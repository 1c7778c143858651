"""The line that ends a coding session: the entries that no commit holds yet."""

from contextlib import suppress

from historian.commits import pending
from historian.entries import working_log
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Reply
from historian.sidecar.advice import joined
from historian.wiring import git_setup
from historian.workspace import Workspace


def is_due(event: Event) -> bool:
    """Paused or not, since ids hold nothing of the chat."""
    if event.type == "session_start" and event.attended and not event.compacted:
        return event.client in ADAPTERS and ADAPTERS[event.client].erases_last_notice
    return event.type == "session_end"


def added_to(reply: Reply, workspace: Workspace) -> Reply:
    return reply.model_copy(update={"notice": joined(reply.notice, _line(workspace))})


def _line(workspace: Workspace) -> str:
    """Empty if there are none. The session may have left some on a branch that it switched away from."""
    with suppress(HistorianError, OSError):  # the ledger still knows what was read before
        working_log.read_back(workspace.repository, workspace.ledger)
    here, tree = pending.here(workspace.repository, workspace.ledger), workspace.repository.worktree
    keys = {entry.key for entry in here}
    left = [
        s.entry
        for s in pending.everywhere(workspace.ledger)
        if s.owner.worktree == tree and s.entry.key not in keys
    ]
    groups = [
        f"{pending.name_ids(entries)}{place}"
        for entries, place in ((here, ""), (left, " on other branches"))
        if entries
    ]
    if not groups:
        return ""
    advice = (
        "After `historian init`, commits keep them."
        if not git_setup.is_installed(workspace.repository)
        else "`historian commit` keeps them."
        if keys & workspace.ledger.past_keys()
        else "Your next commit, or `historian commit`, keeps them."
    )
    return f"Historian: still pending: {'; '.join(groups)}. {advice}"
