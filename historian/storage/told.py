"""What each coding session has been told, and what it is still to be told."""

import json
import time
from typing import Literal, NamedTuple

from historian.protocols.events import Event
from historian.storage.database import Database

Kind = Literal["shown", "matched", "warned", "doubted", "asked", "noted", "evidence", "dismissed"]
MAX_ROWS = 20_000
EVERY_SESSION = ""  # what is told to it never expires
_MOST_OWED = 8


class Told:
    """So that nothing is said twice, even across a restart."""

    def __init__(self, db: Database) -> None:
        """`db` is the journal's."""
        self._db = db

    def keys(self, session: str, what: Kind) -> set[str]:
        query = "SELECT key FROM told WHERE session = ? AND what = ?"
        return set(self._db.reopen_if_replaced().column(query, session, what))

    def latest(self, what: Kind) -> list[tuple[str, str]]:
        """In any session, newest first, each with its session."""
        query = "SELECT session, key FROM told WHERE what = ? ORDER BY number DESC LIMIT 200"
        return self._db.execute(query, (what,)).fetchall()

    def add(self, session: str, what: Kind, keys: list[str]) -> None:
        if not keys:
            return
        with self._db.transaction():
            rows = [(session, what, key) for key in keys]
            self._db.executemany("INSERT OR REPLACE INTO told VALUES (NULL, ?, ?, ?)", rows)
            prune = "DELETE FROM told WHERE number <= (SELECT max(number) FROM told) - ? AND session != ?"
            self._db.execute(prune, (MAX_ROWS, EVERY_SESSION))

    def remove(self, session: str, what: Kind, key: str) -> bool:
        query = "DELETE FROM told WHERE session = ? AND what = ? AND key = ?"
        return key in self.keys(session, what) and bool(self._db.execute(query, (session, what, key)))

    def forget_entry(self, key: str) -> None:
        """The rows of warnings and dismissals name the entry's dead ends."""
        starts = (f"{key} ", f"user {key} ", f"[{json.dumps(key)},")
        self._db.executemany("DELETE FROM told WHERE instr(key, ?) = 1", [(each,) for each in starts])

    def forget_context(self, session: str) -> None:
        self._db.execute("DELETE FROM told WHERE session = ? AND what IN ('shown', 'matched')", (session,))


class Words(NamedTuple):
    for_agent: str = ""
    for_user: str = ""


class Owed:
    """What missed its hook, and goes with the session's next one: words, or an event to advise on."""

    def __init__(self, db: Database) -> None:
        """`db` is the journal's."""
        self._db = db

    def exists(self, session: str) -> bool:
        return bool(
            self._db.reopen_if_replaced().column("SELECT 1 FROM owed WHERE session = ? LIMIT 1", session)
        )

    def add_words(self, session: str, words: Words) -> None:
        if any(words):
            self._db.execute(
                "INSERT INTO owed VALUES (NULL, ?, ?, NULL, NULL, ?, ?)", (session, time.time(), *words)
            )

    def add_event(self, event: Event) -> None:
        """Only the latest few are kept."""
        row = (event.session, time.time(), event.id, event.encode())
        of_session = "FROM owed WHERE session = ?1 AND event IS NOT NULL"
        with self._db.transaction():
            self._db.execute("INSERT OR IGNORE INTO owed VALUES (NULL, ?, ?, ?, ?, '', '')", row)
            older = f"SELECT number {of_session} ORDER BY number DESC LIMIT -1 OFFSET {_MOST_OWED}"
            self._db.execute(f"DELETE FROM owed WHERE number IN ({older})", (event.session,))

    def forget_entry(self, id_: str) -> None:
        """Whatever is said of an entry names its id."""
        self._db.execute("DELETE FROM owed WHERE instr(for_agent || for_user, ?)", (id_,))

    def take_events(self, session: str) -> list[Event]:
        return [
            Event.model_validate_json(row[0]) for row in self._take("event", session, "event IS NOT NULL")
        ]

    def take_words(self, session: str, for_agent: bool = True) -> list[Words]:
        """Without `for_agent`, the agent's part stays."""
        with self._db.transaction():
            words = list(map(Words._make, self._take("for_agent, for_user", session, "event IS NULL")))
            for each in () if for_agent else words:
                self.add_words(session, Words(each.for_agent))
        return words if for_agent else [Words("", each.for_user) for each in words if each.for_user]

    def _take(self, columns: str, session: str, condition: str) -> list[tuple[str, ...]]:
        rows = f"FROM owed WHERE session = ? AND {condition}"
        with self._db.transaction():
            taken = self._db.execute(f"SELECT {columns} {rows} ORDER BY number", (session,)).fetchall()
            self._db.execute(f"DELETE {rows}", (session,))
        return taken
