"""Test runs and reviews that the coding session saw after its last edit and before the commit."""

import re
import shlex
from contextlib import closing
from datetime import UTC, datetime

from historian.git.repository import Repository
from historian.protocols.entry import Entry
from historian.protocols.events import Event
from historian.protocols.model import shorten
from historian.protocols.text import shell
from historian.protocols.text.words import all_terms, sentences, whole_terms
from historian.storage.journal import Journal
from historian.storage.schemas import JOURNAL
from historian.verify.proof import Evidence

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
