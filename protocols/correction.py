"""A change to an existing entry. The descriptions are read by the coding agent."""

from pydantic import Field

from historian.protocols.entry import Alternative, Option
from historian.protocols.model import Line, Model, Text
from historian.protocols.proposal import MAX_TITLE
from historian.protocols.tools import AnyCaseStatus

_MAX_TEXT = 4000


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
