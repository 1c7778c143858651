"""What a question is about."""

import re

from historian.protocols.text import words

# Most decisions are told with one of these, so sharing one with a question shows nothing.
DECIDING = re.compile(
    r"\b(?:(?:stop|drop|abandon|remov|reject|replac|revert|switch|chang|deprecat|happen)\w*"
    r"|(?:renam|mov|migrat|leav)(?:e[sd]?|ing)|g[eo]t rid|g[ai]ve up|no longer|any ?more|how come)\b",
    re.I,
)


def asks_of_a_change(question: str) -> bool:
    return bool(DECIDING.search(question[: words.MAX_QUERY_CHARACTERS]))


def subject_of(question: str) -> list[str]:
    """Its telling words, without those that only say that something was decided."""
    rest = words.query_terms(DECIDING.sub(" ", question[: words.MAX_QUERY_CHARACTERS]))
    return rest if words.whole_terms(" ".join(rest)) else words.query_terms(question)


def names_in(text: str) -> list[str]:
    return [
        name
        for name in re.findall(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,30}\b", text[:500])
        if words.query_terms(name)
    ]
