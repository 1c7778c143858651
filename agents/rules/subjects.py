"""What a proposal is about: which existing entry, which of several options, and which area."""

import re
from collections.abc import Sequence

from historian.agents.rules.option_names import chosen_side, only_option_named, options_named
from historian.protocols.entry import Alternative, Content, Entry, normalise_area
from historian.protocols.proposal import Proposal
from historian.protocols.text.words import subject_terms, words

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

# How Historian labels the reasons that it takes from a menu, or from the entry that was replaced.
OFFERED_AS = "Not picked. Offered as: "
ADVANTAGES = "Offered with these advantages: "
RECOMMENDED = "The agent's advice: "
ABANDONED = "” was abandoned: "

# An option that is mentioned after one of these is not what was chosen.
_EXPLAINS = re.compile(r"(?:;|, (?:with|as|which|while|\w*ed (?:from|by))\b|\b(?:because|since)\b).*", re.S)
_INFERRED = ("choice", "plan", "judge", "import")
# Swapping the words on either side of one of these reverses a title's meaning.
_RELATIONS = frozenset(
    [
        "to",
        "into",
        "from",
        "over",
        "above",
        "before",
        "after",
        "than",
        "of",
        "with",
        "by",
        "then",
        "inside",
        "behind",
        "as",
    ]
)


def same_subject(one: Content, other: Content) -> bool:
    """Whether one title has all the terms of the other. "Redis cache" and "SQLite cache" differ."""
    if are_opposed(one, other):
        return False
    first, second = subject_terms(chosen_side(one.title)), subject_terms(chosen_side(other.title))
    if not first or not second:
        return one.title == other.title
    negations = subject_terms(_NEGATIONS)
    if bool(first & negations) != bool(second & negations):
        return False
    return first <= second or second <= first


def are_opposed(one: Content, other: Content) -> bool:
    """Whether the same things have swapped roles, as in "REST over GraphQL" and "GraphQL over REST"."""
    first, second = words(one.title.lower()), words(other.title.lower())
    for relation in _RELATIONS.intersection(first, second):
        (a, b), (c, d) = (_either_side(title, relation) for title in (first, second))
        if (a - b) & (d - c) and (b - a) & (c - d):
            return True
    return _rejects(one, other) and _rejects(other, one)


def _either_side(title: list[str], word: str) -> tuple[frozenset[str], frozenset[str]]:
    at = title.index(word)
    return subject_terms(" ".join(title[:at])), subject_terms(" ".join(title[at + 1 :]))


def _rejects(one: Content, other: Content) -> bool:
    lost = subject_terms(" ".join([one.title, *(each.name for each in one.alternatives)]))
    return bool((lost - subject_terms(chosen_side(one.title))) & subject_terms(chosen_side(other.title)))


def revived_options(entry: Entry, replacement: str) -> list[Alternative]:
    """The options that had lost, and that the replacement falls back to."""
    names = [each.name for each in entry.alternatives]
    named = options_named(chosen_side(_EXPLAINS.sub("", replacement)), names, [chosen_side(entry.title)])
    return [entry.alternatives[at] for at in named]


def names_an_area(text: str) -> bool:
    """Whether it is only a topic, such as "Authentication" or "User login"."""
    return any(re.fullmatch(rf"(?:\w+ )?(?:{pattern})", text, re.I) for pattern in _COMMON_AREAS.values())


def own_reason(content: Content) -> str:
    """Its reason, unless Historian only took that from a menu or from the entry that was replaced."""
    borrowed = re.fullmatch(rf"{ADVANTAGES}.*|{RECOMMENDED}.*|“.*{ABANDONED}.*", content.reason)
    return "" if borrowed else content.reason


def same_reason(one: str, other: str) -> bool:
    """Whether `other` says nothing that `one` does not."""
    return subject_terms(other) <= subject_terms(one)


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


def is_rough(entry: Entry, session: str, turn: str) -> bool:
    """Whether rules made this choice's entry out of the words of that turn, and nobody has reworded it."""
    by_rules = entry.origin in ("choice", "plan") and entry.status == "ACTIVE" and not entry.confirmed
    return by_rules and bool(turn) and (entry.session, entry.turn) == (session, turn)


