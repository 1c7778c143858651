"""The arguments for recording and correcting a decision.

Their descriptions go with each of the coding agent's requests, so a field whose name says enough has none.
"""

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
    title: Name = Field(max_length=MAX_TITLE, description="Under 10 words. BACKTRACKED: what was abandoned")
    status: AnyCaseStatus = "ACTIVE"
    why: Text = Field("", description="BACKTRACKED: what went wrong. Omit if none was given")
    question: Line = ""
    context: Text = ""
    decided: Text = Field("", description="Clear without this chat")
    rejected: tuple[Alternative, ...] = Field((), description="Really raised, and lost")
    replacement: Text = Field("", description="BACKTRACKED: what took its place")
    part: bool = Field(False, description="The rest of `updates` stands")
    lessons: Text = ""
    open_questions: tuple[Line, ...] = ()
    options: tuple[Option, ...] = ()
    current_thinking: Text = ""
    waiting_on: Line = ""
    constraints: tuple[Line, ...] = ()
    area: Line = Field("", description="One word: AUTH, DB")
    type: AnyCaseType = None
    tags: tuple[Line, ...] = ()
    files: tuple[Line, ...] = ()
    updates: Line = Field("", description="Id that this settles or backtracks")
    supersedes: Line = Field("", description="Id that this replaces")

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
    question: Line = Field("", description="Some words, or its number")
    answer: Line = Field("", max_length=_MAX_TEXT)


class Correction(Model):
    """Fields left empty stay as they are."""

    why: Text = Field("", max_length=_MAX_TEXT)
    title: Line = Field("", max_length=MAX_TITLE)
    decided: Text = Field("", max_length=_MAX_TEXT)
    status: AnyCaseStatus | None = None
    replacement: Text = Field("", max_length=_MAX_TEXT)
    rejected: tuple[Alternative, ...] = Field((), max_length=20)
    not_rejected: tuple[Line, ...] = Field((), max_length=20)
    options: tuple[Option, ...] = Field((), max_length=20)
    context: Text = Field("", max_length=_MAX_TEXT)
    lessons: Text = Field("", max_length=_MAX_TEXT)
    current_thinking: Text = Field("", max_length=_MAX_TEXT)
    open_questions: tuple[Annotated[Line, Field(max_length=_MAX_TEXT)], ...] = Field((), max_length=20)
    answers: tuple[AnsweredQuestion, ...] = Field((), max_length=20)
