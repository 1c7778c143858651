"""The local copy's tables, and what a sync writes to them. The store and this clone can make it all again."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypeVar

from historian.git.repository import Repository
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.team_format import TeamRow, decode
from historian.protocols.text import words
from historian.storage.database import connect, is_damage, transaction
from historian.storage.files import locked
from historian.team.membership import Unavailable, team_file

T = TypeVar("T")

MIGRATIONS = [
    f"""
    CREATE TABLE revisions (
        seq INTEGER PRIMARY KEY, repository, key, revision, precedence, author, commit_id, body
    );
    CREATE UNIQUE INDEX revisions_by_key ON revisions (key, repository, revision);
    CREATE VIRTUAL TABLE words USING fts5(title, body, tokenize='{words.TOKENIZER}');
    CREATE TABLE sent (key, revision, standing, PRIMARY KEY (key, revision)) WITHOUT ROWID;
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """
]
NOT_OURS = "NOT EXISTS (SELECT 1 FROM sent WHERE sent.key = r.key AND sent.revision = r.revision)"
WITHDRAWN = "withdrawn"
WAIT_SECONDS = 120
_INDEX_BATCH = 1000


def replica_path(repository: Repository) -> Path:
    return team_file(repository, "team.db")


def delete(repository: Repository) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{replica_path(repository)}{ending}").unlink(missing_ok=True)


def exclusively(repository: Repository, wait: float = WAIT_SECONDS) -> ExitStack:
    held = ExitStack()
    try:
        held.enter_context(locked(repository.state_dir / "team.lock", wait))
    except HistorianError:
        raise Unavailable("Another sync of this repository is still running.") from None
    return held


def with_replica(repository: Repository, work: Callable[["Replica"], T], wait: float = WAIT_SECONDS) -> T:
    """Do `work` as the copy's only writer. A damaged copy is thrown away, and the work done on a new one."""

    def attempt() -> T:
        with closing(Replica(replica_path(repository))) as replica:
            return work(replica)

    with exclusively(repository, wait):
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        delete(repository)
        return attempt()


def standing(change: TeamRow) -> str:
    """All that can differ between two sendings of one revision."""
    return WITHDRAWN if change.body is None else change.commit or "pending"


class Replica:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            # Large pages halve the time of a first pull. Their size can be set only before the first write.
            with closing(sqlite3.connect(path)) as new:
                new.executescript("PRAGMA page_size = 16384; VACUUM")
        self.db = connect(path, MIGRATIONS)
        self.db.execute("PRAGMA cache_size = -32000")

    def close(self) -> None:
        self.db.close()

    def note(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else ""

    def number(self, name: str) -> int:
        return int(self.note(name) or 0)

    def set_notes(self, **values: object) -> None:
        rows = [(name, str(value)) for name, value in values.items()]
        with transaction(self.db):
            self.db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def note_failure(self, error: HistorianError) -> None:
        self.set_notes(failed=int(time.time()), failures=self.number("failures") + 1, problem=error)

    def sent(self, key: str) -> dict[str, str]:
        """The standing that the store was last told of, by revision."""
        return dict(self.db.execute("SELECT revision, standing FROM sent WHERE key = ?", (key,)))

    def sent_keys(self) -> list[str]:
        return [key for (key,) in self.db.execute("SELECT DISTINCT key FROM sent")]

    def mark_sending(self, changes: Iterable[TeamRow]) -> None:
        """The store may get these although its answer is lost, and a drop must then still withdraw them."""
        rows = [(each.key, each.revision) for each in changes]
        with transaction(self.db):
            self.db.executemany("INSERT OR REPLACE INTO sent VALUES (?, ?, '')", rows)

    def mark_sent(self, changes: Iterable[TeamRow], token: str) -> None:
        rows = [(each.key, each.revision, standing(each)) for each in changes]
        with transaction(self.db):
            self.db.executemany("INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", rows)
            self.set_notes(token=token)

    def start_over(self) -> None:
        """For another store, or one restored from a backup: everything is sent and fetched again."""
        with transaction(self.db):
            self.db.execute("UPDATE sent SET standing = ''")
            for table in ("revisions", "words", "notes"):
                self.db.execute(f"DELETE FROM {table}")

    def receive(self, rows: Sequence[Any]) -> None:
        """Store some of the team's rows, and move the cursor past it in the same transaction."""
        with transaction(self.db):
            self.db.executemany("INSERT OR REPLACE INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            for _, repository, key, revision, *_ in [row for row in rows if row[-1] is None]:
                self.set_notes(unscrubbed=1)
                if not revision:
                    self.erase(key, repository)
            self.set_notes(pulled=rows[-1][0])

    def count_foreign(self, after: int) -> int:
        """How many of the rows after a cursor are not this clone's own, coming back."""
        query = f"SELECT count(*) FROM revisions r WHERE seq > ? AND {NOT_OURS}"
        return int(self.db.execute(query, (after,)).fetchone()[0])

    def erase(self, key: str, repository: str | None = None) -> None:
        """Delete a forgotten entry, under one name or all. Its words stay in the index until `scrub`."""
        query = "DELETE FROM revisions WHERE key = ? AND repository = coalesce(?, repository)"
        with transaction(self.db):
            if self.db.execute(query, (key, repository)).rowcount:
                self.set_notes(unscrubbed=1)

    def scrub(self) -> None:
        if self.note("unscrubbed"):
            with transaction(self.db):
                self.db.execute("DELETE FROM words WHERE rowid NOT IN (SELECT seq FROM revisions)")
                self.db.execute("INSERT INTO words (words) VALUES ('optimize')")
                self.set_notes(unscrubbed="")
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def index(self) -> None:
        """Make what has arrived searchable. It is done apart from the pull, with the connection closed."""
        query = f"SELECT seq, body FROM revisions WHERE seq > ? ORDER BY seq LIMIT {_INDEX_BATCH}"
        while self.number("indexed") < self.number("pulled"):
            with transaction(self.db):
                rows = self.db.execute(query, (self.number("indexed"),)).fetchall()
                texts = [(seq, *_texts(entry)) for seq, body in rows if body and (entry := decode(body))]
                self.db.executemany("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", texts)
                self.set_notes(indexed=rows[-1][0] if rows else self.number("pulled"))
        self.scrub()


def _texts(entry: Entry) -> tuple[str, str]:
    parts = [
        *(entry.id, entry.question, entry.context, entry.decided, entry.why, entry.went_wrong),
        *(entry.revised_approach, entry.lessons, entry.current_thinking, entry.waiting_on),
        *(*entry.open_questions, *entry.constraints, *entry.tags, *entry.files),
        *(
            text
            for each in (*entry.alternatives, *entry.options, *entry.notes)
            for text in vars(each).values()
        ),
    ]
    return words.searchable(entry.title), words.searchable(" ".join(filter(None, parts)))
