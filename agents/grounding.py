"""The format of a model judge's answer, and the check that keeps only claims whose quotes are in the turn.

In the format each quote comes before its claim, so that the model writes the claim from the quote.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from historian.agents.passages import Part
from historian.agents.rules.menus import sides_of
from historian.agents.rules.subjects import overlap
from historian.protocols.entry import Alternative, Entry, Option, normalise_area
from historian.protocols.model import Line, Model, Text, shorten
from historian.protocols.notes import PRICE, with_note
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.tools import AnyCaseStatus, AnyCaseType, in_lower_case

_FOR_THE_RECORD = "In your own words, for teammates. Nothing about people or private matters"

# A shorter quote is found in almost any turn. Counted in bytes, since some scripts say more with a character.
_MIN_QUOTE = 10
# These keep the longest proposal within its own limit.
_MAX_TEXT = 700
_MAX_ITEM = 250
_MAX_ITEMS = 6
_MAX_QUESTION = 140
_MAX_QUESTIONS = 3


def _strict(schema: dict[str, Any]) -> None:
    """Providers enforce a schema only if every field is required. Reading stays lenient."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for part in (schema, *schema["properties"].values()):
        for keyword in ("title", "default", "minimum", "maximum"):
            part.pop(keyword, None)


class StrictModel(Model):
    model_config = ConfigDict(json_schema_extra=_strict)


class Claim(StrictModel):
    quote: str = ""
    text: Text = Field("", description=_FOR_THE_RECORD)


class Candidate(StrictModel):
    quote: str = ""
    name: Line = ""
    reason: Text = Field("", description=_FOR_THE_RECORD)


class Finding(StrictModel):
    evidence: tuple[str, ...]
    status: AnyCaseStatus
    title: Line
    question: Line = ""
    answer: Text = ""
    context: Claim = Claim()
    reason: Claim = Claim()
    replacement: Claim = Claim()
    price: Claim = Claim()
    lessons: Claim = Claim()
    open_questions: tuple[Claim, ...] = ()
    current_thinking: Claim = Claim()
    waiting_on: Claim = Claim()
    options: tuple[Candidate, ...] = ()
    constraints: tuple[Claim, ...] = ()
    type: AnyCaseType = None
    area: Line = ""
    tags: tuple[Line, ...] = ()
    files: tuple[Line, ...] = ()
    asked_as: tuple[Line, ...] = ()
    relation: Annotated[Literal["new", "updates", "part", "supersedes"], in_lower_case(if_blank="new")] = (
        "new"
    )
    related: Claim = Claim()
    confidence: float = Field(ge=0, le=1)


class Verdict(StrictModel):
    findings: tuple[Finding, ...]


