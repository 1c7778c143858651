"""Which drafts answer a question. Nobody has checked a draft, so it needs more evidence than an entry."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from historian.protocols.proposal import Proposal
from historian.protocols.text import words
from historian.search.questions import subject_of
from historian.storage.drafts import Draft

_MOST = 8
_SHARE_OF_THE_BEST = 0.75  # that a further draft needs
_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)*")


class Candidate(NamedTuple):
    """A draft, and the share of the question's subject that is in its parts."""

    draft: Draft
    in_title: float
    in_main_parts: float  # all but its context, a whole commit message that holds many words by chance
    anywhere: float

    @property
    def is_about_it(self) -> bool:
        return self.in_title > 0 or self.anywhere > 1 / 2

    @property
    def suffices_by_words(self) -> bool:
        return self.in_title >= 1 / 2 or self.in_main_parts > 1 / 2


def candidates(drafts: Sequence[Draft], question: str) -> list[Candidate]:
    """The few that share the most with the question."""
    subject = words.whole_terms(" ".join(subject_of(question)))

    def share(*texts: str) -> float:
        return len(subject & words.all_terms(" ".join(texts))) / max(len(subject), 1)

    def candidate(draft: Draft) -> Candidate:
        proposal = draft.proposal
        named = [proposal.title, *(each.name for each in proposal.alternatives)]
        main = [*named, *texts_of(proposal.model_copy(update={"context": ""})), *proposal.tags]
        return Candidate(draft, share(*named), share(*main), share(*main, proposal.context, *proposal.files))

    # One from git only asks whether an undone entry was a backtrack, and the entry says all that it does.
    found = (candidate(each) for each in drafts if each.proposal.origin != "git")
    return sorted(found, key=lambda each: -sum(each[1:]))[:_MOST]


def near_the_best(scored: Sequence[tuple[Draft, float]]) -> list[Draft]:
    """Best first."""
    best = max((score for _, score in scored), default=0)
    ordered = sorted(scored, key=lambda pair: -pair[1])
    return [draft for draft, score in ordered if score >= min(best, best * _SHARE_OF_THE_BEST)]


def texts_of(proposal: Proposal) -> list[str]:
    """A draft that a rule found in a session has its reason only among its quotes."""
    return [*proposal.texts(), *(proposal.quotes if proposal.origin != "commit" else ())]


def caveat(draft: Draft, question: str) -> str:
    """A draft that shares only a part of the subject may be about something else."""
    text = " ".join([draft.proposal.title, *texts_of(draft.proposal), *draft.proposal.files])
    held, versions = words.all_terms(text), [f"{each}." for each in _VERSION.findall(text)]
    missing = [word for word in subject_of(question) if not words.whole_terms(word) <= held]
    asked = _VERSION.findall(question[: words.MAX_QUERY_CHARACTERS])
    missing += (each for each in asked if not any(version.startswith(f"{each}.") for version in versions))
    listed = " or ".join(f"“{word}”" for word in missing[:3])
    return listed and f"The nearest draft does not mention {listed}, so it may be about something else."
