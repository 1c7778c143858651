"""Promotes the decisions that are durable across features, non-obvious and relevant to future work."""

import re

from historian.git.kinds import kind_of
from historian.protocols.entry import Entry, Promotion
from historian.protocols.model import shorten
from historian.verify.naming import choice, picked

_MIN_REASON = 3  # words
# "Temporary" and "workaround" alone are as often said of files, or of what the decision does away with.
_TEMPORARY = re.compile(
    r"\b(?:for now|for the time being|^temporarily|temporary(?=,? (?:until|till|while)\b)"
    r"|^temporary(?=[.,:;])|for (?:this|the) (?:pr|ticket|demo|prototype|spike|sprint)"
    r"|(?:^|(?:as|is|only|just) an? )(?:temporary (?:fix|measure|solution)|stopgap|work-?around"
    r"|hot-?fix|quick fix|one-off|interim|throwaway|placeholder))\b",
    re.I,
)
_IN_PLACE_OF = re.compile(
    r"\b(?:instead of|rather than|in favou?r of|replac\w+ .+ with|(?:switch|migrat)\w* .*from .+ to)\b", re.I
)
_TRADE_OFF = re.compile(r"\b(?:trade-?offs?|at the (?:cost|price|expense) of|downsides?)\b", re.I)
_MAY_BE_CODE = re.compile(r"[a-z].*|(?:[A-Z][a-z]+){2,}")  # `uv` and TypeScript, but also ValueError


def verdict_of(entry: Entry) -> Promotion:
    """The user's or the judge's verdict, or else what the rules propose. It changes only with the entry."""
    if entry.promotion and entry.promotion.by == "user":
        return entry.promotion
    return certain_skip(entry) or entry.promotion or _by_rules(entry)


def certain_skip(entry: Entry) -> Promotion | None:
    """The verdict on an entry that is open or has no reason, which no judge need be asked about."""
    if entry.status == "EXPLORING":
        return _skip("it is still open")
    if not entry.reason:
        return _skip("no reason was recorded, so future work cannot learn from it")
    return None


def _by_rules(entry: Entry) -> Promotion:
    """Promotes only if the entry shows all three: relevant, durable and non-obvious."""
    # Where an approach was given up, the reason tells of that approach.
    own_reason = entry.reason if entry.status == "ACTIVE" and not entry.replaces else ""
    for text in (entry.title, entry.decided, own_reason) if entry.status == "ACTIVE" else ():
        if temporary := _TEMPORARY.search(text[:2000]):
            return _skip(f"not relevant to future work: it says “{temporary[0]}”")
    if len(entry.reason.split()) < _MIN_REASON and entry.reason.isascii():
        return _skip("not relevant to future work: its reason is too short to act on")
    if not (durable := _why_durable(entry)):
        return _skip("not shown to be durable across features: there is too little to tell")
    if not (not_obvious := _why_not_obvious(entry, own_reason)):
        return _skip("not shown to be non-obvious: no rejected option is recorded")
    return Promotion(promoted=True, reason=f"{durable}, and {not_obvious}", by="rules")


def _why_durable(entry: Entry) -> str:
    """Only what the entry states. Its files are often all that a turn or a commit changed, and say little."""
    if entry.type in ("architectural", "library"):
        return (
            f"it is recorded as {'architectural' if entry.type == 'architectural' else 'a choice of library'}"
        )
    if entry.constraints:
        return f"it sets the constraint “{shorten(entry.constraints[0], 80)}”"
    has_manifest = not entry.describes and any(kind_of(path) == "manifest" for path in entry.files)
    adopted = (
        name for name in picked(entry, choice(entry)) if has_manifest or not _MAY_BE_CODE.fullmatch(name)
    )
    return next((f"it adopts {name}" for name in adopted), "")


def _why_not_obvious(entry: Entry, reason: str) -> str:
    if entry.status != "ACTIVE":
        return "it rules an approach out"
    if entry.alternatives:
        return f"it was chosen over “{shorten(entry.alternatives[0].name, 60)}”"
    if entry.replaces:
        return f"it replaces {entry.replaces.id}"
    if _IN_PLACE_OF.search(entry.title[:300]):
        return "it puts one thing in another's place"
    weighs = entry.type == "tradeoff" or _TRADE_OFF.search(f"{entry.decided[:2000]} {reason[:2000]}")
    return "it states a trade-off" if weighs else ""


def _skip(reason: str) -> Promotion:
    return Promotion(promoted=False, reason=reason, by="rules")
