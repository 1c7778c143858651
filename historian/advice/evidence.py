"""What shows that a change brings a dead end back: a dependency or name that it rules out, or its code."""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from historian.advice.abandoned_code import Passage, is_code
from historian.advice.lookup import Lookup
from historian.advice.project import Project, is_checked
from historian.advice.rulings import Rulings, guarded
from historian.agents.rules.dead_ends import DeadEnd
from historian.agents.rules.fingerprints import Shape, shape_of
from historian.agents.rules.intent import Edit
from historian.agents.rules.named import Name, Named, named_by, terms_of
from historian.git.kinds import is_source, kind_of
from historian.git.worktree import touches
from historian.protocols.entry import Entry, Record
from historian.protocols.text.code import without_comments, without_strings
from historian.protocols.text.packages import Package, is_built_in, is_manifest, packages_in
from historian.protocols.text.words import all_terms, whole_terms

# Other copies of some code are looked for beside it, and in the files that have one of its longest names.
_MOST_NAMES, _MOST_FILES = 3, 15
_READ_OF_EACH = 40_000  # characters
# A constraint with no words but these and a name is a ban everywhere.
_ONLY_FORBIDS = whole_terms(
    "import depend dependency add install call library package module"
    " project repo repository codebase code bundle app anywhere"
)


class Evidence(NamedTuple):
    record: Record
    end: DeadEnd
    kind: Literal["dependency", "name", "code", "request"]
    subject: str = ""  # the package or name; for code, the file that it was removed from
    path: str = ""
    line: int = 0
    name: str = ""  # the package or identifier, as the entry spells it

    @property
    def dismissal(self) -> str:
        """What the entry's `despite` says once the user has found this irrelevant."""
        return in_file(self.path) if self.kind == "code" else use_of(self.name)


def use_of(name: str) -> str:
    return f"the use of {name}"


def in_file(path: str) -> str:
    return f"the code in {path}"


class _Use(NamedTuple):
    name: Name
    spelt: str
    line: int


