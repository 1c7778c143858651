"""The view's search: each entry becomes one text, in which a query looks for substrings.

assets/query.js turns what is typed into the substrings, so that the served view and an exported one agree.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import Field

from historian.protocols.entry import Entry
from historian.protocols.model import Model
from historian.protocols.text.words import without_accents
from historian.view import facets
from historian.view.rows import Row, is_unreviewed

_BETWEEN_WORDS = re.compile(r"[^a-z0-9+#\u00c0-\u1fff\u3040-\U0001d7ff]+")
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PROSE = (
    *("id", "title", "question", "context", "decided", "why", "went_wrong", "revised_approach"),
    *("lessons", "current_thinking", "waiting_on"),
)
_MAX_COMPLETIONS = 12


class Clause(Model):
    """Matches a text that contains one of `any`. If no text does, `otherwise` is tried in its place."""

    any: list[str] = Field(max_length=200)
    otherwise: list[str] = Field([], max_length=200)
    negated: bool = False
    # Entries that git ties to one of these match too. `GitLinks` fills in their keys.
    paths: list[str] = Field([], max_length=40)
    commits: list[str] = Field([], max_length=40)
    keys: frozenset[str] = frozenset()


def text_of(entry: Entry) -> str:
    """A line for each value that a filter can name, then the entry's words."""
    labels = [f"type:{entry.type or ''}", f"commit:{entry.describes}", *(f"tag:{tag}" for tag in entry.tags)]
    for file in entry.files:
        parts = file.strip("/").split("/")
        labels.append(f"path:{'/'.join(parts)}")
        labels += [f"tail:{'/'.join(parts[at:])}" for at in range(1, len(parts))]
    prose = " ".join(_prose(entry))
    compounds = [word for word in prose.split() if not (word.islower() or word.istitle() or word.isupper())]
    words = _BETWEEN_WORDS.sub(
        " ", without_accents(f"{prose} {_CAMEL_CASE_BREAK.sub(' ', ' '.join(compounds))}")
    )
    return f"{_lines(labels)} {words} "


def text_of_place(row: Row, entry: Entry) -> str:
    """The filter values that can change without a new revision, such as the branch and the commit."""
    place = row.place
    labels = [f"{facet}:{value}" for facet in facets.FACETS for value in facets.values(facet, row, entry)]
    labels += [f"status:{'personal' if place.kind == 'global' else place.kind}", f"author:{place.author}"]
    labels += [f"commit:{place.commit}", f"commit:{row.heading.reverted_by}"]
    return _lines([*labels, "status:unreviewed" if is_unreviewed(row, entry) else ":"])


def matching(rows: Sequence[Row], texts: Sequence[str], clauses: Sequence[Clause]) -> list[Row]:
    """The rows that meet every clause. `texts` has one for each."""
    found: Sequence[int] = range(len(texts))
    for clause in clauses:
        substrings, keys = clause.any, clause.keys
        if clause.otherwise and not keys and not any(part in text for part in substrings for text in texts):
            substrings = clause.otherwise
        holding = {at for part in substrings for at in found if part in texts[at]}
        holding.update(at for at in (found if keys else ()) if rows[at].heading.key in keys)
        found = [at for at in found if at not in holding] if clause.negated else sorted(holding)
    return [rows[at] for at in found]


def sought(clauses: Sequence[Clause]) -> str:
    """The words and filter values that the query asks for, as plain text."""
    return " ".join(n.rpartition(":")[2] for clause in clauses if not clause.negated for n in clause.any)


def completions(texts: Sequence[str], start: str) -> list[str]:
    """The commonest labels that begin with `start`, such as `tag:au`."""
    pattern = re.compile(f"\n({re.escape(start)}.*)")
    counts = Counter(label for text in texts for label in pattern.findall(text))
    return [label for label, _ in counts.most_common(_MAX_COMPLETIONS)]


def _prose(entry: Entry) -> Iterator[str]:
    yield from (getattr(entry, name) for name in _PROSE)
    yield from (*entry.tags, *entry.files, *entry.constraints, *entry.open_questions, *entry.asked_as)
    for part in (*entry.alternatives, *entry.options, *entry.notes):
        yield from vars(part).values()


def _lines(labels: list[str]) -> str:
    return without_accents("".join(f"\n{label}" for label in labels if not label.endswith(":"))) + "\n"
