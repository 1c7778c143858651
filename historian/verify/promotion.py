"""Promotes the decisions that are durable across features, non-obvious and relevant to future work."""

import re

from historian.mining.kinds import kind_of
from historian.protocols.entry import Entry, Promotion
from historian.verify.naming import choice, names

_MIN_REASON = 3  # words
_TEMPORARY = re.compile(
    r"\b(?:for now|for the time being|temporar\w+|stopgap|work-?around|hot-?fix|quick fix|one-off|interim"
    r"|throwaway|placeholder|for (?:this|the) (?:pr|ticket|task|demo|prototype|spike|sprint))\b",
    re.I,
)
_DETAIL = re.compile(
    r"\b(?:renam\w+|naming|nam(?:e|ed) (?:the|it)|typo|wording|label|colou?r|padding|margin|icon|tooltip"
    r"|page size|pagination default|default (?:value|timeout|limit)|variable|helper|bump)\b",
    re.I,
)
_FOUNDATION = re.compile(
    r"\b(?:architect\w+|database|storage|framework|protocol|runtime|monorepo|toolchain|build system"
    r"|dependenc(?:y|ies)|public api|data model|concurrency|authenticat\w+|licen[cs]e|plugin system"
    r"|everywhere|project-wide|across|all|every|always|never)\b",
    re.I,
)
_WEIGHS = re.compile(
    r"\b(?:instead of|rather than|in favou?r of|trade-?offs?|at the (?:cost|price"
    r"|expense) of|even though|unlike"
    r"|downsides?|replac\w+|(?:switch|migrat|mov)\w* (?:\w+ ){0,3}(?:from|to|off)|no longer|drop\w*)\b",
    re.I,
)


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
    said = f"{entry.title}. {entry.decided}"[:2000]
    if temporary := _TEMPORARY.search(f"{said} {entry.reason[:2000]}"):
        return _skip(f"not relevant to future work: it says “{temporary[0]}”")
    if len(entry.reason.split()) < _MIN_REASON and entry.reason.isascii():
        return _skip("not relevant to future work: its reason is too short to act on")
    if detail := _DETAIL.search(entry.title):
        return _skip(f"not durable across features: it is about a detail (“{detail[0]}”)")
    if not (durable := _why_durable(entry, said)):
        return _skip("not shown to be durable across features: it seems to concern a single feature")
    if not (not_obvious := _why_not_obvious(entry, said)):
        return _skip("not shown to be non-obvious: it names no alternative and no trade-off")
    return Promotion(promoted=True, reason=f"{durable}, and {not_obvious}", by="rules")


def _why_durable(entry: Entry, said: str) -> str:
    if entry.type in ("architectural", "library"):
        return "it is architectural" if entry.type == "architectural" else "it settles a dependency"
    if entry.constraints:
        return "it sets a constraint"
    # A mined entry lists every file of its commit, so the files say little about the decision.
    files = () if entry.describes else entry.files
    if any(kind_of(path) == "manifest" for path in files):
        return "it settles a dependency"
    if len({path.rpartition("/")[0] for path in files if kind_of(path) == "source"}) >= 3:
        return "it spans several modules"
    named = names(entry, choice(entry)) if entry.alternatives else []
    if named and named[0] not in _written_as_code(said):
        return f"it settles a technology ({named[0]})"
    wide = _FOUNDATION.search(f"{said} {entry.question}")
    return f"it reaches widely (“{wide[0]}”)" if wide else ""


def _written_as_code(text: str) -> str:
    """Code spans and camelCase words. These name parts of the program rather than technologies."""
    return " ".join(re.findall(r"`[^`]*`|\b[a-z]+[A-Z]\w*", text))


def _why_not_obvious(entry: Entry, said: str) -> str:
    if entry.alternatives:
        return "it was chosen over an alternative"
    if entry.replaces or entry.status in ("BACKTRACKED", "REJECTED"):
        return "it rules an approach out"
    weighs = entry.type == "tradeoff" or _WEIGHS.search(f"{said} {entry.reason[:2000]}")
    return "it weighs one way against another" if weighs else ""


def _skip(reason: str) -> Promotion:
    return Promotion(promoted=False, reason=reason, by="rules")
