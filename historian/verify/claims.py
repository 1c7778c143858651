"""Evidence for or against an entry: in a diff, and in the test runs and reviews of its session."""

import re
import shlex
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from historian.agents.rules.dead_ends import DeadEnd, added, dead_ends
from historian.agents.rules.intent import Effect, Piece, effect_of
from historian.git.patches import FileChange
from historian.git.repository import Repository
from historian.git.worktree import touches
from historian.mining.kinds import kind_of
from historian.protocols.entry import Entry
from historian.protocols.events import Event
from historian.protocols.model import shorten
from historian.protocols.text import shell
from historian.protocols.text.words import all_terms, parts, sentences, whole_terms, words
from historian.protocols.turns import ToolCall
from historian.storage.journal import Journal
from historian.storage.schemas import JOURNAL
from historian.verify.naming import choice, names
from historian.verify.proof import Evidence

_MAX_READ = 200_000  # characters of one file's change
_NAME_START = 7  # letters of a long name that must match: `postgres://` shows PostgreSQL
_COMMENT = re.compile(r"^[ \t]*(?:#(?!include)|//|/?\* ).*", re.M)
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
    marks: list[str]  # words of the decision that those files gained
    named: bool = False  # the marks are names, which mean the same anywhere in the tree


class Contradiction(NamedTuple):
    end: DeadEnd
    path: str
    line: str


def relevant(entry: Entry, files: Sequence[FileChange]) -> list[FileChange]:
    """The changes to the files that the entry names or, if it names none, to the project's own code."""
    if entry.files:
        return [f for f in files if touches(entry.files, {f.path, f.old_path})]
    return [f for f in files if kind_of(f.path) not in ("log", "lock", "prose", "vendored")]


def support(entry: Entry, files: Sequence[FileChange]) -> Support | None:
    """The changes that carry the decision out."""
    files = relevant(entry, files)
    if chosen := choice(entry):
        gained = {
            f.path: f"{f.path}\n{_COMMENT.sub('', f.added[:_MAX_READ])}" for f in files if f.status != "D"
        }
        if found := _shown(entry, chosen, gained):
            return found
    if entry.status != "ACTIVE" or not chosen:
        lost = {f.path: f.removed[:_MAX_READ] for f in files if f.removed}
        kept = _tokens("\n".join(f.added[:_MAX_READ] for f in files))
        if (found := _shown(entry, entry.title, lost)) and not kept.issuperset(found.marks):
            return Support(found.files, [])
    return None


def contradiction(entry: Entry, files: Sequence[FileChange]) -> Contradiction | None:
    """The first added import, dependency or name that the entry ruled out. Ordinary words do not count."""
    ends = [end for end in dead_ends(entry) if end.name not in entry.despite]
    for file in files if ends else ():
        if kind_of(file.path) in ("test", "log", "lock", "vendored"):
            continue
        change = effect_of(ToolCall(kind="edit", path=file.path, before=file.removed, after=file.added))
        for end in added(change, ends):
            if piece := next((each for each in change.added if _introduces(each, end)), None):
                return Contradiction(end, file.path, piece.text.strip())
    return None


def _introduces(piece: Piece, end: DeadEnd) -> bool:
    is_specific = piece.kind == "package" or end.names & all_terms(piece.text)
    return bool(is_specific and added(Effect([piece], []), [end]))


def _shown(entry: Entry, claim: str, texts: dict[str, str]) -> Support | None:
    """The files whose text has a name from the claim or, if it names nothing, enough of its words."""
    wanted = [name.lower() for name in names(entry, claim)]
    claimed = whole_terms(claim)
    enough = min(len(claimed), 2 if entry.files else 3)
    found: dict[str, list[str]] = {}
    for path, text in texts.items():
        tokens = _tokens(text)
        if wanted:
            starts = tuple(name[:_NAME_START] for name in wanted if len(name) > _NAME_START)
            marks = [token for token in tokens if token in wanted or token.startswith(starts)]
        else:
            marks = [token for token in tokens if whole_terms(token) & claimed]
        if marks and (wanted or len(whole_terms(" ".join(marks))) >= enough):
            found[path] = marks
    marks = sorted({mark for each in found.values() for mark in each})
    return Support(sorted(found), marks[:20], bool(wanted)) if found else None


def _tokens(text: str) -> set[str]:
    return {each.lower() for word in set(words(text)) for each in (word, *parts(word))}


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
