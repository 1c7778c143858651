"""How like a text each entry is, by the embedding model and a little by shared words."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from historian.git.repository import Repository
from historian.hook_client import exchange
from historian.protocols.text import words
from historian.search import chores, embedding_model
from historian.search.embedding_model import Embedder, NoModel
from historian.search.history import History

if TYPE_CHECKING:
    from historian.search.embedding_model import Vector
    from historian.search.vectors import Vectors

# What one word that only this entry holds adds to a cosine. It is the ranking's only weight.
WORD_WEIGHT = 0.02
CANDIDATES = 40
QUERY_TOKENS = 96
ASKING_SECONDS = 3.0
JUST_RECORDED = 4
_QUICK_SECONDS = 0.3
_SIDECAR_SECONDS = 1.0
_MOST_FROM_SIDECAR = 200


class Question(NamedTuple):
    """A command sends it to the sidecar, whose model is loaded already."""

    root: str
    model: str
    text: str
    matched: dict[str, float]
    limit: int
    others: Sequence[str] = ()  # texts to score that are not in the index


class Answer(NamedTuple):
    scores: dict[str, float]  # best first; about a cosine
    waiting: int  # entries that have no vectors yet
    as_chore: float
    others: Sequence[float] = ()


class Unasked(NamedTuple):
    scores: dict[str, float]  # without what any chore would score
    passages: dict[str, int]
    entries: int
    waiting: int


def answer(repository: Repository, history: History, question: Question) -> Answer:
    """Raises NoModel."""
    if not embedding_model.loaded(question.model):  # loading it takes longer than all the rest of a command
        with suppress(OSError, ValueError):
            request = [b"meaning", json.dumps(question).encode()]
            status, body = exchange(str(repository.state_dir), request, _SIDECAR_SECONDS)
            if status == b"ok":
                return Answer(*json.loads(body))
    return _answer(history, embedding_model.load(question.model), question, ASKING_SECONDS)


def answer_quickly(repository: Repository, history: History, question: Question) -> Answer | None:
    """For the sidecar, which has hooks waiting: None unless its model and vectors are ready."""
    setting = repository.settings.embedding_model
    model = embedding_model.loaded(setting)
    if not model or question.model != setting or question.limit > _MOST_FROM_SIDECAR:
        return None
    found = _answer(history, model, question, seconds=0)
    return None if found.waiting else found


def unasked(history: History, model: Embedder, texts: Sequence[str], matched: dict[str, float]) -> Unasked:
    """For hooks: each entry's best score for a prompt or one of its sentences. `matched` is for the first."""
    with _vectors(history, model) as store:
        if 0 < (waiting := store.embed_changed(0)) <= JUST_RECORDED:
            waiting = store.embed_changed(_QUICK_SECONDS, first=matched)
        centres, best = store.centres(quick=True), dict[str, float]()
        for vector in (embedded(model, text) for text in texts):
            as_chore = float(chores.mean(model) @ vector)
            near = {*store.nearest(vector, centres, CANDIDATES // 2), *matched}
            for key, likeness in store.likeness(vector, near).items():
                best[key] = max(best.get(key, -1), likeness - as_chore)
        scores = _with_words(best, texts[0], matched, len(centres.keys))
        return Unasked(scores, store.sizes(scores, len(vector)), len(centres.keys), waiting)


def unembedded(history: History, model: Embedder) -> int:
    with _vectors(history, model) as store:
        return store.embed_changed(0)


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
        if not has_model(repository) and not embedding_model.is_folder(setting):
            embedding_model.download(setting)
        embedding_model.load(setting)
    except NoModel as missing:
        return f"Search is by words only: {missing}."
    # A clone's first session then has its latest entries; the sidecar does the rest.
    embed_new(repository, history, ASKING_SECONDS)
    return f"Search is by meaning and words, on this machine, with {setting or embedding_model.DEFAULT}."


def has_model(repository: Repository) -> bool:
    with suppress(NoModel):
        return bool(embedding_model.locate(repository.settings.embedding_model))
    return False


@contextmanager
def _vectors(history: History, model: Embedder) -> Iterator["Vectors"]:
    from historian.search.vectors import Vectors  # late: numpy is slow to load, and may be absent

    with history.cache.recovering() as db:
        yield Vectors(history, model, db)


def _answer(history: History, model: Embedder, question: Question, seconds: float) -> Answer:
    """Half by the question as it was asked, and half by its telling words alone."""
    telling = " ".join(word for word in words.words(question.text) if word.lower() not in words.COMMON)
    vectors = embedded(model, question.text), embedded(model, telling or question.text)
    vector = (vectors[0] + vectors[1]) / 2
    with _vectors(history, model) as store:
        waiting, centres = store.embed_changed(seconds, first=question.matched), store.centres()
        near = {*store.nearest(vector, centres, question.limit), *question.matched}
        whole, bare = (store.likeness(each, near) for each in vectors)
    likeness = {key: (whole[key] + bare[key]) / 2 for key in whole.keys() & bare.keys()}
    scores = _with_words(likeness, question.text, question.matched, len(centres.keys))
    others = [float(embedded(model, text) @ vector) for text in question.others]
    return Answer(scores, waiting, float(chores.mean(model) @ vector), others)


def _with_words(
    likeness: dict[str, float], text: str, matched: dict[str, float], entries: int
) -> dict[str, float]:
    # BM25 grows with the logarithm of the number of entries, and with the length of the text.
    scale = math.log(max(entries, 20)) * math.sqrt(max(len(words.query_terms(text)) / 10, 1))
    scores = {key: score + WORD_WEIGHT * matched.get(key, 0) / scale for key, score in likeness.items()}
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])))
