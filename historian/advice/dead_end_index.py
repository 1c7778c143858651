"""Every dead end of a repository, filed on disk under its rarest terms.

Terms are kept as checksums, so the file holds no text that `forget` would have to find.
"""

import sqlite3
import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from historian.agents.rules.dead_ends import DeadEnd, dead_ends
from historian.agents.rules.intent import Piece
from historian.protocols.text.words import whole_terms
from historian.search.disposable import database
from historian.search.index import AMONG, among
from historian.storage.database import transaction
from historian.workspace import Workspace

MOST_SUSPECTS = 12
_BATCH = 100
# When terms or dead ends come to be read differently, append a step that empties `signs` and zeroes `cursor`.
_MIGRATIONS = [
    """
    CREATE TABLE signs (
        place INTEGER, partner INTEGER, key TEXT, terms BLOB, needed INTEGER,
        PRIMARY KEY (place, partner, key, terms, needed)
    ) WITHOUT ROWID;
    CREATE INDEX signs_by_key ON signs (key);
    CREATE TABLE state (cursor INTEGER);
    INSERT INTO state VALUES (0);
    """
]


class DeadEndIndex:
    """A sign is just enough of a dead end to tell that a line is worth a closer look."""

    def __init__(self, ws: Workspace, db: sqlite3.Connection) -> None:
        self._history, self._db = ws.history, db

    def catch_up(self, most: int | None = None) -> bool:
        """False, with nothing done, if more than `most` entries have changed."""
        cursor, keys = self._history.changes(self._db.execute("SELECT cursor FROM state").fetchone()[0])
        if most is not None and len(keys) > most:
            return False
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            ends = [end for record in self._history.by_keys(batch) for end in dead_ends(record.entry)]
            with transaction(self._db):
                self._db.execute(f"DELETE FROM signs WHERE key {AMONG}", (among(batch),))
                for end in ends:
                    self._db.executemany(
                        "INSERT OR IGNORE INTO signs VALUES (?, ?, ?, ?, ?)", self._signs(end)
                    )
        if keys:
            # Even if another process got further: what this one filed may be older, and is then read again.
            self._db.execute("UPDATE state SET cursor = ?", (cursor,))
        return True

    def suspects(self, pieces: list[Piece]) -> list[str]:
        """The keys of the entries that may have a match, the likeliest first."""
        holders: defaultdict[int, list[set[int]]] = defaultdict(list)
        for piece in pieces:
            found = set(_sums(piece.terms))
            for term in found:
                holders[term].append(found)
        packages = {_package(whole_terms(piece.text)) for piece in pieces if piece.kind == "package"}
        shares: dict[str, float] = {}
        # The plus keeps SQLite from looking up every pair of terms.
        query = f"SELECT place, key, terms, needed FROM signs WHERE place {AMONG} AND +partner {AMONG}"
        for place, key, packed, needed in self._db.execute(query, [str([*packages, *holders])] * 2):
            own = array("I", packed)
            if place in packages:
                share = 1 + 1 / len(own)
            elif (shared := max([len(found.intersection(own)) for found in holders[place]])) >= needed:
                share = shared * shared / len(own)
            else:
                continue
            shares[key] = max(shares.get(key, 0), share)
        return sorted(shares, key=lambda key: (-shares[key], key))[:MOST_SUSPECTS]

    def _signs(self, end: DeadEnd) -> list[tuple[int, int, str, bytes, int]]:
        """A match has a name or a package, or lacks so few terms that it must have one of the rarest."""
        own = sorted(_sums(end.terms))
        pairs = [(place, place) for place in (*_sums(end.names), *map(_package, end.packages))]
        if not end.names:
            rarest, spare = sorted(own, key=self._filed_under), len(own) - end.needed
            # Where no term may be missing, a second one is asked for too.
            pairs += [(place, place if spare else rarest[-1]) for place in rarest[: spare + 1]]
        return [(*pair, end.key, array("I", own).tobytes(), 1 if end.names else end.needed) for pair in pairs]

    def _filed_under(self, place: int) -> int:
        return int(self._db.execute("SELECT count(*) FROM signs WHERE place = ?", (place,)).fetchone()[0])


@contextmanager
def opened(ws: Workspace) -> Iterator[DeadEndIndex]:
    with database(ws, "dead-ends.db", _MIGRATIONS) as db:
        yield DeadEndIndex(ws, db)


def _sums(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode()) for text in texts]


def _package(name: Collection[str]) -> int:
    return _sums([" ".join(["package", *sorted(name)])])[0]