def same_decision(proposal: Proposal, entries: Sequence[Entry]) -> Entry | None:
    """The entry that the proposal repeats or revises. Similar wording alone is never enough."""
    live = [entry for entry in entries if not entry.retired]
    matching = [e for e in live if _statuses_fit(proposal, e) and not _told_apart(proposal, e)]
    found = [entry for entry in matching if _same_title(proposal, entry)]
    if found and all(entry.status == proposal.status for entry in found):
        return max(found, key=lambda entry: _evidence(proposal, entry))
    found = found or [
        e for e in live if _same_menu(proposal, e) or (e in matching and _about_the_same(proposal, e))
    ]
    best = [e for e in found if _evidence(proposal, e) == max(_evidence(proposal, each) for each in found)]
    return best[0] if len(best) == 1 else None


def _evidence(proposal: Proposal, entry: Entry) -> tuple[bool, ...]:
    """For choosing among entries of one name."""
    return (
        not set(proposal.files).isdisjoint(entry.files),
        bool(proposal.reason) and same_reason(entry.reason, proposal.reason),
        proposal.status == entry.status,
    )


def _told_apart(proposal: Proposal, entry: Entry) -> bool:
    """Whether their files or their reasons show two decisions, whatever their titles."""
    if entry.status == "EXPLORING":
        return False
    both_name_files = bool(proposal.files and entry.files)
    other_files = both_name_files and set(proposal.files).isdisjoint(entry.files)
    same_session = bool(proposal.session) and proposal.session == entry.session
    if proposal.status != entry.status:  # a backtrack's files may be those of its replacement
        return other_files and not same_session
    # Two witnesses of one turn word its title and its reason differently.
    witnessed = same_session and proposal.turn == entry.turn and proposal.origin != entry.origin
    first, second = own_reason(entry), own_reason(proposal)
    if not (first and second):
        return (other_files and not same_session) or (
            _reordered(proposal.title, entry.title) and not witnessed
        )
    if same_reason(first, second) or same_reason(second, first):
        return False
    if _reordered(proposal.title, entry.title) and not witnessed:
        return True
    return other_files or not (both_name_files or witnessed)


def _reordered(one: str, other: str) -> bool:
    """The same words in another order may well mean something else."""
    first, second = (
        [term for word in words(title) for term in subject_terms(word)] for title in (one, other)
    )
    return first != second and set(first) == set(second)


def reversed_by(entry: Entry, others: Sequence[Entry]) -> Entry | None:
    """A decision in force that chose the opposite. Only a person can say whether both hold."""
    standing = (
        e for e in others if e.status == entry.status == "ACTIVE" and not (e.replaced_by or e.retired)
    )
    return next((e for e in standing if e.area == entry.area and are_opposed(entry, e)), None)


def namesakes(backtrack: Entry, others: Sequence[Entry]) -> list[Entry]:
    """The decisions in force that have the title of this dead end."""
    standing = (e for e in others if e.status == "ACTIVE" and not (e.replaced_by or e.retired))
    title = subject_terms(backtrack.title) if backtrack.status == "BACKTRACKED" else None
    return [entry for entry in standing if subject_terms(entry.title) == title]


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
    same_turn = proposal.turn and (proposal.session, proposal.turn) == (entry.session, entry.turn)
    if same_turn and proposal.status == entry.status and _found_again(proposal, entry):
        chosen = chosen_side(proposal.title), chosen_side(entry.title)
        return overlap(*chosen) > 0.5 and not are_opposed(proposal, entry)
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
    if are_opposed(proposal, entry):
        return False
    if sum(named_in(name, offered) is not None for name in _menu(proposal)) >= 2:
        return True
    nearby = (proposal.session and proposal.session == entry.session) or proposal.area == entry.area
    picks = proposal.status == "ACTIVE" and entry.status == "EXPLORING"
    return bool(picks and nearby and picked_option(entry, proposal) is not None)


def picked_option(entry: Entry, proposal: Proposal) -> int | None:
    """The position of the one open option that the proposal names."""
    names = [option.name for option in entry.options]
    texts = map(chosen_side, (proposal.title, f"{proposal.title}. {proposal.decided}"))
    return next((at for text in texts if (at := only_option_named(text, names)) is not None), None)


def _menu(content: Content) -> list[str]:
    if content.status == "EXPLORING":
        return [option.name for option in content.options]
    return [content.title, *(alternative.name for alternative in content.alternatives)]
