"""Evidence for or against an entry: in a diff, and in the test runs and reviews of its session."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from historian.agents.rules.dead_ends import DeadEnd, added, dead_ends
from historian.agents.rules.intent import Effect, Piece, effect_of
from historian.git.commits import Commit, read_texts
from historian.git.kinds import kind_of
from historian.git.patches import FileChange
from historian.git.repository import Repository
from historian.git.worktree import touches
from historian.mining.dependencies import changed_by
from historian.mining.message import mentions
from historian.protocols.entry import Entry
from historian.protocols.events import Event
from historian.protocols.model import shorten
from historian.protocols.text import shell
from historian.protocols.text.words import all_terms, everyday_terms, parts, sentences, whole_terms
from historian.protocols.turns import ToolCall
from historian.storage.journal import Journal
from historian.storage.schemas import JOURNAL
from historian.verify.naming import choice, is_specific, names, picked
from historian.verify.proof import Evidence

_MAX_READ = 500_000  # characters of one file
_MAX_NAMES = 20
_COMMENT = re.compile(r'^[ \t]*(?:#(?!include|\[)|//|/\*|\* ).*| (?:#|//) .*|"""(?s:.*?)"""', re.M)
_BARE_LINK = re.compile(r"(?<!\S)https?://\S+")  # in code a link has quotes, so this one is in a comment
_NOT_CODE = ("log", "lock", "prose", "vendored")
_MAX_EVENTS = 300
_TEST_RUNNER = re.compile(
    r"(?:^|\b(?:run|exec|npx) | -m )(?:\S*/)?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(?:npm|pnpm|yarn|bun|deno|cargo|go|mix|dotnet|swift|mvnw?|gradlew?|make|just|rake)(?: run)? test)\b"
)
# A pipe hides the exit code, so the output is checked too.
_FAILED = re.compile(r"\b[1-9]\d* (?:fail|error)|\bFAIL|\bno tests (?:ran|found)")
_PASSED = re.compile(r"\b[1-9]\d* pass|\bok\b|\bPASS", re.I)
_APPROVES = re.compile(
    r"\b(?:correct(?:ly)?|verified|confirmed|as (?:decided|intended|planned)|looks good)\b", re.I
)
_DOUBTS = re.compile(r"\b(?:not|no|never|but|however|should|if|whether|missing)\b|n['’]t\b|\?", re.I)


class Support(NamedTuple):
    files: list[str]
    shown: str  # such as "adds `redis` to"; empty if the entry only describes the commit
    marks: Sequence[str] = ()  # the names that they gained, which mean the same anywhere in the tree


class Contradiction(NamedTuple):
    end: DeadEnd
    path: str
    line: str


def relevant(entry: Entry, files: Sequence[FileChange]) -> list[FileChange]:
    """The changes to the files that the entry names or, if it names none, to the project's own code."""
    if not entry.files:
        return [f for f in files if kind_of(f.path) not in _NOT_CODE]
    named = [f for f in files if touches(entry.files, {f.path, f.old_path})]
    if all(kind_of(path) in _NOT_CODE for path in entry.files):
        return named
    return [f for f in named if kind_of(f.path) not in _NOT_CODE]


def support(repository: Repository, entry: Entry, commit: Commit) -> Support | None:
    """The changes that bring in what the entry chose, or take out what it gave up."""
    files = relevant(entry, commit.changes)
    if not files:
        return None
    dependencies = changed_by(repository, [commit._replace(changes=files)])[0]
    if chosen := choice(entry):
        adopted = picked(entry, chosen)
        sought = _sought(entry, chosen, files, dependencies.added)
        paths, found = _changed_names(repository, files, sought or _joined(chosen, files), adopted)
        if found:
            # An identifier that the entry only paraphrases may be renamed while the decision stands.
            return Support(paths, f"adds {quoted(found)} to", found if sought else ())
    if entry.status != "ACTIVE" or not chosen:
        sought = _sought(entry, entry.title, files, dependencies.removed)
        paths, found = _changed_names(repository, files, sought, [], gained=False)
        if found:
            return Support(paths, f"removes {quoted(found)} from")
    return None


