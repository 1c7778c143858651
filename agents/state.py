"""What flows through the graph, and what is handed to it from outside."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypedDict

from pydantic import BaseModel, Field

from historian.agents.ports import Exchange, Judge, Log
from historian.protocols.entry import Entry, now
from historian.protocols.model import Model
from historian.protocols.proposal import FindingKind, Nomination, Proposal
from historian.protocols.settings import Settings
from historian.protocols.turns import Turn


class Chat(BaseModel):
    """What the reviewer remembers of one coding session."""

    announced: list[str] = []  # "key status" of entries that had their check-in
    summarised: list[str] = []  # revisions in the last summary
    offered_for_commit: list[str] = []  # revisions in the last commit check-in
    last_summary: datetime = Field(default_factory=now)
    notices: list[str] = []  # for the user, not yet shown
    awaiting: list[str] = []  # ids of the entries that the user was last asked about

    def take_notices(self) -> list[str]:
        """The newest two. Older ones are not shown any more."""
        notices, self.notices = self.notices[-2:], []
        return notices


class Inquiry(Model):
    """A question for the coding agent, with all that is needed to use its answer."""

    text: str
    urgent: bool  # worth prolonging the turn; otherwise it goes with the next prompt
    entry: str = ""  # the key of the entry that it is about, if one is known
    nomination: Nomination | None = None  # None when only the entry's reason is missing
    turn: str = ""


class Answer(Model):
    recorded: bool = False  # the agent answered through a tool, so the log has it already
    declined: bool = False
    text: str = ""
    direct: bool = False  # `text` was given as the answer, rather than said afterwards


class Finding(Model):
    kind: FindingKind
    interrupts: bool
    title: str
    quotes: tuple[str, ...] = ()
    state: str  # new, update, supersede, unchanged or draft


class Outcome(NamedTuple):
    action: Literal["new", "update", "supersede", "unchanged"]
    entry: Entry
    linked: Entry | None = None  # its replacement, or the entry that it supersedes


class State(TypedDict, total=False):
    """Checkpointed while a question is open, so it holds conclusions and never the raw turn."""

    nomination: Nomination | None
    judged: list[Proposal] | None  # the judge's findings, until the scribe has taken the chat out of them
    unjudged: str  # why the judge gave no answer
    proposals: list[Proposal]
    drafts: list[Proposal]
    findings: list[Finding]
    written: list[str]  # ids
    inquiry: Inquiry | None
    answer: Answer | None
    outcome: Outcome  # of a deliberate record
    confirm: str


@dataclass
class Context:
    log: Log
    settings: Settings
    turn: Turn = field(default_factory=Turn)
    moment: Literal["turn", "commit", "import"] = "turn"
    judge: Judge | None = None
    chat: Chat | None = None  # None when nobody is there to check in with, or check-ins are off
    recorded: list[Entry] = field(default_factory=list)  # what the agent itself wrote during the turn
    committing: list[Entry] = field(default_factory=list)
    # The user's words from the rest of the session. Few turns need them, so they are read on demand.
    said_before: Callable[[], Sequence[str]] = tuple
    earlier: Callable[[], Sequence[Exchange]] = tuple  # the last few turns, oldest first
    asks: bool = True  # False when a judge is to read the turn, and will see what is missing
    may_prolong: bool = False  # an urgent question would be asked at once
    source: str = ""
    describes: str = ""
    timestamp: str = ""  # for a past turn, when it took place
    record: Proposal | None = None  # from a user or an agent, to be placed without reading any turn
    # Held by each node while it uses `log` or `chat`, for a caller that shares them with another thread.
    lock: AbstractContextManager[object] = field(default_factory=nullcontext)
