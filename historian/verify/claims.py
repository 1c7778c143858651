"""Whether a diff shows what an entry claims, or shows something that the entry ruled out."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from historian.agents.rules.dead_ends import DeadEnd, added, dead_ends
from historian.agents.rules.intent import Effect, Piece, effect_of
from historian.git.patches import FileChange
from historian.mining.kinds import kind_of
from historian.protocols.entry import Entry
from historian.protocols.text.words import all_terms, parts, whole_terms, words
from historian.protocols.turns import ToolCall
from historian.verify.naming import choice, names

_MAX_READ = 200_000  # characters of one file's change
_NAME_START = 7  # letters of a long name that must match: `postgres://` shows PostgreSQL
_COMMENT = re.compile(r"^[ \t]*(?:#(?!include)|//|/?\* ).*", re.M)


class Support(NamedTuple):
    files: list[str]
    marks: list[str]  # words of the decision that those files gained
    named: bool = False  # the marks are names, which mean the same anywhere in the tree


class Contradiction(NamedTuple):
    end: DeadEnd
    path: str
    line: str


def within(path: str, named: Iterable[str]) -> bool:
    return any(path == each or path.startswith(f"{each.rstrip('/')}/") for each in named)


def relevant(entry: Entry, files: Sequence[FileChange]) -> list[FileChange]:
    """The changes to the files that the entry names or, if it names none, to the project's own code."""
    if entry.files:
        return [f for f in files if within(f.path, entry.files) or within(f.old_path, entry.files)]
    return [f for f in files if kind_of(f.path) not in ("log", "lock", "prose", "vendored")]


def support(entry: Entry, files: Sequence[FileChange]) -> Support | None:
    """The changes that carry the decision out."""
    files = relevant(entry, files)
    if chosen := choice(entry):
        gained = {
            f.path: f"{f.path}\n{_COMMENT.sub('', f.added[:_MAX_READ])}" for f in files if f.status != "D"
        }
        if found := _shown(entry, chosen, gained):
            return found
    if entry.status != "ACTIVE" or not chosen:
        lost = {f.path: f.removed[:_MAX_READ] for f in files if f.removed}
        kept = _tokens("\n".join(f.added[:_MAX_READ] for f in files))
        if (found := _shown(entry, entry.title, lost)) and not kept.issuperset(found.marks):
            return Support(found.files, [])
    return None


def contradiction(entry: Entry, files: Sequence[FileChange]) -> Contradiction | None:
    """The first added import, dependency or name that the entry ruled out. Ordinary words do not count."""
    ends = [end for end in dead_ends(entry) if end.name not in entry.despite]
    for file in files if ends else ():
        if kind_of(file.path) in ("test", "log", "lock", "vendored"):
            continue
        change = effect_of(ToolCall(kind="edit", path=file.path, before=file.removed, after=file.added))
        for end in added(change, ends):
            if piece := next((each for each in change.added if _introduces(each, end)), None):
                return Contradiction(end, file.path, piece.text.strip())
    return None


def _introduces(piece: Piece, end: DeadEnd) -> bool:
    is_specific = piece.kind == "package" or end.names & all_terms(piece.text)
    return bool(is_specific and added(Effect([piece], []), [end]))


def _shown(entry: Entry, claim: str, texts: dict[str, str]) -> Support | None:
    """The files whose text has a name from the claim or, if it names nothing, enough of its words."""
    wanted = [name.lower() for name in names(entry, claim)]
    claimed = whole_terms(claim)
    enough = min(len(claimed), 2 if entry.files else 3)
    found: dict[str, list[str]] = {}
    for path, text in texts.items():
        tokens = _tokens(text)
        if wanted:
            starts = tuple(name[:_NAME_START] for name in wanted if len(name) > _NAME_START)
            marks = [token for token in tokens if token in wanted or token.startswith(starts)]
        else:
            marks = [token for token in tokens if whole_terms(token) & claimed]
        if marks and (wanted or len(whole_terms(" ".join(marks))) >= enough):
            found[path] = marks
    marks = sorted({mark for each in found.values() for mark in each})
    return Support(sorted(found), marks[:20], bool(wanted)) if found else None


def _tokens(text: str) -> set[str]:
    return {each.lower() for word in set(words(text)) for each in (word, *parts(word))}
