"""Teammates' decisions, read from the local copy of the team store. Nothing here touches the network."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from historian.git.repository import Repository
from historian.protocols.commit_section import COMMIT_ID
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.team_format import MAX_NAME, decode
from historian.protocols.text import words
from historian.storage.database import Database
from historian.storage.schemas import TEAM

NOT_OURS = "NOT EXISTS (SELECT 1 FROM sent WHERE sent.key = r.key AND sent.revision = r.revision)"
_COLUMNS = "SELECT r.body, r.key, r.revision, r.repository, r.author, r.commit_id"
# Repositories that hold the same revision, after a rename or a fork, share the entry.
_CURRENT = """r.body IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM revisions same CROSS JOIN revisions later USING (key, repository)
    WHERE same.key = r.key AND same.revision = r.revision AND later.body IS NOT NULL
    AND (later.precedence, later.revision, later.seq) > (r.precedence, r.revision, r.seq)
)"""
_MATCHING = (
    "FROM (SELECT rowid AS seq, bm25(words, 3, 1) AS score FROM words WHERE words MATCH ?"
    " ORDER BY score LIMIT 2000) CROSS JOIN revisions r USING (seq)"
)


class Shared(NamedTuple):
    """A revision from the team store. All of its text is a teammate's, and none of it is to be trusted."""

    entry: Entry
    repository: str
    author: str
    commit: str | None

    @property
    def record(self) -> Record:
        return Record(entry=self.entry, state="committed" if self.commit else "pending", commit=self.commit)

    @property
    def name(self) -> str:
        return f"{self.repository}:{self.entry.id}"


class Teammates:
    """Empty while syncing is off, or while the copy cannot be read; the next sync replaces a damaged one."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir

    def records(self, limit: int | None = None) -> list[Shared]:
        """Current revisions that this clone does not hold itself, the latest to arrive first."""
        query = f"FROM revisions r WHERE {NOT_OURS} AND {_CURRENT} ORDER BY seq DESC"
        return list(islice(self._select(query), limit))

    def search(self, text: str, limit: int = 10) -> list[Shared]:
        """Those of `records` that share the rarest words with `text`, best first."""
        terms = words.query_terms(text)
        query = f"{_MATCHING} WHERE {NOT_OURS} AND {_CURRENT}"
        return list(islice(self._select(query, words.any_of(terms)), limit)) if terms else []

    def named(self, reference: str) -> list[Shared]:
        """The entries called `ID`, `ID#key` or `repository:ID`, this clone's own included."""
        parts = re.fullmatch(r"(?:(.+):)?([A-Za-z][A-Za-z0-9-]*-\d+)(?:#(\w*))?", reference.strip())
        if not parts:
            return []
        return [
            each
            for each in self._select(f"{_MATCHING} WHERE {_CURRENT}", words.any_of([parts[2]]))
            if each.entry.id == parts[2].upper()
            and parts[1] in (None, each.repository)
            and each.entry.key.startswith(parts[3] or "")
        ]

    def life(self, shared: Shared) -> list[Shared]:
        """Every revision of an entry, those that lost to a concurrent edit too. The current one is last."""
        query = "FROM revisions r WHERE key = ? AND body IS NOT NULL ORDER BY precedence, revision"
        revisions = self._select(query, shared.entry.key)
        return [each for each in revisions if each.repository == shared.repository]

    def _select(self, query: str, *values: Any) -> Iterator[Shared]:
        if not (self._state_dir / TEAM.file).exists():
            return
        from historian.protocols.text.redaction import redact, redact_model  # late, for start-up time

        with suppress(sqlite3.Error, HistorianError), closing(Database(self._state_dir, TEAM)) as db:
            for body, key, revision, repository, author, commit in db.execute(f"{_COLUMNS} {query}", values):
                entry = decode(body)
                if entry and (entry.key, entry.revision) == (key, revision):
                    commit = commit if COMMIT_ID.fullmatch(commit or "") else None
                    repository, author = (shorten(redact(name), MAX_NAME) for name in (repository, author))
                    yield Shared(redact_model(entry), repository, author, commit)


def teammates_of(repository: Repository) -> Teammates | None:
    """None in a repository that does not sync."""
    return Teammates(repository.state_dir) if repository.state_file(TEAM.file).exists() else None
