"""What a proposal is about: which existing entry, which of several options, and which area."""

import re
from collections.abc import Sequence

from historian.protocols.entry import Content, Entry, normalise_area
from historian.protocols.proposal import Proposal
from historian.protocols.text.words import subject_terms

_NEGATIONS = "avoid drop never no not remove stop without"
_COMMON_AREAS = {
    "AUTH": r"auth\w*|oauth|log-?in|sign[- ]?in|jwt|password",
    "DB": r"database|db|sql\w*|postgres\w*|mysql|mongo\w*|schema|migration|orm",
    "CACHE": r"cach\w+",
    "API": r"api|endpoint|rest|graphql|grpc|webhook",
    "UI": r"ui|css|component|front-?end|layout|styl\w+",
    "TEST": r"test\w*|mock\w*|fixture",
    "BUILD": r"build|bundl\w+|packag\w+|ci",
    "INFRA": r"deploy\w*|docker|hosting|kubernetes|terraform|queue",
    "CLI": r"cli|flag|subcommand",
}
DEFAULT_AREA = "GEN"

_INFERRED = ("choice", "plan", "judge", "import")


def same_subject(one: Content, other: Content) -> bool:
    """Whether one title has all the terms of the other. "Redis cache" and "SQLite cache" differ."""
    first, second = subject_terms(one.title), subject_terms(other.title)
    if not first or not second:
        return one.title == other.title
    negations = subject_terms(_NEGATIONS)
    if bool(first & negations) != bool(second & negations):
        return False
    return first <= second or second <= first


def overlap(one: str, other: str) -> float:
    first, second = subject_terms(one), subject_terms(other)
    return len(first & second) / max(min(len(first), len(second)), 1)


def named_in(text: str, names: Sequence[str]) -> int | None:
    """The position of the only name that `text` mentions, judged by the words that set the names apart."""
    said, each = subject_terms(text), [subject_terms(name) for name in names]
    mentioned = []
    for position, own in enumerate(each):
        distinctive = own.difference(*each[:position], *each[position + 1 :])
        if distinctive and len(distinctive & said) * 2 >= len(distinctive):
            mentioned.append(position)
    return mentioned[0] if len(mentioned) == 1 else None


def choose_area(asked: str, text: str, in_use: Sequence[str], exact: bool = False) -> str:
    """An area already in use if one fits, so that AUTH and AUTHENTICATION do not both grow."""
    if area := normalise_area(asked):
        similar = (
            a for a in in_use if min(len(a), len(area)) > 3 and (a.startswith(area) or area.startswith(a))
        )
        return area if exact or area in in_use else next(similar, area)
    patterns = {area: re.escape(area) + (r"\w*" if len(area) > 3 else "") for area in in_use}
    for known in (patterns, _COMMON_AREAS):
        counts = {area: len(re.findall(rf"\b(?:{p})\b", text, re.I)) for area, p in known.items()}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return DEFAULT_AREA


def is_inferred(proposal: Proposal) -> bool:
    """Read out of a turn by Historian, rather than stated by the user or the agent."""
    return proposal.origin in _INFERRED


def same_decision(proposal: Proposal, entries: Sequence[Entry]) -> Entry | None:
    """The entry that the proposal repeats or revises. Similar wording alone is never enough."""
    live = [entry for entry in entries if not entry.retired]
    if exact := [e for e in live if _statuses_fit(proposal, e) and _same_title(proposal, e)]:
        return exact[0]
    close = [entry for entry in live if _same_menu(proposal, entry) or _about_the_same(proposal, entry)]
    return close[0] if len(close) == 1 else None


def answered_differently(proposal: Proposal, entries: Sequence[Entry]) -> Entry | None:
    """An entry in force that settled the same question over the same code."""
    for entry in entries:
        in_force = proposal.status == entry.status == "ACTIVE" and not entry.replaced_by and not entry.retired
        same_question = subject_terms(proposal.question) == subject_terms(entry.question)
        if in_force and proposal.question and same_question and set(proposal.files) & set(entry.files):
            return entry
    return None


def _same_title(proposal: Proposal, entry: Entry) -> bool:
    same_place = not proposal.area or is_inferred(proposal) or proposal.area == entry.area
    # "Yes" to two different questions is two decisions.
    asked = not (proposal.question and entry.question) or overlap(proposal.question, entry.question) >= 0.5
    same_terms = subject_terms(proposal.title) == subject_terms(entry.title)
    return same_place and asked and same_terms and same_subject(proposal, entry)


def _statuses_fit(proposal: Proposal, entry: Entry) -> bool:
    """Whether the entry has the proposal's status, or one that can change into it."""
    if proposal.status == entry.status:
        return entry.status != "ACTIVE" or not entry.replaced_by
    if entry.status == "EXPLORING" or (entry.status, proposal.status) == ("ACTIVE", "BACKTRACKED"):
        return True
    return _found_again(proposal, entry)


def _found_again(proposal: Proposal, entry: Entry) -> bool:
    """Whether Historian inferred the proposal from the session that made the entry by other means."""
    same_session = bool(proposal.session) and proposal.session == entry.session
    return same_session and is_inferred(proposal) and proposal.origin != entry.origin


def _about_the_same(proposal: Proposal, entry: Entry) -> bool:
    if not _statuses_fit(proposal, entry):
        return False
    same_turn = proposal.turn and (proposal.session, proposal.turn) == (entry.session, entry.turn)
    if same_turn and proposal.status == entry.status and _found_again(proposal, entry):
        return overlap(proposal.title, entry.title) > 0.5
    if proposal.status == entry.status and not is_inferred(proposal):
        # A deliberate record with a title of its own is its own entry, unless it repeats what was inferred.
        return (
            entry.origin in _INFERRED and entry.session == proposal.session and same_subject(proposal, entry)
        )
    same_place = _found_again(proposal, entry) or not proposal.area or proposal.area == entry.area
    return same_place and same_subject(proposal, entry)


def _same_menu(proposal: Proposal, entry: Entry) -> bool:
    """The proposal lists the entry's options again, or picks one of them."""
    offered = _menu(entry)
    if entry.status != "EXPLORING" and not (
        _found_again(proposal, entry) and proposal.status != "BACKTRACKED"
    ):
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
