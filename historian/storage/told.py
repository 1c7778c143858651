"""What each coding session has been told, so that nothing is said twice, even across a restart."""

from pathlib import Path
from typing import Literal

from historian.storage.database import connect, transaction

Kind = Literal["shown", "warned", "asked"]

MAX_ROWS = 20_000
_MIGRATIONS = [
    """
    CREATE TABLE told (
        number INTEGER PRIMARY KEY, session TEXT, what TEXT, key TEXT, UNIQUE (session, what, key)
    );
    """
]


class Told:
    def __init__(self, state_dir: Path) -> None:
        self._db = connect(state_dir / "told.db", _MIGRATIONS)

    def keys(self, session: str, what: Kind) -> set[str]:
        rows = self._db.execute("SELECT key FROM told WHERE session = ? AND what = ?", (session, what))
        return {key for (key,) in rows}

    def note(self, session: str, what: Kind, keys: list[str]) -> None:
        if not keys:
            return
        with transaction(self._db):
            rows = [(session, what, key) for key in keys]
            self._db.executemany("INSERT OR IGNORE INTO told VALUES (NULL, ?, ?, ?)", rows)
            self._db.execute(
                "DELETE FROM told WHERE number <= (SELECT max(number) FROM told) - ?", (MAX_ROWS,)
            )

    def forget_shown(self, session: str) -> None:
        self._db.execute("DELETE FROM told WHERE session = ? AND what = 'shown'", (session,))
