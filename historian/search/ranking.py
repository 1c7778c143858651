"""Search by meaning and words together, or by words alone where there is no model."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from historian.git.repository import Repository
from historian.hook_client import exchange
from historian.protocols.entry import Entry, Record
from historian.protocols.text import words
from historian.search import embedding_model
from historian.search.embedding_model import Embedder, NoModel
from historian.search.history import ASIDE_WEIGHT, History, Hit

if TYPE_CHECKING:
    from historian.search.embedding_model import Vector
    from historian.search.vectors import Vectors

# What one word that only this entry holds adds to a cosine, and the most that all words add.
WORD_WEIGHT = 0.035
MAX_WORD_BONUS = 0.25
LEAST_ANSWER = 0.2
CLOSE_ANSWER = 0.3
CANDIDATES = 40
QUERY_TOKENS = 96
ASKING_SECONDS = 3.0
_JUST_RECORDED = 4
_QUICK_SECONDS = 0.1
_SIDECAR_SECONDS = 1.0
_MOST_FROM_SIDECAR = 200


class Ranking(NamedTuple):
    hits: list[Hit]
    semantic: bool
    note: str = ""


class Scores(NamedTuple):
    by_key: dict[str, float]  # best first; about a cosine
    vector: "Vector"
    entries: int


class Question(NamedTuple):
    """What a command asks the sidecar, whose model is loaded already."""

    root: str
    model: str
    text: str
    matched: dict[str, float]
    limit: int


class Answer(NamedTuple):
    scores: dict[str, float]
    waiting: int  # entries that have no vectors yet


def rank(repository: Repository, history: History, text: str, limit: int) -> Ranking:
    """The entries that answer `text`, best first; none if nothing does. Refresh the history first."""
    setting = repository.settings.embedding_model
    try:
        embedding_model.locate(setting)
        if not embedding_model.understands(setting, text):
            raise NoModel("the model reads English")
        matched = dict(history.match(text, max(limit, CANDIDATES)))
        question = Question(str(repository.root), setting, text, matched, max(limit, CANDIDATES))
        answer = _ask_sidecar(repository, question)
        scores, waiting = answer or _answer(history, embedding_model.load(setting), question)
    except NoModel as missing:
        found = _dead_ends_first(history.search(text, limit + 1), text)
        return Ranking(found[:limit], False, f"Searched by words only: {missing}.")
    least = max(LEAST_ANSWER, max(scores.values(), default=0) / 2)
    chosen = {key: score for key, score in scores.items() if score >= least}
    hits = [Hit(record, chosen[record.entry.key]) for record in history.by_keys(list(chosen)[: limit + 1])]
    # A rare name or an id means nothing to the model, but an entry that holds every word is an answer.
    literal = history.by_keys(list(matched)[:limit])
    exact = [record for record in literal if _has_every_word(record.entry, text)]
    hits += [Hit(record, least) for record in exact if record.entry.key not in chosen]
    if waiting:
        hits += [Hit(each, 0) for each in literal if each.entry.key not in scores and each not in exact]
    hits.sort(key=lambda hit: (weighted(*hit), matched.get(hit.record.entry.key, 0)), reverse=True)
    note = ""
    if waiting:
        note = f"{waiting:,} entries were searched by words only; `historian start` embeds them."
    elif hits and not exact and max(hit.score for hit in hits) < CLOSE_ANSWER:
        note = "Nothing recorded is close to this. These are the nearest."
    return Ranking(_dead_ends_first(hits, text)[:limit], True, note)


def weighted(record: Record, score: float) -> float:
    return score if record.applies else score * ASIDE_WEIGHT


def quick_scores(history: History, model: Embedder, text: str, matched: dict[str, float]) -> Scores:
    """For hooks: scores from the vectors that exist already, and from what was recorded just now."""
    with _vectors(history, model) as store:
        if 0 < store.embed_changed(0) <= _JUST_RECORDED:
            store.embed_changed(_QUICK_SECONDS, first=matched)
        return _score(store, model, text, matched, CANDIDATES // 2, quick=True)


def answer_quickly(repository: Repository, history: History, question: Question) -> Answer | None:
    """For the sidecar, which has hooks waiting: None unless its model and vectors are ready."""
    setting = repository.settings.embedding_model
    model = embedding_model.loaded(setting)
    if not model or question.model != setting or question.limit > _MOST_FROM_SIDECAR:
        return None
    answer = _answer(history, model, question, seconds=0)
    return None if answer.waiting else answer


@lru_cache(maxsize=256)
def embedded(model: Embedder, text: str) -> "Vector":
    return model.embed(text, QUERY_TOKENS)


def embed_new(repository: Repository, history: History, seconds: float = math.inf) -> int:
    """Load the model and embed what is new, for at most `seconds`. Returns how many entries are left."""
    try:
        model = embedding_model.load(repository.settings.embedding_model)
    except NoModel:
        return 0
    with _vectors(history, model) as store:
        waiting = store.embed_changed(seconds)
        store.centres()
    return waiting


def prepare(repository: Repository, history: History) -> str:
    """Download the model if it is missing. Returns a line for the user; search works either way."""
    setting = repository.settings.embedding_model
    try:
        if not is_ready(repository) and not embedding_model.is_folder(setting):
            embedding_model.download(setting)
        embedding_model.load(setting)
    except NoModel as missing:
        return f"Search is by words only: {missing}."
    # A clone's first session then has its latest entries; the sidecar does the rest.
    embed_new(repository, history, ASKING_SECONDS)
    return f"Search is by meaning and words, on this machine, with {setting or embedding_model.DEFAULT}."


def is_ready(repository: Repository) -> bool:
    with suppress(NoModel):
        return bool(embedding_model.locate(repository.settings.embedding_model))
    return False


@contextmanager
def _vectors(history: History, model: Embedder) -> Iterator["Vectors"]:
    from historian.search.vectors import Vectors  # late: numpy is slow to load, and may be absent

    with history.cache.recovering() as db:
        yield Vectors(history, model, db)


def _ask_sidecar(repository: Repository, question: Question) -> Answer | None:
    """Loading the model takes longer than all the rest of a command."""
    if embedding_model.loaded(question.model):
        return None
    with suppress(OSError, ValueError):
        request = [b"meaning", json.dumps(question).encode()]
        status, body = exchange(str(repository.state_dir), request, _SIDECAR_SECONDS)
        return Answer(*json.loads(body)) if status == b"ok" else None
    return None


def _answer(history: History, model: Embedder, question: Question, seconds: float = ASKING_SECONDS) -> Answer:
    with _vectors(history, model) as store:
        waiting = store.embed_changed(seconds, first=question.matched)
        scores = _score(store, model, question.text, question.matched, question.limit, quick=False)
    return Answer(scores.by_key, waiting)


def _score(
    store: "Vectors", model: Embedder, text: str, matched: dict[str, float], limit: int, quick: bool
) -> Scores:
    vector, centres = embedded(model, text), store.centres(quick)
    likeness = store.likeness(vector, {*store.nearest(vector, centres, limit), *matched})
    # BM25 grows with the logarithm of the number of entries, and with the length of the text.
    scale = math.log(max(len(centres.keys), 20)) * math.sqrt(max(len(words.query_terms(text)) / 10, 1))
    for key in likeness.keys() & matched.keys():
        likeness[key] += min(WORD_WEIGHT * matched[key] / scale, MAX_WORD_BONUS)
    return Scores(dict(sorted(likeness.items(), key=lambda pair: -pair[1])), vector, len(centres.keys))


def _dead_ends_first(hits: list[Hit], text: str) -> list[Hit]:
    """A replacement names what it replaced, so it can outscore the very entry that was asked about."""
    asked, ordered = set(words.query_terms(text)), list(hits)

    def named(hit: Hit) -> int:
        return len(asked.intersection(words.query_terms(hit.record.entry.title)))

    for hit in hits:
        if hit.record.entry.status == "BACKTRACKED" and (link := hit.record.entry.replaced_by):
            ahead = ordered[: ordered.index(hit)]
            successor = next((each for each in ahead if each.record.entry.key == link.key), None)
            if successor and named(hit) > named(successor):
                ordered.remove(hit)
                ordered.insert(ahead.index(successor), hit)
    return ordered


def _has_every_word(entry: Entry, text: str) -> bool:
    fields = [entry.id, entry.title, *entry.tags, *entry.files, *entry.texts()]
    held = words.searchable(" ".join(fields)).lower()
    return all(term[: max(4, len(term) - 3)] in held for term in words.query_terms(text))
