"""The approaches that an entry rules out, and whether a prompt or an edit brings one back."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from historian.agents.rules.intent import Effect, Piece
from historian.protocols.entry import Entry
from historian.protocols.notes import STILL_IN_FORCE, note_text
from historian.protocols.text.words import (
    all_terms,
    everyday_terms,
    first_sentence,
    proper_names,
    whole_terms,
    words,
    wrapped_products,
)

Kind = Literal["backtracked", "rejected", "constraint"]

_FORBIDDEN = re.compile(
    r"(?:\b(?:no|never|not|cannot|avoid|without)\b|n['’]t\b|禁止|不要)(?P<after>(?:[^.;,:(]|[.:](?=\S)|\(\))+?)"
    r"(?=\s(?:because|since|unless|except|so|but)\b|[.;,:(](?:\s|$)|\((?!\))|$)"
    r"|^(?P<before>[^.;,:]+?)\s(?:is|are) (?:forbidden|banned|prohibited|off limits)",
    re.I,
)
_NEGATED_SUBJECT = re.compile(
    r"(.+?)\s(?:is not|are not|must not be|may not be|can(?:not|'t) be) (?:allowed|used|permitted)", re.I
)
# A decision that is itself a ban, as in "Do not use default exports".
_BAN = re.compile(
    r"(?:we (?:will )?)?(?:do not|don['’]t|not|never|no(?: longer| more)?|avoid|stop using|get rid of) "
    r"(.+?)(?=\s(?:because|since|unless|except|so|but|in favou?r of)\b|[;,:(]|\.(?:\s|$)|$)",
    re.I,
)
_AGAINST = re.compile(
    r"\b(?:replac|swap)\w* [^;,]*?\b(?:with|by|for)\b|\b(?:mov|migrat|switch)\w* (?:\w+ ){0,3}from\b.*?\bto\b"
    r"|\b(?:instead of|rather than|not|no|never|without|over|replac\w+|drop\w*|remov\w+|avoid|stop)\b"
    r"(?:[^.;,]|\.(?=\w))*",
    re.I,
)
_LIBRARY = re.compile(
    r"(?:\b(?:use|using|adopt|with|via|on) (?:the )?|^(?=\S+(?: (?:for|as)\b| \(|$)))(\w[\w@/.-]*)", re.I
)


class DeadEnd(NamedTuple):
    key: str
    kind: Kind
    name: str  # as a warning gives it
    reason: str
    approach: str  # in words that someone might ask for it
    terms: frozenset[str]  # of `approach`
    own: frozenset[str]  # the terms that the approach in force does not share
    names: frozenset[str]  # of those, the names of products and of things in code
    packages: frozenset[frozenset[str]]  # the terms of each word that could be a library's name
    topic: frozenset[str]  # the other terms of the entry's title and question

    @property
    def identity(self) -> str:
        return f"{self.key} {self.name}"

    @property
    def needed(self) -> int:
        """How many of its terms a text must have, if it has none of its names."""
        return min(len(self.terms), max(3, math.ceil(len(self.terms) * 0.6)))

    def matches(self, piece: Piece, found: set[str]) -> bool:
        """Whether a piece with the terms `found` brings this approach back."""
        if not found & self.own:
            return False
        if piece.kind == "package" and (found & self.names or whole_terms(piece.text) in self.packages):
            return True
        shared = len(found & self.terms)
        if len(self.terms) == 1:
            # One common word is too little, unless the subject is the same too.
            return bool(found & self.names or found & self.topic) or self._is_asked_for(piece)
        if (
            piece.kind == "prose"
            and self.names
            and self.names <= found
            and (shared > len(self.names) or found & self.topic)
        ):
            return True
        if piece.kind == "code" and self._is_named_in_code(piece, found):
            return True
        if shared < self.needed or (self.names and not found & self.names):
            return False
        if piece.kind == "prose" or self.names:
            return True
        # Common words meet by chance on a line of code, but not within one identifier.
        return any(
            len(all_terms(name) & self.terms) >= self.needed for name in re.findall(r"[\w.-]+", piece.text)
        )

    def _is_asked_for(self, piece: Piece) -> bool:
        """As in "use click" or "parse it with Click", but not "click the button"."""
        word = re.escape(next((each for each in words(self.approach) if whole_terms(each)), ""))
        pattern = rf"(?i:\b(?:use|using|install|adopt|switch to) {word}\b)|[a-z,] (?=[A-Z])(?i:{word})\b"
        rare = len(word) > 3 and word.islower() and self.terms.isdisjoint(everyday_terms())
        return piece.kind == "prose" and (rare or bool(re.search(pattern, piece.text)))

    def _is_named_in_code(self, piece: Piece, found: set[str]) -> bool:
        """A name such as `localStorage` is proof by itself. One such as `S3` or `E2E` needs the others."""
        named = [word for word in words(piece.text) if whole_terms(word) & self.names and _is_code(word)]
        return any(word.isalpha() or self.names <= found for word in named)


def dead_ends(entry: Entry) -> list[DeadEnd]:
    """Nothing for a retired entry."""
    if entry.retired:
        return []
    chosen = chosen_by(entry)
    kept = all_terms(chosen) | wrapped_products(chosen)
    found = []
    for kind, name, reason, approach in _ruled_out(entry):
        every = frozenset(whole_terms(approach))
        own = every if kind == "constraint" else every - kept
        if own:
            topic = frozenset(all_terms(f"{entry.title} {entry.question}") - all_terms(approach))
            packages = frozenset(each for each in _packages(approach) if each & own)
            names = own & _names(approach, entry)
            found.append(DeadEnd(entry.key, kind, name, reason, approach, every, own, names, packages, topic))
    return found


def is_revived(end: DeadEnd, successors: list[Entry]) -> bool:
    """Whether a later decision may have chosen this rejected option. In doubt True, so as not to warn."""
    chosen = all_terms(". ".join(text for entry in successors for text in in_force(entry)))
    return bool(end.names & chosen) or 2 * len(end.own & chosen) >= len(end.own)


def chosen_by(entry: Entry) -> str:
    """`in_force` as one text, without what it says was not chosen."""
    return _AGAINST.sub("", ". ".join(in_force(entry)))


def in_force(entry: Entry) -> list[str]:
    """The approach that the entry chose, as each of its fields words it."""
    texts = [entry.title, entry.decided] if entry.status == "ACTIVE" else [entry.revised_approach]
    texts.append(note_text(entry, STILL_IN_FORCE))
    return [first_sentence(text) for text in texts if text]


def _ruled_out(entry: Entry) -> Iterator[tuple[Kind, str, str, str]]:
    # A superseded entry's rejection and constraints no longer hold, but its rejected options still do.
    not_superseded = entry.replaced_by is None
    if entry.status == "BACKTRACKED" or (entry.status == "REJECTED" and not_superseded):
        kind: Kind = "backtracked" if entry.status == "BACKTRACKED" else "rejected"
        tried = first_sentence(entry.decided)
        # A rejection's text is often the verdict, as in "We will not use it".
        for approach in dict.fromkeys(
            filter(None, [_forbidden(tried) or tried if kind == "rejected" else tried, entry.title])
        ):
            yield kind, entry.title, entry.reason, approach
    if entry.status != "EXPLORING":
        for lost in entry.alternatives:
            yield "rejected", lost.name, lost.reason, lost.name
    is_chosen = entry.status == "ACTIVE" and not_superseded
    for constraint in entry.constraints if is_chosen or entry.status == "BACKTRACKED" else ():
        if approach := _forbidden(constraint):
            yield "constraint", constraint, entry.reason, approach
    if is_chosen and (ban := _BAN.match(entry.title)):
        yield "constraint", entry.title, entry.why, ban[1].strip()


def _packages(approach: str) -> Iterator[frozenset[str]]:
    """The terms of each word that may name a library. An everyday word needs a cue, as in "use click"."""
    placed = {word.rstrip(".") for word in _LIBRARY.findall(approach)}
    for word in re.findall(r"\w(?:[\w@/.-]*\w)?", approach):
        found = frozenset(whole_terms(word.removesuffix(".js")))
        if word in placed or not found <= everyday_terms():
            yield found


def _forbidden(rule: str) -> str:
    if subject := _NEGATED_SUBJECT.match(rule[:300]):
        return subject[1]
    found = _FORBIDDEN.search(rule[:300])
    return (found["after"] or found["before"]).strip() if found else ""


def _names(approach: str, entry: Entry) -> set[str]:
    """The terms of the words that are written like names: as code, or with a capital."""
    code = [*filter(_is_code, words(approach)), *re.findall(r"(?<=`)[^`\s]+(?=`)|\w+(?=\.js\b)", approach)]
    prose = f"{entry.context} {entry.decided} {entry.reason} {entry.revised_approach}"[:2000]
    capitalised = proper_names(approach, prose, shortest_title=3)
    return whole_terms(" ".join(code)) | (whole_terms(" ".join(capitalised)) - everyday_terms())


def _is_code(word: str) -> bool:
    return bool(re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d", word))


def added(change: Effect, candidates: Iterable[DeadEnd]) -> list[DeadEnd]:
    """The dead ends that a change brings back, best match first, unless the old code had them too."""
    new = _matched(change.added, candidates)
    old = _matched(change.removed, new)
    return sorted((end for end in new if end not in old), key=lambda end: (-new[end], end.key, end.name))


def _matched(pieces: list[Piece], candidates: Iterable[DeadEnd]) -> dict[DeadEnd, float]:
    candidates = list(candidates)
    read = [(piece, piece.terms) for piece in pieces] if candidates else []
    places: defaultdict[str, list[tuple[Piece, set[str]]]] = defaultdict(list)
    for each in read:
        for term in each[1]:
            places[term].append(each)
    matched, present = {}, set(places)
    packages = {frozenset(whole_terms(piece.text)) for piece, _ in read if piece.kind == "package"}
    for end in candidates:
        shared = end.terms & present
        if len(shared) < end.needed and not (shared & end.names or end.packages & packages):
            continue
        likely = (each for term in end.own & shared for each in places[term])
        if shares := [len(found & end.terms) for piece, found in likely if end.matches(piece, found)]:
            matched[end] = max(shares) + max(shares) / len(end.terms)
    return matched
