"""Whether the code follows each decision, as last checked. Reading this runs no git, so hooks may."""

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from historian.git.commits import shallow_boundary
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import Line, Model, shorten
from historian.search.history import History
from historian.storage.database import Database
from historian.storage.ledger import Ledger
from historian.storage.schemas import CACHE
from historian.verify.promotion import verdict_of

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
    """The proofs of one work tree. Each has its own, because each has its own HEAD."""

    def __init__(self, repository: Repository) -> None:
        self._worktree = repository.worktree
        self._db = Database(repository.state_dir, CACHE)

    @property
    def db(self) -> Database:
        return self._db.reopen_if_replaced()

    def of(self, record: Record) -> Proof | None:
        """The last check of an entry, if there has been one. It runs no git, and never fails."""
        if record.state in ("pending", "committed") and not record.reverted_by:
            with suppress(sqlite3.Error, OSError, HistorianError):
                return self.get(record.entry)
        return None

    def get(self, entry: Entry) -> Proof | None:
        """None if the entry has changed its claim since."""
        query = "SELECT claim, body FROM proofs WHERE worktree = ? AND key = ?"
        row = self.db.execute(query, (self._worktree, entry.key)).fetchone()
        return Proof.model_validate_json(row[1]) if row and row[0] == _claim(entry) else None

    def put(self, entry: Entry, proof: Proof, watched: Collection[str]) -> None:
        """`watched` are the paths in which a change could alter the proof."""
        flags = (bool(proof.finding), proof.holds and verdict_of(entry).promoted)
        values = (entry.key, _claim(entry), *flags, proof.model_dump_json(), json.dumps(sorted(watched)))
        with self.db.transaction():
            self.remove(entry.key)
            self.db.execute("INSERT INTO proofs VALUES (?, ?, ?, ?, ?, ?, ?)", (self._worktree, *values))

    def remove(self, key: str) -> None:
        self.db.execute("DELETE FROM proofs WHERE worktree = ? AND key = ?", (self._worktree, key))
        self.db.execute("DELETE FROM due_proofs WHERE worktree = ? AND key = ?", (self._worktree, key))

    def questioned(self) -> list[str]:
        """The keys of entries that the code deviates from or has lost."""
        return self.db.column("SELECT key FROM proofs WHERE worktree = ? AND questioned", self._worktree)

    def lasting(self) -> list[str]:
        """The keys of entries that are both proven and promoted."""
        return self.db.column("SELECT key FROM proofs WHERE worktree = ? AND lasting", self._worktree)

    def watched(self) -> dict[str, list[str]]:
        rows = self.db.execute("SELECT key, watched FROM proofs WHERE worktree = ?", (self._worktree,))
        return {key: json.loads(paths) for key, paths in rows}

    def due(self) -> list[str]:
        """The keys to check again, the latest first."""
        query = "SELECT key FROM due_proofs WHERE worktree = ? ORDER BY rowid DESC"
        return self.db.column(query, self._worktree)

    def position(self) -> Position:
        query = "SELECT head, cursor, edge FROM proof_progress WHERE worktree = ?"
        return Position(*self.db.execute(query, (self._worktree,)).fetchone() or ())

    def advance(self, position: Position, due: Iterable[str]) -> None:
        db, here = self.db, self._worktree
        with db.transaction():
            db.executemany("INSERT OR REPLACE INTO due_proofs VALUES (?, ?)", [(here, key) for key in due])
            db.execute("INSERT OR REPLACE INTO proof_progress VALUES (?, ?, ?, ?)", (here, *position))


def is_tied_to_commit(entry: Entry) -> bool:
    """Whether it was mined from a commit, or the user tied the two."""
    return bool(entry.describes) and entry.origin in ("review", "commit")


def position_now(repository: Repository, history: History, before: Position) -> tuple[Position, list[str]]:
    """Also the keys of the entries that have changed since `before`."""
    cursor, keys = history.changes(before.cursor)
    return Position(repository.head(), cursor, " ".join(sorted(shallow_boundary(repository)))), keys


def _claim(entry: Entry) -> str:
    said = entry.model_dump_json(include={*_CLAIM, "describes", "despite", "retired", "replaced_by"})
    return hashlib.sha256(said.encode()).hexdigest()[:16]


class Questioned(NamedTuple):
    """A decision that the code has gone against, or has lost."""

    record: Record
    proof: Proof


def rank_bonus(proofs: Proofs, record: Record) -> float:
    """From -1 to 3: a point each for promoted, proven, and recorded or confirmed by the user."""
    entry, proof = record.entry, proofs.of(record)
    by_code = 0 if not proof else -1 if proof.finding else proof.holds
    return verdict_of(entry).promoted + by_code + entry.confirmed


def caveat(proofs: Proofs, record: Record) -> tuple[str, str] | None:
    """`Stale` or `[DEVIATION]`, with the evidence. That holds text from the repository, so quote it."""
    proof = proofs.of(record)
    if not (proof and proof.finding):
        return None
    return "Stale" if proof.stale else proof.mark, proof.summary


def questioned_entries(history: History, proofs: Proofs) -> list[Questioned]:
    records = sorted(history.by_keys(proofs.questioned()), key=lambda record: record.entry.order)
    return [
        Questioned(record, proof) for record in records if record.applies and (proof := proofs.of(record))
    ]


def take_notice(ledger: Ledger, history: History, proofs: Proofs) -> str:
    """Asks the user about one deviation, once. Stale decisions only wait in `review`."""
    with suppress(sqlite3.Error, OSError, HistorianError):
        for record, proof in questioned_entries(history, proofs):
            entry = record.entry
            query, asked = "INSERT OR IGNORE INTO asked_deviations VALUES (?, ?)", (entry.key, proof.finding)
            if proof.state == "deviation" and ledger.db.execute(query, asked).rowcount:
                return (
                    f"Historian: [DEVIATION] {entry.id} “{shorten(entry.title, 70)}”: {proof.reason}. "
                    f"Does the decision still stand? `historian review {entry.id}` takes your answer."
                )
    return ""
