"""Entries as the view lists them: rows, the cards drawn from them, and the map's threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from historian.protocols.entry import Content, Entry, Link
from historian.protocols.model import shorten
from historian.protocols.notes import AS_WRITTEN, note_text
from historian.search.copies import is_summary
from historian.search.history import Heading
from historian.view import markdown

Json = dict[str, Any]

_WIDTH = 240  # the most characters of one text on a card
_READ = 2000  # the most characters of a document's Markdown that are parsed for it


class Place(NamedTuple):
    """Where an entry is kept. The timeline groups consecutive entries that have the same place."""

    kind: Literal["pending", "committed", "external", "global", "team"]
    commit: str = ""
    branch: str = ""
    repository: str = ""  # only for a teammate's entry
    author: str = ""  # only for a teammate's entry


@dataclass(slots=True, eq=False)
class Row:
    ref: str  # identifies the entry in a link, even where ids clash
    heading: Heading
    place: Place
    time: str

    @property
    def mark(self) -> str:
        return "reverted" if self.heading.reverted_by else self.heading.mark


def gist(content: Content) -> Json:
    """The fields of a card that both entries and drafts have."""

    def brief(text: str) -> str:
        return shorten(
            markdown.words(text[:_READ]) if content.origin == "document" and text else text, _WIDTH
        )

    reasons = (content.reason, content.current_thinking, content.context, note_text(content, AS_WRITTEN))
    return {
        "status": content.status,
        "title": content.title,
        "question": content.question,
        "reason": next(filter(None, map(brief, reasons)), ""),
        "lost": [{"name": each.name, "reason": brief(each.reason)} for each in content.alternatives],
        "options": [
            {"name": each.name, "reason": brief(each.detail or each.pros)} for each in content.options
        ],
        "instead": brief(content.revised_approach),
        "open_questions": content.open_questions,
        "waiting": content.waiting_on,
        "tags": content.tags,
    }


def card(row: Row, entry: Entry) -> Json:
    return gist(entry) | {
        "ref": row.ref,
        "id": entry.id,
        "area": entry.area,
        "mark": row.mark,
        "reverted": row.heading.reverted_by,
        "elsewhere": row.heading.branch,
        "when": "" if row.heading.moment.startswith("1970") else row.heading.moment,
        "unreviewed": is_unreviewed(row, entry),
    }


def is_unreviewed(row: Row, entry: Entry) -> bool:
    return not (entry.confirmed or row.place.kind == "external" or is_summary(entry))


def threads_of(listed: Sequence[tuple[Row, Entry]]) -> list[list[Row]]:
    """Groups the entries that replaced one another, each thread from its oldest entry to its newest.

    Every row is in one thread. Threads are in the order in which `listed` first has a row of each.
    """
    successors = _successors(listed)
    predecessors: dict[Row, list[Row]] = {}
    for old, new in successors.items():
        predecessors.setdefault(new, []).append(old)
    threads, placed = [], set[Row]()
    for row, _ in listed:
        if row in placed:
            continue
        passed = {row}
        while (after := successors.get(row)) and after not in passed:  # links edited by hand can loop
            passed.add(row := after)
        thread = [row]
        placed.add(row)
        for member in thread:
            earlier = [each for each in predecessors.get(member, []) if each not in placed]
            placed.update(earlier)
            thread += sorted(earlier, key=lambda each: each.heading.moment, reverse=True)
        threads.append(thread[::-1])
    return threads


def _successors(listed: Sequence[tuple[Row, Entry]]) -> dict[Row, Row]:
    named = {(row.place.repository, name): row for row, e in listed for name in (e.id, e.key)}

    def linked(row: Row, link: Link | None) -> Row | None:
        return named.get((row.place.repository, link.key or link.id)) if link else None

    successors = {row: new for row, entry in listed if (new := linked(row, entry.replaced_by))}
    for row, entry in listed:
        # A restored entry is active again, even though its former successor still says that it replaces it.
        if (old := linked(row, entry.replaces)) and (old.heading.mark or old.heading.status != "ACTIVE"):
            successors.setdefault(old, row)
    return successors
