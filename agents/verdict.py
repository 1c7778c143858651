"""A model judge's answer. Each quote comes before its claim, so that the claim follows from it."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from historian.protocols.any_case import AnyCaseStatus, AnyCaseType, in_lower_case
from historian.protocols.model import Line, Model, Text

_FOR_THE_RECORD = "In your own words, for teammates. Nothing about people or private matters"


def _strict(schema: dict[str, Any]) -> None:
    """Providers enforce a schema only if every field is required. Reading stays lenient."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for part in (schema, *schema["properties"].values()):
        for keyword in ("title", "default", "minimum", "maximum"):
            part.pop(keyword, None)


class _Part(Model):
    model_config = ConfigDict(json_schema_extra=_strict)


class Claim(_Part):
    quote: str = ""
    text: Text = Field("", description=_FOR_THE_RECORD)


class Candidate(_Part):
    quote: str = ""
    name: Line = ""
    reason: Text = Field("", description=_FOR_THE_RECORD)


class Finding(_Part):
    evidence: tuple[str, ...]
    status: AnyCaseStatus
    title: Line
    question: Line = ""
    answer: Text = ""
    context: Claim = Claim()
    reason: Claim = Claim()
    replacement: Claim = Claim()
    waiting_on: Claim = Claim()
    options: tuple[Candidate, ...] = ()
    constraints: tuple[Claim, ...] = ()
    type: AnyCaseType = None
    area: Line = ""
    tags: tuple[Line, ...] = ()
    files: tuple[Line, ...] = ()
    relation: Annotated[Literal["new", "updates", "supersedes"], in_lower_case(if_blank="new")] = "new"
    related: Claim = Claim()
    confidence: float = Field(ge=0, le=1)


class Verdict(_Part):
    findings: tuple[Finding, ...]
