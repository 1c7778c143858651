"""An entry in the log: a chain of immutable revisions that share a key."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field

from historian.protocols.model import Line, Model, Text

Status = Literal["ACTIVE", "REJECTED", "BACKTRACKED", "EXPLORING"]
DecisionType = Literal["architectural", "library", "rejection", "tradeoff"]
Author = Literal["user", "agent", "model"]

STATUSES: tuple[Status, ...] = get_args(Status)
ID_PATTERN = r"[A-Z][A-Z0-9]*(?:-[A-Z0-9]+)*-\d+"
NO_REASON = "No reason was recorded."


def normalise_tag(tag: str) -> str:
    """`state management`, `stateManagement` and `state-management` are one tag."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", tag)
    return "-".join(re.findall(r"(?:[^\W_]|[+#])+", spaced.lower()))


def normalise_area(area: str) -> str:
    return re.sub(r"^[0-9]+", "", re.sub(r"[^A-Z0-9]", "", area.upper()))[:16]


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, items)))


def _tag(text: str) -> str:
    if (tag := normalise_tag(text)) == text:
        return tag
    from historian.protocols.text.redaction import redact  # slow to load, and stored tags are normal already

    return normalise_tag(redact(text))  # once normalised, a secret could no longer be told


Lines = Annotated[tuple[Line, ...], AfterValidator(_distinct)]
Tags = Annotated[tuple[Line, ...], AfterValidator(lambda tags: _distinct(map(_tag, tags)))]
Name = Annotated[Line, Field(min_length=1)]


class Alternative(Model):
    """An option that lost."""

    name: Name
    reason: Text = ""


class Option(Model):
    """An option that is still open."""

    name: Name
    detail: Text = ""
    pros: Text = ""
    cons: Text = ""


class Note(Model):
    """A section that a person added under a heading of their own."""

    heading: Name
    text: Text = ""


class Link(Model):
    """Another entry. The id is for people; the key tells apart entries that share an id."""

    id: str
    key: str


class Promotion(Model):
    """Whether a decision is among the few that last."""

    promoted: bool
    reason: Line = ""
    by: Literal["user", "model", "rules"] = "user"


class Content(Model):
    """What an entry says, apart from which entry it is."""

    status: Status = "ACTIVE"
    title: Name
    question: Line = ""
    context: Text = ""
    decided: Text = ""  # for a BACKTRACKED entry, the original approach
    why: Text = ""
    alternatives: tuple[Alternative, ...] = ()
    open_questions: Lines = ()
    went_wrong: Text = ""
    revised_approach: Text = ""
    lessons: Text = ""
    options: tuple[Option, ...] = ()
    current_thinking: Text = ""
    waiting_on: Line = ""
    notes: tuple[Note, ...] = ()

    type: DecisionType | None = None
    tags: Tags = ()
    files: Lines = ()  # relative to the repository's root
    constraints: Lines = ()
    asked_as: Lines = ()  # questions that it answers, which a judge wrote so that search finds it
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    origin: Line = "record"  # how it arrived: record, choice, plan, answer, judge, import, file, document
    session: Line = ""
    turn: Line = ""
    source: Line = ""  # the path it was imported from
    describes: Line = ""  # a commit that was made before the entry was written

    @property
    def reason(self) -> str:
        """Why the entry has its status."""
        return self.went_wrong if self.status == "BACKTRACKED" else self.why

    def texts(self) -> list[str]:
        """All its prose but the title, a field or an option at a time."""
        story = (self.question, self.context, self.decided, self.why, self.went_wrong, self.revised_approach)
        return [
            *(*story, self.lessons, self.current_thinking),
            ". ".join([*self.constraints, *self.open_questions]),
            *(f"{each.name}. {each.reason}" for each in self.alternatives),
            *(f"{each.name}. {each.detail} {each.pros} {each.cons}" for each in self.options),
            *(note.text for note in self.notes),
        ]

    def content(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Content.model_fields}


def new_token() -> str:
    return os.urandom(6).hex()


def now() -> datetime:
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def header_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")


def is_after(one: str, other: str) -> bool:
    """Compares the times of two headers. False if either has none that can be told."""
    return all(re.match(r"\d{4}-\d\d-\d\d", each) for each in (one, other)) and one > other


class Entry(Content):
    """One revision of an entry."""

    id: Annotated[str, Field(pattern=f"^(?:global:)?{ID_PATTERN}$")]
    timestamp: Name = Field(default_factory=lambda: header_time(now()))  # when it got its status
    key: str = Field(default_factory=new_token)
    revision: str = Field(default_factory=new_token)
    parent: str = ""
    author: Author = "user"
    revised: datetime = Field(default_factory=now)
    confirmed: bool = False
    retired: bool = False
    replaces: Link | None = None
    replaced_by: Link | None = None
    promotion: Promotion | None = None  # until a person or a judge gives one, rules decide
    despite: Lines = ()  # findings in the code that the user has seen, and that leave the decision standing
    # Fields of the record block that this release does not know, carried along untouched.
    extra: tuple[tuple[Line, Line], ...] = ()

    @property
    def area(self) -> str:
        return self.id.removeprefix("global:").rpartition("-")[0]

    @property
    def link(self) -> Link:
        return Link(id=self.id, key=self.key)

    @property
    def order(self) -> tuple[datetime, str]:
        """Of an entry's revisions, the greatest by this order is the current one."""
        return self.revised, self.revision

    def revise(self, author: Author, **changes: Any) -> Self:
        """The next revision. It is later than its parent even when clocks disagree."""
        moment = max(now(), self.revised + timedelta(milliseconds=1))
        if changes.get("status", self.status) != self.status:
            changes.setdefault("timestamp", header_time(moment))
        chain = {"revision": new_token(), "parent": self.revision, "author": author, "revised": moment}
        return self.model_validate({**dict(self), **changes, **chain})


class Record(Model):
    """A revision, and where it is kept."""

    entry: Entry
    state: Literal["pending", "committed", "dropped", "external", "global"]
    commit: str | None = None
    branch: str = ""  # empty if it is in HEAD's history or pending here; else the branch that has it
    reverted_by: str = ""  # the commit that undid it

    @property
    def applies(self) -> bool:
        """False if it is only on another branch, or was reverted."""
        return not (self.branch or self.reverted_by)


def newest_revisions(entries: Iterable[Entry]) -> list[Entry]:
    """Each entry once, as it last stood, in the order in which they first appear."""
    newest: dict[str, Entry] = {}
    for entry in entries:
        if entry.key not in newest or newest[entry.key].order < entry.order:
            newest[entry.key] = entry
    return list(newest.values())
