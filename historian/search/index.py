"""The index's tables. Everything in them can be made again from git, the ledgers and the documents."""

import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from historian.git.local_paths import LocalPaths
from historian.protocols.text import words
from historian.search.copies import Copy, Located, cleaned, current_of, prose
from historian.storage.database import AMONG, Database, among
from historian.storage.schemas import INDEX

COPY_COLUMNS = ", ".join(f"copies.{name}" for name in Copy._fields) + "_id"
_MAX_DIGITS = 18


class Progress(NamedTuple):
    """How much of each source the index has read."""

    ledger: int  # its last change
    personal: int  # the same for the personal ledger
    documents: str  # their signature
    refs: str  # the stamp of git's refs
    walking: bool  # reading commits was begun and not finished
    position: str  # JSON for `index_commits.Position`


class Index:
    def __init__(self, state_dir: Path, paths: LocalPaths) -> None:
        self.paths = paths
        self.db = Database(state_dir, INDEX)

    def progress(self) -> Progress:
        return Progress(*self.db.execute("SELECT * FROM progress").fetchone())

    def set_progress(self, **columns: object) -> None:
        self.db.set_columns("progress", columns)

    def forgotten(self) -> set[str]:
        return set(self.db.column("SELECT key FROM forgotten"))

    def located(self, keys: Collection[str]) -> list[Located]:
        rows = self.db.execute(
            f"SELECT {COPY_COLUMNS}, number, time, on_head FROM copies LEFT JOIN commits"
            f" ON commits.id = commit_id AND place IN ('snapshot', 'message') WHERE key {AMONG}"
            " ORDER BY number",
            (among(keys),),
        )
        return [Located(Copy._make(row[:-3]), row[-3], row[-2], bool(row[-1])) for row in rows]

    def kept_in(self, place: str, condition: str = "1") -> list[str]:
        """The keys that have a copy in a place other than a snapshot."""
        query = f"SELECT DISTINCT key FROM copies WHERE place != 'snapshot' AND place = ? AND {condition}"
        return self.db.column(query, place)

    def replace(self, place: str, keys: Collection[str], copies: Sequence[Copy]) -> None:
        """Make `copies` all that `place` holds of the entries with these keys."""
        held = [each for each in self.located(keys) if each.copy.place == place]
        wanted, there = set(copies), {each.copy for each in held}
        added = [copy for copy in copies if copy not in there]
        self.update(added, removed=[each for each in held if each.copy not in wanted])

    def add_commits(self, times: dict[str, int], copies: Sequence[Copy], off_head: Collection[str]) -> None:
        """All text from git comes in here, and is cleaned once so that no reader has to."""
        copies = [cleaned(copy, self.paths) for copy in copies]
        keys: dict[str, str] = {}
        for copy in copies:
            keys[str(copy.commit)] = f"{keys.get(str(copy.commit), '')}\n{copy.key}"
        with self.db.transaction():
            self.db.executemany(
                "INSERT INTO commits VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET keys = keys || excluded.keys",
                [(id_, times[id_], id_ not in off_head, held) for id_, held in keys.items()],
            )
            self.update(copies)

    def keys_in(self, commits: Collection[str]) -> set[str]:
        held = self.db.column(f"SELECT keys FROM commits WHERE id {AMONG}", among(commits))
        return {key for keys in held for key in keys.split("\n")[1:]}

    def remove_commits(self, commits: set[str]) -> None:
        with self.db.transaction():
            held = self.located(self.keys_in(commits))
            self.update(removed=[e for e in held if e.time is not None and e.copy.commit in commits])
            self.db.execute(f"DELETE FROM commits WHERE id {AMONG}", (among(commits),))

    def set_on_head(self, commits: Collection[str], on_head: bool) -> None:
        query = f"UPDATE commits SET on_head = ? WHERE id {AMONG} AND on_head != ?"
        with self.db.transaction():
            if self.db.execute(query, (on_head, among(commits), on_head)).rowcount:
                repeated = f"SELECT key FROM copies WHERE key {AMONG} GROUP BY key HAVING count(*) > 1"
                self.update(also=self.db.column(repeated, among(self.keys_in(commits))))

    def update(
        self, added: Sequence[Copy] = (), removed: Sequence[Located] = (), also: Iterable[str] = ()
    ) -> None:
        """Add and remove copies, then list their entries again, and those with the keys in `also`."""
        keys = {*(copy.key for copy in added), *(each.copy.key for each in removed), *also}
        if not keys:
            return
        with self.db.transaction():
            self._unlist(keys)
            self.db.executemany("DELETE FROM copies WHERE number = ?", [(each.number,) for each in removed])
            self.db.executemany("INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", added)
            self.count_ids((copy.id, copy.place != "external") for copy in added)
            self._list_current(keys - self.forgotten())
            self._log_changes(keys)

    def count_ids(self, ids: Iterable[tuple[str, bool]]) -> None:
        """Remember each area's highest number. Each id comes with whether the repository gave it out."""
        highest: dict[tuple[str, bool], int] = {}
        for id_, own in ids:
            area, _, digits = id_.rpartition("-")
            if len(digits) <= _MAX_DIGITS and not area.startswith("global:"):
                highest[area, own] = max(highest.get((area, own), 0), int(digits))
        self.db.executemany(
            "INSERT INTO areas VALUES (?1, ?3, ?2)"
            " ON CONFLICT DO UPDATE SET highest = max(highest, ?3), own = max(own, ?2)",
            [(*name, number) for name, number in highest.items()],
        )

    def scrub(self) -> None:
        """Leave no trace in the file of words that were taken out."""
        self.db.execute("INSERT INTO words (words) VALUES ('optimize')")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _unlist(self, keys: Collection[str]) -> None:
        rows = self.db.execute(
            f"SELECT {COPY_COLUMNS}, number FROM copies CROSS JOIN entries USING (number)"
            f" WHERE copies.key {AMONG} ORDER BY number",
            (among(keys),),
        ).fetchall()
        # The words table keeps no text, so it has to be told which words to take out.
        self.db.executemany(
            "INSERT INTO words (words, rowid, title, body) VALUES ('delete', ?, ?, ?)",
            [_words(row[-1], Copy._make(row[:-1])) for row in rows],
        )
        self.db.executemany("DELETE FROM entries WHERE number = ?", [row[-1:] for row in rows])

    def _list_current(self, keys: Collection[str]) -> None:
        by_key: dict[str, list[Located]] = {}
        for each in self.located(keys):
            by_key.setdefault(each.copy.key, []).append(each)
        rows, texts = [], []
        for copies in by_key.values():
            if current := current_of(copies):
                copy, number = current.source[:2]
                born = min(each.copy.revised for each in copies)
                header = (copy.id, copy.status, copy.title, copy.moment, copy.mark)
                rows.append((number, copy.key, *header, current.state, current.commit, born))
                texts.append(_words(number, copy))
        self.db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.db.executemany("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", sorted(texts))

    def _log_changes(self, keys: Collection[str]) -> None:
        # Numbered from the clock, so that to a cursor from before a rebuild every entry is new.
        last = self.db.column("SELECT max(number) FROM changes")[0] or time.time_ns() // 1000
        self.db.executemany("INSERT INTO changes VALUES (?, ?)", enumerate(keys, last + 1))


def _words(number: int, copy: Copy) -> tuple[int, str, str]:
    return number, words.searchable(copy.title), words.searchable(prose(copy))
