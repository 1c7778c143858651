"""An entry as the view lists it, and the card that the page draws from it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from historian.protocols.entry import Content, Entry
from historian.protocols.model import shorten
from historian.search.copies import is_summary, mark_of
from historian.search.history import Heading

Json = dict[str, Any]

_BRIEF = 240


class Place(NamedTuple):
    """Where an entry is kept. Neighbours in the timeline that share one are shown together."""

    kind: Literal["pending", "committed", "external", "global", "team"]
    commit: str = ""
    branch: str = ""
    repository: str = ""  # a teammate's
    author: str = ""  # the teammate


@dataclass(slots=True, eq=False)
class Row:
    ref: str  # what a link says to mean this entry and no other
    heading: Heading
    place: Place
    time: str


def gist(content: Content) -> Json:
    """What entries and drafts have in common on a card."""
    told = content.reason or content.current_thinking or content.context
    return {
        "status": content.status,
        "title": content.title,
        "question": content.question,
        "reason": shorten(told, _BRIEF),
        "lost": [{"name": e.name, "reason": shorten(e.reason, _BRIEF)} for e in content.alternatives],
        "options": [{"name": e.name, "reason": shorten(e.detail or e.pros, _BRIEF)} for e in content.options],
        "instead": shorten(content.revised_approach, _BRIEF),
        "waiting": content.waiting_on,
        "tags": content.tags,
    }


def card(row: Row, entry: Entry) -> Json:
    return gist(entry) | {
        "ref": row.ref,
        "id": entry.id,
        "area": entry.area,
        "mark": mark_of(entry),
        "when": "" if row.heading.moment.startswith("1970") else row.heading.moment,
        "unreviewed": is_unreviewed(row, entry),
    }


def is_unreviewed(row: Row, entry: Entry) -> bool:
    return not (entry.confirmed or row.place.kind == "external" or is_summary(entry))