def unseen(entry: Entry, files: Sequence[FileChange]) -> list[str]:
    """The names that the entry adopts, if the changed code has none of them."""
    wanted = picked(entry, choice(entry))
    texts = (f"{file.path}\n{_code(file.added)}" for file in files)
    return [] if any(_pattern(name).search(text) for text in texts for name in wanted) else wanted


def terms_left_in(repository: Repository, files: Sequence[FileChange]) -> set[str]:
    """Of the source code as these changes leave it."""
    blobs = [file.after for file in files if file.after and kind_of(file.path) == "source"]
    return all_terms("\n".join(map(_code, read_texts(repository, blobs).values())))


def contradiction(entry: Entry, files: Sequence[FileChange], kept: set[str]) -> Contradiction | None:
    """The first added import, dependency or name that the entry ruled out.

    Ordinary words do not count, nor do names whose terms are in `kept`.
    """
    ends = [
        end._replace(own=end.own - (end.names & kept), names=end.names - kept)
        for end in dead_ends(entry)
        if end.name not in entry.despite
    ]
    if entry.status == "BACKTRACKED":  # its constraints may have served the abandoned approach
        ends = [end for end in ends if end.kind != "constraint"]
    for file in files if ends else ():
        if kind_of(file.path) in ("test", "log", "lock", "vendored"):
            continue
        change = _effect(file)
        for end in added(change, ends):
            if piece := next((each for each in change.added if _introduces(each, end, file.path)), None):
                return Contradiction(end, file.path, piece.text.strip())
    return None


def _effect(file: FileChange) -> Effect:
    return effect_of(ToolCall(kind="edit", path=file.path, before=file.removed, after=file.added))


def _introduces(piece: Piece, end: DeadEnd, path: str) -> bool:
    if end.kind == "constraint" and len(end.terms) > 1 and piece.text in path.split("/")[:-1]:
        return False  # in "No threads in billing", the project's own package is only where the rule applies
    if kind_of(path) == "source" and not end.names.isdisjoint(
        all_terms(" ".join(_BARE_LINK.findall(piece.text)))
    ):
        return False
    is_named = piece.kind == "package" or end.names & all_terms(piece.text)
    return bool(is_named and added(Effect([piece], []), [end]))


def _sought(entry: Entry, claim: str, files: Sequence[FileChange], libraries: Collection[str]) -> list[str]:
    """The names in the claim. Changed dependencies and imports reveal those that are spelt as plain words."""
    declared = [name.rpartition("/")[2] for name in libraries if mentions(claim, name)]
    if adopted := picked(entry, claim):
        return [*declared, *adopted]
    edits = (_effect(file) for file in files if kind_of(file.path) == "source")
    pieces = (piece for edit in edits for piece in (*edit.added, *edit.removed))
    imports = {piece.text.rpartition("/")[2] for piece in pieces if piece.kind == "package"}
    imported = sorted(name for name in imports if is_specific(name) and mentions(claim, name))
    return [*declared, *names(entry, claim), *imported]


def _joined(claim: str, files: Sequence[FileChange]) -> list[str]:
    """Added identifiers made of the claim's words, as `magic_links` is, unless all are everyday words."""
    claimed = whole_terms(claim)
    found = []
    for name in {name for file in files for name in re.findall(r"\w+", file.added[:_MAX_READ])}:
        shared = whole_terms(" ".join(parts(name))) & claimed
        if len(shared) > 1 and not shared <= everyday_terms():
            found.append(name)
    return sorted(found, key=lambda name: (len(name), name))


