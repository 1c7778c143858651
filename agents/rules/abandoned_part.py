"""Cuts the replacement out of a sentence about a backtrack, since an entry's title names its dead end."""

import re

from historian.agents.rules import wording
from historian.protocols.text.words import chat_terms, subject_terms

_TAKES_UP = (
    *(wording.SWITCH, wording.RETURNS, wording.USES_INSTEAD, wording.CHOOSES),
    re.compile(r"\b(?:and|then|so) (?:just )?(?:us(?:e|ed|ing)|try|tried|add|added)\b|\bin favou?r of\b"),
    re.compile(r"\b(?:revert\w* (?:it |that |this )?|rollback |back )to\b"),
)
_GIVEN_UP = re.compile(
    r"\b(?:instead of|rather than|away from) (?P<after>.+?)(?=[,;:]|\.(?:\s|$)| because | since | to |$)"
    r"|\b(?:(?:replac|swap|migrat)\w*|(?:switch|mov)\w* (?:\w+ ){0,2}from) (?:from |out )?"
    r"(?P<between>(?!back |to |with )[^,;]+?) (?:back )?(?:with|for|to|by)\b",
    re.I,
)
_UNFINISHED = re.compile(
    r"(?:\W+(?:and|then|so|but|just|now|I|we|I'll|we'll|let's|let me))*[\s,;:(—–-]*$", re.I
)


def abandoned_part(sentence: str) -> str:
    """The sentence itself if it names no replacement. Empty if it names nothing else."""
    said = sentence.replace("’", "'")
    starts = [found.start() for pattern in _TAKES_UP if (found := pattern.search(said.lower()))]
    if not starts:
        return sentence
    before = _UNFINISHED.sub("", said[: min(starts)])
    if _undoes_something(before):
        return before
    found = _GIVEN_UP.search(said)
    name = (found["after"] or found["between"]) if found else ""
    return name if _names_something(name) else ""


def _undoes_something(clause: str) -> bool:
    verb = wording.UNDO.search(clause.lower()) or wording.REMOVE.search(clause.lower())
    return bool(verb and _names_something(clause[verb.end() :]))


def _names_something(text: str) -> bool:
    return bool(subject_terms(text) - chat_terms())
