"""The arguments for recording and correcting a decision. Their descriptions are read by the coding agent."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from historian.protocols.entry import Alternative, DecisionType, Name, Option, Status
from historian.protocols.model import Line, Model, Text
from historian.protocols.proposal import MAX_TITLE, Proposal


def _upper(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


def in_lower_case(if_blank: str | None) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value.strip().lower() or if_blank if isinstance(value, str) else value
    )


# Providers make a model pick one of the allowed values, but do not always enforce its letter case.
AnyCaseStatus = Annotated[Status, BeforeValidator(_upper)]
AnyCaseType = Annotated[DecisionType | None, in_lower_case(if_blank=None)]


class RecordArguments(Model):
    title: Name = Field(
        max_length=MAX_TITLE,
        description="The choice in under 10 words, like a commit subject: 'Queue jobs in PostgreSQL'."
        " For BACKTRACKED, the approach or part that was abandoned",
    )
    status: AnyCaseStatus = Field(
        "ACTIVE",
        description="ACTIVE: chosen. BACKTRACKED: built or adopted in this work, then abandoned."
        " REJECTED: ruled out unbuilt, with nothing chosen yet. EXPLORING: options still open",
    )
    why: Text = Field(
        "",
        description="The reason that was stated or observed, in a sentence or two of your own, with nothing"
        " about people or private matters. For BACKTRACKED, what went wrong. Omit it if none was given",
    )
    question: Line = Field("", description="What had to be settled: 'Where do background jobs wait?'")
    context: Text = Field("", description="The problem and the requirements that raised the question")
    decided: Text = Field(
        "", description="The answer, clear without this chat. For BACKTRACKED, what had been built"
    )
    rejected: tuple[Alternative, ...] = Field(
        (), description="Options that were really raised and lost, each with its reason if one was given"
    )
    replacement: Text = Field(
        "",
        description="BACKTRACKED only: what took its place, in one short sentence. Name a rejected option"
        " as the log does",
    )
    part: bool = Field(False, description="BACKTRACKED only: the rest of the entry in `updates` still stands")
    lessons: Text = Field("", description="What this showed that holds beyond this case")
    open_questions: tuple[Line, ...] = Field((), description="What was raised and left for later")
    options: tuple[Option, ...] = Field((), description="EXPLORING only: the open options")
    current_thinking: Text = Field("", description="EXPLORING only: the leaning so far, and why")
    waiting_on: Line = Field("", description="EXPLORING only: what would settle it")
    constraints: tuple[Line, ...] = Field((), description="Rules that later work must keep because of this")
    area: Line = Field("", description="One word, the id's prefix: AUTH, DB, UI. Reuse an existing one")
    type: AnyCaseType = Field(
        None,
        description="architectural: it shapes more than one feature. library: a dependency, tool or service",
    )
    tags: tuple[Line, ...] = Field((), description="Up to four topics")
    files: tuple[Line, ...] = Field((), description="The main files, relative to the repository")
    updates: Line = Field("", description="The id of the entry that this settles, adds to or backtracks")
    supersedes: Line = Field("", description="The id of an older decision that this one replaces")

    def proposal(self) -> Proposal:
        fields = dict(self)
        fields["alternatives"] = fields.pop("rejected")
        fields["revised_approach"] = fields.pop("replacement")
        fields["is_part"] = fields.pop("part")
        remarks = (
            self.context or self.lessons or self.open_questions or self.current_thinking or self.waiting_on
        )
        settles = "status" in self.model_fields_set or self.why or self.decided or self.rejected
        fields["keeps_status"] = bool(remarks and not settles)
        if self.status == "BACKTRACKED":
            fields["went_wrong"] = fields.pop("why")
        return Proposal(**fields)


_MAX_TEXT = 4000


class AnsweredQuestion(Model):
    question: Line = Field("", description="Some of its words, or its number. Omit it if only one is open")
    answer: Line = Field("", max_length=_MAX_TEXT, description="Omit it if the question no longer matters")


class Correction(Model):
    """Fields left empty stay as they are."""

    why: Text = Field(
        "",
        max_length=_MAX_TEXT,
        description="The reason; for a BACKTRACKED entry, what went wrong. Teammates read it: use your own"
        " words, with nothing about people or private matters",
    )
    title: Line = Field("", max_length=MAX_TITLE)
    decided: Text = Field("", max_length=_MAX_TEXT, description="What was decided, or had been tried")
    status: AnyCaseStatus | None = None
    replacement: Text = Field("", max_length=_MAX_TEXT, description="What took an abandoned approach's place")
    rejected: tuple[Alternative, ...] = Field((), max_length=20, description="Lost options to add or reword")
    not_rejected: tuple[Line, ...] = Field((), max_length=20, description="Names of lost options to remove")
    options: tuple[Option, ...] = Field((), max_length=20, description="Open options to add")
    context: Text = Field("", max_length=_MAX_TEXT)
    lessons: Text = Field("", max_length=_MAX_TEXT)
    current_thinking: Text = Field("", max_length=_MAX_TEXT)
    open_questions: tuple[Annotated[Line, Field(max_length=_MAX_TEXT)], ...] = Field(
        (), max_length=20, description="Questions to add"
    )
    answers: tuple[AnsweredQuestion, ...] = Field((), max_length=20, description="Open questions to close")
