"""The one search behind `why`, the MCP tool and the view: by meaning, or by words where there is no model.

There is no reranker, because a cross-encoder ranked no better.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from historian.git.repository import Repository
from historian.protocols.entry import ID_PATTERN, Content, Entry, Record
from historian.protocols.proposal import Proposal
from historian.protocols.text import words
from historian.search import draft_answers, embedding_model, scores
from historian.search.draft_answers import Candidate
from historian.search.embedding_model import NoModel
from historian.search.history import ASIDE_WEIGHT, History, Hit
from historian.search.questions import asks_of_a_change, names_in, subject_of
from historian.storage.drafts import Draft

# The score from which the best entry is an answer: if it shares a word with the question; if not; and if not,
# though the question names something. It must also be this much more than any chore would score.
LEAST, LEAST_UNWORDED, LEAST_UNNAMED, LEAST_BEYOND_CHORES = 0.18, 0.23, 0.3, 0.12
SHARE_OF_THE_BEST = 0.5  # that a further answer needs
SHORTLIST = 15
_WHAT_HOLDS = re.compile(r"\W*(?:what|which|where|how)\b(?: \w+){0,3} (?:do|does|is|are)\b", re.I)
_WHY_NOT = re.compile(
    r"\b(?:why\b.*(?:\bnot|n['’]?t|\bnever|\bno)|(?:stop|drop|abandon|remov|reject|replac|revert)\w*"
    r"|g[ai]ve up|mov\w+ (?:away|off)|(?:switch|mov|migrat)\w* from|no longer|any ?more|wrong with|went wrong"
    r"|tried|ever try|used to|happened to|original\w*|previous\w*)\b",
    re.I,
)


class Ranking(NamedTuple):
    hits: list[Hit]
    semantic: bool
    note: str = ""
    shortlist: Sequence[Record] = ()  # the nearest, whether or not they answer, for a judge to pick from
    drafts: Sequence[Draft] = ()  # those that answer better than any entry
    caveat: str = ""  # why the answers may be about something else; it is also in `note`


def rank(
    repository: Repository, history: History, text: str, limit: int, drafts: Sequence[Draft] = ()
) -> Ranking:
    """The entries that answer `text`, best first; none if nothing does. Refresh the history first."""
    setting, size = repository.settings.embedding_model, max(limit, scores.CANDIDATES)
    matched = dict(history.match(text, size))
    candidates = draft_answers.candidates(drafts, text)
    try:
        embedding_model.locate(setting)
        if not embedding_model.understands(setting, text):
            raise NoModel("the model reads English")
        proposals = (each.draft.proposal for each in candidates)
        others = [" ".join([f"{each.title}.", *draft_answers.texts_of(each)]) for each in proposals]
        question = scores.Question(str(repository.root), setting, text, matched, size, others)
        found = _by_meaning(
            history, question, scores.answer(repository, history, question), limit, candidates
        )
    except NoModel as missing:
        found = _by_words(history, text, matched, limit, candidates)._replace(
            note=f"Searched by words only: {missing}."
        )
    caveat = _caveat(history, found, text)
    hits = in_order_of_succession(history, found.hits, text)[:limit]
    return found._replace(hits=hits, note=f"{found.note} {caveat}".strip(), caveat=caveat)


def _caveat(history: History, found: Ranking, text: str) -> str:
    """Why the first answer may be about something else."""
    if found.drafts:
        return draft_answers.caveat(found.drafts[0], text)
    for name in names_in(text) if found.hits else ():
        if not history.match(name, 1):
            return f"No entry mentions {name}."
        if _share_held(found.hits[0].record.entry, name) < 1:
            return f"The nearest entry does not mention {name}, so it may be about something else."
    is_loose = found.semantic and found.hits and 0 < max(hit.score for hit in found.hits) < LEAST_UNNAMED
    if is_loose and _share_held(found.hits[0].record.entry, " ".join(subject_of(text))) < 1:
        return "No entry is close to the question, so this may be about something else."
    return ""


def weighted(record: Record, score: float) -> float:
    return score if record.applies else score * ASIDE_WEIGHT


def in_order_of_succession(history: History, hits: list[Hit], text: str) -> list[Hit]:
    """What holds now comes before what it replaced, unless the question is about the replaced."""
    asked, asks_why_not = set(words.query_terms(text)), bool(_WHY_NOT.search(text[:2000]))
    asks_what_holds = bool(_WHAT_HOLDS.match(text))
    ordered = {hit.record.entry.key: hit for hit in hits}
    keys = list(ordered)

    def named(entry: Entry) -> int:
        return len(asked.intersection(words.query_terms(entry.title)))

    for hit in hits:
        entry = hit.record.entry
        if not (later := [each for each in history.successors(entry) if each.applies]):
            continue
        successor, lead = later[-1].entry, named(entry) - named(later[-1].entry)
        # A backtrack is a record in force, and its replacement only repeats it.
        is_backtrack = entry.status == "BACKTRACKED"
        if lead > 0 and (asks_why_not or (is_backtrack and not asks_what_holds)):
            first, second = entry.key, successor.key
        elif not (asks_why_not or (is_backtrack and lead == 0 and not asks_what_holds)):
            first, second = successor.key, entry.key
            ordered.setdefault(first, Hit(later[-1], hit.score))
            keys += [first] * (first not in keys)
        else:
            continue
        if second in keys and keys.index(second) < keys.index(first):
            keys.remove(first)
            keys.insert(keys.index(second), first)
    return [ordered[key] for key in keys]


def _by_meaning(
    history: History,
    question: scores.Question,
    answer: scores.Answer,
    limit: int,
    drafts: Sequence[Candidate],
) -> Ranking:
    text, matched = question.text, question.matched
    records = history.by_keys([*list(answer.scores)[: max(limit, SHORTLIST) + 1], *list(matched)[:limit]])
    nearest = [Hit(each, answer.scores.get(each.entry.key, 0)) for each in records]
    nearest.sort(key=lambda hit: (weighted(*hit), matched.get(hit.record.entry.key, 0)), reverse=True)

    # A bare subject such as "prices" has few words to share. "Why not Vue?" is about Vue or about nothing.
    is_short = len(text.split()) < 7
    names_something = names_in(text) or (is_short and _WHY_NOT.search(text))
    unworded = LEAST_UNNAMED if names_something else LEAST if is_short else LEAST_UNWORDED

    def fits(score: float, shares_a_word: bool) -> bool:
        return score >= max(LEAST if shares_a_word else unworded, answer.as_chore + LEAST_BEYOND_CHORES)

    best = max((hit.score for hit in nearest), default=0)
    subject = " ".join(subject_of(text))
    is_worded = any(
        hit.record.entry.key in matched and _share_held(hit.record.entry, subject) for hit in nearest[:3]
    )
    is_answered = fits(best, is_worded) and not re.fullmatch(ID_PATTERN, text)
    hits = [
        hit
        for hit in nearest
        if (is_answered and hit.score >= best * SHARE_OF_THE_BEST)
        # A rare name or an id means nothing to the model, but an entry that holds every word is an answer.
        or (hit.record.entry.key in matched and _share_held(hit.record.entry, text) == 1)
        or (answer.waiting and not hit.score and _shares_enough(hit.record.entry, text))
    ]
    hits = _without_padding(hits, subject)
    best_share = _best_share(hits, text) if drafts else 0
    better = [
        (each.draft, score)
        for each, score in zip(drafts, answer.others, strict=True)
        if (each.in_main_parts == 1 and _share_held(each.draft.proposal, text) > best_share)
        or (each.is_about_it and fits(score, True) and score >= LEAST_UNNAMED and (not hits or score > best))
    ]
    note = f"{answer.waiting:,} entries were searched by words only; `historian start` embeds them."
    shortlist = [hit.record for hit in nearest[:SHORTLIST]]
    return Ranking(hits, True, note * bool(answer.waiting), shortlist, draft_answers.near_the_best(better))


def _without_padding(hits: list[Hit], subject: str) -> list[Hit]:
    """Where the best answer holds all of the subject, one that holds none of it is about something else."""
    if not hits or _share_held(hits[0].record.entry, subject) < 1:
        return hits
    return [hit for hit in hits if _share_held(hit.record.entry, subject)]


def _by_words(
    history: History, text: str, matched: dict[str, float], limit: int, drafts: Sequence[Candidate]
) -> Ranking:
    records = history.by_keys(list(matched)[: max(limit, SHORTLIST) + 1])
    nearest = [Hit(each, matched[each.entry.key]) for each in records]
    nearest.sort(key=lambda hit: (hit.score, hit.record.entry.order), reverse=True)
    is_short = len(words.query_terms(text)) <= 3  # the index also knows other branches' wording
    hits = nearest if is_short or any(_shares_enough(hit.record.entry, text) for hit in nearest[:3]) else []
    if asks_of_a_change(text) and not history.match(" ".join(subject_of(text)), 1):
        hits = []  # only its verb is in an entry
    best = _best_share(hits, text) if drafts else 0
    better = [
        (each.draft, each.in_title + each.in_main_parts)
        for each in drafts
        if each.suffices_by_words and _share_held(each.draft.proposal, text) > best
    ]
    shortlist = [hit.record for hit in nearest[:SHORTLIST]]
    return Ranking(hits, False, "", shortlist, draft_answers.near_the_best(better))


def _shares_enough(content: Content, text: str) -> bool:
    """Two of the question's words, or one of three."""
    share = _share_held(content, text)
    return share >= 1 / 3 or round(share * len(words.query_terms(text))) >= 2


def _best_share(hits: list[Hit], text: str) -> float:
    return max((_share_held(hit.record.entry, text) for hit in hits), default=0)


def _share_held(content: Content, text: str) -> float:
    fields = [getattr(content, "id", ""), content.title, content.waiting_on, *content.tags, *content.files]
    texts = draft_answers.texts_of(content) if isinstance(content, Proposal) else content.texts()
    held = words.searchable(" ".join([*fields, *texts, *content.asked_as]))
    held, terms = (
        " ".join(words.without_accents(held).split()),
        list(map(words.without_accents, words.query_terms(text))),
    )
    stems = words.whole_terms(held)
    found = (
        term[: max(4, len(term) - 3)] in held or not stems.isdisjoint(words.whole_terms(term))
        for term in terms
    )
    return sum(found) / max(len(terms), 1)
