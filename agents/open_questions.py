"""Closes an entry's open questions. Each stays in the entry, beside its answer."""

from collections.abc import Sequence
from typing import Any

from historian.protocols.entry import Content, Entry
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.notes import ANSWERED, with_note
from historian.protocols.text.words import whole_terms
from historian.protocols.tools import AnsweredQuestion


def closed(content: Content, answers: Sequence[AnsweredQuestion]) -> dict[str, Any]:
    """The changed fields. Raises HistorianError unless each answer names exactly one open question."""
    notes, done = content.notes, []
    for each in answers:
        done.append(question := _named(content, each.question))
        outcome = f"Answer: {each.answer}" if each.answer else "Closed without an answer."
        notes = with_note(notes, ANSWERED, f"- {question}\n  {outcome}")
    return {"notes": notes, "open_questions": tuple(q for q in content.open_questions if q not in done)}


def still_open(entry: Entry) -> str:
    return f"Still open: {_numbered(entry)}" if entry.open_questions else "None is left open."


def _named(content: Content, words: str) -> str:
    questions, wanted = content.open_questions, whole_terms(words)
    if not questions:
        waits = " To settle it, record the option that was chosen." if content.status == "EXPLORING" else ""
        raise HistorianError(f"“{shorten(content.title, 80)}” has no open question.{waits}")
    if words.isdecimal():
        found = [each for number, each in enumerate(questions, 1) if str(number) == words]
    else:
        found = (
            [each for each in questions if words.casefold() == each.casefold()]
            or [each for each in questions if words.casefold().rstrip("…") in each.casefold()]
            or [each for each in questions if len(wanted & whole_terms(each)) * 2 > len(wanted)]
        )
    if len(found) != 1:
        raise HistorianError(f"Nothing was changed. Name one of the open questions: {_numbered(content)}")
    return found[0]


def _numbered(content: Content) -> str:
    return " ".join(f"({at}) {shorten(each, 120)}" for at, each in enumerate(content.open_questions, 1))
