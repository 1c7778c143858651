"""Places a proposal in the log: a new entry, an update, a successor, or no change."""

from typing import Any

from historian.agents.ports import Log
from historian.agents.rules.signals import as_alternative
from historian.agents.rules.subjects import (
    answered_differently,
    choose_area,
    is_inferred,
    named_in,
    overlap,
    same_decision,
)
from historian.agents.state import Outcome
from historian.protocols.entry import Alternative, Author, Entry, normalise_area
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.text.words import subject_terms

_ABANDONED = "”, which was abandoned."
_PROVENANCE = ("origin", "session", "turn", "source", "describes", "confidence")
_ADDITIVE = ("tags", "files", "constraints", "open_questions")


def curate(proposal: Proposal, log: Log) -> Outcome:
    proposal = proposal.model_copy(update={"area": normalise_area(proposal.area)})
    related = log.related(f"{proposal.title} {proposal.question}")
    predecessor = log.get(proposal.supersedes) if proposal.supersedes else None
    others = [entry for entry in related if not predecessor or entry.key != predecessor.key]
    before = log.get(proposal.updates) if proposal.updates else same_decision(proposal, others)
    if before and predecessor and before.key == predecessor.key:
        raise HistorianError(f"{before.id} cannot supersede itself.")
    entry = _revised(before, proposal) if before else _created(proposal, log)
    predecessor = predecessor or (None if before else answered_differently(proposal, related))

    linked, stored = None, [before, predecessor, *related]
    if entry.status == "BACKTRACKED" and entry.revised_approach and not entry.replaced_by:
        successor = _replacement(entry, proposal, log)
        stored += log.related(successor.title)
        entry, linked = _link(entry, successor, proposal.author, stored)
    elif predecessor and entry.replaces != predecessor.link:
        linked, entry = _link(predecessor, entry, proposal.author, stored)
    if changed := [each for each in (entry, linked) if each and each is not before]:
        log.save(*changed)
    if predecessor and linked:
        return Outcome("supersede", entry, linked)
    return Outcome("unchanged" if entry is before else "update" if before else "new", entry, linked)


def _created(proposal: Proposal, log: Log) -> Entry:
    # Quotes may be chat, but they only select among areas that exist already.
    texts = proposal.title, proposal.question, proposal.context
    about = " ".join([*texts, *proposal.quotes, *proposal.tags, *proposal.files])
    area = choose_area(proposal.area, about, log.areas(), exact=proposal.author == "user")
    fields = proposal.content()
    if proposal.status != "EXPLORING":
        fields["decided"] = proposal.decided or (proposal.title if proposal.status != "REJECTED" else "")
    return Entry(**fields, id=log.new_id(area), author=proposal.author, confirmed=proposal.author == "user")


def _revised(entry: Entry, proposal: Proposal) -> Entry:
    """`entry` itself if the proposal adds nothing."""
    moves_on = proposal.status != entry.status and _may_move(entry, proposal)
    if proposal.status != entry.status and not moves_on:
        return entry
    # An inferred proposal only fills empty fields. A deliberate one overwrites, but not what the user
    # confirmed, unless it names the entry.
    deliberate = proposal.author == "user" or bool(proposal.updates) or not entry.confirmed
    rewrites = deliberate and not is_inferred(proposal)
    changes: dict[str, Any] = {}
    for name, value in proposal.content().items():
        if name in _ADDITIVE:
            changes[name] = tuple(dict.fromkeys((*getattr(entry, name), *value)))
        elif value and name not in (*_PROVENANCE, "alternatives") and (rewrites or not getattr(entry, name)):
            changes[name] = value
    changes["alternatives"] = _merged(entry.alternatives, proposal.alternatives, rewrites)
    if moves_on:
        changes |= _transition(entry, proposal, changes)
    changes = {name: value for name, value in changes.items() if value != getattr(entry, name)}
    if not changes or (entry.confirmed and is_inferred(proposal) and not moves_on):
        return entry
    return entry.revise(proposal.author, confirmed=proposal.author == "user", **changes)