class Source:
    """Text to look quotes up in. Case, spacing, punctuation and Markdown may differ; words may not."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [_letters(text) for text in texts]

    def holds(self, quote: str) -> bool:
        whole = _letters(quote)
        if len(whole.encode()) < _MIN_QUOTE:
            return bool(whole) and whole in self._texts  # a bare "yes"
        if any(whole in text for text in self._texts):
            return True
        pieces = list(filter(None, map(_letters, re.split(r"\.\.\.|…", quote))))
        long_enough = all(len(piece.encode()) >= _MIN_QUOTE for piece in pieces)
        return long_enough and any(_in_order(pieces, text) for text in self._texts)


def ground(finding: Finding, part: Part, known: Sequence[Entry], areas: Sequence[str]) -> Proposal | None:
    """The finding as a proposal, or None if none of its evidence is in the turn."""
    passages = part.opening + part.passages
    # A command's output can explain a failure, but it decides nothing.
    said = Source([part.previous, *(each.text for each in passages if each.label != "output")])
    evidence = [quote for quote in finding.evidence if said.holds(quote)][:3]
    if not evidence or not finding.title:
        return None
    texts = [part.previous, *(each.text for each in part.earlier + passages)]
    finding = _supported(finding, Source(texts))
    quotes = [*evidence, finding.reason.quote, finding.replacement.quote]
    return Proposal(
        status=finding.status,
        title=shorten(finding.title, MAX_TITLE),
        question=shorten(finding.question, _MAX_ITEM),
        context=_text(finding.context),
        lessons=_text(finding.lessons),
        open_questions=tuple(shorten(claim.text, _MAX_ITEM) for claim in finding.open_questions),
        constraints=tuple(shorten(claim.text, _MAX_ITEM) for claim in finding.constraints),
        type=finding.type,
        area=_area(finding.area, areas),
        tags=tuple(shorten(tag, 40) for tag in finding.tags[:_MAX_ITEMS]),
        files=_files(finding.files, "\n".join(texts)),
        asked_as=questions_of(finding.asked_as),
        confidence=finding.confidence,
        quotes=tuple(shorten(quote, _MAX_TEXT // 2) for quote in quotes),
        origin="judge",
        author="model",
        **_sections(finding),
        **_link(finding, known),
    )


def questions_of(asked_as: Sequence[str]) -> tuple[str, ...]:
    return tuple(shorten(question, _MAX_QUESTION) for question in asked_as[:_MAX_QUESTIONS])


def _supported(finding: Finding, source: Source) -> Finding:
    kept: dict[str, Any] = {
        name: Claim() for name, value in finding if isinstance(value, Claim) and not source.holds(value.quote)
    }
    kept["options"] = [each for each in finding.options if each.name and source.holds(each.quote)][
        :_MAX_ITEMS
    ]
    for name in ("constraints", "open_questions"):
        kept[name] = [each for each in getattr(finding, name) if source.holds(each.quote)][:_MAX_ITEMS]
    return finding.model_copy(update=kept)


def _sections(finding: Finding) -> dict[str, Any]:
    options = [(shorten(each.name, 120), shorten(each.reason, _MAX_ITEM)) for each in finding.options]
    if finding.status == "EXPLORING":
        return {
            "options": [Option(name=name, **sides_of(detail)) for name, detail in options],
            "current_thinking": _text(finding.current_thinking),
            "waiting_on": _text(finding.waiting_on),
        }
    sections = {
        "decided": shorten(finding.answer, _MAX_TEXT),
        "notes": with_note((), PRICE, _text(finding.price)),
        "alternatives": [Alternative(name=name, reason=reason) for name, reason in options],
    }
    if finding.status == "BACKTRACKED":
        return sections | {
            "went_wrong": _text(finding.reason),
            "revised_approach": _text(finding.replacement),
        }
    return sections | {"why": _text(finding.reason)}


def _link(finding: Finding, known: Sequence[Entry]) -> dict[str, Any]:
    # Two clones can pick one id, and then the id alone does not say which entry is meant.
    named = finding.related.text.upper()
    shown = [entry for entry in known if entry.id == named]
    if len(shown) != 1 or finding.relation == "new":
        return {}
    if finding.relation == "supersedes":
        return {"supersedes": named}
    if finding.status != "BACKTRACKED":
        return {} if finding.relation == "part" else {"updates": named}
    # A title with no word of the entry's is hardly a name for all of it.
    is_part = finding.relation == "part" or not overlap(finding.title, shown[0].title)
    return {"updates": named, "is_part": is_part}


def _area(named: str, areas: Sequence[str]) -> str:
    """An area in use wins over its plural or its longer form: TESTS and TESTING join TEST."""
    area = normalise_area(named)
    if area in areas:
        return area
    for existing in areas:
        shorter, longer = sorted((area, normalise_area(existing)), key=len)
        ending = longer.removeprefix(shorter) if shorter and longer.startswith(shorter) else None
        if ending in ("", "S") or (len(shorter) >= 4 and ending in ("ES", "ING", "URATION", "ENTICATION")):
            return existing
    return area


def _files(paths: Sequence[str], text: str) -> tuple[str, ...]:
    """Each path as the turn has it in full, so that a bare file name still finds its folder."""
    words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[^\s\"'`()\[\]<>,:;=*]+", text))
    found = []
    for path in paths[:_MAX_ITEMS]:
        longer = [word for word in words if word.endswith(f"/{path}")]
        if "/" not in path and len(longer) == 1:
            found.append(longer[0])
        elif path in words or longer or (" " in path and path in text):
            found.append(path)
    return tuple(path for path in found if len(path) <= _MAX_ITEM)


def _text(claim: Claim) -> str:
    return shorten(claim.text, _MAX_TEXT)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _in_order(pieces: Sequence[str], text: str) -> bool:
    for piece in pieces:
        _, found, text = text.partition(piece)
        if not found:
            return False
    return True
