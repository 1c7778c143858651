"""Finds the entry that a proposal is about. Likeness alone is never enough."""

from collections.abc import Sequence

from historian.agents.rules.subjects import named_in, overlap, same_subject
from historian.protocols.entry import Content, Entry
from historian.protocols.proposal import Proposal
from historian.protocols.text.words import subject_terms

_INFERRED = ("choice", "plan", "judge", "import")


def is_inferred(proposal: Proposal) -> bool:
    """Read out of a turn by Historian, rather than stated by the user or the agent."""
    return proposal.origin in _INFERRED


def same_decision(proposal: Proposal, entries: Sequence[Entry]) -> Entry | None:
    live = [entry for entry in entries if not entry.retired]
    if exact := [e for e in live if _stages_fit(proposal, e) and _same_title(proposal, e)]:
        return exact[0]
    close = [entry for entry in live if _same_menu(proposal, entry) or _about_the_same(proposal, entry)]
    return close[0] if len(close) == 1 else None


def answered_differently(proposal: Proposal, entries: Sequence[Entry]) -> Entry | None:
    """A standing entry that settled the same question over the same code."""
    for entry in entries:
        standing = proposal.status == entry.status == "ACTIVE" and not entry.replaced_by and not entry.retired
        same_question = subject_terms(proposal.question) == subject_terms(entry.question)
        if standing and proposal.question and same_question and set(proposal.files) & set(entry.files):
            return entry
    return None


def _same_title(proposal: Proposal, entry: Entry) -> bool:
    same_place = not proposal.area or is_inferred(proposal) or proposal.area == entry.area
    # "Yes" to two different questions is two decisions.
    asked = not (proposal.question and entry.question) or overlap(proposal.question, entry.question) >= 0.5
    same_terms = subject_terms(proposal.title) == subject_terms(entry.title)
    return same_place and asked and same_terms and same_subject(proposal, entry)


def _stages_fit(proposal: Proposal, entry: Entry) -> bool:
    """Whether the entry could be this proposal, or the stage before it."""
    if proposal.status == entry.status:
        return entry.status != "ACTIVE" or not entry.replaced_by
    if entry.status == "EXPLORING" or (entry.status, proposal.status) == ("ACTIVE", "BACKTRACKED"):
        return True
    return _retold(proposal, entry)


def _retold(proposal: Proposal, entry: Entry) -> bool:
    """A second witness to what one session already wrote down."""
    same_session = bool(proposal.session) and proposal.session == entry.session
    return same_session and is_inferred(proposal) and proposal.origin != entry.origin


def _about_the_same(proposal: Proposal, entry: Entry) -> bool:
    if not _stages_fit(proposal, entry):
        return False
    same_turn = proposal.turn and (proposal.session, proposal.turn) == (entry.session, entry.turn)
    if same_turn and proposal.status == entry.status and _retold(proposal, entry):
        return overlap(proposal.title, entry.title) > 0.5
    if proposal.status == entry.status and not is_inferred(proposal):
        # A deliberate record with a title of its own is its own entry, unless it repeats what was inferred.
        return (
            entry.origin in _INFERRED and entry.session == proposal.session and same_subject(proposal, entry)
        )
    same_place = _retold(proposal, entry) or not proposal.area or proposal.area == entry.area
    return same_place and same_subject(proposal, entry)


def _same_menu(proposal: Proposal, entry: Entry) -> bool:
    """The proposal lists the entry's options again, or picks one of them."""
    offered = _menu(entry)
    if entry.status != "EXPLORING" and not (_retold(proposal, entry) and proposal.status != "BACKTRACKED"):
        return False
    if sum(named_in(name, offered) is not None for name in _menu(proposal)) >= 2:
        return True
    nearby = (proposal.session and proposal.session == entry.session) or proposal.area == entry.area
    picks = proposal.status == "ACTIVE" and entry.status == "EXPLORING"
    return bool(picks and nearby and named_in(proposal.title, offered) is not None)


def _menu(content: Content) -> list[str]:
    if content.status == "EXPLORING":
        return [option.name for option in content.options]
    return [content.title, *(alternative.name for alternative in content.alternatives)]
