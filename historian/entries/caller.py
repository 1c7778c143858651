"""Who is changing the log: the user, or a coding agent in some session."""

import sqlite3
from contextlib import suppress

from historian.entries.writer import Writer
from historian.protocols.clients.registry import run_by_agent
from historian.storage.journal import Journal
from historian.workspace import Workspace

_RECENT_SECONDS = 600


def agent_desk(workspace: Workspace, for_user: bool = False) -> Writer:
    """A hook reports every such call just before it is made, so the caller is the session last heard from."""
    session, turn = "", ""
    with suppress(sqlite3.Error):  # a damaged journal costs the pointer to the turn, not the entry
        repository = workspace.repository
        session, turn = Journal(repository.state_dir).working_session(repository.worktree, _RECENT_SECONDS)
    return Writer(workspace, "user" if for_user else "agent", session, turn)


def command_desk() -> Writer:
    workspace = Workspace.discover()
    return agent_desk(workspace) if run_by_agent(workspace.repository.env) else Writer(workspace, "user")
