"""Follows a decision's code from its commit to HEAD."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from historian.git.commits import Commit, read_texts
from historian.git.patches import GIT, PATCH, FileChange, parse_patch
from historian.git.repository import Repository
from historian.mining import dependencies
from historian.mining.dependencies import Turnover
from historian.mining.kinds import kind_of

_MOST_MOVES = 10


class Fate(NamedTuple):
    path: str  # its name today; empty if it is gone
    removed_by: str = ""


def is_ancestor(repository: Repository, commit: str, of: str) -> bool:
    return not repository.run("merge-base", "--is-ancestor", commit, of, check=False).returncode


def commits_touching(repository: Repository, span: str, paths: Collection[str], *options: str) -> list[str]:
    """Oldest first."""
    log = (*GIT, "log", "--reverse", "--no-follow", "--no-textconv", "--format=%H")
    return repository.git(*log, *options, span, "--", *paths).split()


def changes_between(repository: Repository, base: str, tip: str, paths: Collection[str]) -> list[FileChange]:
    """With no `base`, from the empty tree."""
    base = base or repository.git("hash-object", "-t", "tree", "--stdin")
    return parse_patch(repository.run(*GIT, "diff-tree", "-r", *PATCH, base, tip, "--", *paths).stdout)


def fates(repository: Repository, paths: Collection[str], since: str, tip: str) -> dict[str, Fate]:
    present = _present(repository, tip, paths)
    return {path: Fate(path) if path in present else _follow(repository, path, since, tip) for path in paths}


def holding(repository: Repository, tip: str, marks: Iterable[str], paths: Collection[str] = ()) -> list[str]:
    """Those of `paths` that have one of the marks; with no paths, any code that has."""
    marks = list(marks)
    patterns = [argument for mark in marks for argument in ("-e", mark)]
    grep = ("grep", "--no-color", "-I", "-i", "-l", "-z", "-F", *patterns, tip, "--", *paths)
    listing = repository.git(*GIT, *grep, check=False)
    found = [name.partition(":")[2] for name in listing.split("\0") if name]
    if paths:
        return found + [path for path in paths if any(mark in path.lower() for mark in marks)]
    return [path for path in found if kind_of(path) not in ("log", "prose", "lock")]


def turnover(repository: Repository, commit: Commit) -> Turnover:
    manifests = dependencies.suspects(commit)
    texts = read_texts(repository, (blob for file in manifests for blob in file.blobs))
    return dependencies.turnover(manifests, texts)


def declaring(repository: Repository, tip: str, names: Collection[str]) -> list[str]:
    """The manifests that have one of these dependencies, or that cannot be read and so may."""
    spellings = {spelling for name in names for spelling in (name, name.replace("-", "_"))}
    paths = [path for path in holding(repository, tip, spellings) if kind_of(path) == "manifest"]
    texts = read_texts(repository, (f"{tip}:{path}" for path in paths if "\n" not in path))
    found = {path: dependencies.declared(path, texts.get(f"{tip}:{path}", "")) for path in paths}
    return [path for path, declared in found.items() if declared is None or declared.keys() & set(names)]


def _present(repository: Repository, tip: str, paths: Collection[str]) -> set[str]:
    return set(repository.git(*GIT, "ls-tree", "--name-only", "-z", tip, "--", *paths).split("\0"))


def _follow(repository: Repository, path: str, since: str, tip: str) -> Fate:
    """One move at a time, since years of edits hide a rename from a single diff."""
    for _ in range(_MOST_MOVES):
        removals = commits_touching(repository, f"{since}..{tip}", [path], "--diff-filter=D", "--no-renames")
        if not removals:
            break
        since = removals[-1]
        renames = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id", since)
        fields = repository.git(*renames).split("\0")
        path = dict(zip(fields[1::3], fields[2::3], strict=True)).get(path, "")
        if not path:
            return Fate("", since)
        if path in _present(repository, tip, [path]):
            return Fate(path)
    return Fate("")
