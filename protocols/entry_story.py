"""An entry's past in words, for `show` and the view: what each revision changed, and what was said."""

from collections.abc import Iterator, Sequence

from historian.protocols.entry import Entry, Record
from historian.protocols.model import shorten
from historian.protocols.turns import Message, Turn

_NAMES = {
    "title": "the title",
    "question": "the question",
    "context": "the context",
    "decided": "the decision",
    "why": "the reason",
    "went_wrong": "what went wrong",
    "revised_approach": "the revised approach",
    "lessons": "the lesson",
    "current_thinking": "the current thinking",
    "waiting_on": "what it waits on",
    "alternatives": "the alternatives",
    "options": "the options",
    "open_questions": "the open questions",
    "notes": "the notes",
    "constraints": "the constraints",
    "type": "the type",
    "tags": "the tags",
    "files": "the files",
    "id": "the id",
}
_QUOTED = 160


def changes_in(life: Sequence[Record]) -> Iterator[list[str]]:
    """Of two concurrent revisions, each is compared with the one that it was made from."""
    entries = {record.entry.revision: record.entry for record in life}
    for before, record in zip([None, *(each.entry for each in life)], life, strict=False):
        yield changes(entries.get(record.entry.parent) or before, record.entry)


def who_said_what(turn: Turn) -> Iterator[tuple[str, str]]:
    """A tool call has no speaker."""
    yield from (("Before", turn.previous), ("User", turn.prompt))
    for step in turn.steps:
        if isinstance(step, Message):
            yield step.speaker.capitalize(), step.text
        elif step.choices:
            for choice in step.choices:
                yield from (("Asked", choice.question), ("User", choice.answer))
        elif step.kind == "plan":
            yield "Plan", step.after
        else:
            call = shorten(f"{step.name or step.kind} {step.command or step.path}", 200)
            yield "", call if step.ok else f"{call} (failed)"


def changes(before: Entry | None, after: Entry) -> list[str]:
    """At least one line. `before` is None for the first revision that is known."""
    reason = f": {shorten(after.reason, _QUOTED)}" if after.reason else ""
    if before is None:
        told = [f"recorded as {after.status}{reason}"]
    elif before.status != after.status:
        told = [f"{before.status} → {after.status}{reason}"]
    else:
        told = [
            _edit(before, after, name) for name in _NAMES if getattr(before, name) != getattr(after, name)
        ]
    if after.replaced_by and after.replaced_by != (before and before.replaced_by):
        told.append(f"replaced by {after.replaced_by.id}")
    elif before and before.replaced_by and not after.replaced_by:
        told.append(f"no longer replaced by {before.replaced_by.id}")
    if after.retired != bool(before and before.retired):
        told.append("retired" if after.retired else "restored")
    if before and after.replaces and after.replaces != before.replaces:
        told.append(f"replaces {after.replaces.id}")
    told += (f"stands despite {each}" for each in after.despite if before and each not in before.despite)
    return told or ["confirmed" if after.confirmed and before and not before.confirmed else "recorded again"]


def _edit(before: Entry, after: Entry, name: str) -> str:
    old, new = getattr(before, name), getattr(after, name)
    verb = "added" if not old else "changed" if new else "removed"
    was = f', which was "{shorten(old, _QUOTED)}"' if old and isinstance(old, str) else ""
    return f"{verb} {_NAMES[name]}{was}"
