"""Every entry that a repository knows: committed on any ref, pending, personal or in imported documents.

Each is given as it stands for one work tree: by the history of its HEAD, and what is pending in it.
"""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import wraps
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from historian.git.commits import shallow_boundary
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record, Status
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line, shorten
from historian.protocols.text import words
from historian.search import index_sources
from historian.search.copies import Copy, State, from_entry, load, mark_of
from historian.search.filters import Filter
from historian.search.index import ANYWHERE, COPY_COLUMNS, SHARED, Index
from historian.search.standing import Standpoint, life
from historian.storage.database import AMONG, Database, among
from historian.storage.ledger import Ledger, personal_dir
from historian.storage.schemas import CACHE, LEDGER

P = ParamSpec("P")
T = TypeVar("T")

_SHALLOW = "This clone is shallow, so older decisions may be missing. `git fetch --unshallow` brings them."
_NEWEST_FIRST = "entries.moment DESC, born DESC, entries.id DESC"
_RECORDS = f"SELECT {COPY_COLUMNS}, entries.state, entries.commit_id, entries.branch, entries.reverted_by"
# What is left of the score of an entry that was reverted, or is only on another branch.
ASIDE_WEIGHT = 0.9
_SPARE_MATCHES = 5  # an entry may match once for each branch's wording
_BEST = "SELECT rowid AS number, bm25(words, 3, 1) AS score FROM words WHERE words MATCH ? ORDER BY 2 LIMIT ?"


class Hit(NamedTuple):
    record: Record
    score: float  # higher is better


class Heading(NamedTuple):
    """What a listing says of an entry, without parsing it."""

    key: str
    id: str
    status: Status
    title: str
    moment: str
    mark: str
    branch: str
    reverted_by: str
    state: State
    commit: str | None

    @classmethod
    def of(cls, record: Record) -> "Heading":
        copy = from_entry(record.entry, "ledger", record.state, record.commit)
        fields = copy._asdict() | {"branch": record.branch, "reverted_by": record.reverted_by}
        return cls._make(fields[name] for name in cls._fields)


