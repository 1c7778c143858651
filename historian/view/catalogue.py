"""Every entry in the timeline's order. Entries are parsed only when needed, so the first page never waits."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from time import localtime, strftime
from typing import NamedTuple

from historian.commits import pending
from historian.git.commits import ALL_REFS, Commit, read_headers
from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.git.worktree import refs_stamp
from historian.protocols.entry import Entry, header_time
from historian.protocols.model import clean_line, shorten
from historian.protocols.text.redaction import redact
from historian.search.copies import unique_name
from historian.search.filters import Filter
from historian.search.history import Heading
from historian.search.teammates import Shared, Teammates
from historian.storage.schemas import TEAM
from historian.view import facets, search
from historian.view.rows import Json, Place, Row, card, threads_of
from historian.workspace import Workspace

MOST_SHARED = 10_000
_AT_ONCE = 100  # the most entries that a search parses before it answers
_LIKELIEST = 30
_TRUNKS = ("main", "master", "trunk", "origin/main", "origin/master")


class Caption(NamedTuple):
    """A commit's author and subject, cleaned for display."""

    author: str = ""
    subject: str = ""


class Branches(NamedTuple):
    """A commit is shown on the trunk once it is merged, and until then on a branch that contains it."""

    trunk: str = ""
    unmerged: tuple[tuple[str, str], ...] = ()  # a commit, and its branch
    names: tuple[str, ...] = ()  # all branches: deleting one changes how its pending entries are shown


