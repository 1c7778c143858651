"""Which past decisions a prompt is about, and which dead ends it asks for in other words."""

import math
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from historian.advice.guard import guarded
from historian.agents.rules.dead_ends import DeadEnd, in_force
from historian.agents.rules.intent import Piece
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.text.words import all_terms, whole_terms
from historian.search import embedding_model, ranking
from historian.search.copies import mark_of
from historian.search.embedding_model import Embedder
from historian.search.history import History

if TYPE_CHECKING:
    from historian.search.embedding_model import Vector

MOST = 3
# The score at which an entry is brought up unasked, in a history of up to 30 entries.
LEAST = 0.27
# The best of many unrelated entries scores higher than the best of a few. Added per tenfold growth.
LEAST_GROWTH = 0.05
# A long prompt resembles many entries a little. Added each time its length doubles past ten terms.
LENGTH_GROWTH = 0.04
BEHIND_THE_BEST = 0.1
# How similar a request must be to a dead end, and how much more so than to the approach in force.
LEAST_FOR_WARNING = 0.3
WARNING_MARGIN = 0.02
_CONFIRMED_BONUS = 0.02
_WORD_HITS = 10
_OPENING = 400  # characters, about as many as the model reads
_warming = threading.Lock()
# Any decision about tests is somewhat like "fix the test". That much likeness says nothing, so it is taken
# off before an entry is brought up unasked.
_CHORES = (
    "fix this bug",
    "make the tests pass",
    "write a test for this function",
    "run the tests and show the output",
    "rename this variable",
    "refactor this function to be shorter",
    "add a comment explaining this code",
    "correct the spelling",
    "format the code",
    "tidy up unused code",
    "explain this code",
    "what does this line mean",
    "how do I write this in the shell",
    "commit the changes",
    "open a pull request",
    "rebase the git branch",
    "show the git diff",
    "revert the edit",
    "it crashes with an exception, take a look",
    "add some debug logging",
    "update the docs",
    "release a new version",
    "upgrade the dependencies",
    "change the font size and margin",
    "reword this text",
    "yes, continue",
    "thank you",
    "fix the compiler type errors",
    "handle the empty case",
    "write a small script",
    "fix the indentation and whitespace",
    "open this file and summarise it",
)
_mean_of_chores: dict[Embedder, "Vector"] = {}


class Related(NamedTuple):
    records: list[Record]
    by_meaning: bool


def warm(repository: Repository) -> None:
    with _warming, suppress(embedding_model.NoModel):
        model = embedding_model.load(repository.settings.embedding_model)
        if model not in _mean_of_chores:
            first, *others = map(model.embed, _CHORES)
            _mean_of_chores[model] = (sum(others, first) / len(_CHORES)).astype(first.dtype)


def await_model(seconds: float) -> None:
    """If another thread is loading the model, give it this long."""
    if _warming.acquire(timeout=seconds):
        _warming.release()


def ready_model(repository: Repository) -> embedding_model.Embedder | None:
    model = embedding_model.loaded(repository.settings.embedding_model)
    return model if model and model in _mean_of_chores else None


def find(repository: Repository, history: History, text: str) -> Related:
    """The few entries that `text` is about, best first, but none that is retired or superseded."""
    asked = whole_terms(text)
    if not asked:
        return Related([], True)
    matched = dict(history.match(text[:_OPENING], _WORD_HITS))
    model = ready_model(repository)
    scores = None
    close: dict[str, float] = {}
    if model and model.understands(text):
        scores = ranking.quick_scores(history, model, text, matched)
        least = LEAST + LEAST_GROWTH * math.log10(max(scores.entries / 30, 1))
        least += LENGTH_GROWTH * math.log2(max(len(whole_terms(text[:_OPENING])) / 10, 1))
        least += _likeness_to_chores(model, scores.vector)
        close = dict([(key, score) for key, score in scores.by_key.items() if score >= least][: MOST * 2])
    unembedded = [key for key in list(matched)[: MOST * 2] if not scores or key not in scores.by_key]
    ranked = []
    for record in history.by_keys([*close, *unembedded]):
        entry = record.entry
        if not mark_of(entry) and (entry.key in close or _shares_subject(entry, asked)):
            score = ranking.weighted(record, close.get(entry.key, LEAST)) + _CONFIRMED_BONUS * entry.confirmed
            ranked.append((score, matched.get(entry.key, 0), record))
    ranked.sort(key=lambda each: each[:2], reverse=True)
    best = [record for score, _, record in ranked[:MOST] if score >= ranked[0][0] - BEHIND_THE_BEST]
    return Related(best, bool(model))


def in_other_words(repository: Repository, wanted: list[Piece], records: list[Record]) -> list[DeadEnd]:
    """Of these entries' dead ends, those that are closer to what is wanted than the approach in force is."""
    model = ready_model(repository)
    request = " ".join(piece.text for piece in wanted)
    if not model or not request or not model.understands(request):
        return []
    found = []
    for record in records[:2]:
        ends = [end for end in guarded(record) if end.kind != "constraint"][:4]
        if not ends:
            continue
        vector = ranking.embedded(model, request)
        likeness = {end: float(ranking.embedded(model, end.approach) @ vector) for end in ends}
        best = max(ends, key=likeness.__getitem__)
        if likeness[best] - _likeness_to_chores(model, vector) < LEAST_FOR_WARNING:
            continue
        rivals = (float(ranking.embedded(model, text) @ vector) for text in in_force(record.entry))
        if likeness[best] >= max(rivals, default=0) + WARNING_MARGIN:
            found.append(best)
    return found


def _shares_subject(entry: Entry, asked: set[str]) -> bool:
    """Without a model: much of the prompt is in the entry's headlines, or much of its title in the prompt."""
    names = [entry.title, entry.question, entry.decided[:200], *(each.name for each in entry.alternatives)]
    shared = asked & all_terms(" ".join([*names, *entry.tags]))
    title = whole_terms(entry.title)
    if len(shared) < min(2, len(asked)):
        return False
    return len(shared) >= 0.4 * len(asked) or len(title & asked) >= max(2, 0.6 * len(title))


def _likeness_to_chores(model: Embedder, vector: "Vector") -> float:
    return float(_mean_of_chores[model] @ vector)
