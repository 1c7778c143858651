"""The entries that git ties to a path or a commit, though their own text does not name it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from historian.git.commits import shallow_boundary
from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.git.worktree import refs_stamp
from historian.search import code
from historian.search.filters import Filter
from historian.view.catalogue import Catalogue
from historian.view.rows import Json
from historian.view.search import Clause
from historian.workspace import Workspace

_HASH = re.compile(r"[0-9a-f]{4,64}")
_LOG = (*GIT, "log", "--no-color", "-z")


class GitLinks:
    """Remembers what it found until the entries or the refs change, since each keystroke asks again."""

    def __init__(self, workspace: Workspace) -> None:
        self._repository, self._history = workspace.repository, workspace.history
        self._seen: object = None
        self._of_path: dict[str, set[str]] = {}
        self._of_commit: dict[str, set[str]] = {}

    def follow(self, version: int) -> None:
        stamp = refs_stamp(self._repository)
        if not stamp or (stamp, version) != self._seen:
            self._seen, self._of_path, self._of_commit = (stamp, version), {}, {}

    def resolve(self, clauses: Sequence[Clause]) -> list[Clause]:
        """The clauses, with the keys that their paths and commits lead to."""
        return [each.model_copy(update={"keys": frozenset(self._keys(each))}) for each in clauses]

    def _keys(self, clause: Clause) -> Iterator[str]:
        for path in clause.paths:
            if path not in self._of_path:
                self._of_path[path] = self._about_path(path)
            yield from self._of_path[path]
        for start in clause.commits:
            if start not in self._of_commit:
                self._of_commit[start] = self._about_commit(start)
            yield from self._of_commit[start]

    def _about_path(self, given: str) -> set[str]:
        path = given and code.repository_path(self._repository, str(self._repository.root / given))
        linked = code.about_path(self._repository, self._history, path) if path else []
        return {each.record.entry.key for each in linked}

    def _about_commit(self, start: str) -> set[str]:
        if not _HASH.fullmatch(start):
            return set()
        commits = self._repository.git("rev-parse", f"--disambiguate={start}", check=False).split()
        late = self._history.headings(Filter(describes=commits)) if commits else []
        return self._history.keys_in(commits) | {each.key for each in late}


def for_export(catalogue: Catalogue) -> Json:
    """The same links for a site without git: commits and paths, each with the entries it leads to."""
    repository, history = catalogue.workspace.repository, catalogue.workspace.history
    of_commit, without_files, naming = (defaultdict[str, list[str]](list) for _ in range(3))
    for row, entry in zip(catalogue.rows, catalogue.entries(catalogue.rows), strict=True):
        carriers = history.commits_holding(entry.key)
        for commit in filter(None, [*carriers, entry.describes]):
            of_commit[commit].append(row.ref)
        for commit in [] if entry.files else [entry.describes] if entry.describes else carriers:
            without_files[commit].append(row.ref)
        for file in entry.files:
            naming[file.strip("/")].append(row.ref)
    renames = _renames(repository) if naming or without_files else {}
    paths = [
        (sorted({*files, *(new for file in files for new in renames.get(file, ()))}), refs)
        for files, refs in _changed_files(repository, without_files)
    ]
    for old, later in renames.items():
        folders = (old[: slash.start()] for slash in re.finditer("/", old))
        if refs := [ref for name in (old, *folders) for ref in naming.get(name, ())]:
            paths.append((sorted(later), refs))
    return {"commits": list(of_commit.items()), "paths": paths}


def _changed_files(
    repository: Repository, refs: dict[str, list[str]]
) -> Iterator[tuple[list[str], list[str]]]:
    """The files that each of these commits changed, with its entries. `refs` is by the start of a hash."""
    lengths, boundary = {len(start) for start in refs}, shallow_boundary(repository)
    listed = repository.git("rev-list", "HEAD", "--", check=False).split() if refs else []
    own = {
        commit: found
        for commit in listed
        if commit not in boundary
        and (found := [r for n in sorted(lengths) for r in refs.get(commit[:n], ())])
    }
    options = ("--no-walk=unsorted", "--stdin", "--no-renames", "--name-only", "--format=%x01%H")
    listing = repository.git(*_LOG, *options, input="\n".join(own).encode(), check=False) if own else ""
    for section in f"\0{listing}".split("\0\1")[1:]:
        commit, *files = (field.removeprefix("\n") for field in section.split("\0") if field)
        yield files, own[commit]


def _renames(repository: Repository) -> dict[str, set[str]]:
    """Each former name of a file, with all that it had later."""
    options = ("--find-renames", "--diff-filter=R", "--name-status", "--format=")
    listing = repository.git(*_LOG, *options, "HEAD", "--", check=False)
    later: dict[str, set[str]] = {}
    for old, new in re.findall(r"R\d+\0([^\0]+)\0([^\0]+)", listing):  # the newest first
        later.setdefault(old, set()).update({new, *later.get(new, ())})
    return later