def _self_repairing(
    method: Callable[Concatenate["History", P], T],
) -> Callable[Concatenate["History", P], T]:
    @wraps(method)
    def repaired(history: "History", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(history, *args, **kwargs)
        except sqlite3.DatabaseError as error:
            if not history._index.db.recover(error):
                raise
        # Git is read again only if `refresh` was called before, because a hook has no time for it.
        history._read_sources(history._reads_git)
        return method(history, *args, **kwargs)

    return repaired


class History:
    """The readers answer from the index as it stands. Call `refresh` or `refresh_pending` first."""

    def __init__(self, repository: Repository, ledger: Ledger) -> None:
        self._repository = repository
        self._ledger = ledger
        self._index = Index(repository.state_dir, ledger.paths)
        self._personal: Ledger | None = None
        self._reads_git = False
        tree = repository.worktree.replace("'", "''")
        self._here = f"entries.tree IN ('{SHARED}', '{tree}')"
        self.cache = Database(repository.state_dir, CACHE)  # for what is worked out from these entries

    @_self_repairing
    def refresh(self) -> None:
        """Read every source. This may walk git's history, so it is not for hooks."""
        self._reads_git = True
        self._read_sources(everything=True)

    @_self_repairing
    def refresh_pending(self) -> None:
        """Read the ledgers, and follow HEAD. Unless it has moved, this runs no git."""
        self._read_sources(everything=False)

    @_self_repairing
    def refresh_ids(self) -> None:
        """Read only the ledger, which is enough for `areas` and `highest_number`."""
        self._index.db.reopen_if_replaced()
        index_sources.read_ledger(self._index, self._ledger)

    @_self_repairing
    def is_empty(self) -> bool:
        return not self._index.db.column("SELECT 1 FROM entries LIMIT 1")

    @_self_repairing
    def newest_with(self, phrases: Collection[str], limit: int) -> list[str]:
        """The keys of the entries last indexed that hold every word of one of the phrases."""
        groups = (" AND ".join(f'"{term}"' for term in words.query_terms(each)) for each in phrases)
        wanted = " OR ".join(f"({each})" for each in groups if each)
        found = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
        query = f"SELECT DISTINCT key FROM copies WHERE number IN ({found})"
        return self._index.db.column(query, wanted, limit) if wanted else []

    @_self_repairing
    def is_behind(self) -> bool:
        """Whether commits are being read at this moment, or none of HEAD's has been yet."""
        progress = self._index.progress()
        if progress.walking or json.loads(progress.position)[0]:
            return bool(progress.walking)
        tree = self._index.tree(self._repository.worktree)
        return bool(tree and tree.heads)

    def shallow_notice(self) -> str:
        """Empty unless the clone lacks part of its history."""
        return _SHALLOW if shallow_boundary(self._repository) else ""

    def knows(self, key: str) -> bool:
        """Whether this clone has the entry, or has forgotten it."""
        return bool(self.life(key)) or self._ledger.is_forgotten(key)

    def get(self, reference: str, dropped: bool = False) -> Record:
        """The entry named by an id, `ID#key` or a key. With `dropped`, a dropped revision counts too."""
        found = self.named(reference, dropped)
        if len(meant := found if dropped else _nearest(found)) == 1:
            return meant[0]
        if found:
            choices = "".join(f"\n  {r.entry.id}#{r.entry.key}  {shorten(r.entry.title, 70)}" for r in found)
            raise HistorianError(f"{len(found)} entries are called {found[0].entry.id}. Name one:{choices}")
        raise HistorianError(self._why_unknown(reference))

    def find(self, reference: str) -> Record | None:
        """As `get`, but None if no entry, or more than one, has that name."""
        found = _nearest(self.named(reference))
        return found[0] if len(found) == 1 else None

    @_self_repairing
    def named(self, reference: str, dropped: bool = False) -> list[Record]:
        """Every entry that a reference matches. `auth-1` finds AUTH-001."""
        name, _, key_start = clean_line(reference).partition("#")
        query = f"SELECT key FROM entries WHERE id {AMONG}"
        if dropped:
            query += f" UNION SELECT key FROM copies WHERE place != 'snapshot' AND id {AMONG}"
        for spellings in ([name], _spellings(name)):
            if keys := self._index.db.column(query, *[among(spellings)] * query.count("?")):
                break
        keys = [key for key in keys or [name] if key.startswith(key_start)]
        found = {record.entry.key: record for record in self.by_keys(keys)}
        if dropped:
            found |= {key: last for key in keys for last in self.life(key)[-1:] if last.state == "dropped"}
        return sorted(found.values(), key=lambda record: (bool(record.branch), record.entry.order))

    def by_key(self, key: str) -> Record | None:
        return next(iter(self.by_keys([key])), None)

    @_self_repairing
    def by_keys(self, keys: Collection[str]) -> list[Record]:
        """The current revisions of those entries that exist, in no particular order."""
        query = f"{_RECORDS} FROM entries CROSS JOIN copies USING (number) WHERE entries.key {AMONG}"
        query += f" AND {self._here}"
        return [_record(row) for row in self._index.db.execute(query, (among(keys),))]

    @_self_repairing
    def in_any_work_tree(self, keys: Collection[str]) -> list[Entry]:
        """Each revision of these entries that is current in some work tree, for what all of them share."""
        listed = f"SELECT number FROM entries WHERE key {AMONG}"
        rows = self._index.db.execute(
            f"SELECT {COPY_COLUMNS} FROM copies WHERE number IN ({listed})", (among(keys),)
        )
        return [load(Copy._make(row)) for row in rows]

    def successors(self, entry: Entry) -> list[Record]:
        """The chain of replacements, ending with the newest."""
        seen, chain = {entry.key}, []
        while (link := entry.replaced_by) and (found := self.by_key(link.key) or self.find(link.id)):
            if found.entry.key in seen or link.key not in ("", found.entry.key):
                break
            entry = found.entry
            seen.add(entry.key)
            chain.append(found)
        return chain

    @_self_repairing
    def life(self, key: str) -> list[Record]:
        """Every revision of an entry, dropped ones and other branches' too, oldest first."""
        copies = [] if key in self._index.forgotten() else self._index.located([key])
        standpoints = self._index.standpoints(copies)
        revisions = life(copies, standpoints.get(self._repository.worktree) or standpoints[ANYWHERE])
        return [_record((*e.source.copy, e.state, e.commit, e.branch, e.reverted_by)) for e in revisions]

    def departures(self, record: Record) -> list[Record]:
        """The revisions that give an entry another standing, but are on other branches or were reverted."""
        revisions = [each for each in self.life(record.entry.key) if each.state != "dropped"]
        start = record.entry
        line = {start.revision}
        for entry in (each.entry for each in reversed(revisions)):
            if entry.revision == start.parent:
                line.add((start := entry).revision)
        others = (e for e in revisions if e.entry.revision not in line and e.entry.order > start.order)
        last = {each.branch: each for each in others if not each.applies}
        now = record.entry.status, mark_of(record.entry)
        return [each for each in last.values() if (each.entry.status, mark_of(each.entry)) != now]

    @_self_repairing
    def records(self, wanted: Filter | None = None) -> list[Record]:
        """Current revisions, newest first."""
        wanted = wanted or Filter()
        found = map(_record, self._select(_RECORDS, wanted))
        return list(islice((record for record in found if wanted.accepts(record.entry)), wanted.limit))

    @_self_repairing
    def headings(self, wanted: Filter) -> list[Heading]:
        """As `records`, and much quicker."""
        columns = ", ".join(f"entries.{name}" for name in Heading._fields) + "_id"
        if not wanted.needs_text:
            where, values = self._where(wanted)
            query = f"SELECT {columns} FROM entries WHERE {where} {_order(wanted)}"
            return list(map(Heading._make, self._index.db.execute(query, values)))
        size = len(Copy._fields)
        rows = self._select(f"SELECT {COPY_COLUMNS}, {columns}", wanted)
        found = (Heading._make(row[size:]) for row in rows if wanted.accepts(load(Copy._make(row[:size]))))
        return list(islice(found, wanted.limit))

    def search(self, text: str, limit: int = 10) -> list[Hit]:
        """The entries that share the rarest words with `text`, best first."""
        scores = dict(self.match(text, limit))
        hits = [Hit(record, scores[record.entry.key]) for record in self.by_keys(scores)]
        return sorted(hits, key=lambda hit: (hit.score, hit.record.entry.order), reverse=True)

    @_self_repairing
    def match(self, text: str, limit: int = 10) -> list[tuple[str, float]]:
        """As `search`, but only each entry's key and score."""
        terms = words.query_terms(text)
        query = (
            f"SELECT entries.key, max(-score * iif(branch || reverted_by = '', 1, {ASIDE_WEIGHT})) AS best"
            f" FROM ({_BEST}) CROSS JOIN copies USING (number) CROSS JOIN entries USING (key)"
            f" WHERE {self._here} GROUP BY entries.key ORDER BY best DESC, min(copies.number) LIMIT ?"
        )
        limits = limit + _SPARE_MATCHES, limit
        found = self._index.db.execute(query, (words.any_of(terms), *limits)).fetchall() if terms else []
        if not found and (beginnings := [term for term in terms if len(term) >= 4]):
            found = self._index.db.execute(query, (words.any_of(beginnings, "*"), *limits)).fetchall()
        return found

    @_self_repairing
    def areas(self) -> list[str]:
        """The areas that this repository's own entries use, the largest first."""
        return self._index.db.column("SELECT area FROM areas WHERE own ORDER BY highest DESC, area")

    @_self_repairing
    def highest_number(self, area: str) -> int:
        return max(self._index.db.column("SELECT highest FROM areas WHERE area = ?", area), default=0)

    @_self_repairing
    def is_reverted(self, commit: str) -> bool:
        """On any branch, by a commit that was not itself reverted."""
        return bool(Standpoint(self._index.reverts_of([commit])).reverted_by(commit, ""))

    @_self_repairing
    def keys_in(self, commits: Collection[str]) -> set[str]:
        """The entries of which these commits brought a revision."""
        return self._index.keys_in(commits)

    @_self_repairing
    def namesakes(self) -> set[str]:
        """The ids that more than one entry has."""
        repeated = "SELECT id FROM entries GROUP BY id HAVING count(*) > 1"
        query = f"SELECT id FROM entries WHERE id IN ({repeated}) GROUP BY id HAVING count(DISTINCT key) > 1"
        return set(self._index.db.column(query))

    @_self_repairing
    def changes(self, since: int) -> tuple[int, list[str]]:
        """A new cursor, and the keys of entries that came, changed or went after the cursor `since`.

        After a rebuild every entry is listed again, but not those that went before it.
        """
        rows = self._index.db.execute("SELECT number, key FROM changes WHERE number > ?", (since,)).fetchall()
        return (rows[-1][0] if rows else since), list(dict.fromkeys(key for _, key in rows))

    @_self_repairing
    def commits_holding(self, key: str) -> list[str]:
        copies = self._index.located([key])
        return list(dict.fromkeys(str(each.copy.commit) for each in copies if each.time is not None))

    @_self_repairing
    def scrub(self) -> None:
        """After an entry was forgotten: leave none of its words in the index's file."""
        self._read_sources(everything=False)
        self._index.scrub()

    @_self_repairing
    def take_problems(self) -> list[str]:
        """What could not be read in history. Each is handed out once."""
        rows = self._index.db.execute("SELECT id, problem, commit_id FROM problems WHERE NOT told").fetchall()
        if rows:
            self._index.db.execute("UPDATE problems SET told = 1")
        return [_problem(*row) for row in rows]

    def _read_sources(self, everything: bool) -> None:
        self._index.db.reopen_if_replaced()
        index_sources.read_ledger(self._index, self._ledger)
        index_sources.read_personal(self._index, self._personal_ledger())
        if everything:
            index_sources.read_git(self._index, self._repository)
            index_sources.read_documents(self._index, self._repository, self.knows)
        else:
            index_sources.read_head(self._index, self._repository)

    def _personal_ledger(self) -> Ledger | None:
        if not self._personal and os.access((folder := personal_dir()) / LEDGER.file, os.R_OK):
            if not os.access(folder, os.W_OK):  # SQLite must write beside a database even to read it
                self._scratch = TemporaryDirectory(prefix="historian-")
                for name in (LEDGER.file, f"{LEDGER.file}-wal"):
                    with suppress(FileNotFoundError):
                        shutil.copyfile(folder / name, Path(self._scratch.name, name))
                folder = Path(self._scratch.name)
            self._personal = Ledger(folder)
        return self._personal

    def _where(self, wanted: Filter) -> tuple[str, list[Any]]:
        where, values = wanted.where()
        where += f" AND {self._here}"
        if wanted.commits is not None:
            where += f" AND entries.key {AMONG}"
            values.append(among(self._index.keys_in(wanted.commits)))
        return where, values

    def _select(self, columns: str, wanted: Filter) -> Iterator[Any]:
        where, values = self._where(wanted)
        tables = "entries CROSS JOIN copies USING (number)"
        chosen = f"SELECT entries.rowid FROM {tables if wanted.needs_text else 'entries'} WHERE {where}"
        numbers = self._index.db.column(f"{chosen} {_order(wanted)}", *values)
        # Sorted first and fetched after, so that no entry's text passes through the sorter.
        return self._index.db.execute(
            f"{columns} FROM json_each(?) CROSS JOIN entries ON entries.rowid = value"
            " LEFT JOIN copies USING (number)",
            (json.dumps(numbers),),
        )

    @_self_repairing
    def _why_unknown(self, reference: str) -> str:
        name = shorten(reference, 80)
        query = f"SELECT id, problem, commit_id FROM problems WHERE id {AMONG}"
        if row := self._index.db.execute(query, (among(_spellings(name)),)).fetchone():
            return _problem(*row)
        if self.named(reference, dropped=True):
            return f"{name} was dropped. `historian restore {name}` brings it back."
        if reference.startswith("draft:"):
            return f"A draft is no entry yet. `historian review {name}` shows it."
        return f"No entry is called {name}. `historian log` lists them."


def _order(wanted: Filter) -> str:
    # With any LIMIT, even -1, SQLite takes a slower way to sort.
    limit = "" if wanted.limit is None or wanted.needs_text else f"LIMIT {min(wanted.limit, 2**62):d}"
    return f"ORDER BY {_NEWEST_FIRST} {limit}"


def _record(row: Any) -> Record:
    *copy, state, commit, branch, reverted_by = row
    entry = load(Copy._make(copy))
    return Record.model_construct(
        entry=entry, state=state, commit=commit, branch=branch, reverted_by=reverted_by
    )


def _nearest(namesakes: list[Record]) -> list[Record]:
    """An id that two branches gave out means this branch's entry."""
    return [each for each in namesakes if not each.branch] or namesakes


def _spellings(name: str) -> list[str]:
    parts = re.fullmatch(r"(.+)-0*([0-9]{1,18})", name.upper().replace("GLOBAL:", "global:"))
    return [f"{parts[1]}-{parts[2].zfill(width)}" for width in range(1, 6)] if parts else []


def _problem(id_: str, problem: str, commit: str) -> str:
    from historian.protocols.text.redaction import redact  # slow to load, and problems are rare

    problem = redact(problem)  # it quotes the text that could not be read
    return f"{id_ or 'Something'} in commit {commit[:7]} cannot be read: {problem.removeprefix(f'{id_}: ')}."