def _changed_names(
    repository: Repository,
    files: Sequence[FileChange],
    wanted: list[str],
    adopted: list[str],
    gained: bool = True,
) -> tuple[list[str], list[str]]:
    """The files that gained (or lost) a wanted name, and the names as the code spells them.

    A name that is there both before and after shows only what the commit is about, unless the entry
    adopts it and its uses grow.
    """
    patterns = {name: _pattern(name) for name in wanted[:_MAX_NAMES]}
    diffs = ((f, f"{f.path}\n{f.hunks[:_MAX_READ].decode(errors='replace')}") for f in files)
    files = [file for file, diff in diffs if any(each.search(diff) for each in patterns.values())]
    texts = read_texts(repository, (blob for file in files for blob in file.blobs))
    before = {f.path: f"{_code(texts.get(f.before[0], ''))}\n{f.old_path}" for f in files if f.before}
    after = {f.path: f"{_code(texts.get(f.after, ''))}\n{f.path}" for f in files if f.after}
    paths, found = set[str](), dict[str, str]()
    for name, pattern in patterns.items():
        more, fewer = (
            {path: pattern.findall(text) for path, text in side.items()}
            for side in ((after, before) if gained else (before, after))
        )
        grew = sum(map(len, more.values())) > sum(map(len, fewer.values()))
        if grew and (name in adopted or not any(fewer.values())):
            for path in (path for path in more if len(more[path]) > len(fewer.get(path, ()))):
                paths.add(path)
                found.setdefault(name.lower(), more[path][0])
    return sorted(paths), list(found.values())


def _pattern(name: str) -> re.Pattern[str]:
    """Finds a name in any case, alone or as a part of an identifier."""
    ending = re.search(r"(?:(?<=[a-z]{4}S)QL|(?<=[a-z]{4})DB)$", name)  # `postgres://` shows PostgreSQL
    stem = re.escape(name[: ending.start()] if ending else name).replace(r"\-", "[-_]")
    start = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=\bpy))"
    end = r"(?![a-z])(?!(?<=[A-Z])[A-Z](?![a-z]))"
    return re.compile(rf"{start}(?i:{stem}(?:{ending[0] if ending else 's'})?){end}")


def _code(text: str) -> str:
    return _COMMENT.sub("", text[:_MAX_READ])


def quoted(found: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in found[:3])


def seen_in_session(repository: Repository, entry: Entry, commit: str, time: int) -> list[Evidence]:
    if not entry.session or not (repository.state_dir / JOURNAL.file).exists():
        return []
    journal = Journal(repository.state_dir)
    with closing(journal.db):
        events = journal.before(entry.session, 2**62, ["tool_end", "message"], _MAX_EVENTS)
    committed = datetime.fromtimestamp(time + 1, UTC)
    recent: list[Event] = []
    for event in sorted((e for e in events if e.time <= committed), key=lambda event: event.time):
        recent = [] if event.call and event.call.kind == "edit" else [*recent, event]
    return [*_test_run(recent, commit), *_review(recent, entry, commit)]


def _test_run(events: list[Event], commit: str) -> list[Evidence]:
    runs = [event.call for event in events if event.call and _runs_tests(event.call.command)]
    if not runs or not runs[-1].ok or _FAILED.search(runs[-1].output):
        return []
    if re.search(r"[|;]", runs[-1].command) and not _PASSED.search(runs[-1].output):
        return []
    return [Evidence(kind="tests", text=f"`{shorten(runs[-1].command, 80)}` passed", commit=commit)]


def _runs_tests(line: str) -> bool:
    return any(_TEST_RUNNER.search(shlex.join(each.words)[:2000]) for each in shell.commands(line))


def _review(events: list[Event], entry: Entry, commit: str) -> list[Evidence]:
    """A subagent's sentence that names the decision and finds it carried out."""
    subject = whole_terms(entry.title)
    said = (event.text[:20_000] for event in reversed(events) if event.type == "message" and event.subagent)
    for sentence in (each for text in said for each in sentences(text)):
        about = subject and len(subject & all_terms(sentence)) >= min(len(subject), 2)
        if about and _APPROVES.search(sentence) and not _DOUBTS.search(sentence):
            return [Evidence(kind="review", text=f"a review found “{shorten(sentence, 160)}”", commit=commit)]
    return []