def _may_move(entry: Entry, proposal: Proposal) -> bool:
    """What Historian infers only moves an entry forward, so that an old turn cannot revive a dead end."""
    forward = entry.status == "EXPLORING" or (entry.status, proposal.status) == ("ACTIVE", "BACKTRACKED")
    return forward or not is_inferred(proposal)


def _transition(entry: Entry, proposal: Proposal, changes: dict[str, Any]) -> dict[str, Any]:
    moved: dict[str, Any] = {"status": proposal.status, **{n: getattr(proposal, n) for n in _PROVENANCE}}
    if entry.status == "EXPLORING":
        picked = named_in(f"{proposal.title} {proposal.decided}", [option.name for option in entry.options])
        if picked is None:
            picked = named_in(proposal.title, [option.name for option in entry.options])
        others = tuple(as_alternative(option) for at, option in enumerate(entry.options) if at != picked)
        if picked is not None or proposal.status == "REJECTED":
            moved["alternatives"] = _merged(others, changes["alternatives"], rewrites=True)
        moved |= {"title": proposal.title, "decided": proposal.decided or proposal.title}
        moved |= {"options": (), "current_thinking": "", "waiting_on": ""}
    elif proposal.status == "BACKTRACKED":
        # The entry still describes what was tried, in the words it was first given.
        moved |= {"title": entry.title, "decided": entry.decided or proposal.decided, "why": entry.why}
    elif entry.status == "BACKTRACKED":
        moved["replaced_by"] = None
    return moved


def _merged(
    known: tuple[Alternative, ...], new: tuple[Alternative, ...], rewrites: bool
) -> tuple[Alternative, ...]:
    merged = list(known)
    for alternative in new:
        at = next((at for at, each in enumerate(known) if overlap(each.name, alternative.name) == 1), None)
        if alternative in merged:
            continue
        if at is None:
            merged.append(alternative)
        elif alternative.reason and (rewrites or not known[at].reason):
            merged[at] = Alternative(name=known[at].name, reason=alternative.reason)
    return tuple(merged)


def quotes_replaced(entry: Entry) -> bool:
    """Whether an entry's reason is only the sentence that `_replacement` wrote."""
    return entry.why.startswith("It replaces ") and entry.why.endswith(_ABANDONED)


def _replacement(abandoned: Entry, proposal: Proposal, log: Log) -> Entry:
    """The entry for what took over. It does not copy what went wrong, which the user may yet correct."""
    shared: dict[str, Any] = {name: getattr(proposal, name) for name in (*_PROVENANCE, "author", "files")}
    successor = Proposal(
        title=shorten(abandoned.revised_approach.partition(". ")[0].rstrip("."), MAX_TITLE) or abandoned.id,
        area=abandoned.area,
        question=abandoned.question,
        decided=abandoned.revised_approach,
        why=f"It replaces {abandoned.id}, “{abandoned.title}{_ABANDONED}",
        tags=abandoned.tags,
        **shared,
    )
    standing = [e for e in log.related(successor.title) if e.key != abandoned.key and e.status == "ACTIVE"]
    return same_decision(successor.model_copy(update={"origin": "import"}), standing) or _created(
        successor, log
    )


def _link(old: Entry, new: Entry, author: Author, stored: list[Entry | None]) -> tuple[Entry, Entry]:
    """Both entries, pointing at each other. An option that has now won is no longer struck through."""

    def changed(entry: Entry, **changes: Any) -> Entry:
        return entry.revise(author, **changes) if entry in stored else entry.model_copy(update=changes)

    revived = named_in(new.title, [old.title, *(alternative.name for alternative in old.alternatives)])
    # The titles may differ in the option's name alone.
    swapped_in = subject_terms(new.title) - subject_terms(old.title)
    alternatives = tuple(
        each
        for at, each in enumerate(old.alternatives, 1)
        if at != revived and not (swapped_in and swapped_in == subject_terms(each.name))
    )
    return changed(old, replaced_by=new.link, alternatives=alternatives), changed(new, replaces=old.link)
