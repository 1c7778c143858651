"""Whether two pieces of text are about the same thing, and which area that is in."""

import re
from collections.abc import Sequence

from historian.protocols.entry import Content, normalise_area
from historian.protocols.text.words import subject_terms

_NEGATIONS = "avoid drop never no not remove stop without"
_COMMON_AREAS = {
    "AUTH": r"auth\w*|oauth|log-?in|sign[- ]?in|jwt|password",
    "DB": r"database|db|sql\w*|postgres\w*|mysql|mongo\w*|schema|migration|orm",
    "CACHE": r"cach\w+",
    "API": r"api|endpoint|rest|graphql|grpc|webhook",
    "UI": r"ui|css|component|front-?end|layout|styl\w+",
    "TEST": r"test\w*|mock\w*|fixture",
    "BUILD": r"build|bundl\w+|packag\w+|ci",
    "INFRA": r"deploy\w*|docker|hosting|kubernetes|terraform|queue",
    "CLI": r"cli|flag|subcommand",
}
DEFAULT_AREA = "GEN"


def same_subject(one: Content, other: Content) -> bool:
    """One title says nothing that the other entry does not. "Redis cache" and "SQLite cache" differ."""
    first, second = subject_terms(one.title), subject_terms(other.title)
    if not first or not second:
        return one.title == other.title
    negations = subject_terms(_NEGATIONS)
    if bool(first & negations) != bool(second & negations):
        return False
    return first <= second or second <= first


def overlap(one: str, other: str) -> float:
    first, second = subject_terms(one), subject_terms(other)
    return len(first & second) / max(min(len(first), len(second)), 1)


def named_in(text: str, names: Sequence[str]) -> int | None:
    """The position of the only name that `text` mentions, judged by the words that set the names apart."""
    said, each = subject_terms(text), [subject_terms(name) for name in names]
    mentioned = []
    for position, own in enumerate(each):
        distinctive = own.difference(*each[:position], *each[position + 1 :])
        if distinctive and len(distinctive & said) * 2 >= len(distinctive):
            mentioned.append(position)
    return mentioned[0] if len(mentioned) == 1 else None


def choose_area(asked: str, text: str, in_use: Sequence[str], exact: bool = False) -> str:
    """An area already in use if one fits, so that AUTH and AUTHENTICATION do not both grow."""
    if area := normalise_area(asked):
        kin = (a for a in in_use if min(len(a), len(area)) > 3 and (a.startswith(area) or area.startswith(a)))
        return area if exact or area in in_use else next(kin, area)
    patterns = {area: re.escape(area) + (r"\w*" if len(area) > 3 else "") for area in in_use}
    for known in (patterns, _COMMON_AREAS):
        counts = {area: len(re.findall(rf"\b(?:{p})\b", text, re.I)) for area, p in known.items()}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return DEFAULT_AREA
