"""What shows that a change brings a dead end back: a dependency or name that it rules out, or its code."""

import re
from collections.abc import Collection, Iterator, Sequence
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
from historian.protocols.entry import Record
from historian.protocols.text.code import without_comments, without_strings
from historian.protocols.text.packages import Package, is_manifest, packages_in
from historian.protocols.text.words import all_terms, whole_terms

_MOST_NEIGHBOURS = 30
_READ_OF_EACH = 20_000  # characters
_ONLY_FORBIDS = whole_terms("import depend dependency add install call library package project anywhere code")


class Evidence(NamedTuple):
    record: Record
    end: DeadEnd
    kind: Literal["dependency", "name", "code", "request"]
    subject: str = ""  # the package or name; for code, the file that it was removed from
    path: str = ""
    line: int = 0

    @property
    def dismissal(self) -> str:
        """What the entry's `despite` says once the user has found this irrelevant."""
        return in_file(self.path) if self.kind == "code" else f"the use of {self.subject}"


def in_file(path: str) -> str:
    return f"the code in {path}"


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

    def uses(self, named: Named) -> Iterator[tuple[Name, str, int]]:
        """Each name that it has, as it is spelt here, with its line."""
        for package, line in self.packages:
            if name := named.for_package(package):
                yield name, package, line
        for name in (
            each for each in named.ruled_out if each.kind == "identifier" and each.text in self._text
        ):
            yield from ((name, name.text, at) for at, line in enumerate(self.lines, 1) if name.is_in(line))


