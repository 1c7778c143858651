"""Builds one decision from a title and the parts under it, or says why it cannot be understood."""

import re
from datetime import date
from typing import Literal, NamedTuple

from historian.protocols.documents import status
from historian.protocols.documents.choice import (
    Statement,
    find_choice,
    under_own_heading,
    with_reason,
    within_prose,
)
from historian.protocols.documents.dates import date_in
from historian.protocols.documents.fields import fields_of
from historian.protocols.documents.labels import OPTION_LISTS
from historian.protocols.documents.outline import Section, join, plain
from historian.protocols.documents.parts import Parts
from historian.protocols.documents.status import Standing, Stated
from historian.protocols.documents.titles import split_title
from historian.protocols.documents.vocabulary import phrases
from historian.protocols.entry import Content, Note
from historian.protocols.model import clean_line, shorten
from historian.protocols.notes import AS_WRITTEN, LIMITED_STATUS, NOT_UNDERSTOOD

# An entry of a log; a file in a numbered series of decisions; or another file.
Place = Literal["log", "series", "alone"]

UNKNOWN_STATUS = "its status is not one that Historian knows"
NO_CHOICE = "no passage states what was decided"
NO_STATUS = "it does not say whether it was accepted"


class Decision(NamedTuple):
    """A decision in a document. `superseded_by` and `supersedes` are references as written there."""

    content: Content
    number: int | None = None
    day: date | None = None
    deprecated: bool = False
    superseded_by: str | None = None
    supersedes: tuple[str, ...] = ()
    record: bool = False  # it has a file to itself
    is_adr: bool = False  # it is a record, or is numbered like one
    partly_replaced: bool = False  # by its own account, so the rest stands whatever a successor says
    standing: Standing = "unstated"
    problem: str = ""  # why it was not understood
    judged: bool = False  # a model read it


def read_decision(section: Section, place: Place, assumed: Standing = "unstated") -> Decision | None:
    """None for a section without a title. `assumed` is what its place says, such as a folder `rejected`."""
    parts = Parts(section)
    heading = section.heading or parts.text("title")
    number, title = split_title(heading)
    title = shorten(title or parts.text("title") or parts.text("decided").partition("\n")[0], 200)
    if not clean_line(title):
        return None
    stated = _status(parts, heading, assumed)
    choice = find_choice(parts) or _unlabelled_choice(parts, title, stated.standing, place)
    is_a_proposal = choice and choice.part in ("summary", "proposal")
    is_given_up = not stated.words or phrases("given_up").find(stated.words)
    if stated.standing == "reverted" and is_a_proposal and is_given_up:
        stated = Stated("rejected")  # nothing says that it was tried
    problem = _problem(stated.standing, choice, place)
    if problem:
        content = not_understood(title, section.text, problem)
    else:
        content = Content(title=title, origin="document", **fields_of(parts, title, stated.standing, choice))
        content = _with_limited_status(content, parts, stated)
    identifier = re.search(r"\d{1,9}", parts.text("id"))
    return Decision(
        content,
        number=int(identifier[0]) if identifier else number,
        day=date_in(parts.text("date")) or date_in(heading) or date_in(parts.text("status")),
        deprecated=stated.standing == "retired",
        superseded_by=stated.words if stated.standing in ("superseded", "retired") else None,
        supersedes=tuple(status.replaced(parts)),
        is_adr=bool(re.match(r"\W*ADR?[\s#_-]*\d", f"{parts.text('id')}{heading}", re.I)),
        partly_replaced=stated.standing == "accepted" and status.is_partial(parts.raw("status")),
        standing=stated.standing,
        problem=problem,
    )


def not_understood(title: str, text: str, problem: str) -> Content:
    """Open, and with no option or constraint, so that nothing takes it for a ruling."""
    notes = (Note(heading=NOT_UNDERSTOOD, text=problem), Note(heading=AS_WRITTEN, text=plain(text)))
    return Content(status="EXPLORING", title=title, origin="document", notes=notes)


def _with_limited_status(content: Content, parts: Parts, stated: Stated) -> Content:
    """A partly superseded record is ACTIVE, which alone would say that all of it holds."""
    words = next(filter(status.is_partial, (parts.raw("status"), stated.words)), "")
    if stated.standing != "accepted" or not words:
        return content
    said = Note(heading=LIMITED_STATUS, text=plain(words))
    others = (each for each in content.notes if each.text != said.text)
    return content.model_copy(update={"notes": (said, *others)})


def _status(parts: Parts, heading: str, assumed: Standing) -> Stated:
    stated = status.read_status(parts, heading)
    # `Decision: accepted` is the verdict on a proposal, and no choice.
    if verdict := status.sole_standing(parts.text("decided")):
        parts.found["decided"].clear()
        stated = Stated(verdict) if stated.standing == "unstated" else stated
    is_overruled = assumed in status.ENDED and stated.standing not in status.ENDED
    return Stated(assumed) if stated.standing == "unstated" or is_overruled else stated


def _unlabelled_choice(parts: Parts, title: str, standing: Standing, place: Place) -> Statement | None:
    """An entry of a log, or a record that is only a title and its text, needs no heading for the choice."""
    loose = plain(join(parts.loose))
    if place == "log":
        return with_reason(loose, "decided")
    if standing == "proposed" and any(map(parts.has, OPTION_LISTS)):
        return Statement("", "other")  # the question is still open
    if standing != "unstated" and phrases("proposes").find(loose):
        return within_prose(loose, None)
    if parts.has("context"):
        return under_own_heading(parts, title)
    if standing != "unstated":
        return within_prose(loose, None) if loose or parts.has("other") else None
    # An unknown heading or label may hold a status in another language.
    is_plain = place == "series" and loose and not (parts.has("other") or parts.fields)
    gives_grounds = any(phrases(each).find(loose) for each in ("because", "contrast", "proposes"))
    is_argued = (gives_grounds and "?" not in loose) or any(map(parts.has, ("why", "note", *OPTION_LISTS)))
    return within_prose(loose, "decided") if is_plain and is_argued else None


def _problem(standing: Standing, choice: Statement | None, place: Place) -> str:
    if standing == "unknown":
        return UNKNOWN_STATUS
    if standing in status.ENDED:
        return ""  # its title says what is no longer, or never was, in force
    if not choice:
        return NO_CHOICE
    is_settled = place == "log" or choice.part in ("decided", "near_decided", "conclusion")
    return NO_STATUS if standing == "unstated" and not is_settled else ""
