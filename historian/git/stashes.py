"""Work that has been set aside with `git stash`. An entry waits for its own."""

from typing import NamedTuple

from historian.git.repository import Repository
from historian.git.worktree import touches
from historian.protocols.entry import Entry

_LOOKED_AT = 5


class Stash(NamedTuple):
    id: str
    time: int
    files: set[str]


def ids(repository: Repository) -> list[str]:
    return repository.git("rev-list", "-g", "--ignore-missing", "refs/stash", "--", check=False).split()


def recent(repository: Repository) -> list[Stash]:
    options = ("-g", f"-{_LOOKED_AT}", "--ignore-missing", "--timestamp", "refs/stash", "--")
    rows = (line.split() for line in repository.git("rev-list", *options, check=False).splitlines())
    return [Stash(id_, int(time), _files(repository, id_)) for time, id_ in rows]


def holding(entry: Entry, stashes: list[Stash]) -> str:
    """The stash that took an entry's files away after it was written; empty if none did."""
    since = int(entry.revised.timestamp())
    return next((each.id for each in stashes if each.time >= since and touches(entry.files, each.files)), "")


def _files(repository: Repository, stash: str) -> set[str]:
    options = ("--include-untracked", "--name-only", "--no-renames", "-z")
    return set(repository.git("stash", "show", *options, stash, check=False).split("\0")) - {""}
