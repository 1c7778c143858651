"""Finds the decisions behind a file or a line, through blame and renames."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from historian.git.commits import shallow_boundary
from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line
from historian.search.filters import Filter
from historian.search.history import History

_LOG = (*GIT, "log", "--no-color")
_MAX_MATCHES = 200
_BLAME_HEADER = re.compile(r"^([0-9a-f]{40,64}) (\d+) \d+", re.M)


class Location(NamedTuple):
    path: str  # as git names it
    line: int | None = None


class LinkedRecord(NamedTuple):
    record: Record
    link: str  # how the entry is tied to the code


def repository_path(repository: Repository, given: str) -> str | None:
    """Git's name for a path that is relative to the current folder, or else to the root."""
    with suppress(OSError, ValueError, RuntimeError):  # too long, or otherwise not a valid path
        here, from_root = Path.cwd() / given, repository.root / given
        return repository.relative(str(from_root if from_root.exists() and not here.exists() else here))
    return None


def find_location(repository: Repository, text: str) -> Location | None:
    """Parses `PATH` or `PATH:LINE`. None if there is no such path, now or in history."""
    with_line = re.fullmatch(r"(.+?):([0-9]{1,9})(?::[0-9]+)?", text)
    for given, line in [(text, None), *([(with_line[1], int(with_line[2]))] if with_line else [])]:
        path = repository_path(repository, given) if given else None
        if path and ((repository.root / path).exists() or _once_existed(repository, path, given)):
            return Location(path, line)
    return None


def about_path(repository: Repository, history: History, path: str) -> list[LinkedRecord]:
    """Entries that name the path or an earlier name of it, or name no file and came with a change to it."""
    names, commits = _path_history(repository, path)
    linked = {
        r.entry.key: LinkedRecord(r, f"names {name}")
        for name in names
        for r in history.records(Filter(path=name))
    }
    for record in _with_commits(history, commits):
        if not record.entry.files:
            linked.setdefault(record.entry.key, LinkedRecord(record, f"came with a change to {path}"))
    return list(linked.values())


def explain(repository: Repository, history: History, location: Location) -> list[LinkedRecord]:
    """The entries behind the code, the most closely tied first, and other branches' last."""
    return sorted(_behind(repository, history, location), key=lambda each: bool(each.record.branch))


def _behind(repository: Repository, history: History, location: Location) -> list[LinkedRecord]:
    on_file = {each.record.entry.key: each for each in about_path(repository, history, location.path)}
    what = f"line {location.line}" if location.line else "code that is still there"
    close: dict[str, LinkedRecord] = {}  # came with a commit that wrote the code
    loose: dict[str, LinkedRecord] = {}  # so did these, but they name only other files
    wording: dict[str, float] = {}  # how well each entry's words match the line, to break ties
    if location.line is None:
        commits = _file_commits(repository, location.path)
    else:
        wording = dict(history.match(_line_text(repository, location), _MAX_MATCHES))
        commits = _line_commits(repository, location)
    boundary = shallow_boundary(repository)

    def closeness(record: Record) -> tuple[bool, float]:
        return record.entry.key in on_file and bool(record.entry.files), wording.get(record.entry.key, 0)

    for commit, records in _by_commit(history, [each for each in commits if each not in boundary]):
        for record in sorted(records, key=closeness, reverse=True):
            key = record.entry.key
            tier = close if key in on_file or not record.entry.files else loose
            tier.setdefault(key, LinkedRecord(record, f"came with commit {commit[:7]}, which wrote {what}"))
    rest = sorted(on_file.values(), key=lambda each: each.record.entry.order, reverse=True)
    rest = [each for each in rest if each.record.entry.key not in close]
    if location.line is None:
        return [*close.values(), *rest] or list(loose.values())
    rest.sort(key=lambda each: closeness(each.record), reverse=True)
    if not commits:  # the line is not committed yet
        rest.sort(key=lambda each: each.record.state != "pending")
    rest = [LinkedRecord(record, f"{link}; no entry is tied to {what} itself") for record, link in rest]
    return list(close.values()) or rest or list(loose.values())


def _once_existed(repository: Repository, path: str, given: str) -> bool:
    looks_like_path = re.fullmatch(r"\S*[/.]\S+", given)
    return bool(looks_like_path and repository.git(*_LOG, "-1", "--format=%H", "--", path, check=False))


def _path_history(repository: Repository, path: str) -> tuple[list[str], list[str]]:
    """The names that a path has had, and the commits that changed it."""
    options = ["--no-follow"] if (repository.root / path).is_dir() else ["--follow", "--name-only"]
    listing = repository.git(*_LOG, *options, "-z", "--format=%x01%H", "--", path, check=False)
    fields = [field.removeprefix("\n") for field in listing.split("\0") if field]
    names = [field for field in fields if field[:1] != "\1"]
    commits = {field[1:] for field in fields if field[:1] == "\1"}
    return list(dict.fromkeys([path, *names])), list(commits - shallow_boundary(repository))


def _blame(repository: Repository, path: str, *options: str) -> str:
    quoting = ("-c", "core.quotePath=false")
    return repository.git(*quoting, "blame", "--porcelain", "-w", "-M", *options, "--", path, check=False)


def _file_commits(repository: Repository, path: str) -> list[str]:
    """The commits that wrote a file's lines, the one with the most lines first."""
    counts = Counter(commit for commit, _ in _BLAME_HEADER.findall(_blame(repository, path)))
    return [commit for commit, _ in counts.most_common()]


def _line_text(repository: Repository, location: Location) -> str:
    path, number = location
    file = repository.root / path
    if not file.is_file():
        raise HistorianError(f"{path} is not a file in the work tree, so it has no line {number}.")
    count = 0
    with file.open("rb") as lines:
        for count, line in enumerate(lines, 1):
            if count == number:
                return clean_line(line.decode(errors="replace")[:1000])
    raise HistorianError(f"{path} has no line {number}; it has {count}.")


def _line_commits(repository: Repository, location: Location) -> list[str]:
    """The commit that wrote a line, then those that wrote what it replaced."""
    blame = _blame(repository, location.path, "-C", f"-L{location.line},{location.line}")
    header, name = _BLAME_HEADER.match(blame), re.search(r"^filename (.*)", blame, re.M)
    if not header or not name or not header[1].strip("0"):
        return []
    span = f"-L{header[2]},{header[2]}:{name[1]}"
    earlier = repository.git(*_LOG, "-s", "--format=%H", span, header[1], check=False)
    return list(dict.fromkeys([header[1], *re.findall(r"^[0-9a-f]{40,64}$", earlier, re.M)]))


def _with_commits(history: History, commits: list[str]) -> list[Record]:
    # An entry that was judged late belongs to the commit it describes, not to the one that carried it.
    carried = [record for record in history.records(Filter(commits=commits)) if not record.entry.describes]
    return carried + history.records(Filter(describes=commits))


def _by_commit(history: History, commits: list[str]) -> Iterator[tuple[str, list[Record]]]:
    records = _with_commits(history, commits)
    for commit in commits if records else []:
        carried = history.keys_in([commit])
        yield commit, [record for record in records if _belongs(record.entry, commit, carried)]


def _belongs(entry: Entry, commit: str, carried: set[str]) -> bool:
    return commit.startswith(entry.describes) if entry.describes else entry.key in carried
