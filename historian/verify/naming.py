"""What an entry says that the code should have, and the products and identifiers that this names."""

import re

from historian.protocols.entry import Entry
from historian.protocols.text.words import everyday_terms, first_sentence, proper_names, whole_terms

_AGAINST = re.compile(
    r"\b(?:instead of|rather than|not|never|without|over)\b[^.;,]*"
    r"|\b(?:replac|swap)\w* .*?\b(?:with|by|for)\b|\bfrom\b.*?\bto\b",
    re.I,
)
_TAKES_AWAY = re.compile(
    r"(?:\S+: )?(?:remov|drop|delet|stop|no|never|do not|don't|revert)(?:e|es|ed|s)?\b", re.I
)
_IN_ITS_PLACE = re.compile(r"\b(?:in favou?r of|instead|replac\w+)\b", re.I)
# `quoted`, snake_case, dotted.name, a/b/path, a::b or camelCase
_AS_CODE = re.compile(
    r"(?<=`)\w+(?:[./:-]+\w+)*(?=(?:\(\))?`)|\w+(?:(?:_|\.|::|/(?=\w+/))\w+(?:/\w+)*)+|\w+[A-Z]\w*"
)
_ADOPTS = re.compile(
    r"^(?=\S+(?: for | as |\. |$))|\b(?:use|using|adopt|with|via|(?:switch|mov|migrat)[^.]*? to"
    r"|(?:keep|store|cache|queue|persist|save|hold|put) [^.]*? in) `?",
    re.I,
)
# A plain word is a name only where it stands alone, as in "use uv for", and not in "use short names".
_ALONE = re.compile(r"[a-z][a-z\d-]+(?= (?:for|as|in|on|to)\b| *(?:[.,;](?!\w)|$))")
_TOO_GENERAL = {"api", "cli", "ui", "db", "id", "url", "http", "json", "ci", "io"}


def choice(entry: Entry) -> str:
    """What the code should now have; empty if the decision only takes something away."""
    if entry.status == "ACTIVE" and _TAKES_AWAY.match(entry.title):
        return ""
    text = entry.decided if entry.status == "ACTIVE" else entry.revised_approach
    opening = first_sentence(text.partition("\n")[0])
    return _AGAINST.sub(" ", f"{entry.title[:300]}. {opening}" if entry.status == "ACTIVE" else opening)


def only_takes_away(entry: Entry) -> bool:
    return not choice(entry) and not _IN_ITS_PLACE.search(entry.title)


def names(entry: Entry, text: str) -> list[str]:
    """Names of products and of things in code, known by how they are written."""
    return list(dict.fromkeys(filter(is_specific, map(_bare, _written_as_names(entry, text)))))


def picked(entry: Entry, text: str) -> list[str]:
    """The names that the text adopts: Redis, and not Flask, in "Limit Flask requests with Redis"."""
    written, found = _written_as_names(entry, text), []
    for cue in _ADOPTS.finditer(text):
        word = re.match(r"\w+(?:(?:[./]|::)\w+)*", text[cue.end() :])
        if word and word[0] in written:
            found.append(_bare(word[0]))
        elif cue[0] and (plain := _ALONE.match(text, cue.end())) and is_specific(plain[0]):
            found.append(plain[0])
    return list(dict.fromkeys(name for name in found if name.lower() not in _TOO_GENERAL))


def is_specific(name: str) -> bool:
    """Whether it is more than a word that any code may have."""
    is_joined = bool(re.search(r"\w\w(?:[_./]|::)\w", name))
    return is_joined or not (whole_terms(name) <= everyday_terms() or name.lower() in _TOO_GENERAL)


def _written_as_names(entry: Entry, text: str) -> list[str]:
    prose = f"{entry.context} {entry.decided} {entry.reason}"[:3000]
    sentences = _AS_CODE.sub("it", text).split(". ")
    capitalised = (word for each in sentences for word in proper_names(each, prose, shortest_title=2))
    return [
        name
        for name in (*_AS_CODE.findall(text), *capitalised)
        if whole_terms(name) and not name[0].isdigit()
    ]


def _bare(name: str) -> str:
    """JWTs as JWT, and Next.js as Next."""
    return re.sub(r"(?<=[A-Z]{2})s$|\.js$", "", name)