class _Written:
    """One side of an edit, parsed only as far as is needed."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self._text = path, text

    @cached_property
    def packages(self) -> list[Package]:
        return packages_in(self.path, self._text)

    @cached_property
    def lines(self) -> list[str]:
        lines = without_comments(self._text).split("\n") if is_source(self.path) else []
        return list(map(without_strings, lines))

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self._text if is_code(self.path) else "")

    def uses(self, named: Named) -> Iterator[_Use]:
        for package, line in self.packages:
            if name := named.for_package(package):
                yield _Use(name, package, line)
        for name in (each for each in named.ruled_out if each.text in self._text):
            yield from (
                _Use(name, name.text, at) for at, line in enumerate(self.lines, 1) if name.is_in(line)
            )


@dataclass
class Search:
    """For one change. `installed` are the packages that a command added."""

    project: Project
    rulings: Rulings
    lookup: Lookup
    edits: Sequence[Edit]
    installed: Sequence[str] = ()
    known: Collection[str] = ()  # the identities of dead ends to pass over
    only_committed: bool = False  # leave out abandoned code that another clone could not know

    def __post_init__(self) -> None:
        edits = [edit for edit in self.edits if is_checked(edit.path)]
        self._before = [_Written(edit.path, edit.before) for edit in edits]
        self._after = [_Written(edit.path, edit.after) for edit in edits]

    def run(self) -> Iterator[Evidence]:
        """At most one for each dead end and file."""
        places = set[tuple[str, str]]()
        for each in chain(self._of_code(), self._of_names(), self._of_installs()):
            entry, place = each.record.entry, (each.end.identity, each.path)
            if place in places or each.dismissal in entry.despite or in_file(each.path) in entry.despite:
                continue
            places.add(place)
            is_anywhere = each.kind == "dependency" and not _names_file(entry, each.path)
            if self.rulings.holds(each.record, each.end, as_dependency=is_anywhere):
                yield each._replace(record=self.rulings.first(each.record))

    def _of_names(self) -> Iterator[Evidence]:
        for before, after in zip(self._before, self._after, strict=True):
            terms = {term for each in after.packages for term in terms_of(each.name)}
            words = {word for line in after.lines for word in re.findall(r"\w+", line)}
            for record, end, named in self._naming(terms, words):
                seen = {use.name.text for use in before.uses(named)}
                for name, spelt, line in after.uses(named):
                    found = Evidence(record, end, "dependency", spelt, after.path, line, name.text)
                    if name.text not in seen and self._is_back(found, named._replace(ruled_out=[name])):
                        yield found._replace(kind="name") if name.kind == "identifier" else found
                    seen.add(name.text)

    def _of_installs(self) -> Iterator[Evidence]:
        for package in self.installed:
            for record, end, named in self._naming(terms_of(package), ()):
                if name := named.for_package(package):
                    found = Evidence(record, end, "dependency", package, name=name.text)
                    if self._is_back(found, named._replace(ruled_out=[name])):
                        yield found

    def _of_code(self) -> Iterator[Evidence]:
        for after in self._after if self._after and self.lookup.has_code() else ():
            for key, passage in self.lookup.by_code(after.shape):
                line = (
                    passage.fingerprint.line_in(after.shape)
                    if passage.commit or not self.only_committed
                    else 0
                )
                ends = [
                    pair for pair in self._dead_ends([key] if line else []) if pair[1].kind == "backtracked"
                ]
                if ends and not self._was_there(passage, after, line):
                    yield Evidence(*ends[0], "code", passage.path, after.path, line)

    def _dead_ends(self, keys: list[str]) -> Iterator[tuple[Record, DeadEnd]]:
        for record in self.rulings.records(keys):
            yield from ((record, end) for end in guarded(record) if end.identity not in self.known)

    def _naming(self, terms: Set[str], words: Collection[str]) -> Iterator[tuple[Record, DeadEnd, Named]]:
        for record, end in self._dead_ends(self.lookup.by_names(terms, words) if terms or words else []):
            yield record, end, named_by(end, record.entry)

    def _is_back(self, found: Evidence, named: Named) -> bool:
        """What was ruled out for one purpose may be in use for another. Then only its place can tell."""
        (name,), path = named.ruled_out, found.path
        is_identifier = name.kind == "identifier"
        if self._has_moved(named, path) or (not is_identifier and self._is_own_module(found.subject, path)):
            return False
        scope = found.end.terms - all_terms(name.text) - _ONLY_FORBIDS
        if name.is_adopted and _names_file(found.record.entry, path):
            return True
        if found.end.kind == "constraint":
            return name.is_adopted and self._is_within(scope, name, path)
        # What comes with the language enters any project some day, for one purpose or another.
        if (is_identifier or (path and is_built_in(found.subject, path))) and not self._is_within(
            scope, name, path
        ):
            return False
        return not self._is_in_use(named, found.subject, by_manifest=is_manifest(path))

    def _is_within(self, scope: Set[str], name: Name, path: str) -> bool:
        """Whether the dead end's other words, as in "for passwords", are in the file's path or code."""
        texts = [] if is_manifest(path) else [edit.after for edit in self.edits if edit.path == path]
        lines = (
            line
            for text in texts
            for line in text.split("\n")
            if name.kind != "identifier" or name.is_in(line)
        )
        in_code = scope & all_terms(" ".join(lines))
        needed = 1 if name.kind == "identifier" else max(min(len(scope), 2), 0.6 * len(scope))
        return not scope or bool(scope & all_terms(path)) or len(in_code) >= needed

    def _has_moved(self, named: Named, path: str) -> bool:
        return any(
            is_manifest(before.path) == is_manifest(path)
            and any(before.uses(named))
            and not any(after.uses(named))
            for before, after in zip(self._before, self._after, strict=True)
        )

    def _is_in_use(self, named: Named, spelt: str, by_manifest: bool) -> bool:
        """A dependency that was left in its manifest is not in use, unless another manifest is to have it."""
        name = named.ruled_out[0]
        words = frozenset([max(re.findall(r"[^\W_]+", name.text), key=len).lower(), spelt.lower()])
        paths = [path for path in self.project.holding(words) if by_manifest or not is_manifest(path)]
        paths.sort(key=lambda path: kind_of(path) not in ("source", "manifest"))
        return self.project.has(paths, lambda path, text: any(_Written(path, text).uses(named)))

    def _is_own_module(self, package: str, path: str) -> bool:
        if path.endswith(".go"):
            modules = [each for each in self.project.files if each.rpartition("/")[2] == "go.mod"]
            return self.project.has(modules, lambda _, text: f"{package}/".startswith(_go_module(text)))
        if is_manifest(path) or not path.endswith((".py", ".rb", ".rs")):
            return False
        first, file = re.split(r"[./:]", package)[0], PurePosixPath(path)
        starts = (PurePosixPath(root, first) for root in ("", "src", "lib", file.parent))
        own = {f"{start}{rest}" for start in starts for rest in (file.suffix, "/__init__.py", "/mod.rs")} - {
            path
        }
        return not own.isdisjoint([*self.project.files, *(each.path for each in self._after)])

    def _was_there(self, passage: Passage, after: _Written, line: int) -> bool:
        """Code that other files have too is the project's way of writing, and not the abandoned approach."""
        is_in = passage.fingerprint.line_in
        if any(is_in(each.shape) for each in self._before):
            return True
        folders = {each.rpartition("/")[0] for each in (after.path, passage.path)}
        endings = tuple(PurePosixPath(each).suffix for each in (after.path, passage.path))
        groups = [[each for each in self.project.files if each.rpartition("/")[0] in folders]]
        names = set(re.findall(r"\w{6,}", " ".join(after.lines[line - 1 : line + 4])))
        longest = sorted(names, key=lambda name: (-len(name), name))[:_MOST_NAMES]
        groups += (self.project.holding(frozenset([name])) for name in longest)
        # Where it was removed from, it may only not have been removed yet.
        alike = (
            [f for f in group if f.endswith(endings) and f != passage.path][:_MOST_FILES] for group in groups
        )
        others = list(dict.fromkeys(chain.from_iterable(alike)))
        return self.project.has(others, lambda _, text: bool(is_in(shape_of(text[:_READ_OF_EACH]))))


def _names_file(entry: Entry, path: str) -> bool:
    """A manifest does not count, since every purpose shares it."""
    return bool(path) and not is_manifest(path) and touches(entry.files, {path})


def _go_module(manifest: str) -> tuple[str, ...]:
    return tuple(f"{name}/" for name in re.findall(r"(?m)^module (\S+)", manifest))
