"""The local copy's tables, and what a sync writes to them. If it is lost, the next sync rebuilds it."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from historian.git.repository import Repository
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.team_format import TeamRow, decode
from historian.protocols.text import words
from historian.search.teammates import NOT_OURS
from historian.storage.database import Database
from historian.storage.files import locked
from historian.storage.schemas import TEAM
from historian.team.membership import Unavailable

T = TypeVar("T")

WITHDRAWN = "withdrawn"
WAIT_SECONDS = 120
_INDEX_BATCH = 1000


def exclusively(repository: Repository, wait: float = WAIT_SECONDS) -> ExitStack:
    held = ExitStack()
    try:
        held.enter_context(locked(repository.state_dir / "team.lock", wait))
    except HistorianError:
        raise Unavailable("Another sync of this repository is still running.") from None
    return held


def with_replica(repository: Repository, work: Callable[["Replica"], T], wait: float = WAIT_SECONDS) -> T:
    """Do `work` as the copy's only writer. A damaged copy is thrown away, and the work done on a new one."""
    with exclusively(repository, wait), closing(Replica(repository.state_dir)) as replica:
        try:
            return work(replica)
        except sqlite3.DatabaseError as error:
            if not replica.db.recover(error):
                raise
        return work(replica)


def sent_state(change: TeamRow) -> str:
    """A revision is sent again only when this has changed."""
    return WITHDRAWN if change.body is None else change.commit or "pending"


class Progress(NamedTuple):
    repository: str = ""  # the name that this clone last synced under
    token: str = ""  # tells whether the store is still the same one
    problem: str = ""
    told: str = ""  # the last problem that the user heard of
    pushed: int = 0  # a cursor in this clone's history
    pulled: int = 0  # a cursor in the store's rows
    searchable: int = 0  # how far the pulled rows have been indexed
    unscrubbed: bool = False  # the words of a deleted row are still in the file
    synced: int = 0  # times, in seconds
    failed: int = 0
    failures: int = 0  # in a row


class Replica:
    def __init__(self, state_dir: Path | None) -> None:
        """With no folder, it is blank and keeps nothing."""
        self.db = Database(state_dir, TEAM)

    def close(self) -> None:
        self.db.close()

    @property
    def progress(self) -> Progress:
        return Progress(*self.db.execute("SELECT * FROM progress").fetchone())

    def set_progress(self, **columns: object) -> None:
        self.db.set_columns("progress", columns)

    def note_failure(self, error: HistorianError) -> None:
        self.set_progress(failed=int(time.time()), failures=self.progress.failures + 1, problem=str(error))

    def sent(self, key: str) -> dict[str, str]:
        """The `sent_state` that the store last got, by revision."""
        return dict(self.db.execute("SELECT revision, standing FROM sent WHERE key = ?", (key,)))

    def sent_keys(self) -> list[str]:
        return [key for (key,) in self.db.execute("SELECT DISTINCT key FROM sent")]

    def mark_sending(self, changes: Iterable[TeamRow]) -> None:
        """Call before a push: if its answer is lost, a later drop must still withdraw what it stored."""
        rows = [(each.key, each.revision) for each in changes]
        with self.db.transaction():
            self.db.executemany("INSERT OR REPLACE INTO sent VALUES (?, ?, '')", rows)

    def mark_sent(self, changes: Iterable[TeamRow], token: str) -> None:
        rows = [(each.key, each.revision, sent_state(each)) for each in changes]
        with self.db.transaction():
            self.db.executemany("INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", rows)
            self.set_progress(token=token)

    def start_over(self) -> None:
        """For another store, or one restored from a backup: everything is sent and fetched again."""
        with self.db.transaction():
            self.db.execute("UPDATE sent SET standing = ''")
            for table in ("revisions", "words"):
                self.db.execute(f"DELETE FROM {table}")
            self.set_progress(**Progress()._asdict())

    def receive(self, rows: Sequence[Any]) -> None:
        """Store some of the team's rows, and move the cursor past them in the same transaction."""
        with self.db.transaction():
            self.db.executemany("INSERT OR REPLACE INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            for _, repository, key, revision, *_ in [row for row in rows if row[-1] is None]:
                self.set_progress(unscrubbed=True)
                if not revision:
                    self.erase(key, repository)
            self.set_progress(pulled=rows[-1][0])

    def count_foreign(self, after: int) -> int:
        """How many of the rows after a cursor were not sent by this clone."""
        query = f"SELECT count(*) FROM revisions r WHERE seq > ? AND {NOT_OURS}"
        return int(self.db.execute(query, (after,)).fetchone()[0])

    def erase(self, key: str, repository: str | None = None) -> None:
        """Delete a forgotten entry, under one name or all. Its words stay in the index until `scrub`."""
        query = "DELETE FROM revisions WHERE key = ? AND repository = coalesce(?, repository)"
        with self.db.transaction():
            if self.db.execute(query, (key, repository)).rowcount:
                self.set_progress(unscrubbed=True)

    def scrub(self) -> None:
        if self.progress.unscrubbed:
            with self.db.transaction():
                self.db.execute("DELETE FROM words WHERE rowid NOT IN (SELECT seq FROM revisions)")
                self.db.execute("INSERT INTO words (words) VALUES ('optimize')")
                self.set_progress(unscrubbed=False)
            self.db.erase_deleted()

    def index(self) -> None:
        """Make what has arrived searchable. It is done apart from the pull, with the connection closed."""
        query = f"SELECT seq, body FROM revisions WHERE seq > ? ORDER BY seq LIMIT {_INDEX_BATCH}"
        while self.progress.searchable < self.progress.pulled:
            with self.db.transaction():
                rows = self.db.execute(query, (self.progress.searchable,)).fetchall()
                texts = [(seq, *_texts(entry)) for seq, body in rows if body and (entry := decode(body))]
                self.db.executemany("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", texts)
                self.set_progress(searchable=rows[-1][0] if rows else self.progress.pulled)
        self.scrub()


def _texts(entry: Entry) -> tuple[str, str]:
    parts = [entry.id, *entry.texts(), entry.waiting_on, *entry.tags, *entry.files]
    parts += [note.heading for note in entry.notes]
    return words.searchable(entry.title), words.searchable(" ".join(filter(None, parts)))
