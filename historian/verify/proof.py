"""What the code says of each decision. It is derived from git, so this store is only a cache."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from historian.git.commits import shallow_boundary
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import Line, Model
from historian.storage.database import open_cache, transaction
from historian.verify.promotion import verdict_of
from historian.workspace import Workspace

FILE = "proofs.db"
_MIGRATIONS = [
    """
    CREATE TABLE proofs (
        worktree TEXT NOT NULL, key TEXT NOT NULL, claim TEXT NOT NULL, questioned INTEGER NOT NULL,
        lasting INTEGER NOT NULL, body TEXT NOT NULL, watched TEXT NOT NULL, PRIMARY KEY (worktree, key)
    );
    CREATE TABLE due (worktree TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (worktree, key));
    CREATE TABLE positions (worktree TEXT PRIMARY KEY, head TEXT, cursor INTEGER, edge TEXT);
    """
]
_CLAIM = {"status", "title", "decided", "revised_approach", "alternatives", "constraints", "files"}


class Evidence(Model):
    kind: Literal["diff", "tests", "review"]
    text: Line
    commit: str = ""


class Proof(Model):
    state: Literal["proven", "candidate", "deviation", "unverified"]
    reason: Line = ""  # why it is not proven
    evidence: tuple[Evidence, ...] = ()
    stale: Line = ""  # how its code has gone, if it has
    finding: Line = ""  # names the deviation or the loss, for an entry's `despite`

    @property
    def holds(self) -> bool:
        return self.state == "proven" and not self.stale

    @property
    def mark(self) -> str:
        return "[DEVIATION]" if self.state == "deviation" else "stale" if self.stale else self.state

    @property
    def summary(self) -> str:
        return self.stale or self.reason or "; ".join(each.text for each in self.evidence)

    def as_json(self) -> dict[str, Any]:
        evidence = [each.model_dump() for each in self.evidence]
        return {"state": self.state, "reason": self.reason, "stale": self.stale or None, "evidence": evidence}


class Position(NamedTuple):
    """How far a work tree's proofs have been kept up."""

    head: str = ""
    cursor: int = 0  # among the history's changes
    edge: str = ""  # where a shallow clone is cut off


class Proofs:
    """One work tree's, since each has its own HEAD."""

    def __init__(self, ws: Workspace) -> None:
        self._here = ws.repository.worktree
        self.db = open_cache(ws.repository.state_dir / FILE, _MIGRATIONS)

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self.db)

    def get(self, entry: Entry) -> Proof | None:
        """None if the entry has changed its claim since."""
        query = "SELECT claim, body FROM proofs WHERE worktree = ? AND key = ?"
        row = self.db.execute(query, (self._here, entry.key)).fetchone()
        return Proof.model_validate_json(row[1]) if row and row[0] == _claim(entry) else None

    def put(self, entry: Entry, proof: Proof, watched: Collection[str]) -> None:
        """`watched` are the paths in which a change could alter the proof."""
        flags = (bool(proof.finding), proof.holds and verdict_of(entry).promoted)
        values = (entry.key, _claim(entry), *flags, proof.model_dump_json(), json.dumps(sorted(watched)))
        with self.transaction():
            self.remove(entry.key)
            self.db.execute("INSERT INTO proofs VALUES (?, ?, ?, ?, ?, ?, ?)", (self._here, *values))

    def remove(self, key: str) -> None:
        self.db.execute("DELETE FROM proofs WHERE worktree = ? AND key = ?", (self._here, key))
        self.db.execute("DELETE FROM due WHERE worktree = ? AND key = ?", (self._here, key))

    def questioned(self) -> list[str]:
        """The keys of entries that the code deviates from or has lost."""
        query = "SELECT key FROM proofs WHERE worktree = ? AND questioned"
        return [key for (key,) in self.db.execute(query, (self._here,))]

    def lasting(self) -> list[str]:
        """The keys of entries that are both proven and promoted."""
        query = "SELECT key FROM proofs WHERE worktree = ? AND lasting"
        return [key for (key,) in self.db.execute(query, (self._here,))]

    def watched(self) -> dict[str, list[str]]:
        rows = self.db.execute("SELECT key, watched FROM proofs WHERE worktree = ?", (self._here,))
        return {key: json.loads(paths) for key, paths in rows}

    def due(self) -> list[str]:
        """The keys to check again, the latest first."""
        query = "SELECT key FROM due WHERE worktree = ? ORDER BY rowid DESC"
        return [key for (key,) in self.db.execute(query, (self._here,))]

    def position(self) -> Position:
        query = "SELECT head, cursor, edge FROM positions WHERE worktree = ?"
        return Position(*self.db.execute(query, (self._here,)).fetchone() or ())

    def advance(self, position: Position, due: Iterable[str]) -> None:
        with self.transaction():
            self.db.executemany(
                "INSERT OR REPLACE INTO due VALUES (?, ?)", [(self._here, key) for key in due]
            )
            self.db.execute("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)", (self._here, *position))


_opened: WeakKeyDictionary[Workspace, Proofs] = WeakKeyDictionary()


def proofs(ws: Workspace) -> Proofs:
    if ws not in _opened:
        _opened[ws] = Proofs(ws)
    return _opened[ws]


def position_now(ws: Workspace, before: Position) -> tuple[Position, list[str]]:
    """Also the keys of the entries that have changed since `before`."""
    cursor, keys = ws.history.changes(before.cursor)
    return Position(ws.repository.head(), cursor, " ".join(sorted(shallow_boundary(ws.repository)))), keys


def proof_of(ws: Workspace, record: Record) -> Proof | None:
    """The last check of an entry, if there has been one. It runs no git, and never fails."""
    if record.state in ("pending", "committed"):
        with suppress(sqlite3.Error, OSError, HistorianError):
            return proofs(ws).get(record.entry)
    return None


def _claim(entry: Entry) -> str:
    said = entry.model_dump_json(include={*_CLAIM, "describes", "despite", "retired", "replaced_by"})
    return hashlib.sha256(said.encode()).hexdigest()[:16]
