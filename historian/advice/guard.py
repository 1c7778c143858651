"""Finds the dead ends that a prompt, a plan, an edit or an install brings back.

They are indexed by checksums of their terms, so the file holds no text that `forget` would have to find.
"""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable

from historian.agents.rules.dead_ends import DeadEnd, added, dead_ends, is_revived
from historian.agents.rules.intent import Effect, Piece
from historian.protocols.entry import Record
from historian.protocols.text.words import whole_terms
from historian.search.copies import mark_of
from historian.search.history import History
from historian.storage.database import AMONG, Database, among

# A hook reads this many changed entries itself. More wait for the background thread.
QUICK_CHANGES = 50
MOST_CANDIDATES = 12
_BATCH = 100
_MOST_RIVALS = 20


class DeadEndIndex:
    """A row holds just enough of a dead end to tell that a line is worth a closer look."""

    def __init__(self, history: History, db: Database) -> None:
        self._history, self._db = history, db

    def update(self, most: int | None = None) -> bool:
        """False, with nothing done, if more than `most` entries have changed."""
        cursor, keys = self._history.changes(self._db.column("SELECT cursor FROM dead_end_progress")[0])
        if most is not None and len(keys) > most:
            return False
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            ends = [end for entry in self._history.in_any_work_tree(batch) for end in dead_ends(entry)]
            with self._db.transaction():
                self._db.execute(f"DELETE FROM dead_ends WHERE key {AMONG}", (among(batch),))
                for end in ends:
                    rows = self._rows(end)
                    self._db.executemany("INSERT OR IGNORE INTO dead_ends VALUES (?, ?, ?, ?, ?)", rows)
        if keys:
            # Even if another process got further: what this one wrote may be older, and is then read again.
            self._db.execute("UPDATE dead_end_progress SET cursor = ?", (cursor,))
        return True

    def candidates(self, pieces: list[Piece]) -> list[str]:
        """The keys of the entries that may have a match, the likeliest first."""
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


def warm(history: History) -> None:
    with history.cache.recovering() as db:
        DeadEndIndex(history, db).update()


def brought_back(history: History, change: Effect) -> list[DeadEnd]:
    """The dead ends that a change adds, the closest match first."""
    if not change.added:
        return []
    with history.cache.recovering() as db:
        index = DeadEndIndex(history, db)
        keys = index.candidates(change.added) if index.update(QUICK_CHANGES) else None
    if keys is None:
        text = "\n".join(piece.text for piece in change.added)
        keys = [key for key, _ in history.match(text, MOST_CANDIDATES)]
    records = history.by_keys(keys) if keys else []
    return added(change, [end for record in records for end in guarded(record)])


def guarded(record: Record) -> list[DeadEnd]:
    """Nothing of a reverted entry. Of another branch's, what failed there, but not the options that lost."""
    entry = record.entry
    if record.reverted_by or (record.branch and entry.status not in ("BACKTRACKED", "REJECTED")):
        return []
    return [end for end in dead_ends(entry) if not record.branch or end.name == entry.title]


def is_chosen_here(history: History, end: DeadEnd) -> bool:
    """Whether a decision in force on this branch may have chosen this approach."""
    records = (hit.record for hit in history.search(end.approach, _MOST_RIVALS))
    return any(is_revived(end, [each.entry]) for each in records if each.applies and not mark_of(each.entry))


def _checksums(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode()) for text in texts]


def _package(name: Collection[str]) -> int:
    return _checksums([" ".join(["package", *sorted(name)])])[0]
