"""Leads from a prompt, a package, a file or a piece of code to the entries that may bear on it.

It holds checksums and paths, and none of an entry's words that `forget` would have to find.
"""

import math
import time
import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from historian.advice import abandoned_code
from historian.advice.abandoned_code import Passage
from historian.advice.rulings import Rulings
from historian.agents.rules.dead_ends import DeadEnd, dead_ends
from historian.agents.rules.fingerprints import Fingerprint, Shape
from historian.agents.rules.intent import Edit, Piece
from historian.agents.rules.named import named_by
from historian.git.repository import GitError, Repository
from historian.protocols.entry import Entry
from historian.protocols.text.words import whole_terms
from historian.search.history import History
from historian.storage.database import AMONG, Database, among

# A hook reads this many changed entries itself, and the code of this many. More wait for another thread.
QUICK_CHANGES = 50
QUICK_BACKTRACKS = 3
MOST_CANDIDATES = 12
_MOST_NAMING = 40
_BATCH = 100
_RECENT_BACKTRACKS = 10


@contextmanager
def opened(repository: Repository, history: History) -> Iterator["Lookup"]:
    with history.cache.recovering() as db:
        yield Lookup(repository, history, db)


class Lookup:
    def __init__(self, repository: Repository, history: History, db: Database) -> None:
        self._repository, self._history, self._db = repository, history, db

    def update(self, most: int | None = None) -> bool:
        """False, with nothing done, if more than `most` entries have changed."""
        cursor, keys = self._history.changes(self._db.column("SELECT cursor FROM dead_end_progress")[0])
        if most is not None and len(keys) > most:
            return False
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            self._file(batch, self._history.in_any_work_tree(batch))
        if keys:
            # Even if another process got further: what this one wrote may be older, and is then read again.
            self._db.execute("UPDATE dead_end_progress SET cursor = ?", (cursor,))
        return True

    def update_code(
        self, most: float = math.inf, seconds: float = math.inf, undo: Sequence[Edit] = ()
    ) -> bool:
        """Fingerprint new backtracks, after `update`. False if some are left, or more than `most` wait."""
        keys, deadline = (
            self._db.column("SELECT key FROM due_code WHERE NOT looked ORDER BY rowid DESC"),
            time.monotonic() + seconds,
        )
        if len(keys) > most:
            return False
        for key in keys:
            if time.monotonic() > deadline:
                return False
            self._fingerprint(key, undo)
        return True

    def recheck_recent_code(self) -> None:
        """An approach's code may be removed after its entry was written."""
        for key in self._db.column(
            "SELECT key FROM due_code WHERE looked ORDER BY rowid DESC LIMIT ?", _RECENT_BACKTRACKS
        ):
            self._fingerprint(key, ())

    def by_words(self, pieces: list[Piece]) -> list[str]:
        """The keys of the entries whose dead ends may match, the likeliest first."""
        holders: defaultdict[int, list[set[int]]] = defaultdict(list)
        for piece in pieces:
            found = set(_checksums(piece.terms))
            for term in found:
                holders[term].append(found)
        packages = {_package(whole_terms(piece.text)) for piece in pieces if piece.kind == "package"}
        shares: dict[str, float] = {}
        # The plus keeps SQLite from looking up every pair of terms.
        query = f"SELECT term, key, terms, needed FROM dead_ends WHERE term {AMONG} AND +second_term {AMONG}"
        for term, key, packed, needed in self._db.execute(query, [str([*packages, *holders])] * 2):
            own = array("I", packed)
            if term in packages:
                share = 1 + 1 / len(own)
            elif (shared := max([len(found.intersection(own)) for found in holders[term]])) >= needed:
                share = shared * shared / len(own)
            else:
                continue
            shares[key] = max(shares.get(key, 0), share)
        return sorted(shares, key=lambda key: (-shares[key], key))[:MOST_CANDIDATES]

    def by_names(self, packages: Iterable[str], identifiers: Iterable[str]) -> list[str]:
        """`packages` are the terms of packages' names."""
        return self._naming([*(f"package {term}" for term in packages), *(f"code {w}" for w in identifiers)])

    def by_file(self, path: str) -> list[str]:
        """Those that name it, or a folder that holds it."""
        folders = PurePosixPath(path).parents[:-1]
        return self._naming([f"file {path}"]) + self._naming(f"file {each}" for each in folders)

    def has_code(self) -> bool:
        return bool(self._db.column("SELECT 1 FROM removed_code LIMIT 1"))

    def by_code(self, code: Shape) -> list[tuple[str, Passage]]:
        """Removed passages that the code resembles, each with its entry's key."""
        query = f"""SELECT key, path, commit_id, kinds, names, gone FROM removed_code JOIN (
            SELECT passage, count(*) AS shared FROM stretches WHERE stretch {AMONG} GROUP BY passage
        ) ON passage = number ORDER BY shared * 1.0 / min(length(kinds), 150) DESC, number LIMIT ?"""
        rows = self._db.execute(query, (str(list(code.stretches())), MOST_CANDIDATES))
        return [(key, Passage(Fingerprint(*rest), path, commit)) for key, path, commit, *rest in rows]

    def _naming(self, terms: Iterable[str]) -> list[str]:
        query = f"SELECT key FROM named WHERE term {AMONG} GROUP BY key ORDER BY max(time) DESC, key LIMIT ?"
        return self._db.column(query, str(_checksums(terms)), _MOST_NAMING)

    def _file(self, keys: list[str], entries: list[Entry]) -> None:
        ends = [(entry, dead_ends(entry)) for entry in entries]
        named = [
            (term, entry.key, entry.timestamp)
            for entry, own in ends
            for term in _checksums(_terms_named(entry, own))
        ]
        abandoned = {
            e.key for e in entries if e.status == "BACKTRACKED" and not e.retired and e.origin != "document"
        }
        with self._db.transaction():
            for table in ("dead_ends", "named", "due_code"):
                self._db.execute(f"DELETE FROM {table} WHERE key {AMONG}", (among(keys),))
            self._drop_code(f"key {AMONG}", among(set(keys) - abandoned))
            self._db.executemany("INSERT INTO due_code VALUES (?, 0)", [(key,) for key in sorted(abandoned)])
            self._db.executemany("INSERT OR IGNORE INTO named VALUES (?, ?, ?)", named)
            for end in (end for _, own in ends for end in own):
                self._db.executemany(
                    "INSERT OR IGNORE INTO dead_ends VALUES (?, ?, ?, ?, ?)", self._rows(end)
                )

    def _fingerprint(self, key: str, undo: Sequence[Edit]) -> None:
        """What no commit holds is kept, since it could not be found again."""
        record, passages, may_come = self._history.by_key(key), list[Passage](), False
        with suppress(GitError):  # this clone lacks the commit's contents
            if record and record.entry.status == "BACKTRACKED":
                passages, may_come = abandoned_code.find(
                    self._repository, Rulings(self._history), record, undo
                )
        with self._db.transaction():
            self._drop_code("key = ? AND commit_id != ''", key)
            for fingerprint, path, commit in passages:
                row = (key, zlib.crc32(fingerprint.names), path, commit, *fingerprint)
                added = self._db.execute(
                    "INSERT OR IGNORE INTO removed_code VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row
                )
                rows = [(each, added.lastrowid) for each in fingerprint.stretches()] if added.rowcount else []
                self._db.executemany("INSERT INTO stretches VALUES (?, ?)", rows)
            self._db.execute("UPDATE due_code SET looked = 1 WHERE key = ?", (key,))
            self._db.execute("DELETE FROM due_code WHERE key = ? AND NOT ?", (key, may_come))

    def _drop_code(self, condition: str, value: str) -> None:
        numbers = f"SELECT number FROM removed_code WHERE {condition}"
        self._db.execute(f"DELETE FROM stretches WHERE passage IN ({numbers})", (value,))
        self._db.execute(f"DELETE FROM removed_code WHERE {condition}", (value,))

    def _rows(self, end: DeadEnd) -> list[tuple[int, int, str, bytes, int]]:
        """Indexed by its names and packages, or else by enough rare terms that any match has one."""
        own = sorted(_checksums(end.terms))
        pairs = [(term, term) for term in (*_checksums(end.names), *map(_package, end.packages))]
        if not end.names:
            rarest, spare = sorted(own, key=self._count_under), len(own) - end.needed
            # Where no term may be missing, a second one is asked for too.
            pairs += [(term, term if spare else rarest[-1]) for term in rarest[: spare + 1]]
        return [(*pair, end.key, array("I", own).tobytes(), 1 if end.names else end.needed) for pair in pairs]

    def _count_under(self, term: int) -> int:
        return int(self._db.execute("SELECT count(*) FROM dead_ends WHERE term = ?", (term,)).fetchone()[0])


def _terms_named(entry: Entry, ends: list[DeadEnd]) -> Iterator[str]:
    yield from (f"file {file.rstrip('/')}" for file in entry.files)
    for name in (name for end in ends for name in named_by(end, entry).ruled_out):
        yield f"{'code' if name.kind == 'identifier' else 'package'} {name.term}"


def _checksums(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode(errors="replace")) for text in texts]


def _package(name: Collection[str]) -> int:
    return _checksums([" ".join(["package", *sorted(name)])])[0]
