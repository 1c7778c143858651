"""Which dependencies a commit brings in and which it gives up."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from historian.git.commits import Commit
from historian.git.patches import FileChange
from historian.mining.kinds import kind_of

_LARGEST = 500_000  # characters of a manifest
_WORD = re.compile(r"[A-Za-z@][\w@/.-]*")
_VERSION = re.compile(r"(?<![\w-])v?\d[\w.+-]*")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@#(])")
_FOR_DEVELOPMENT = re.compile(r"dev|test|doc|lint|typ|build|group|optional|extra|requirements.+\.txt", re.I)
_TABLE = re.compile(r"(?:[\w-]+-|dev|peer|optional)?dependencies|dependency-groups|require(?:s|-dev)?", re.I)

Declared = dict[str, bool]  # each name, and whether the product itself needs it


class Turnover(NamedTuple):
    gained: Sequence[str] = ()
    lost: Sequence[str] = ()
    needed: bool = False  # one that was lost was more than a tool for development


def suspects(commit: Commit) -> list[FileChange]:
    """Its manifests, if one changes in more than numbers. Only those commits are worth parsing."""
    manifests = [file for file in commit.changes if file.hunks and kind_of(file.path) == "manifest"]
    return manifests if any(_words(file.added) != _words(file.removed) for file in manifests) else []


def turnover(manifests: Sequence[FileChange], texts: Mapping[str, str]) -> Turnover:
    """All manifests are taken together, since a dependency often moves from one to another."""
    before: Declared = {}
    after: Declared = {}
    for file in manifests:
        old, new = (declared(file.path, texts.get(blob, "")) for blob in ("".join(file.before), file.after))
        if old is None or new is None:
            continue
        after |= new
        if file.status != "D":  # a package that is deleted whole says nothing of each dependency
            before |= {name: needed or before.get(name, False) for name, needed in old.items()}
    lost = sorted(before.keys() - after.keys())
    return Turnover(sorted(after.keys() - before.keys()), lost, any(before[name] for name in lost))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_VERSION.sub("", text[:_LARGEST])))


def declared(path: str, text: str) -> Declared | None:
    """None for a manifest that cannot be read, which is not one that lost everything."""
    name = path.rpartition("/")[2]
    if not text.strip():
        return {}
    if len(text) > _LARGEST:
        return None
    read: Callable[[str], Any] | None = {"json": json.loads, "toml": tomllib.loads}.get(name[-4:])
    try:
        pairs = _in_tables(read(text.removeprefix("\ufeff")), "") if read else _in_lines(name, text)
        return dict(sorted(pairs))  # where a name is there twice, True comes last
    except (ValueError, RecursionError):
        return None


def _in_tables(table: Any, place: str) -> Iterator[tuple[str, bool]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if _TABLE.fullmatch(key):
            needed = not _FOR_DEVELOPMENT.search(f"{place} {key}")
            grouped = key in ("optional-dependencies", "dependency-groups") and isinstance(value, dict)
            for group in value.values() if grouped else [value]:
                yield from ((name, needed) for name in _listed(group))
        else:
            yield from _in_tables(value, f"{place} {key}")


def _listed(group: Any) -> list[str]:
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
            yield from ((each, True) for each in _listed(re.findall(r"['\"]([^'\"\n]+)['\"]", listing)))
    else:
        yield from ((each, not _FOR_DEVELOPMENT.search(name)) for each in _listed(text.splitlines()))
