"""What else changes in an entry when its title or its status does, so that it does not contradict itself."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

from historian.protocols.entry import Content, Entry, Status
from historian.protocols.notes import with_note

C = TypeVar("C", bound=Content)

EARLIER_STATUS = "Earlier Status"  # a note with the text that only a former status had a section for

_LABELS = {
    "decided": "Decided",
    "why": "Reason",
    "went_wrong": "What went wrong",
    "revised_approach": "Revised approach",
    "lessons": "Lessons learned",
    "options": "Option",
    "current_thinking": "Current thinking",
    "waiting_on": "Was waiting on",
}
_FIELDS: dict[Status, tuple[str, ...]] = {
    "ACTIVE": ("decided", "why"),
    "REJECTED": ("decided", "why"),
    "BACKTRACKED": ("decided", "why", "went_wrong", "revised_approach", "lessons"),
    "EXPLORING": ("options", "current_thinking", "waiting_on"),
}


def with_side_effects(before: Content, after: C) -> C:
    """`after`, brought in line with its title and status. What was written in the same change stays."""
    if after.title != before.title and after.decided == before.decided:
        after = after.model_copy(update={"decided": _retitled(after.decided, before.title, after.title)})
    return after if after.status == before.status else after.model_copy(update=_for_status(before, after))


def _retitled(decided: str, old: str, new: str) -> str:
    words = r"\s+".join(map(re.escape, old.rstrip(".").split() or [old]))
    mention = rf"(?<![\w./-]){words}(?![\w/-]|\.\w)"
    if re.search(mention, new, re.I):
        # The old words are still true. Only a plain copy of the title follows it.
        mention = rf"\A{words}(?=\.?\Z|:)"
    return re.sub(mention, lambda _: new.rstrip("."), decided, flags=re.I)


def _for_status(before: Content, after: Content) -> dict[str, Any]:
    untouched = [name for name in _LABELS if getattr(before, name) == getattr(after, name)]
    moved = [name for name in untouched if name not in _FIELDS[after.status]]
    changes: dict[str, Any] = {name: type(getattr(after, name))() for name in moved}
    # Between these two the reason against stays the reason, though each has its own field for it.
    if (before.status, after.status) == ("BACKTRACKED", "REJECTED"):
        moved.insert(0, "why")
        changes["why"] = before.went_wrong if "why" in untouched else after.why
    elif (before.status, after.status) == ("REJECTED", "BACKTRACKED") and "why" in untouched:
        moved.insert(0, "why")
        changes |= {"why": "", "went_wrong": after.went_wrong or before.why}
    elif after.status == "EXPLORING" and "why" not in untouched and not after.current_thinking:
        moved.append("why")
        changes |= {"why": "", "current_thinking": after.why}
    if after.status == "EXPLORING" and after.decided == after.title:
        changes["decided"] = ""
    still_there = {before.title, *(changes.get(name) for name in ("why", "went_wrong"))}
    lines = [
        f"{_LABELS[name]}: {text}"
        for name in moved
        for text in _texts(before, name)
        if text and text not in still_there
    ]
    if before.status == "BACKTRACKED" and isinstance(after, Entry) and after.replaced_by:
        changes["replaced_by"] = None  # with any other status, this link would put the entry out of force
        lines.append(f"Was replaced by {after.replaced_by.id}.")
    kept = "\n".join([f"While it was {before.status}:", *lines]) if lines else ""
    return changes | {"notes": with_note(after.notes, EARLIER_STATUS, kept)}


def _texts(content: Content, name: str) -> Iterator[str]:
    if name != "options":
        yield getattr(content, name)
        return
    for each in content.options:
        parts = (
            each.name,
            each.detail,
            each.pros and f"pros: {each.pros}",
            each.cons and f"cons: {each.cons}",
        )
        yield "; ".join(filter(None, parts))
