"""What a title chooses, and which options a text names in words of its own."""

import re
from collections.abc import Sequence

from historian.protocols.text.words import COMMON, everyday_terms, subject_terms, words

_LOSER = re.compile(
    r"\b(?:instead of|rather than|in place of|as opposed to|in preference to|vs\.?|versus)\s[^.;,]*"
    r"|(?:,| but| and|\() ?(?:not|no|never)\s[^.;,]*"
    r"|\b(?:replac|swap)\w* .*?\b(?:with|by|for)\b"
    r"|\b(?:from|off|out of) (?:\S+ ){1,5}?to\b"
    r"|\b(?:drop|remov|abandon|ditch)\w* .*?\b(?:in favou?r of|for|and (?:use|go back to|switch to))\b",
    re.I,
)
_PREFERRED = re.compile(r"^((?:prefer|choose|pick|favou?r)\w* .*?) over .*", re.I)
_BRACKETS = re.compile(r"\(([^()]*)\)")
_KINDS = "orm library framework service database driver package"  # left out of a name as often as not
_SHORTEST_START = 5  # letters: "postgr" and "postgresql" are one word, "post" is another


def chosen_side(text: str) -> str:
    """The text without what it chooses against: "Use REST" of "Use REST instead of GraphQL"."""
    return _LOSER.sub(" ", _PREFERRED.sub(r"\1", text[:1000])).strip() or text


def product_terms(phrase: str) -> frozenset[str]:
    """The terms of the words that are written as names. A capital at the start says nothing."""
    quoted, found = words(" ".join(re.findall(r"`[^`]*`", phrase))), words(phrase)
    long = [word for word in found if len(word) > 3]
    title_case = len(long) > 2 and all(word[0].isupper() for word in long)
    named = (
        word
        for at, word in enumerate(found)
        if re.search(r".[A-Z]", word) or (word[0].isupper() and at and not title_case)
    )
    return subject_terms(" ".join([*quoted, *named]))


def shared_terms(own: frozenset[str], said: frozenset[str]) -> frozenset[str]:
    """Those of `own` that were said, in full or cut short."""
    return frozenset(term for term in own if any(_same_word(term, other) for other in said))


def names_option(text: str, name: str, others: Sequence[str] = ()) -> bool:
    """Whether `text` names this option, judged by the words that it does not share with `others`."""
    said, common = subject_terms(text), subject_terms(" ".join([*others, *COMMON]))
    plain = _BRACKETS.sub(" ", name)
    if _initials(plain) in words(text) or _initials(text) in words(plain):
        return True
    for aside in _BRACKETS.findall(name):  # "Dedicated queue (BullMQ)"
        if (product_terms(f"with {aside}") - common) & said:
            return True
    own = subject_terms(plain) - common
    own = frozenset(term for term in own if not term.isdigit()) or own
    found, telling = shared_terms(own, said), own - everyday_terms()
    if not found or own - found <= subject_terms(_KINDS):
        return bool(found)
    products = product_terms(plain) & own
    if products and products <= found and words(plain)[-1].isupper():
        return True  # the "SQS" of "Amazon SQS"
    enough = len(found) * 2 >= len(own) or (products and products <= found)
    return bool(enough and (not telling or telling & found)) and not _names_a_sibling(
        text, plain, own - found
    )


def options_named(text: str, names: Sequence[str], others: Sequence[str] = ()) -> list[int]:
    """The positions of the names that `text` mentions."""
    return [
        at
        for at, name in enumerate(names)
        if names_option(text, name, [*others, *names[:at], *names[at + 1 :]])
    ]


def only_option_named(text: str, names: Sequence[str]) -> int | None:
    # One name may lie within another, as "Redis" does in "Redis Cluster", and so have no word of its own.
    exact = [at for at, name in enumerate(names) if subject_terms(name) == subject_terms(text)]
    found = exact or options_named(text, names)
    return found[0] if len(found) == 1 else None


def _names_a_sibling(text: str, name: str, missing: frozenset[str]) -> bool:
    """Whether another word stands where the name has a missing one: "Redis lists" for "Redis Streams"."""
    said, wanted = _term_list(text), _term_list(name)
    own = frozenset(wanted)
    for step in (1, -1):
        kept = {a for a, b in zip(wanted[::step], wanted[::step][1:], strict=False) if a and b in missing}
        pairs = zip(said[::step], said[::step][1:], strict=False)
        # With two words of the name in a row, a third that differs is only a detail.
        if len(own - missing - {""}) == 1 and any(a in kept and b and b not in own for a, b in pairs):
            return True
    return False


def _term_list(text: str) -> list[str]:
    """A term for each word and mark, empty for those that say nothing."""
    tokens = re.findall(r"\w+|[,.;:()]", text)
    return ["" if each.lower() in COMMON else "".join(subject_terms(each)) for each in tokens]


def _initials(phrase: str) -> str:
    found = [word for word in words(phrase) if word.lower() not in COMMON]
    return "".join(word[0] for word in found).upper() if len(found) >= 3 else ""


def _same_word(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    is_start = len(shorter) >= _SHORTEST_START and longer.startswith(shorter)
    return one == other or (is_start and len(longer) - len(shorter) <= 4)
