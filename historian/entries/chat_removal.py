"""A one-time change to pending entries that an earlier release stored with the user's chat in them."""

import sqlite3
from contextlib import suppress

from historian.git.repository import Repository
from historian.storage.journal import Journal
from historian.storage.ledger import Ledger, Stored

_MOST_PROMPTS = 200


def remove_chat(repository: Repository, ledger: Ledger) -> None:
    """The revisions that held it are dropped, so they stay in this clone's audit trail and go no further."""
    if ledger.db.column("SELECT chat_removed FROM progress")[0]:
        return
    from historian.agents.rules.stored_chat import entry_without_chat  # slow to load, and needed once

    with ledger.transaction():
        for stored in ledger.pending():
            chain = [s for s in ledger.revisions(stored.entry.key) if s.entry.order <= stored.entry.order]
            chain.sort(key=lambda s: s.entry.order)
            if clean := entry_without_chat([s.entry for s in chain], _prompts(repository, stored)):
                own = (s for s in chain if s.state == "pending" and s.owner[:2] == stored.owner[:2])
                ledger.set_state([s.entry.revision for s in own], "dropped")
                ledger.add(clean, stored.owner)
        ledger.db.set_columns("progress", {"chat_removed": True})


def _prompts(repository: Repository, stored: Stored) -> list[str]:
    with suppress(sqlite3.Error):  # without the journal, the entry's own text still shows most of it
        if session := stored.entry.session:
            journal = Journal(repository.state_dir)
            return [event.text for event in journal.before(session, 2**62, ["prompt"], _MOST_PROMPTS)]
    return []
