"""The revisions that given commits brought in, in either layout."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from historian.git.paths import LOG_PATHS, SNAPSHOT_GLOB
from historian.git.repository import Repository
from historian.protocols.entry import Entry
from historian.protocols.errors import FormatError
from historian.protocols.log_parser import parse_entry, split_log

PATHSPEC = (*LOG_PATHS, SNAPSHOT_GLOB)
MOST_MOVED = 1000  # versions of the log that a move to the folder layout takes along; a hook has seconds
# The user's configuration must not change what `git log` and `git diff` print.
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-color", "--no-ext-diff")
_CHANGE = re.compile(r"(:+)([0-7 ]+?(?: [0-9a-f]{40,})+) [A-Z]+\0([^\0]*)\0")
_KEY = re.compile(r"key: (\w+)")
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.M)


class Change(NamedTuple):
    """One file in a diff. A missing side has no blob."""

    path: str
    before: tuple[str, ...]  # in each parent
    after: str


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    message: str
    changes: list[Change]
    authored: int = 0

    @property
    def reverts(self) -> list[str]:
        return _REVERTS.findall(self.message)


def parse_changes(raw: str) -> list[Change]:
    changes = []
    for colons, fields, path in _CHANGE.findall(raw):
        *before, after = (blob if blob.strip("0") else "" for blob in fields.split()[len(colons) + 1 :])
        changes.append(Change(path, tuple(filter(None, before)), after))
    return changes


def commits(repository: Repository, *revisions: str) -> list[Commit]:
    """The commits of a `git log` range that touch a log, oldest first. Missing ones are passed over."""
    options = (
        "--format=%x00%x01%H %at %P%n%B%x00",
        "-c",
        "--root",
        "--no-show-signature",
        "--encoding=UTF-8",
    )
    walk = ("--full-history", "--topo-order", "--reverse", "--ignore-missing")
    output = repository.git("log", *RAW, *options, *walk, *revisions, "--", *PATHSPEC, check=False)
    found = []
    for record in output.split("\0\x01")[1:]:
        text, _, raw = record.partition("\0")
        ids, _, message = text.partition("\n")
        id_, authored, *parents = ids.split(" ")
        found.append(
            Commit(id_, tuple(filter(None, parents)), message, parse_changes(raw), int(authored or 0))
        )
    return found


def commit(repository: Repository, name: str) -> Commit | None:
    """One commit, whether or not it touches a log."""
    return next(iter(commits(repository, "--no-walk", "--sparse", name)), None)


def held(
    repository: Repository, among: list[Commit], keys: Collection[str] = ()
) -> list[tuple[Commit, Entry]]:
    """Each revision with the commit that brought it in. With `keys`, logs that name none are passed over."""
    changes = [(each, change) for each in among for change in own_changes(repository, each)]
    logs = _read(repository, [change for _, change in changes], keys)
    return [(each, entry) for each, change in changes for entry in _added(change, logs)]


def log_versions(repository: Repository, revisions: Sequence[str]) -> list[str]:
    """The blob of each version of the log that these commits or their ancestors hold, the newest first."""
    if not revisions:
        return []
    walk = ("--format=", "-m", "--root", "--no-show-signature", "--full-history", f"-{MOST_MOVED}")
    raw = repository.git("log", *RAW, *walk, *revisions, "--", *LOG_PATHS, check=False)
    return list(dict.fromkeys(change.after for change in parse_changes(raw) if change.after))


def without_moved(repository: Repository, changes: list[Change], parents: Sequence[str]) -> list[Change]:
    """A commit that deletes the log moves its versions into the folder. Those files bring nothing new."""
    if not any(change.path in LOG_PATHS and not change.after for change in changes):
        return changes
    moved = set(log_versions(repository, parents))
    return [
        change._replace(before=(change.after,)) if change.after in moved else change for change in changes
    ]


def own_changes(repository: Repository, made: Commit) -> list[Change]:
    """What a revert puts back is not new, though an amend may have added to it."""
    if not (made.reverts and made.changes):
        return without_moved(repository, made.changes, made.parents)
    reverted = commits(repository, "--no-walk", *made.reverts)
    restored = [blob for each in reverted for change in each.changes for blob in change.before]
    return [change._replace(before=(*change.before, *restored)) for change in made.changes]


def added(repository: Repository, changes: list[Change]) -> list[Entry]:
    logs = _read(repository, changes)
    return [entry for change in changes for entry in _added(change, logs)]


def readable_entries(text: str) -> list[Entry]:
    """A damaged entry in history cannot be mended, so it must not hide its neighbours."""
    entries = []
    for chunk in split_log(text)[1]:
        with suppress(FormatError):
            entries.append(parse_entry(chunk))
    return entries


def blobs(repository: Repository, names: Iterable[str]) -> dict[str, str]:
    """The text of each object that exists, by one process."""
    wanted = list(dict.fromkeys(names))
    if not wanted:
        return {}
    output = repository.run("cat-file", "--batch", input="".join(f"{n}\n" for n in wanted).encode()).stdout
    texts, position = {}, 0
    for name in wanted:
        end = output.index(b"\n", position)
        size, position = output[position:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            texts[name] = output[position : position + int(size)].decode(errors="replace")
            position += int(size) + 1
    return texts


def _read(
    repository: Repository, changes: list[Change], keys: Collection[str] = ()
) -> dict[str, list[Entry]]:
    news = (change for change in changes if change.after and change.after not in change.before)
    texts = blobs(repository, (blob for change in news for blob in (*change.before, change.after)))
    wanted = set(keys)
    return {
        name: readable_entries(text)
        for name, text in texts.items()
        if not wanted or not wanted.isdisjoint(_KEY.findall(text))
    }


def _added(change: Change, logs: dict[str, list[Entry]]) -> list[Entry]:
    known = {entry.revision for blob in change.before for entry in logs.get(blob, [])}
    return [entry for entry in logs.get(change.after, []) if entry.revision not in known]
