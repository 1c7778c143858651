"""What an entry says that the code should have, and the products and identifiers that this names."""

import re

from historian.protocols.entry import Entry
from historian.protocols.text.words import COMMON, first_sentence, proper_names, words

_AGAINST = re.compile(
    r"\b(?:instead of|rather than|not|never|without|over)\b[^.;,]*"
    r"|\b(?:replac|swap)\w* .*?\b(?:with|by|for)\b|\bfrom\b.*?\bto\b",
    re.I,
)
_TAKES_AWAY = re.compile(
    r"(?:\S+: )?(?:remov|drop|delet|stop|no|never|do not|don't|revert)(?:e|es|ed|s)?\b", re.I
)
_IN_ITS_PLACE = re.compile(r"\b(?:in favou?r of|instead|replac\w+)\b", re.I)
_TOO_GENERAL = {"api", "cli", "ui", "db", "id", "url", "http", "json", "ci", "io"}


def choice(entry: Entry) -> str:
    """What the code should now have; empty if the decision only takes something away."""
    if entry.status == "ACTIVE" and _TAKES_AWAY.match(entry.title):
        return ""
    text = entry.decided if entry.status == "ACTIVE" else entry.revised_approach
    opening = first_sentence(text.partition("\n")[0])
    return _AGAINST.sub(" ", f"{entry.title}. {opening}" if entry.status == "ACTIVE" else opening)


def only_takes_away(entry: Entry) -> bool:
    return not choice(entry) and not _IN_ITS_PLACE.search(entry.title)


def names(entry: Entry, text: str) -> list[str]:
    """Names of products and of things in code, known by how they are written."""
    prose = f"{entry.context} {entry.decided} {entry.reason}"[:3000]
    found = [word for span in re.findall(r"`([^`\s]+)`", text) for word in words(span)]
    for sentence in text.split(". "):
        capitalised = proper_names(sentence, prose, shortest_title=2)
        named = (word for word in words(sentence) if word in capitalised or re.search(r".[A-Z]", word))
        found += (re.sub(r"(?<=[A-Z]{2})s$", "", word) for word in named)  # JWTs as JWT
    wanted = (word for word in found if len(word) > 1 and word.lower() not in COMMON | _TOO_GENERAL)
    return list(dict.fromkeys(wanted))
