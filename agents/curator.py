"""Places a proposal in the log: a new entry, an update, a successor, or no change."""

from contextlib import suppress
from typing import Any

from historian.agents import replacements
from historian.agents.ports import Log
from historian.agents.rules import parts
from historian.agents.rules.menus import menu_title
from historian.agents.rules.signals import as_alternative
from historian.agents.rules.subjects import (
    answered_differently,
    choose_area,
    is_inferred,
    is_rough,
    overlap,
    own_reason,
    picked_option,
    revived_options,
    same_decision,
    same_reason,
)
from historian.agents.state import Outcome
from historian.protocols.entry import Alternative, Author, Entry, is_after, normalise_area
from historian.protocols.errors import HistorianError
from historian.protocols.notes import ABANDONED_PARTS, PRICE, STILL_IN_FORCE, note_text, with_note
from historian.protocols.proposal import Proposal
from historian.protocols.side_effects import with_side_effects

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
    if before and proposal.keeps_status and picked_option(before, proposal) is None:
        proposal = proposal.model_copy(update={"status": before.status, "title": before.title})
    if before and proposal.status != before.status and _is_older(proposal, before):
        return Outcome("unchanged", before)  # what happened later stands
    if predecessor and predecessor.status == "BACKTRACKED" and _is_older(proposal, predecessor):
        return Outcome("unchanged", predecessor)
    before = (before and parts.known_part(before, proposal, related)) or before
    if before and parts.is_only_a_part(before, proposal):
        return _abandon_part(before, proposal, log)
    entry = _revised(before, proposal) if before else _created(proposal, log)
    predecessor = predecessor or (None if before else answered_differently(proposal, related))

    linked, stored = None, [before, predecessor, *related]
    if entry.status == "BACKTRACKED" and entry.revised_approach and not entry.replaced_by:
        entry, linked = _replace(entry, proposal, log, stored)
    elif predecessor and _is_older(proposal, predecessor):
        # Past sessions are read newest first, so the entry that is there may be the successor.
        if entry.status == "ACTIVE" and predecessor.status != "EXPLORING" and not entry.replaced_by:
            entry, successor = _link(entry, predecessor, proposal.author, stored)
            linked = None if predecessor.replaces else successor
    elif predecessor and entry.replaces != predecessor.link:
        linked, entry = _link(predecessor, entry, proposal.author, stored)
    if changed := [each for each in (entry, linked) if each and each is not before]:
        log.save(*changed, *(followers(before, entry, log) if before else ()))
    if predecessor and linked:
        return Outcome("supersede", entry, linked)
    return Outcome("unchanged" if entry is before else "update" if before else "new", entry, linked)


def followers(before: Entry, after: Entry, log: Log) -> list[Entry]:
    """The next revision of the entry's replacement, if that had copied something which is now corrected."""
    if after.status == "BACKTRACKED" and before.replaced_by:
        with suppress(HistorianError):  # it was dropped or forgotten
            replacement = log.get(before.replaced_by.key)
            following = replacements.following(replacement, before, after)
            return [] if following is replacement else [following]
    return []


def _abandon_part(whole: Entry, backtrack: Proposal, log: Log) -> Outcome:
    """The part becomes a dead end of its own, and the rest of the decision stands."""
    title, decided = (parts.without_part(text, backtrack.title) for text in (whole.title, whole.decided))
    standing = with_note(backtrack.notes, STILL_IN_FORCE, f"{title} ({whole.id})")
    shared = {"area": whole.area, "notes": standing, "files": backtrack.files or whole.files}
    backtrack = backtrack.model_copy(update=shared)
    part, linked = _created(backtrack, log), None
    if part.revised_approach:
        part, linked = _replace(part, backtrack, log, [])
    instead = f" Instead: {linked.title} ({linked.id})" if linked else ""
    notes = with_note(whole.notes, ABANDONED_PARTS, f"- {part.title} ({part.id}).{instead}")
    author = backtrack.author
    rest = whole.revise(author, confirmed=author == "user", title=title, decided=decided, notes=notes)
    log.save(*filter(None, [rest, part, linked]))
    return Outcome("new", part, linked)


def _created(proposal: Proposal, log: Log) -> Entry:
    # Quotes may be chat, but they only select among areas that exist already.
    texts = proposal.title, proposal.question, proposal.context
    about = " ".join([*texts, *proposal.quotes, *proposal.tags, *proposal.files])
    area = choose_area(proposal.area, about, log.areas(), exact=proposal.author == "user")
    fields = proposal.content()
    if proposal.status != "EXPLORING":
        fields["decided"] = proposal.decided or (proposal.title if proposal.status != "REJECTED" else "")
    if proposal.timestamp:
        fields["timestamp"] = proposal.timestamp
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
        elif (
            value
            and name not in (*_PROVENANCE, "alternatives", "notes")
            and (rewrites or not getattr(entry, name))
        ):
            changes[name] = value
    if changes.get("lessons") and not same_reason(proposal.lessons, entry.lessons):
        is_known = same_reason(entry.lessons, proposal.lessons)
        changes["lessons"] = entry.lessons if is_known else f"{entry.lessons}\n{proposal.lessons}"
    changes["alternatives"] = _merged(entry.alternatives, proposal.alternatives, rewrites)
    if proposal.origin == "judge" and not moves_on and is_rough(entry, proposal.session, proposal.turn):
        changes |= _reworded(entry, proposal)
    changes["notes"] = entry.notes
    for note in proposal.notes:
        if rewrites or not note_text(entry, note.heading):
            changes["notes"] = with_note(changes["notes"], note.heading, note.text)
    if moves_on:
        changes |= _transition(entry, proposal, changes)
    elif entry.reason and proposal.reason:
        changes["went_wrong" if entry.status == "BACKTRACKED" else "why"] = _reason(entry, proposal)
    changes = {name: value for name, value in changes.items() if value != getattr(entry, name)}
    if not changes or (entry.confirmed and is_inferred(proposal) and not moves_on):
        return entry
    revised = entry.revise(proposal.author, confirmed=proposal.author == "user", **changes)
    return revised if entry.status == "EXPLORING" else with_side_effects(entry, revised)  # see `_settled`


