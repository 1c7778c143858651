"""The entry for what took an abandoned approach's place, and what it copies from the abandoned one."""

import re
from typing import Any

from historian.agents.rules.subjects import ABANDONED, OFFERED_AS, revived_options
from historian.protocols.entry import Entry
from historian.protocols.model import shorten
from historian.protocols.notes import PRICE, with_note
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.text.words import first_sentence

_SHARED = ("origin", "session", "turn", "source", "describes", "confidence", "author", "files", "timestamp")


def replacement_for(abandoned: Entry, backtrack: Proposal) -> Proposal:
    """An option that had lost brings back its drawbacks, as the price that is now accepted."""
    instead = abandoned.revised_approach
    revived = revived_options(abandoned, instead)
    fields: dict[str, Any] = {name: getattr(backtrack, name) for name in _SHARED} | _copied(abandoned)
    fields["alternatives"] = tuple(each for each in abandoned.alternatives if each not in revived)
    return Proposal.model_construct(  # unchecked, since what it copies may be as long as a person made it
        title=_title(abandoned),
        area=abandoned.area,
        decided=instead,
        # A judge's claims all rest on quotes, and a likeness of names is no evidence of a price.
        notes=() if backtrack.origin == "judge" else with_note((), PRICE, _price(abandoned, instead)),
        tags=abandoned.tags,
        **fields,
    )


def following(replacement: Entry, before: Entry, after: Entry) -> Entry:
    """The replacement, after a correction of the abandoned entry. Words of its own stay as they are."""
    changes, old = {}, _copied(before)
    for name, new in _copied(after).items():
        held = getattr(replacement, name)
        if name == "why" and held and old[name]:
            changes[name] = held.replace(old[name], new)
        elif held == old[name] or (name == "why" and not held):
            changes[name] = new
    if after.revised_approach not in ("", before.revised_approach) and replacement.title == _title(before):
        others = tuple(note for note in replacement.notes if note.heading != PRICE)
        changes |= {"title": _title(after), "decided": after.revised_approach}
        changes["notes"] = with_note(others, PRICE, _price(before, after.revised_approach))
    changes = {name: value for name, value in changes.items() if value != getattr(replacement, name)}
    if not changes:
        return replacement
    if after.author == "user":  # the user has not seen this entry by correcting the other
        return replacement.revise(replacement.author, **changes)
    return replacement.revise(after.author, confirmed=False, **changes)


def without_copies(replacement: Entry, forgotten: Entry) -> Entry:
    """The replacement without the words of an entry that is being deleted."""
    changes = {
        name: type(value)()
        for name, value in _copied(forgotten).items()
        if getattr(replacement, name) == value and value
    }
    if forgotten.title in replacement.why:
        changes["why"] = re.sub(rf".*{re.escape(forgotten.title)}.*", "", replacement.why)
    return replacement.revise(replacement.author, **changes) if changes else replacement


def _title(abandoned: Entry) -> str:
    return shorten(first_sentence(abandoned.revised_approach).rstrip(".;!"), MAX_TITLE) or abandoned.id


def _price(abandoned: Entry, instead: str) -> str:
    """An option's drawbacks need not hold where it is only an addition, as in "GCS with a disk cache"."""
    revived = revived_options(abandoned, re.split(r"\s(?:with|plus)\s", instead, maxsplit=1)[0])
    return "\n".join(each.reason for each in revived if not each.reason.startswith(OFFERED_AS)).strip()


def _copied(abandoned: Entry) -> dict[str, Any]:
    went_wrong = " ".join(abandoned.went_wrong.split())
    return {
        "why": went_wrong and f"“{abandoned.title}{ABANDONED}{went_wrong}",
        "question": abandoned.question,
        "context": abandoned.context,
        "alternatives": abandoned.alternatives,
    }
