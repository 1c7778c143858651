"""What each coding session has been told, so that nothing is said twice, even across a restart."""

from pathlib import Path
from typing import Literal

from historian.storage.database import Database
from historian.storage.schemas import JOURNAL

Kind = Literal["shown", "warned", "asked"]

MAX_ROWS = 20_000


class Told:
    def __init__(self, state_dir: Path) -> None:
        self._db = Database(state_dir, JOURNAL)

    def keys(self, session: str, what: Kind) -> set[str]:
        query = "SELECT key FROM told WHERE session = ? AND what = ?"
        return set(self._db.reopen_if_replaced().column(query, session, what))

    def add(self, session: str, what: Kind, keys: list[str]) -> None:
        if not keys:
            return
        with self._db.transaction():
            rows = [(session, what, key) for key in keys]
            self._db.executemany("INSERT OR IGNORE INTO told VALUES (NULL, ?, ?, ?)", rows)
            self._db.execute(
                "DELETE FROM told WHERE number <= (SELECT max(number) FROM told) - ?", (MAX_ROWS,)
            )

    def forget_shown(self, session: str) -> None:
        self._db.execute("DELETE FROM told WHERE session = ? AND what = 'shown'", (session,))