class Commits:
    """Caches commits and branches, so that git is run again only for new commits or changed refs."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._clean = LocalPaths(repository).clean
        self._commits: dict[str, Commit] = {}
        self._stamp = ""
        self._branches = Branches()

    def read(self, ids: Iterable[str]) -> None:
        """Reads those that were not read before, with one git process."""
        for commit in read_headers(self._repository, set(ids) - self._commits.keys()):
            self._commits[commit.id] = commit

    def time(self, id_: str) -> str:
        """The local time of the commit, in a form that sorts; empty if it was not read."""
        commit = self._commits.get(id_)
        return strftime("%Y-%m-%d %H:%M:%S", localtime(commit.committed)) if commit else ""

    def get(self, id_: str) -> Caption:
        if not (commit := self._commits.get(id_)):
            return Caption()
        return Caption(clean_line(self._clean(commit.author)), shorten(self._clean(commit.message), 200))

    def branches(self) -> Branches:
        stamp = refs_stamp(self._repository)
        if not stamp or stamp != self._stamp:
            self._stamp, self._branches = stamp, self._read_branches()
        return self._branches

    def _read_branches(self) -> Branches:
        git = self._repository.git
        listing = git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        targets = dict(line.partition(" ")[::2] for line in listing.split("\n") if line)
        refs = {_branch_name(ref): ref for ref, target in targets.items() if not target}
        default = _branch_name(targets.get("refs/remotes/origin/HEAD", ""))
        names = (default.removeprefix("origin/"), default, *_TRUNKS, self._repository.branch)
        trunk = next((name for name in names if name in refs), "")
        merged = [f"^{refs[name]}" for name in (trunk, f"origin/{trunk}") if name in refs]
        options = ("--no-show-signature", "--source", "--format=%H %S")
        # Local branches are named first, so that they win over their remotes and tags.
        tips = "".join(f"{each}\n" for each in (*refs.values(), *merged)).encode()
        lines = git("log", *options, "--stdin", *ALL_REFS, "--", input=tips, check=False).split("\n")
        pairs = (line.partition(" ") for line in lines if line)
        return Branches(trunk, tuple((id_, _branch_name(ref)) for id_, _, ref in pairs), tuple(refs))


class Catalogue:
    """With `public`, personal entries and teammates' are left out."""

    def __init__(self, workspace: Workspace, public: bool = False) -> None:
        self.workspace = workspace
        self.commits = Commits(workspace.repository)
        self.rows: list[Row] = []
        self.shared: dict[str, Shared] = {}  # by ref
        self.trunk = ""
        self._public = public
        self._cursor = 0
        self._seen: object = None
        self._team_stamp: object = None
        self._by_ref: dict[str, Row] = {}
        self._entries: dict[str, Entry] = {}  # by key, or for a teammate's by ref
        self._words: dict[str, str] = {}  # likewise
        self._texts: list[str] = []
        self._threads: list[list[Row]] | None = None
        self._documents: dict[str, list[Row]] | None = None

    def update(self) -> bool:
        """Whether anything has changed. Refresh the history first."""
        self._cursor, changed = self.workspace.history.changes(self._cursor)
        self._forget(changed)
        branches, owners = self.commits.branches(), self._owners()
        if not self._public:
            self._read_team()
        if (state := (self._cursor, branches, owners, self._team_stamp)) == self._seen:
            return False
        self.rows = self._list(branches, owners)
        self._by_ref = {row.ref: row for row in self.rows}
        self._seen, self._texts, self._threads, self.trunk = state, [], None, branches.trunk
        self._documents = None
        return True

    def row(self, reference: str) -> Row | None:
        """By its ref, its key, or any spelling that `historian show` takes."""
        if reference in self._by_ref:
            return self._by_ref[reference]
        record = self.workspace.history.find(reference)
        own = (row for row in self.rows if row.place.kind != "team")
        return next((row for row in own if row.heading.key == record.entry.key), None) if record else None

    def entries(self, rows: Sequence[Row]) -> list[Entry]:
        if missing := [row.heading for row in rows if _name(row) not in self._entries]:
            found = {r.entry.key: r.entry for r in self.workspace.history.by_keys([h.key for h in missing])}
            for each in missing:
                # Another process may just have dropped it. The next update takes its row away.
                self._entries[each.key] = found.get(each.key) or Entry(id=each.id, title=each.title)
        return [self._entries[_name(row)] for row in rows]

    def entry(self, row: Row) -> Entry:
        return self.entries([row])[0]

    def cards(self, rows: Sequence[Row]) -> list[Json]:
        pairs = zip(rows, self.entries(rows), strict=True)
        return [card(row, entry) | {"place": self._place(row)} for row, entry in pairs]

    def prepare(self, count: int) -> bool:
        """Make `count` more entries searchable. Returns whether any are left."""
        self._texts += self._texts_of(self.rows[len(self._texts) : len(self._texts) + count])
        return len(self._texts) < len(self.rows)

    @property
    def ready(self) -> bool:
        """Whether all of it can be searched without a wait."""
        return len(self.rows) - len(self._words) <= _AT_ONCE

    def texts(self) -> list[str]:
        """What search reads, one for each row."""
        self.prepare(len(self.rows))
        return self._texts

    def find(self, clauses: Sequence[search.Clause]) -> list[Row]:
        return search.matching(self.rows, self.texts(), clauses) if clauses else self.rows

    def among(self, rows: Sequence[Row], clauses: Sequence[search.Clause]) -> list[Row]:
        return search.matching(rows, self._texts_of(rows), clauses)

    def texts_so_far(self) -> list[str]:
        """As `texts`, but only the newest rows' until the catalogue is `ready`."""
        self.prepare(len(self.rows) if self.ready else max(_LIKELIEST - len(self._texts), 0))
        return self._texts

    def find_so_far(self, clauses: Sequence[search.Clause]) -> list[Row]:
        """As `find`, but until `ready` it searches only the newest rows and the history index's matches."""
        if self.ready or not clauses:
            return self.find(clauses)
        texts = self.texts_so_far()
        keys = dict(self.workspace.history.match(search.sought(clauses), _LIKELIEST))
        linked = {key for clause in clauses if not clause.negated for key in islice(clause.keys, _AT_ONCE)}
        wanted = linked.union(keys)
        likely = [row for row in self.rows[len(texts) :] if row.heading.key in wanted]
        rows = self.rows[: len(texts)] + likely
        return search.matching(rows, texts + self._texts_of(likely), clauses)

    def count(self, facet: str, rows: Sequence[Row]) -> list[tuple[str, int]]:
        """Open questions are counted only once the catalogue is `ready`."""
        entries = self.entries(rows) if facet == "status" and self.ready else [None] * len(rows)
        pairs = zip(rows, entries, strict=True)
        return facets.counted(value for row, entry in pairs for value in facets.values(facet, row, entry))

    def documents(self) -> dict[str, list[Row]]:
        """The imported entries, by the file that they are read from."""
        if self._documents is None:
            rows, self._documents = [row for row in self.rows if row.place.kind == "external"], {}
            for row, entry in zip(rows, self.entries(rows), strict=True):
                self._documents.setdefault(entry.source, []).append(row)
        return self._documents

    def threads(self) -> list[list[Row]]:
        if self._threads is None:
            self._threads = threads_of(list(zip(self.rows, self.entries(self.rows), strict=True)))
        return self._threads

    def thread_of(self, row: Row) -> list[Row]:
        """Until every entry has been parsed, only those that links lead to are looked at."""
        threads = self.threads() if len(self._texts) == len(self.rows) else threads_of(self._linked(row))
        return next(thread for thread in threads if row in thread)

    def _texts_of(self, rows: Sequence[Row]) -> list[str]:
        texts = []
        for row, entry in zip(rows, self.entries(rows), strict=True):
            if (name := _name(row)) not in self._words:
                self._words[name] = search.text_of(entry)
            texts.append(search.text_of_place(row, entry) + self._words[name])
        return texts

    def _linked(self, start: Row) -> list[tuple[Row, Entry]]:
        near = [row for row in self.rows if row.place.repository == start.place.repository]
        named = {name: row for row in near for name in (row.heading.id, row.heading.key)}
        found, waiting = dict[Row, Entry](), [start]
        while waiting:
            if (row := waiting.pop()) not in found:
                entry = found[row] = self.entry(row)
                links = filter(None, [entry.replaces, entry.replaced_by])
                waiting += filter(None, (named.get(link.key or link.id) for link in links))
        return list(found.items())

    def _list(self, branches: Branches, owners: dict[str, str]) -> list[Row]:
        history, unmerged = self.workspace.history, dict(branches.unmerged)
        headings = [h for h in history.headings(Filter()) if not (self._public and h.state == "global")]
        self.commits.read(each.commit for each in headings if each.commit)
        namesakes, rows = history.namesakes(), []
        for each in headings:
            if each.commit:
                place = Place("committed", each.commit, unmerged.get(each.commit, branches.trunk))
            else:
                kind = "pending" if each.state == "dropped" else each.state
                place = Place(kind, branch=each.branch or owners.get(each.key, ""))
            time = self.commits.time(place.commit) or each.moment
            rows.append(Row(unique_name(each.id, each.key, namesakes), each, place, time))
        for ref, shared in self.shared.items():
            place = Place("team", shared.commit or "", "", shared.repository, shared.author)
            rows.append(Row(ref, Heading.of(shared.record), place, header_time(shared.entry.revised)))
        first: dict[Place, int] = {}  # so that the entries of commits made in the same second do not mix
        for at, row in enumerate(rows):
            first.setdefault(row.place, -at)

        def order(row: Row) -> tuple[bool, str, int]:
            pending = row.place.kind == "pending"
            return pending, "" if pending else row.time, first[row.place]

        return sorted(rows, key=order, reverse=True)

    def _place(self, row: Row) -> Json:
        time = "" if row.time.startswith("1970") else row.time[:16]
        place = row.place._asdict() | {"time": time, "aside": row.place.branch not in ("", self.trunk)}
        if row.place.kind == "committed":
            commit = self.commits.get(row.place.commit)
            place |= {"author": commit.author, "subject": commit.subject}
        return place

    def _owners(self) -> dict[str, str]:
        """The branch of each entry that is pending here."""
        repository = self.workspace.repository
        keys = (entry.key for entry in pending.here(repository, self.workspace.ledger))
        return dict.fromkeys(keys, repository.branch)

    def _read_team(self) -> None:
        path = self.workspace.repository.state_dir / TEAM.file
        stamp = (_file_stamp(path), _file_stamp(path.with_name(f"{path.name}-wal")))
        if stamp != self._team_stamp:
            self._forget(self.shared)
            records = Teammates(path.parent).records(MOST_SHARED)
            self.shared = {f"{e.name}#{e.entry.key[:6]}": e for e in records}
            self._entries |= {ref: each.entry for ref, each in self.shared.items()}
            self._team_stamp = stamp

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._entries.pop(name, None)
            self._words.pop(name, None)


def _name(row: Row) -> str:
    return row.ref if row.place.kind == "team" else row.heading.key


def _file_stamp(path: Path) -> tuple[int, int] | None:
    """None for an empty file too, since merely reading a database creates an empty write-ahead log."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None


def _branch_name(ref: str) -> str:
    return clean_line(redact(ref.split("/", 2)[-1])) if ref.startswith("refs/") else ""
