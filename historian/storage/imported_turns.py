"""Which past turns have been imported, so that an import goes on where it stopped."""

import hashlib

from historian.protocols.turns import Turn
from historian.storage.database import Database


class ImportedTurns:
    """Turns are known by content, so a moved or copied transcript is not read twice, and one that grew is."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def has(self, turn: Turn, judged: bool) -> bool:
        """With `judged`, a turn that only the rules have read does not count."""
        query = "SELECT 1 FROM imported_turns WHERE digest = ? AND judged >= ?"
        return self.db.execute(query, (_digest(turn), judged)).fetchone() is not None

    def add(self, turn: Turn, judged: bool) -> None:
        self.db.execute("INSERT OR REPLACE INTO imported_turns VALUES (?, ?)", (_digest(turn), judged))


def _digest(turn: Turn) -> bytes:
    # Not the fields of tool calls: a release that reads them better would pay for every turn again.
    words = "\0".join(
        [turn.started.isoformat() if turn.started else turn.session, turn.prompt, *turn.messages]
    )
    return hashlib.sha256(f"{len(turn.calls)}\0{words}".encode(errors="replace")).digest()[:16]
