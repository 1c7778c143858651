"""Which dependencies a commit adds and which it removes."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from historian.git.commits import Commit, read_texts
from historian.git.kinds import kind_of
from historian.git.patches import FileChange
from historian.git.repository import Repository

_MAX_MANIFEST = 500_000  # characters
_WORD = re.compile(r"[A-Za-z@][\w@/.-]*")
_VERSION = re.compile(r"(?<![\w-])v?\d[\w.+-]*")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@#(])")
_FOR_DEVELOPMENT = re.compile(r"dev|test|doc|lint|typ|build|group|optional|extra|requirements.+\.txt", re.I)
_TABLE = re.compile(r"(?:[\w-]+-|dev|peer|optional)?dependencies|dependency-groups|require(?:s|-dev)?", re.I)

Declared = dict[str, bool]  # each name, and whether it is needed at run time


class DependencyChanges(NamedTuple):
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    removed_at_run_time: bool = False  # one of the removed was more than a development tool


def changed_by(repository: Repository, commits: Sequence[Commit]) -> list[DependencyChanges]:
    """What each commit does to the dependencies. One git process reads all the manifests."""
    manifests = [_manifests_to_parse(commit) for commit in commits]
    texts = read_texts(repository, (blob for files in manifests for file in files for blob in file.blobs))
    return [_compare(files, texts) if files else DependencyChanges() for files in manifests]


def _manifests_to_parse(commit: Commit) -> list[FileChange]:
    """The manifests that a commit changes; none if it changes only version numbers."""
    manifests = [file for file in commit.changes if file.hunks and kind_of(file.path) == "manifest"]
    return manifests if any(_words(file.added) != _words(file.removed) for file in manifests) else []


def _compare(manifests: Sequence[FileChange], texts: Mapping[str, str]) -> DependencyChanges:
    """All manifests are taken together, since a dependency often moves from one to another."""
    before: Declared = {}
    after: Declared = {}
    for file in manifests:
        old, new = (declared(file.path, texts.get(blob, "")) for blob in ("".join(file.before), file.after))
        if old is None or new is None:
            continue
        after |= new
        if file.status != "D":  # deleting a whole package is not a decision about each of its dependencies
            before |= {name: needed or before.get(name, False) for name, needed in old.items()}
    added, removed = sorted(after.keys() - before.keys()), sorted(before.keys() - after.keys())
    return DependencyChanges(added, removed, any(before[name] for name in removed))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_VERSION.sub("", text[:_MAX_MANIFEST])))


def declared(path: str, text: str) -> Declared | None:
    """The dependencies in a manifest; None if it cannot be parsed."""
    name = path.rpartition("/")[2]
    if not text.strip():
        return {}
    if len(text) > _MAX_MANIFEST:
        return None
    read: Callable[[str], Any] | None = {"json": json.loads, "toml": tomllib.loads}.get(name[-4:])
    try:
        pairs = _in_tables(read(text.removeprefix("\ufeff")), "") if read else _in_lines(name, text)
        return dict(sorted(pairs))  # sorted, so that True wins for a name that is listed twice
    except (ValueError, RecursionError):
        return None


def _in_tables(table: Any, parent_keys: str) -> Iterator[tuple[str, bool]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if _TABLE.fullmatch(key):
            needed = not _FOR_DEVELOPMENT.search(f"{parent_keys} {key}")
            grouped = key in ("optional-dependencies", "dependency-groups") and isinstance(value, dict)
            for group in value.values() if grouped else [value]:
                yield from ((name, needed) for name in _names(group))
        else:
            yield from _in_tables(value, f"{parent_keys} {key}")


def _names(group: Any) -> list[str]:
    if isinstance(group, dict):
        return list(group)
    lines = (each for each in group if isinstance(each, str)) if isinstance(group, list) else ()
    return [found[1].lower().replace("_", "-") for line in lines if (found := _REQUIREMENT.match(line))]


def _in_lines(name: str, text: str) -> Iterator[tuple[str, bool]]:
    if name == "go.mod":
        direct = re.findall(r"^(?:require |\t)([\w./~-]+?)(?:[/.]v\d+)? v\S+\s*$", text, re.M)
        yield from ((each, True) for each in direct)
    elif name == "Gemfile":
        gems = re.findall(r"^([ \t]*)gem ['\"]([\w.-]+)", text, re.M)
        yield from ((each, not in_group) for in_group, each in gems)
    elif name == "setup.py":
        for listing in re.findall(r"install_requires\s*=\s*\[((?:[^\[\]]|\[\w*\])*)\]", text):
            yield from ((each, True) for each in _names(re.findall(r"['\"]([^'\"\n]+)['\"]", listing)))
    else:
        yield from ((each, not _FOR_DEVELOPMENT.search(name)) for each in _names(text.splitlines()))
