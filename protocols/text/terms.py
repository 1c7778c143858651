"""Words reduced to terms, so that `rotateTokens`, `rotating` and `token rotation` meet."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:\+\+|#)?")
_PLAIN_WORD = re.compile(r"\b[a-z]{2,20}\b")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ating|at(?:e[sd]?)|ings?|ions?|ie[sd]|ed|es|e|y|(?<![su])s)$")
_BINDING = re.compile(r"(?:py|node)([a-z]{3,30})|([a-z]{3,30})(?:py|js)")
_COMMON = """
    a about add added adding adopt after again all already also always an and another any approach are as at
    back based be because been before being both but by can could current currently d did directly do does
    doing each either else etc even ever every existing few for from get go going had has have having he her
    here his how i if implement in instead into introduce is it its just keep keeping let lets like ll m
    make making many may maybe me might more most move much must my need needs new next no nor not nothing
    now of off ok okay on once one only option or other our out over own per please put rather re really s
    same set shall she should simple simply so solution some stay staying stick still such switch t than
    thank thanks that the their them then there these they thing things this those through to too try under
    until up us use used uses using ve very via want was way we well were what when where whether which
    while who whole why will with within without would yes yet you your aren didn doesn don hasn haven isn
    shouldn wasn won wouldn
"""
COMMON = frozenset(_COMMON.split())


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text))


def terms(text: str) -> set[str]:
    """The terms of each word, and of the parts of a word in camel case."""
    return {term for word in set(words(text)) for term in _with_parts(word)}


def whole_terms(text: str) -> set[str]:
    return {term for word in words(text) for term in _whole(word)}


def wrapped(text: str) -> set[str]:
    """The products that packages may be named after: `pymongo` for Mongo or MongoDB."""
    cores = (found[1] or found[2] for word in words(text.lower()) if (found := _BINDING.fullmatch(word)))
    return {term for core in cores for name in (core, f"{core}db") for term in _whole(name)}


def joined(text: str) -> set[str]:
    """Neighbouring words as one, because people say "local storage" for `localStorage`."""
    pairs = (pair for pair in pairwise(_PLAIN_WORD.findall(text.lower())) if COMMON.isdisjoint(pair))
    return {_stem(first + second) for first, second in pairs}


@lru_cache(maxsize=4096)
def _whole(word: str) -> tuple[str, ...]:
    lower = word.lower()
    if "\u3040" <= word[0] <= "\u9fff":  # written without spaces
        return tuple(word[at : at + 2] for at in range(len(word) - 1))
    if lower in COMMON or len(word) < 2 or len(word) > 40 or word.isdigit():
        return ()
    return (_stem(lower),)


def _stem(word: str) -> str:
    stem = _SUFFIX.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


@lru_cache(maxsize=4096)
def _with_parts(word: str) -> tuple[str, ...]:
    parts = _HUMP.findall(word) if len(word) <= 60 else []
    return (*_whole(word), *(term for part in parts if len(parts) > 1 for term in _whole(part)))
