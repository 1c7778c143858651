"""Each commit's score, kept so that an interrupted run goes on where it stopped. It is only a cache."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from historian.mining.signals import confidence
from historian.storage.database import AMONG, Database, among
from historian.storage.schemas import CACHE

RULES = 2  # raise it when the signals, the priority or redaction change, and every commit is scored again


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
        self.db = Database(state_dir, CACHE)

    def known(self, ids: Sequence[str]) -> dict[str, Score | None]:
        """Those that have been scored. None stands for a commit on which no signal fired."""
        query = f"SELECT id, body FROM scores WHERE rules = ? AND id {AMONG}"
        rows = self.db.execute(query, (RULES, among(ids)))
        return {id_: Score(*json.loads(body)) if body else None for id_, body in rows}

    def add(self, scores: Iterable[Score], arrivals: Iterable[Arrival]) -> None:
        rows = [(each.commit, RULES, json.dumps(each) if each.signals else None) for each in scores]
        with self.db.transaction():
            self.db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
            self.db.executemany("INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?)", arrivals)

    def arrival(self, name: str, removal: Score) -> Arrival | None:
        """The first of the scored commits that added `name`, before it was removed."""
        query = "SELECT * FROM arrivals WHERE name = ? AND time <= ? AND id != ? ORDER BY time, id LIMIT 1"
        row = self.db.execute(query, (name, removal.time, removal.commit)).fetchone()
        return Arrival(*row) if row else None
