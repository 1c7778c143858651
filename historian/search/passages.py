"""Cuts an entry into passages, each short enough to be about one thing."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from historian.protocols.entry import Entry

WORDS = 60
MAX_PASSAGES = 32

_NOISE = re.compile(r"```.*?(?:```|\Z)|<?https?://\S+", re.S)
_BREAK = re.compile(r"(?<=[.?!])\s+|\n\s*\n|\n\s*[-*] ")


def fields(entry: Entry) -> list[str]:
    return [
        entry.question,
        entry.context,
        entry.decided,
        entry.why,
        entry.went_wrong,
        entry.revised_approach,
        entry.lessons,
        entry.current_thinking,
        ". ".join([*entry.constraints, *entry.open_questions]),
        *(f"{each.name}. {each.reason}" for each in entry.alternatives),
        *(f"{each.name}. {each.detail} {each.pros} {each.cons}" for each in entry.options),
        *(note.text for note in entry.notes),
    ]


def passages(entry: Entry) -> list[str]:
    """The whole entry, its title, then each passage under the title. Each field's start comes first."""
    cut = [list(islice(_pieces(text), MAX_PASSAGES)) for text in fields(entry)]
    whole = " ".join([f"{entry.title}.", *chain.from_iterable(cut)])
    pieces = islice(filter(None, chain.from_iterable(zip_longest(*cut))), MAX_PASSAGES)
    return [whole, entry.title, *(f"{entry.title}. {piece}" for piece in pieces)]


def _pieces(text: str) -> Iterator[str]:
    piece: list[str] = []
    for sentence in _BREAK.split(_NOISE.sub("", text)):
        words = sentence.split()
        if len(piece) >= WORDS // 10 and len(piece) + len(words) > WORDS:
            yield " ".join(piece)
            piece = []
        piece += words
    if len(piece) > 1:
        yield " ".join(piece)