@dataclass
class Search:
    """For one change. `installed` are the packages that a command added."""

    project: Project
    rulings: Rulings
    lookup: Lookup
    edits: Sequence[Edit]
    installed: Sequence[str] = ()
    only_committed: bool = False  # leave out abandoned code that another clone could not know

    def run(self, known: Collection[str] = ()) -> Iterator[Evidence]:
        """At most one for each dead end and file. Dead ends whose identity is `known` are passed over."""
        edits = [edit for edit in self.edits if is_checked(edit.path)]
        self._before = [_Written(edit.path, edit.before) for edit in edits]
        self._after = [_Written(edit.path, edit.after) for edit in edits]
        self._known = known
        places, holds = set[tuple[str, str]](), dict[str, bool]()
        for each in chain(self._of_code(), self._of_names()):
            place, identity = (each.end.identity, each.path), each.end.identity
            if place in places or not {each.dismissal, in_file(each.path)}.isdisjoint(
                each.record.entry.despite
            ):
                continue
            places.add(place)
            if identity not in holds:
                holds[identity] = self.rulings.holds(each.record, each.end)
            if holds[identity]:
                yield each._replace(record=self.rulings.first(each.record))

    def _of_names(self) -> Iterator[Evidence]:
        for before, after in zip(self._before, self._after, strict=True):
            terms = {term for each in after.packages for term in terms_of(each.name)}
            words = {word for line in after.lines for word in re.findall(r"\w+", line)}
            for record, end, named in self._naming(terms, words):
                had = {name.text for name, _, _ in before.uses(named)}
                for name, spelt, line in after.uses(named):
                    if name.text not in had and self._is_back(record, end, named, name, spelt, after.path):
                        kind: Literal["name", "dependency"] = (
                            "name" if name.kind == "identifier" else "dependency"
                        )
                        yield Evidence(record, end, kind, spelt, after.path, line)
                        break
                    had.add(name.text)
        for package in self.installed:
            for record, end, named in self._naming(terms_of(package), ()):
                if (found := named.for_package(package)) and self._is_back(
                    record, end, named, found, package, ""
                ):
                    yield Evidence(record, end, "dependency", package)

    def _naming(
        self, terms: Collection[str], words: Collection[str]
    ) -> Iterator[tuple[Record, DeadEnd, Named]]:
        for record in self.rulings.records(self.lookup.by_names(terms, words) if terms or words else []):
            ends = (end for end in guarded(record) if end.identity not in self._known)
            yield from ((record, end, named_by(end, record.entry)) for end in ends)

    def _is_back(self, record: Record, end: DeadEnd, named: Named, name: Name, spelt: str, path: str) -> bool:
        """What was ruled out for one purpose may be in use for another. Then only its place can tell."""
        if name.kind != "identifier" and path and not is_manifest(path) and self._is_own_module(spelt, path):
            return False
        only = named._replace(ruled_out=[name])
        gone = (
            before
            for before, after in zip(self._before, self._after, strict=True)
            if not any(after.uses(only))
        )
        if any(any(each.uses(only)) for each in gone if is_manifest(each.path) == is_manifest(path)):
            return False  # it moved
        scope = end.terms - all_terms(name.text) - _ONLY_FORBIDS
        if end.kind == "constraint" and (not scope or scope & all_terms(str(PurePosixPath(path).parent))):
            return name.is_adopted
        if name.is_adopted and path and not is_manifest(path) and touches(record.entry.files, {path}):
            return True
        # A built-in such as localStorage comes into any project some day, for one purpose or another.
        if (
            name.kind == "identifier"
            and scope
            and not scope & all_terms(f"{path} {self._lines_with(name, path)}")
        ):
            return False
        return not self._is_in_use(only, spelt, by_manifest=is_manifest(path))

    def _lines_with(self, name: Name, path: str) -> str:
        return " ".join(
            line for e in self.edits if e.path == path for line in e.after.split("\n") if name.is_in(line)
        )

    def _is_in_use(self, named: Named, spelt: str, by_manifest: bool) -> bool:
        """A dependency that was left in its manifest is not in use, unless another manifest is to have it."""
        name = named.ruled_out[0]
        words = frozenset([max(re.findall(r"[^\W_]+", name.text), key=len).lower(), spelt.lower()])
        paths = [path for path in self.project.holding(words) if by_manifest or not is_manifest(path)]
        paths.sort(key=lambda path: kind_of(path) not in ("source", "manifest"))
        return self.project.has(paths, lambda path, text: any(_Written(path, text).uses(named)))

    def _is_own_module(self, package: str, path: str) -> bool:
        if not path.endswith((".py", ".rb", ".rs")):
            return False
        first, ending = re.split(r"[./:]", package)[0], PurePosixPath(path).suffix
        roots = {"", "src/", "lib/", f"{PurePosixPath(path).parent}/"} - {"./"}
        own = tuple(f"{root}{first}{rest}" for root in roots for rest in (ending, "/__init__.py", "/mod.rs"))
        return not {*self.project.files, *(each.path for each in self._after)}.difference([path]).isdisjoint(
            own
        )

    def _of_code(self) -> Iterator[Evidence]:
        for after in self._after if self._after and self.lookup.has_code() else ():
            for key, passage in self.lookup.by_code(after.shape):
                if (self.only_committed and not passage.commit) or not (
                    line := passage.fingerprint.line_in(after.shape)
                ):
                    continue
                for record in self.rulings.records([key]):
                    ends = [
                        e
                        for e in guarded(record)
                        if e.kind == "backtracked" and e.identity not in self._known
                    ]
                    if ends and not self._was_there(passage, after.path):
                        yield Evidence(record, ends[0], "code", passage.path, after.path, line)

    def _was_there(self, passage: Passage, path: str) -> bool:
        """Code like its neighbours' is the project's way of writing, and not the abandoned approach."""
        if any(passage.fingerprint.line_in(each.shape) for each in self._before):
            return True
        places = {(each.parent, each.suffix) for each in map(PurePosixPath, (path, passage.path))}
        folders = {"" if str(folder) == "." else str(folder) for folder, _ in places}
        endings = tuple(ending for _, ending in places)
        near = [f for f in self.project.files if f.rpartition("/")[0] in folders and f.endswith(endings)]
        # Where it was removed from, it may only not have been removed yet.
        others = [each for each in near if each != passage.path][:_MOST_NEIGHBOURS]
        return self.project.has(
            others, lambda _, text: bool(passage.fingerprint.line_in(shape_of(text[:_READ_OF_EACH])))
        )
