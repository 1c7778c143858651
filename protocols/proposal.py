"""What is put forward for the log, before the curator has placed it."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import model_validator

from historian.protocols.entry import Author, Content, Entry, Lines
from historian.protocols.model import Line, Model

IN_DOUBT = "It may no longer hold: "  # opens the quote that says what later commits did to a mined draft
MAX_TITLE = 200
MAX_PROPOSAL = 20_000

FindingKind = Literal["decision", "backtrack", "exploring"]


class Nomination(Model):
    """A rule's suspicion that a turn holds something. It never becomes an entry by itself."""

    kind: FindingKind
    score: float
    strong: bool = False  # sure enough to prolong the turn with a question
    quotes: tuple[str, ...] = ()  # the turn's own sentences, the best evidence first
    files: tuple[str, ...] = ()


class Proposal(Content):
    """A would-be entry, or a change to one.

    A BACKTRACKED proposal is about the abandoned approach: `title` and `decided` name it, and
    `revised_approach` names what took its place, from which the curator makes the linked entry.
    """

    area: Line = ""
    author: Author = "agent"
    updates: Line = ""  # the id of the entry that this revises
    supersedes: Line = ""  # the id of the entry that this takes over from
    timestamp: Line = ""  # when it was decided, if that was not just now
    keeps_status: bool = False  # it only adds to the entry that it updates
    is_part: bool = False  # what was abandoned is only a part of the entry that it updates
    quotes: Lines = ()  # the words it rests on; kept locally, never committed

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if len(self.title) > MAX_TITLE:
            raise ValueError(f"the title is longer than {MAX_TITLE} characters")
        if len(self.model_dump_json(exclude_defaults=True)) > MAX_PROPOSAL:
            raise ValueError(f"the entry is longer than {MAX_PROPOSAL:,} characters")
        return self

    @property
    def kind(self) -> FindingKind:
        if self.status == "BACKTRACKED":
            return "backtrack"
        return "exploring" if self.status == "EXPLORING" else "decision"


def as_entry(content: Content) -> Entry:
    """For code that reads entries. A draft has no id, so this one is not for showing."""
    return Entry(id="DRAFT-1", **content.content())


def doubts_in(quotes: Iterable[str]) -> list[str]:
    return [each for each in quotes if each.startswith(IN_DOUBT)]
