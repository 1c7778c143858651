"""Finds who made an MCP call, and where. The server itself stays in the folder in which it started."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.storage.journal import Journal
from historian.storage.spool import Spool
from historian.workspace import Caller, Workspace, read_only

_MOST_SPOOLED = 200


def find_caller(call_id: str) -> Caller | None:
    """From the hook that reported the call beforehand. None if there was no such hook."""
    with suppress(HistorianError, OSError, ValueError, sqlite3.Error), read_only.reading():
        state_dir = Workspace.discover().repository.state_dir
        # The spool is read first, since an event leaves it only once the journal has it.
        spooled, journal = Spool(state_dir).newest(_MOST_SPOOLED), Journal(state_dir)
        announced = (e for e in reversed(spooled) if (e.type, e.call_id) == ("tool_start", call_id))
        if call := next(announced, None) or journal.tool_start(call_id):
            prompts = (e.id for e in reversed(spooled) if (e.type, e.session) == ("prompt", call.session))
            turn = next(prompts, "") or journal.session(call.session).turn_id
            return Caller(_work_tree(call.cwd), call.session, turn)
    return None


def _work_tree(folder: str) -> Path:
    """As for hooks, an agent that left the repository counts as at home."""
    home = Repository.discover()
    with suppress(HistorianError):
        if (there := Repository.discover(Path(folder))).common_dir == home.common_dir:
            return there.root
    return home.root
