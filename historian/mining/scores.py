"""Each commit's score, kept so that an interrupted run goes on where it stopped. It is only a cache."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from historian.mining.signals import confidence
from historian.storage.database import open_cache, transaction

FILE = "mining.db"
RULES = 2  # raise it when the signals, the priority or redaction change, and every commit is scored again
_MIGRATIONS = [
    """
    CREATE TABLE scores (id TEXT PRIMARY KEY, rules INTEGER NOT NULL, body TEXT) WITHOUT ROWID;
    CREATE TABLE arrivals (name TEXT NOT NULL, time INTEGER NOT NULL, id TEXT NOT NULL, UNIQUE (name, id));
    """
]


class Score(NamedTuple):
    commit: str
    time: int
    signals: Sequence[str] = ()
    priority: float = 0
    subject: str = ""  # redacted
    lost_dependencies: Sequence[str] = ()
    lost_modules: Sequence[str] = ()

    @property
    def confidence(self) -> float:
        return confidence(self.signals)


class Arrival(NamedTuple):
    """A commit that added a dependency, a source file or a folder."""

    name: str
    time: int
    commit: str


class Scores:
    def __init__(self, state_dir: Path | None) -> None:
        """With no folder, nothing outlasts the process."""
        self.db = open_cache(state_dir / FILE if state_dir else Path(":memory:"), _MIGRATIONS)

    def known(self, ids: Sequence[str]) -> dict[str, Score | None]:
        """Those that have been scored. None stands for a commit on which no signal fired."""
        query = "SELECT id, body FROM scores WHERE rules = ? AND id IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(query, (RULES, json.dumps(ids)))
        return {id_: Score(*json.loads(body)) if body else None for id_, body in rows}

    def add(self, scores: Iterable[Score], arrivals: Iterable[Arrival]) -> None:
        rows = [(each.commit, RULES, json.dumps(each) if each.signals else None) for each in scores]
        with transaction(self.db):
            self.db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
            self.db.executemany("INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?)", arrivals)

    def arrival(self, name: str, removal: Score) -> Arrival | None:
        """The first of the scored commits that added `name`, before it was removed."""
        query = "SELECT * FROM arrivals WHERE name = ? AND time <= ? AND id != ? ORDER BY time, id LIMIT 1"
        row = self.db.execute(query, (name, removal.time, removal.commit)).fetchone()
        return Arrival(*row) if row else None
