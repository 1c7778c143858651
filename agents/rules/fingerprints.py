"""Recognises removed code, also when its names have changed. A fingerprint holds none of its text."""

import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from historian.protocols.text.code import tokens, without_comments

# All counted in tokens. Less than SMALLEST is no evidence; ENOUGH is, however much more was removed.
SMALLEST = 20
ENOUGH = 80
_MOST_OF_IT = 0.75  # less may be only the boilerplate around what was abandoned
LONGEST = 6000
_SHORTEST_RUN = 12
_LONGEST_GAP = 30
# Of every `_STEP` places one is indexed, so any SMALLEST tokens in a row hold an indexed stretch.
_STRETCH, _STEP = 16, 5
# The share of its names and literals that a run of this length must have kept.
_KEPT = ((60, 0.15), (24, 0.3), (_SHORTEST_RUN, 0.7))
_MOST_PLACES = 6
_NAME = 0
_KEYWORDS = """
    and as async await begin break case catch class const continue def default defer del do elif else elsif
    end ensure enum except export extends finally fn for func function go if impl implements in interface is
    lambda let loop match mut new not or private protected pub public raise range rescue return select
    static struct switch throw throws trait try type unless var void when while with yield self this nil
    null None true false True False
"""
_CODES = {word: 128 + at for at, word in enumerate(_KEYWORDS.split())}
_HEADER = re.compile(r"""\s*(?:import|from|use|using|require|package|#include)\b[^=({]*$|\s*"[\w./-]+"$""")


@dataclass(frozen=True)
class Shape:
    """Code as three sequences of one length."""

    kinds: bytes  # each keyword and mark; all names and literals look alike here
    names: Sequence[int]  # a short checksum of each token
    lines: Sequence[int]

    @cached_property
    def seeds(self) -> dict[bytes, list[int]]:
        """Where each short stretch starts: without its names, and with them for repetitive code."""
        names, places = array("H", self.names).tobytes(), defaultdict(list)
        for at in range(len(self.kinds) - _SHORTEST_RUN + 1):
            places[names[2 * at : 2 * (at + _SHORTEST_RUN)]].append(at)
            places[self.kinds[at : at + _SHORTEST_RUN]].append(at)
        return places

    def stretches(self) -> set[int]:
        """To be looked up among fingerprints' `stretches`."""
        kinds = self.kinds
        return {zlib.crc32(kinds[at : at + _STRETCH]) for at in range(len(kinds) - _STRETCH + 1)}


class Fingerprint(NamedTuple):
    kinds: bytes
    names: bytes
    gone: bytes  # 1 for each token that was removed, 0 for the few between them that stayed

    def stretches(self) -> set[int]:
        starts = range(0, len(self.kinds) - _STRETCH + 1, _STEP)
        return {zlib.crc32(self.kinds[at : at + _STRETCH]) for at in starts}

    def line_in(self, code: Shape) -> int:
        """Where the code holds enough of what was removed; 0 if it does not."""
        own = Shape(self.kinds, array("H", self.names), ())
        found, repeating, lines = set[int](), set[int](), []
        for start, other, length in _runs(own, code):
            if gone := [at for at in range(start, start + length) if self.gone[at]]:
                found.update(gone)
                repeating.update(other + at - start for at in gone)
                lines.append((-len(gone), code.lines[other + gone[0] - start]))
        needed = min(max(sum(self.gone) * _MOST_OF_IT, SMALLEST), ENOUGH)
        longest, line = min(lines, default=(0, 0))
        # One line can match every line of a repetitive passage, and scattered idioms can add up.
        return line if min(len(found), len(repeating), -3 * longest) >= needed else 0


def shape_of(code: str) -> Shape:
    """Comments, layout, imports, semicolons and the kind of quotation mark make no difference."""
    lines = ["" if _HEADER.match(line[:300]) else line for line in without_comments(code).split("\n")]
    found = [token for token in tokens(lines) if token.text != ";"]
    return Shape(
        bytes(_kind(token.text) for token in found),
        array("H", (zlib.crc32(t.text.strip("\"'`").encode(errors="replace")) & 0xFFFF for t in found)),
        [token.line for token in found],
    )


def removed(before: Shape, remaining: Iterable[Shape]) -> Iterator[Fingerprint]:
    """The passages of `before` that none of the remaining code has. What was moved or renamed remains."""
    gone = bytearray(b"\1" * len(before.kinds))
    for code in remaining:
        for start, _, length in _runs(before, code):
            gone[start : start + length] = bytes(length)
    for passage in re.finditer(rb"\x01+(?:\x00{1,%d}\x01+)*" % _LONGEST_GAP, gone):
        start, end = passage.start(), min(passage.end(), passage.start() + LONGEST)
        if sum(gone[start:end]) >= SMALLEST:
            names = array("H", before.names[start:end]).tobytes()
            yield Fingerprint(before.kinds[start:end], names, bytes(gone[start:end]))


def _kind(text: str) -> int:
    is_mark = len(text) == 1 and text.isascii() and not (text.isalnum() or text == "_")
    return ord(text) if is_mark else _CODES.get(text, _NAME)


def _runs(one: Shape, other: Shape) -> Iterator[tuple[int, int, int]]:
    """Where in each a passage starts that both have, and its length."""
    shared = one.seeds.keys() & other.seeds.keys()
    starts = {
        (there, here)
        for seed in shared
        for there in other.seeds[seed][: _MOST_PLACES**2]
        for here in one.seeds[seed][:_MOST_PLACES]
    }
    read_to: dict[int, int] = {}  # by the distance between the two starts
    for there, here in sorted(starts):
        if there >= read_to.get(there - here, 0):
            length, is_same = _compare(one, here, other, there)
            read_to[there - here] = there + (length if is_same else max(length // 2, 1))
            if is_same:
                yield here, there, length


def _compare(one: Shape, here: int, other: Shape, there: int) -> tuple[int, bool]:
    """How far the two agree in form, with each name standing for one other, and whether that is a copy."""
    renamed: dict[int, int] = {}
    length = agreed = slips = 0
    for length in range(min(len(one.kinds) - here, len(other.kinds) - there)):
        if (kind := one.kinds[here + length]) != other.kinds[there + length]:
            break
        if kind == _NAME:
            old, new = one.names[here + length], other.names[there + length]
            # One word can be two things, such as a variable and a field, of which only one was renamed.
            slips += renamed.setdefault(old, new) != new and old != new
            if slips > length // _SHORTEST_RUN // 2:
                break
        agreed = length + 1
    kept = sum(old == new for old, new in renamed.items()) / max(len(renamed), 1)
    return agreed, any(agreed >= least and kept >= share for least, share in _KEPT)
