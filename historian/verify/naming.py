"""What an entry says that the code should have, and the names in that."""

import re

from historian.protocols.entry import Entry
from historian.protocols.text.words import COMMON, words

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
    if entry.status != "ACTIVE":
        return _AGAINST.sub(" ", _first_sentence(entry.revised_approach))
    if _TAKES_AWAY.match(entry.title):
        return ""
    return _AGAINST.sub(" ", f"{entry.title}. {_first_sentence(entry.decided)}")


def only_takes_away(entry: Entry) -> bool:
    return not choice(entry) and not _IN_ITS_PLACE.search(entry.title)


def names(entry: Entry, text: str) -> list[str]:
    """Names of products and of things in code, known by how they are written."""
    prose = f"{entry.context} {entry.decided} {entry.reason}"[:3000]
    plain, inside = set(words(prose)), set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", prose))
    found = [word for span in re.findall(r"`([^`\s]+)`", text) for word in words(span)]
    for sentence in text.split(". "):
        spelt = words(sentence)
        title_case = len(spelt) > 1 and all(word[0].isupper() for word in spelt if len(word) > 3)
        for at, word in enumerate(spelt):
            leads = at == 0 and spelt[1:2] in ([], ["for"], ["as"])
            proper = word in inside or leads or (at > 0 and not title_case)
            if re.search(r".[A-Z]", word) or (word[0].isupper() and proper and word.lower() not in plain):
                found.append(re.sub(r"(?<=[A-Z]{2})s$", "", word))
    wanted = (word for word in found if len(word) > 1 and word.lower() not in COMMON | _TOO_GENERAL)
    return list(dict.fromkeys(wanted))


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.;!])\s|\n", text[:300], maxsplit=1)[0]