def _reworded(entry: Entry, finding: Proposal) -> dict[str, Any]:
    """The judge's words in place of the rules'. Its options count only if it has left none out."""
    changes: dict[str, Any] = {"title": finding.title, "decided": finding.decided or entry.decided}
    if len(finding.alternatives) >= len(entry.alternatives):
        changes["alternatives"] = finding.alternatives
    return changes


def _reason(entry: Entry, proposal: Proposal) -> str:
    """Only a record that names its entry may replace the reason. Any other can add to it."""
    if proposal.updates and not is_inferred(proposal):
        return proposal.reason
    if same_reason(entry.reason, proposal.reason) or not own_reason(proposal):
        return entry.reason
    if same_reason(proposal.reason, entry.reason):
        return proposal.reason
    same_turn = (proposal.session, proposal.turn) == (entry.session, entry.turn)
    if same_turn and proposal.session and proposal.origin != entry.origin and own_reason(entry):
        return entry.reason if is_inferred(proposal) else proposal.reason  # one reason, worded twice
    return f"{entry.reason}\n{proposal.reason}"


def _is_older(proposal: Proposal, entry: Entry) -> bool:
    return is_inferred(proposal) and is_after(entry.timestamp, proposal.timestamp)


def _may_move(entry: Entry, proposal: Proposal) -> bool:
    """What Historian infers only moves an entry forward, so that an old turn cannot revive a dead end."""
    forward = entry.status == "EXPLORING" or (entry.status, proposal.status) == ("ACTIVE", "BACKTRACKED")
    return forward or not is_inferred(proposal)


def _transition(entry: Entry, proposal: Proposal, changes: dict[str, Any]) -> dict[str, Any]:
    moved: dict[str, Any] = {"status": proposal.status, **{n: getattr(proposal, n) for n in _PROVENANCE}}
    if proposal.timestamp:
        moved["timestamp"] = proposal.timestamp
    if entry.status == "EXPLORING":
        moved |= _settled(entry, proposal, changes)
    elif proposal.status == "BACKTRACKED":
        # The entry still describes what was tried, in the words it was first given.
        moved |= {"title": entry.title, "decided": entry.decided or proposal.decided, "why": entry.why}
    return moved


def _settled(entry: Entry, proposal: Proposal, changes: dict[str, Any]) -> dict[str, Any]:
    """The options that were not picked become alternatives, and the picked one's cons its price."""
    picked = picked_option(entry, proposal)
    others = tuple(as_alternative(option) for at, option in enumerate(entry.options) if at != picked)
    settled: dict[str, Any] = {"title": proposal.title, "decided": proposal.decided or proposal.title}
    settled |= {"options": (), "current_thinking": proposal.current_thinking, "waiting_on": ""}
    if picked is not None or proposal.status == "REJECTED":
        settled["alternatives"] = _merged(others, changes["alternatives"], rewrites=True)
    if picked is not None and proposal.status != "REJECTED":
        option = entry.options[picked]
        settled["notes"] = with_note(changes["notes"], PRICE, option.cons)
        if option.detail and not proposal.decided:
            settled["decided"] = f"{proposal.title}: {option.detail}"
    is_topic = entry.options and entry.title not in (menu_title(entry.options), proposal.title)
    if is_topic and not (entry.question or proposal.question):  # the title says what was being settled
        settled["question"] = entry.title
    return settled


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


def _replace(
    abandoned: Entry, backtrack: Proposal, log: Log, stored: list[Entry | None]
) -> tuple[Entry, Entry]:
    """The abandoned entry and its replacement, which may have been recorded already."""
    proposal = replacements.replacement_for(abandoned, backtrack)
    standing = [e for e in log.related(proposal.title) if e.key != abandoned.key and e.status == "ACTIVE"]
    known = same_decision(proposal.model_copy(update={"origin": "import"}), standing)
    known = None if known and known.replaces else known  # it is the answer to another backtrack
    old, new = _link(abandoned, known or _created(proposal, log), backtrack.author, [*stored, known])
    return old, new if new.why else new.model_copy(update={"why": proposal.why})


def _link(old: Entry, new: Entry, author: Author, stored: list[Entry | None]) -> tuple[Entry, Entry]:
    """Both entries, pointing at each other. An option that has now won is no longer struck through."""

    def changed(entry: Entry, **changes: Any) -> Entry:
        return entry.revise(author, **changes) if entry in stored else entry.model_copy(update=changes)

    revived = revived_options(old, old.revised_approach or new.title)
    alternatives = tuple(each for each in old.alternatives if each not in revived)
    return changed(old, replaced_by=new.link, alternatives=alternatives), changed(new, replaces=old.link)
