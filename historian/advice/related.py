"""Which past decisions a prompt is about."""

import math
import re
import threading
from contextlib import suppress
from typing import NamedTuple

from historian.agents.rules.intent import typed
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.text.words import all_terms, everyday_terms, sentences, whole_terms
from historian.search import chores, embedding_model, scores
from historian.search.copies import mark_of
from historian.search.embedding_model import Embedder
from historian.search.history import History

MOST = 3
# The score from which an entry is brought up unasked. The rest move it, each time that something doubles:
LEAST = 0.28
PER_HISTORY = 0.015  # past 30 entries, since the best of many unrelated ones scores higher
PER_PROMPT = 0.15  # past 10 terms, since a long prompt resembles many entries a little
PER_ENTRY = -0.05  # past 4 passages and up to 16, since a long entry resembles no prompt much
FOR_A_REPLY = 0.1  # "yes, do that" is about the conversation, whatever it resembles
# A judge can tell, so it is asked about any entry from this score.
DOUBTFUL = 0.15
_REPLY = re.compile(r"\W*(?:yes|yeah|yep|no|nope|ok|okay|k|ah|oh|hm+|ugh|uh|so|and|but|or|also|well)\b", re.I)
_FOR_ANOTHER_BRANCH = 0.05
_MOST_MATCHES = 8
_WORD_HITS = 10
_OPENING = 600  # characters
_MOST_SENTENCES = 4
_loading: dict[str, threading.Thread] = {}


class Match(NamedTuple):
    record: Record
    margin: float  # above the bar


class Related(NamedTuple):
    matches: list[Match]  # best first, also the doubtful ones below the bar
    is_complete: bool = True


def start_loading(repository: Repository, again: bool = False) -> threading.Thread:
    """The thread that loads the embedding model. Only `again` repeats a try that failed."""
    setting = repository.settings.embedding_model
    thread = _loading.get(setting)
    if not thread or (again and not (thread.is_alive() or embedding_model.loaded(setting))):
        thread = _loading[setting] = threading.Thread(target=_load, args=[setting], name="model", daemon=True)
        thread.start()
    return thread


def is_loading() -> bool:
    return any(thread.is_alive() for thread in _loading.values())


def is_ready(repository: Repository, history: History) -> bool:
    """Whether `find` would be complete."""
    if is_loading():
        return False
    model = embedding_model.loaded(repository.settings.embedding_model)
    return not model or scores.unembedded(history, model) <= scores.JUST_RECORDED


def find(repository: Repository, history: History, prompt: str, seconds: float) -> Related:
    """None that is retired or superseded. It waits this long for the model to load."""
    text = typed(prompt)
    if not whole_terms(text) or history.is_empty():
        return Related([])
    setting = repository.settings.embedding_model
    if scores.has_model(repository) and embedding_model.understands(setting, text):
        (loading := start_loading(repository)).join(seconds)
        if loading.is_alive():
            return Related([], False)
    matched = dict(history.match(text[:_OPENING], _WORD_HITS))
    model = embedding_model.loaded(setting)
    found = _scores(history, model, text, matched) if model and model.understands(text) else None
    by_meaning = [key for key, score in found.scores.items() if score >= DOUBTFUL] if found else []
    by_words = [key for key in matched if not found or (found.waiting and key not in found.scores)]
    terms = len(whole_terms(text[:3000]))

    def margin(entry: Entry) -> float:
        if found and entry.key in found.scores:
            return _margin(found, entry, text, terms)
        return _by_words(entry, text, terms)

    records = history.by_keys([*by_meaning[:_MOST_MATCHES], *by_words[:_MOST_MATCHES]])
    matches = [Match(each, margin(each.entry)) for each in records if not mark_of(each.entry)]
    matches.sort(
        key=lambda m: (m.margin - _FOR_ANOTHER_BRANCH * (not m.record.applies), m.record.entry.order),
        reverse=True,
    )
    return Related(matches, not (found and found.waiting))


def means_it(repository: Repository, history: History, sentence: str, key: str) -> bool:
    """Whether a sentence that has an entry's words is also about it. True if there is no model to tell."""
    model = embedding_model.loaded(repository.settings.embedding_model)
    if not (model and model.understands(sentence)):
        return True
    return scores.unasked(history, model, [sentence], {key: 0}).scores.get(key, 1) >= LEAST + FOR_A_REPLY


def _load(setting: str) -> None:
    with suppress(embedding_model.NoModel):
        chores.mean(embedding_model.load(setting))


def _scores(history: History, model: Embedder, text: str, matched: dict[str, float]) -> scores.Unasked:
    """One sentence can bring back a dead end in a prompt that is mostly about something else."""
    each = [sentence for sentence in sentences(text[:_OPENING]) if len(whole_terms(sentence)) > 1]
    return scores.unasked(
        history, model, [text[:_OPENING], *(each[:_MOST_SENTENCES] if each[1:] else ())], matched
    )


def _margin(found: scores.Unasked, entry: Entry, text: str, terms: int) -> float:
    passages = found.passages[entry.key] - len(entry.asked_as)
    bar = LEAST + PER_HISTORY * _doublings(found.entries, 30) + PER_PROMPT * _doublings(terms, 10)
    bar += PER_ENTRY * min(_doublings(passages, 4), 2) + FOR_A_REPLY * (
        bool(_REPLY.match(text)) + (terms < 4)
    )
    return found.scores[entry.key] - bar


def _by_words(entry: Entry, text: str, terms: int) -> float:
    """Without a model: by the words that a sentence shares with its headlines. Rare ones count more."""
    headlines = [
        entry.title,
        entry.question,
        entry.decided[:200],
        entry.revised_approach[:200],
        *entry.asked_as,
    ]
    held = all_terms(" ".join([*headlines, *(each.name for each in entry.alternatives), *entry.tags]))

    def weight(some: set[str]) -> float:
        return len(some) + len(some - everyday_terms()) / 2

    asked = (whole_terms(sentence) for sentence in sentences(text[:_OPENING]))
    shares = (weight(each & held) / min(weight(each) * 0.6, 3.5) for each in asked if len(each & held) > 1)
    return (max(shares, default=0) - 1) * LEAST - PER_PROMPT * _doublings(terms, 20)


def _doublings(count: int, start: int) -> float:
    return math.log2(max(count / start, 1))
