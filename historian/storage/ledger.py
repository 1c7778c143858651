"""Every revision made in this clone, who owns it, and whether a commit holds it yet.

Whatever goes in or comes out is clean: without secrets, invisible characters or this machine's paths.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.protocols.entry import Entry
from historian.storage.database import Database
from historian.storage.drafts import Drafts
from historian.storage.git_state import GitState
from historian.storage.reviews import Reviews
from historian.storage.schemas import LEDGER

State = Literal["pending", "committed", "dropped"]

# A folder of marks that tell git's shell hooks that nothing is pending. Every change removes it.
NOTHING_PENDING = "nothing-pending"

# Ends the JSON of a revision that was cleaned when it was stored. Any other is cleaned as it is read, so
# raise the number when redaction learns more.
_CLEANED = ',"cleaned":1}'


class Owner(NamedTuple):
    """Where a revision was made, and so which commit it should go with."""

    worktree: str = ""
    branch: str = ""
    session: str = ""
    turn: str = ""  # that made this revision; an entry's own `turn` is the one that gave it its status
    past: bool = False  # it was found in an old session or commit, and goes with no commit of other work

    @classmethod
    def here(cls, repository: Repository, session: str = "", turn: str = "") -> "Owner":
        return cls(repository.worktree, repository.branch, session, turn)


class Stored(NamedTuple):
    entry: Entry
    state: State
    commit: str | None
    owner: Owner
    change: int  # rises with every write, so readers can ask what is new


class Ledger:
    """`drafts`, `reviews` and `seen` are other tables in the same database."""

    def __init__(self, state_dir: Path, paths: LocalPaths | None = None) -> None:
        self.paths = paths or LocalPaths()
        self.db = Database(state_dir, LEDGER)
        self.drafts = Drafts(self.db)
        self.reviews = Reviews(self.db)
        self.seen = GitState(self.db)
        self._marks = state_dir / NOTHING_PENDING

    def transaction(self) -> AbstractContextManager[None]:
        return self.db.transaction()

    def add(self, entry: Entry, owner: Owner, exported_from: str | None = None) -> None:
        """Store a pending revision, unless it is here already. Only `historian.entries` calls this."""
        source, entry = entry.source, self.paths.clean_entry(entry)
        local = "" if source == entry.source or not entry.turn else f',"transcript":{json.dumps(source)}'
        body = entry.model_dump_json().removesuffix("}") + local + _CLEANED
        names = (entry.revision, entry.key, entry.id, entry.parent)
        with self.transaction():
            self.db.execute(
                "INSERT OR IGNORE INTO revisions"
                " VALUES (?, ?, ?, ?, ?, 'pending', NULL, ?, ?, ?, ?, ?, ?, ?)",
                (*names, body, *owner[:3], self._next_change(), exported_from, *owner[3:]),
            )
            self._raise_number(entry.area, int(entry.id.rpartition("-")[2]))

    def next_id(self, area: str, highest_elsewhere: int) -> str:
        """An id that this clone has never given out, even to an entry since deleted."""
        with self.transaction():
            row = self.db.execute("SELECT highest FROM numbers WHERE area = ?", (area,)).fetchone()
            number = max(row[0] if row else 0, highest_elsewhere) + 1
            self._raise_number(area, number)
        return f"{area}-{number:03}"

    def pending(self) -> list[Stored]:
        """Each entry's newest pending revision per work tree and branch, in the order of first writing."""
        newest: dict[tuple[str, str, str], Stored] = {}
        for stored in self._select("state = 'pending'"):
            place = (stored.entry.key, stored.owner.worktree, stored.owner.branch)
            if place not in newest or newest[place].entry.order < stored.entry.order:
                newest[place] = stored
        return list(newest.values())

    def pending_names(self) -> set[str]:
        """Of every pending revision."""
        return set(self.db.column("SELECT revision FROM revisions WHERE state = 'pending'"))

    def pending_keys(self, session: str) -> list[str]:
        """Of the entries with a pending revision that a session made, or that is about one of its turns."""
        return self.db.column(
            "SELECT DISTINCT key FROM revisions WHERE state = 'pending'"
            " AND (session = ?1 OR json_extract(body, '$.session') = ?1) ORDER BY rowid",
            session,
        )

    def session_keys(self, session: str, limit: int) -> list[str]:
        """Of the entries that a session revised last, pending or not."""
        return self.db.column(
            "SELECT key FROM revisions WHERE session = ? AND session != ''"
            " GROUP BY key ORDER BY max(rowid) DESC LIMIT ?",
            session,
            limit,
        )

    def past_keys(self) -> set[str]:
        """Of the pending entries about the past, unless a running session has worked on them too."""
        return set(
            self.db.column(
                "SELECT key FROM revisions WHERE state = 'pending' GROUP BY key HAVING max(past) AND NOT"
                " max(NOT past AND session != '' AND json_extract(body, '$.author') != 'user')"
            )
        )

    def pending_sessions(self, limit: int) -> list[str]:
        """Those that last made a revision which is still pending."""
        return self.db.column(
            "SELECT session FROM revisions WHERE state = 'pending' AND session != ''"
            " GROUP BY session ORDER BY max(rowid) DESC LIMIT ?",
            limit,
        )

    def get(self, revision: str) -> Stored | None:
        return next(iter(self._select("revision = ?", revision)), None)

    def revisions(self, key: str) -> list[Stored]:
        return self._select("key = ?", key)

    def transcripts(self, session: str) -> list[str]:
        """Where a session was imported from. An entry's own `source` may be only the file's name."""
        rows = self.db.execute(
            "SELECT DISTINCT coalesce(json_extract(body, '$.transcript'), json_extract(body, '$.source'))"
            " FROM revisions WHERE json_extract(body, '$.session') = ?",
            (session,),
        )
        return [path for (path,) in rows if path]

    def exported_from(self, revision: str) -> str | None:
        """The commit that held an imported revision in the repository that exported it."""
        return next(
            iter(self.db.column("SELECT exported_from FROM revisions WHERE revision = ?", revision)), None
        )

    def last_change(self) -> int:
        return int(self.db.column("SELECT last_change FROM progress")[0])

    def changed_since(self, change: int) -> list[Stored]:
        return self._select("change > ?", change)

    def set_state(self, revisions: Iterable[str], state: State, commit: str | None = None) -> None:
        with self.transaction():
            change = self._next_change()
            self.db.executemany(
                "UPDATE revisions SET state = ?, commit_id = ?, change = ? WHERE revision = ?",
                [(state, commit, change, revision) for revision in revisions],
            )

    def move(self, revisions: Iterable[str], worktree: str, branch: str) -> None:
        """Give revisions to another work tree or branch."""
        with self.transaction():
            change = self._next_change()
            self.db.executemany(
                "UPDATE revisions SET worktree = ?, branch = ?, change = ? WHERE revision = ?",
                [(worktree, branch, change, revision) for revision in revisions],
            )

    def committed_branches(self) -> list[str]:
        return self.db.column("SELECT DISTINCT branch FROM revisions WHERE state = 'committed'")

    def committed_on(self, branch: str) -> list[Stored]:
        return self._select("state = 'committed' AND branch = ?", branch)

    def drop(self, key: str) -> None:
        """Take an entry's pending revisions out of the log. They stay in its audit trail."""
        self.set_state([s.entry.revision for s in self.revisions(key) if s.state == "pending"], "dropped")

    def dropped(self) -> list[Entry]:
        """The entries whose newest revision was dropped."""
        keys = dict.fromkeys(stored.entry.key for stored in self._select("state = 'dropped'"))
        newest = (max(self.revisions(key), key=lambda stored: stored.entry.order) for key in keys)
        return [stored.entry for stored in newest if stored.state == "dropped"]

    def forget(self, key: str) -> None:
        """Delete an entry for good, and leave no trace of its words in the file."""
        self.discard(key)
        self.db.erase_deleted()

    def discard(self, key: str) -> None:
        """Delete an entry. Its key stays, so that undoing its commit does not bring it back."""
        with self.transaction():
            self.reviews.forget(key)
            self.db.execute("DELETE FROM revisions WHERE key = ?", (key,))
            self.db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (key,))
            self._next_change()

    def erase_earlier(self, entry: Entry) -> None:
        """Delete the entry's other revisions for good."""
        self.db.execute("DELETE FROM revisions WHERE key = ? AND revision != ?", (entry.key, entry.revision))

    def forgotten(self) -> list[str]:
        return self.db.column("SELECT key FROM forgotten")

    def is_forgotten(self, key: str) -> bool:
        return bool(self.db.column("SELECT 1 FROM forgotten WHERE key = ?", key))

    def _next_change(self) -> int:
        shutil.rmtree(self._marks, ignore_errors=True)
        self.db.execute("UPDATE progress SET last_change = last_change + 1")
        return self.last_change()

    def _raise_number(self, area: str, number: int) -> None:
        self.db.execute(
            "INSERT INTO numbers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET highest = max(highest, ?2)",
            (area, number),
        )

    def _select(self, condition: str, *values: Any) -> list[Stored]:
        columns = "body, state, commit_id, worktree, branch, session, turn, past, change"
        rows = self.db.execute(f"SELECT {columns} FROM revisions WHERE {condition} ORDER BY rowid", values)
        return [
            Stored(self._entry(body), state, commit, Owner(*owner), change)
            for body, state, commit, *owner, change in rows
        ]

    def _entry(self, body: str) -> Entry:
        entry = Entry.model_validate_json(body)
        if body.endswith(_CLEANED) or (cleaned := self.paths.clean_entry(entry)) is entry:
            return entry
        return Entry.model_validate_json(cleaned.model_dump_json())  # as if it had been stored clean


def personal_dir() -> Path:
    data_home = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data_home if data_home.is_absolute() else Path.home() / ".local/share") / "historian"


def personal_ledger() -> Ledger:
    """The decisions that a user keeps for all their repositories, and never commits."""
    personal_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    return Ledger(personal_dir())
