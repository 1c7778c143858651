"""Whether a backtrack gives up a whole decision, or only one of its parts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from historian.agents.rules.option_names import chosen_side, names_option, product_terms, shared_terms
from historian.agents.rules.subjects import names_an_area, revived_options
from historian.protocols.entry import Entry
from historian.protocols.notes import STILL_IN_FORCE, note_text
from historian.protocols.proposal import Proposal
from historian.protocols.text.words import COMMON, subject_terms

_JOIN = re.compile(
    r"((?:[,;.]?\s+(?:and|plus|with|using|via|behind|\+)|[,;.:])\s+(?:(?:and|with)\s+)?|\n)", re.I
)
_SETTING = re.compile(r"((?:Use|Adopt) [A-Z]\S*)( in )(.+)")  # "Use SQLite in WAL mode"
_BY_MEANS_OF = re.compile(r"with|using|via|behind|:", re.I)
_TASK = re.compile(
    r"(?:sign|log|authenticate|store|keep|cache|queue|parse|build|render|send|test|deploy|validate|manage"
    r"|handle|run|serve|load|fetch|generate|track|search|sync|schedule|implement|add|style)\b",
    re.I,
)


class Clause(NamedTuple):
    join: str  # what comes between it and the clause before
    text: str


def is_only_a_part(entry: Entry, backtrack: Proposal) -> bool:
    """In doubt False: a backtrack that names an entry is about all of it, unless the words show otherwise."""
    if entry.status != "ACTIVE" or backtrack.status != "BACKTRACKED":
        return False
    abandoned, title = chosen_side(backtrack.title), chosen_side(entry.title)
    if _terms(abandoned) == _terms(title):
        return False
    if backtrack.is_part:
        return True
    instead = backtrack.revised_approach
    if revived_options(entry, instead) or revived_options(entry, abandoned):
        return False
    products = product_terms(title)
    if products and products <= _terms(chosen_side(instead)) and _terms(abandoned) - products:
        return True  # "PostgreSQL LISTEN/NOTIFY" gives way to "polling PostgreSQL"
    if _named_part(title, abandoned) is not None:
        return True
    decided = chosen_side(entry.decided)
    if (at := _named_part(decided, abandoned)) is None:
        return False
    details = shared_terms(_terms(_clauses(decided)[at].text) - _terms(title), _terms(abandoned))
    names_whole = names_option(abandoned, title) or products & _terms(abandoned)
    return not names_whole or (at > 0 and len(details) > 1)


def known_part(whole: Entry, backtrack: Proposal, entries: Sequence[Entry]) -> Entry | None:
    """The entry of the part that the backtrack names, if that part was abandoned before."""
    if backtrack.status != "BACKTRACKED" or _terms(backtrack.title) == _terms(whole.title):
        return None
    own = (each for each in entries if note_text(each, STILL_IN_FORCE).endswith(f"({whole.id})"))
    return next((each for each in own if names_option(backtrack.title, each.title, [whole.title])), None)


def part_named(entry: Entry, sentence: str) -> str:
    """The one part of the entry's title that a sentence is about; empty if it may be about all of it."""
    clauses, at = _clauses(entry.title), _named_part(entry.title, sentence)
    return "" if at is None else clauses[at].text[:1].upper() + clauses[at].text[1:]


def without_part(text: str, abandoned: str) -> str:
    """The text without the clause that was abandoned, if what is left still reads well."""
    clauses, at = _clauses(text), _named_part(text, abandoned)
    if at is None:
        return text
    if at == 0 and " for " in clauses[0].text:  # "Use Redis for sessions and locks"
        start = clauses[0].text.partition(" for ")[0]
        clauses[1] = clauses[1]._replace(text=f"{start} for {clauses[1].text.removeprefix('for ')}")
    elif at == 0 and not product_terms(f"with {clauses[1].text}"):
        return text
    kept = [*clauses[:at], *clauses[at + 1 :]]
    if at < len(kept):  # "A with B and C" without B is "A with C"
        kept[at] = kept[at]._replace(join=clauses[at].join)
    rest = "".join(clause.join + clause.text for clause in kept)
    return rest[:1].upper() + rest[1:] + ("." if text.endswith(".") and not rest.endswith(".") else "")


def _named_part(text: str, abandoned: str) -> int | None:
    """The position of the clause that `abandoned` names, if another choice in the text is left standing."""
    clauses, said = _clauses(text), _terms(abandoned)
    own = [_terms(clause.text) for clause in clauses]
    shares = []
    for at, terms in enumerate(own):
        distinct = terms.difference(*own[:at], *own[at + 1 :])
        found = len(shared_terms(distinct, said))
        # A long clause is also named by a short title that lies within it.
        shares.append(max(found / max(len(distinct), 1), found / len(said) if found > 1 else 0))
        if (products := product_terms(f"with {clauses[at].text}" if at else clauses[at].text)) == said:
            shares[-1] = float(bool(products) and at > 0) or shares[-1]
    named = [at for at, share in enumerate(shares) if share > 0.5]
    if len(clauses) < 2 or len(named) != 1:
        return None
    at = named[0]
    if at == 0:  # what follows "with" goes when the thing before it goes
        return None if _BY_MEANS_OF.search(clauses[1].join) else 0
    means = [each for each, clause in enumerate(clauses) if _BY_MEANS_OF.search(clause.join)]
    head = "".join(clause.join + clause.text for clause in clauses[:at])
    return at if means[:1] != [at] or _is_a_choice(head, clauses[at]) else None


def _is_a_choice(head: str, means: Clause) -> bool:
    """True of "Redis" in "Use Redis with a TTL", and false of "Sign in" in "Sign in with OAuth"."""
    if product_terms(head) or head.lower().startswith(("use ", "adopt ")):
        return True
    is_task = _TASK.match(head) or names_an_area(head) or re.search(r"ing\b| and ", head) or " " not in head
    return "with" in means.join and not (is_task or product_terms(f"with {means.text}"))


def _clauses(text: str) -> list[Clause]:
    pieces = ["", *_JOIN.split(text)]
    if setting := _SETTING.fullmatch(pieces[1]):
        pieces[1:2] = setting.groups()
    return [Clause(join, clause) for join, clause in zip(pieces[::2], pieces[1::2], strict=True)]


def _terms(text: str) -> frozenset[str]:
    return subject_terms(text) - subject_terms(" ".join(COMMON))
