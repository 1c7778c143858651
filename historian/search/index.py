"""The index's tables. Everything in them can be made again from git, the ledgers and the documents."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from historian.git.local_paths import LocalPaths
from historian.protocols.text import words
from historian.search.copies import Copy, cleaned, prose
from historian.search.standing import Located, Revert, Shown, Standpoint, current_of
from historian.storage.database import AMONG, Database, among
from historian.storage.schemas import INDEX

COPY_COLUMNS = ", ".join(f"copies.{name}" for name in Copy._fields) + "_id"
# An entry that is the same from every work tree has one row in `entries`, whose `tree` is SHARED. Any other
# has a row for each work tree, and an ANYWHERE row that keeps the words of its newest revision searchable.
SHARED, ANYWHERE = "/", "//"
_MAX_DIGITS = 18
_LOCATED = f"""SELECT {COPY_COLUMNS}, number, time, branch,
    EXISTS (SELECT 1 FROM reverts WHERE reverts.commit_id = commits.id AND target != commits.id)
    FROM copies LEFT JOIN commits ON commits.id = commit_id AND place IN ('snapshot', 'message')
    WHERE key {AMONG} ORDER BY number"""
# The reverts of some commits, whose ids may be abbreviated, then the reverts of those, and so on.
_REVERTS_OF = """WITH RECURSIVE found AS (
    SELECT reverts.* FROM json_each(?) CROSS JOIN reverts ON target BETWEEN value AND value || 'g'
    UNION SELECT reverts.* FROM found CROSS JOIN reverts ON reverts.target = found.commit_id
) SELECT commit_id, target, key FROM found ORDER BY number DESC"""
_REVERTED_BY = f"""WITH RECURSIVE found AS (
    SELECT target FROM reverts WHERE commit_id {AMONG}
    UNION SELECT reverts.target FROM found CROSS JOIN reverts ON commit_id = found.target
) SELECT target FROM found"""


class Progress(NamedTuple):
    """How much of each source the index has read."""

    ledger: int  # its last change
    personal: int  # the same for the personal ledger
    documents: str  # their signature
    refs: str  # the stamp of git's refs
    walking: bool  # reading commits was begun and not finished
    position: str  # JSON for `index_commits.Position`


class Tree(NamedTuple):
    """Where a work tree was last seen to be."""

    name: str
    stamp: str  # of the files that change when HEAD moves
    branch: str
    heads: str  # the commits whose history it has, with spaces between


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
        rows = self.db.execute(_LOCATED, (among(keys),))
        return [Located(Copy._make(row[:-4]), *row[-4:]) for row in rows]

    def tree(self, name: str) -> Tree | None:
        return next(map(Tree._make, self.db.execute("SELECT * FROM trees WHERE name = ?", (name,))), None)

    def trees(self) -> list[Tree]:
        return list(map(Tree._make, self.db.execute("SELECT * FROM trees")))

    def has_commits(self) -> bool:
        return bool(self.db.column("SELECT 1 FROM commits LIMIT 1"))

    def lacks_commits(self, tree: str) -> bool:
        return bool(self.db.column("SELECT 1 FROM absent WHERE tree = ? LIMIT 1", tree))

    def reverts_of(self, commits: Collection[str]) -> list[Revert]:
        return list(map(Revert._make, self.db.execute(_REVERTS_OF, (among(commits),))))

    def standpoints(self, copies: Sequence[Located]) -> dict[str, Standpoint]:
        """Each work tree's, and ANYWHERE. They know only what bears on these copies."""
        commits = {str(each.copy.commit) for each in copies if each.time is not None}
        reverts = self.reverts_of({*commits, *filter(None, (each.copy.describes for each in copies))})
        absent: dict[str, set[str]] = {}
        query = f"SELECT tree, commit_id FROM absent WHERE commit_id {AMONG}"
        for tree, commit in self.db.execute(query, (among({*commits, *(r.commit for r in reverts)}),)):
            absent.setdefault(tree, set()).add(commit)
        found = {t.name: Standpoint(reverts, t.name, t.branch, absent.get(t.name, ())) for t in self.trees()}
        return found | {ANYWHERE: Standpoint(reverts)}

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

    def add_commits(
        self,
        times: Mapping[str, int],
        copies: Sequence[Copy],
        reached: Callable[[Tree], Collection[str]],
        reverts: Sequence[Revert] = (),
    ) -> None:
        """All text from git comes in here, and is cleaned once so that no reader has to.

        `reached` gives those of the commits that a work tree has.
        """
        copies = [cleaned(copy, self.paths) for copy in copies]
        keys = {each.commit: "" for each in reverts}
        for copy in copies:
            keys[str(copy.commit)] = f"{keys.get(str(copy.commit), '')}\n{copy.key}"
        if not keys:
            return
        with self.db.transaction():
            branches: dict[str, str] = {}
            for tree in self.trees():
                has = reached(tree)
                branches |= {id_: tree.branch for id_ in keys if id_ in has}
                rows = [(id_, tree.name) for id_ in keys if id_ not in has]
                self.db.executemany("INSERT OR IGNORE INTO absent VALUES (?, ?)", rows)
            self.db.executemany(
                "INSERT INTO commits VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET keys = keys || excluded.keys",
                [(id_, times[id_], branches.get(id_, ""), held) for id_, held in keys.items()],
            )
            self.db.executemany("INSERT OR IGNORE INTO reverts VALUES (NULL, ?, ?, ?)", reverts)
            self.update(copies, also=self._touched_by({each.commit for each in reverts}))

    def keys_in(self, commits: Collection[str]) -> set[str]:
        held = self.db.column(f"SELECT keys FROM commits WHERE id {AMONG}", among(commits))
        return {key for keys in held for key in keys.split("\n")[1:]}

    def remove_commits(self, commits: set[str]) -> None:
        with self.db.transaction():
            touched = self._touched_by(commits)
            held = [e for e in self.located(touched) if e.time is not None and e.copy.commit in commits]
            for table, column in (("commits", "id"), ("reverts", "commit_id"), ("absent", "commit_id")):
                self.db.execute(f"DELETE FROM {table} WHERE {column} {AMONG}", (among(commits),))
            self.update(removed=held, also=touched)

    def move(self, before: Tree | None, now: Tree, left: list[str], joined: list[str] | None) -> None:
        """Note where a work tree has gone. If `joined` is None, it has all commits but those in `left`."""
        db, name = self.db, now.name
        keys: set[str] = set()
        if joined is None:
            joined = db.column("SELECT commit_id FROM absent WHERE tree = ?", name)
        if not before:
            keys.update(db.column("SELECT key FROM entries WHERE tree = ?", ANYWHERE))
        if not before or before.branch != now.branch:
            keys.update(db.column("SELECT key FROM entries WHERE state = 'pending'"))
            keys.update(self.kept_in("ledger", "(state = 'pending' OR commit_id IS NOT NULL)"))
        db.execute("INSERT OR REPLACE INTO trees VALUES (?, ?, ?, ?)", now)
        regained = f"FROM absent WHERE tree = ? AND commit_id {AMONG}"
        changed = db.column(f"SELECT commit_id {regained}", name, among(joined))
        db.execute(f"DELETE {regained}", (name, among(joined)))
        db.execute(
            f"INSERT OR IGNORE INTO absent SELECT id, ? FROM commits WHERE id {AMONG}", (name, among(left))
        )
        if before and before.branch not in ("", now.branch):
            db.execute(f"UPDATE commits SET branch = ? WHERE id {AMONG}", (before.branch, among(left)))
        self.update(also=keys | self._touched_by([*left, *changed]))

    def remove_tree(self, name: str) -> None:
        with self.db.transaction():
            self.db.execute("DELETE FROM trees WHERE name = ?", (name,))
            self.db.execute("DELETE FROM absent WHERE tree = ?", (name,))
            self.update(also=self.db.column("SELECT key FROM entries WHERE tree = ?", name))

    def set_branches(self, branches: Mapping[str, str]) -> None:
        """Name a branch for each of these commits."""
        known = self.db.execute(f"SELECT id, branch FROM commits WHERE id {AMONG}", (among(branches),))
        if renamed := [id_ for id_, branch in known if branch != branches[id_]]:
            with self.db.transaction():
                rows = [(branches[id_], id_) for id_ in renamed]
                self.db.executemany("UPDATE commits SET branch = ? WHERE id = ?", rows)
                self.update(also=self.keys_in(renamed))

    def update(
        self, added: Sequence[Copy] = (), removed: Sequence[Located] = (), also: Iterable[str] = ()
    ) -> None:
        """Add and remove copies, then list their entries again, and those with the keys in `also`."""
        keys = {*(copy.key for copy in added), *(each.copy.key for each in removed), *also}
        if not keys:
            return
        with self.db.transaction():
            searchable = set(self.db.column(f"SELECT number FROM entries WHERE key {AMONG}", among(keys)))
            self._remove_words([each for each in removed if each.number in searchable])
            searchable.difference_update(each.number for each in removed)
            self.db.executemany("DELETE FROM copies WHERE number = ?", [(each.number,) for each in removed])
            self.db.executemany(f"INSERT INTO copies VALUES (NULL{', ?' * len(Copy._fields)})", added)
            self.count_ids((copy.id, copy.place != "external") for copy in added)
            copies = self.located(keys)
            listed = self._list(keys, copies)
            self._remove_words([e for e in copies if e.number in searchable and e.number not in listed])
            texts = [_words(e) for e in copies if e.number in listed and e.number not in searchable]
            self.db.executemany("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", texts)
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
        self.db.erase_deleted()

    def _touched_by(self, commits: Collection[str]) -> set[str]:
        """The entries that these commits bring, revert or bring back."""
        if not commits:
            return set()
        targets = self.db.column(_REVERTED_BY, among(commits))
        query = f"SELECT key FROM copies WHERE describes != '' AND substr(describes, 1, 7) {AMONG}"
        return self.keys_in([*commits, *targets]).union(self.db.column(query, among(t[:7] for t in targets)))

    def _remove_words(self, copies: Iterable[Located]) -> None:
        # The words table keeps no text, so it has to be told which words to take out.
        query = "INSERT INTO words (words, rowid, title, body) VALUES ('delete', ?, ?, ?)"
        self.db.executemany(query, map(_words, copies))

    def _list(self, keys: Collection[str], copies: Sequence[Located]) -> set[int]:
        """Write these entries' rows. Returns the numbers of the copies that are current somewhere."""
        forgotten, standpoints = self.forgotten(), self.standpoints(copies)
        by_key: dict[str, list[Located]] = {}
        for each in copies:
            if each.copy.key not in forgotten:
                by_key.setdefault(each.copy.key, []).append(each)
        rows, listed = [], set()
        for key, own in by_key.items():
            born = min(each.copy.revised for each in own)
            for tree, (source, state, commit, branch, reverted_by, _) in _current(own, standpoints).items():
                copy = source.copy
                header = (copy.id, copy.status, copy.title, copy.moment, copy.mark)
                rows.append((tree, key, source.number, *header, branch, reverted_by, state, commit, born))
                listed.add(source.number)
        self.db.execute(f"DELETE FROM entries WHERE key {AMONG}", (among(keys),))
        self.db.executemany(f"INSERT INTO entries VALUES (?{', ?' * 12})", rows)
        return listed

    def _log_changes(self, keys: Collection[str]) -> None:
        # Numbered from the clock, so that to a cursor from before a rebuild every entry is new.
        last = self.db.column("SELECT max(number) FROM changes")[0] or time.time_ns() // 1000
        self.db.executemany("INSERT INTO changes VALUES (?, ?)", enumerate(keys, last + 1))


def _current(copies: list[Located], standpoints: dict[str, Standpoint]) -> dict[str, Shown]:
    """An entry's current revision, by the `tree` of each row that it needs."""
    if not (newest := current_of(copies, standpoints[ANYWHERE])):
        return {}
    in_ledger = any(each.copy.place == "ledger" for each in copies)
    if not (in_ledger or any(each.absent for each in standpoints.values())):
        return {SHARED: newest}
    each_tree = {
        tree: (current_of(copies, standpoint) if in_ledger or standpoint.absent else None) or newest
        for tree, standpoint in standpoints.items()
    }
    return {SHARED: newest} if all(each == newest for each in each_tree.values()) else each_tree


def _words(each: Located) -> tuple[int, str, str]:
    return each.number, words.searchable(each.copy.title), words.searchable(prose(each.copy))
