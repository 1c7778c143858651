"""Reads decisions kept as one JSON file for each scope, the way DecisionNode keeps them."""

import hashlib
import re
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from historian.agents.rules.subjects import DEFAULT_AREA
from historian.protocols.entry import Entry, Lines, header_time, normalise_area, now
from historian.protocols.model import Line, Model, Text, shorten
from historian.protocols.proposal import MAX_TITLE

ORIGIN = "scope"
_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class Node(Model):
    id: Line = ""
    scope: Line = ""
    decision: Annotated[Text, Field(min_length=1)]
    status: Annotated[Literal["active", "deprecated"], BeforeValidator(lambda v: str(v).lower())] = "active"
    rationale: Text = ""
    constraints: Lines = ()
    created: datetime = Field(_UNDATED, alias="createdAt")

    @field_validator("created")
    @classmethod
    def _in_utc(cls, moment: datetime) -> datetime:
        if not 1970 <= moment.year < 9999:
            raise ValueError("the year is out of range")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class Scope(Model):
    scope: Line = ""
    decisions: tuple[Node, ...]

    @field_validator("decisions", mode="before")
    @classmethod
    def _without_blanks(cls, nodes: Any) -> Any:
        if not isinstance(nodes, list):
            return nodes
        return [
            {k: v for k, v in n.items() if v not in (None, "")} if isinstance(n, dict) else n for n in nodes
        ]


def as_entry(node: Node, scope: str, source: str) -> Entry:
    """Its key is the same at every import. Its id ends in 000 if it has no number of its own."""
    scope = unicodedata.normalize("NFKC", node.scope or scope)
    number = re.search(r"-(\d{1,9})$", node.id)
    identity = f"{scope.lower()}\n{node.id or node.decision}\n{node.created.isoformat()}"
    return Entry(
        id=f"{normalise_area(scope) or DEFAULT_AREA}-{int(number[1]) if number else 0:03}",
        key=hashlib.sha256(identity.encode()).hexdigest()[:12],
        title=shorten(node.decision, MAX_TITLE).rstrip(".") or node.decision[:MAX_TITLE],
        decided=node.decision,
        why=node.rationale,
        constraints=node.constraints,
        tags=(scope,),
        retired=node.status == "deprecated",
        origin=ORIGIN,
        source=source,
        timestamp=header_time(now() if node.created == _UNDATED else node.created),
    )
