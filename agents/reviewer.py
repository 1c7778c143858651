"""The user's check-ins, and what their answers change. Clients show these as plain text."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from historian.agents import open_questions
from historian.agents.prompts import FOR_THE_RECORD
from historian.agents.rules.subjects import revived_options
from historian.agents.state import Chat
from historian.protocols.commit_section import render_section
from historian.protocols.entry import Alternative, Author, Entry, now
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.settings import Settings
from historian.protocols.side_effects import with_side_effects
from historian.protocols.tools import Correction

_MOST_LISTED = 5
_REMEMBERED = 200


def check_in(chat: Chat, recent: Sequence[Entry], pending: Sequence[Entry], settings: Settings) -> None:
    """Queue at most one check-in: the newest backtrack, else open options, else a summary that is due."""
    fresh = [e for e in recent if not e.confirmed and f"{e.key} {e.status}" not in chat.announced]
    backtracks = [entry for entry in fresh if entry.status == "BACKTRACKED"]
    open_options = [entry for entry in fresh if entry.status == "EXPLORING" and entry.options]
    if entry := next(reversed(backtracks or open_options), None):
        chat.announced = [*chat.announced[-_REMEMBERED:], f"{entry.key} {entry.status}"]
        _say(chat, _backtrack(entry) if backtracks else _options(entry), [entry])
        return
    unreviewed = [entry for entry in pending if not entry.confirmed]
    due = now() - chat.last_summary >= timedelta(minutes=settings.summary_minutes)
    if due and any(entry.revision not in chat.summarised for entry in unreviewed):
        chat.last_summary, chat.summarised = now(), [entry.revision for entry in unreviewed]
        _say(chat, _summary(unreviewed), unreviewed)


def tell_dropped(chat: Chat, guesses: Sequence[Entry]) -> None:
    chat.notices += (
        f"Historian took “{shorten(entry.title, 70)}” out of the log, as a guess that did not help."
        f" `historian restore {entry.id}` brings it back."
        for entry in guesses
    )


def before_commit(chat: Chat, entries: Sequence[Entry]) -> str:
    """The commit check-in. A retry with the same entries is not asked about again."""
    unreviewed = [entry for entry in entries if not entry.confirmed]
    if all(entry.revision in chat.offered_for_commit for entry in unreviewed):
        return ""
    chat.offered_for_commit = [entry.revision for entry in unreviewed]
    chat.awaiting = [entry.id for entry in unreviewed]
    chat.announced += [f"{entry.key} {entry.status}" for entry in unreviewed]
    # The trailers and keys are for programs.
    listed = re.sub(r"(?m) \[[0-9a-f]{12}\]$", "", render_section(entries).strip().rpartition("\n\n")[0])
    return f"Historian: here's the decision summary for the commit message. Look right?\n\n{listed}"


def remind(chat: Chat, entries: Sequence[Entry]) -> str:
    """For the model, which does not see check-ins, so that it can pass the user's answer on."""
    chat.awaiting = []
    if not entries:
        return ""
    listed = "\n".join(f"- {_line(entry)}" for entry in entries[:_MOST_LISTED])
    return (
        f"Historian has just shown the user these log entries and asked if they are right:\n{listed}\n"
        "If this prompt confirms, corrects or adds to one, correct_decision applies that,"
        f" with from_user true. {FOR_THE_RECORD} Otherwise no action is needed."
    )


def apply(entry: Entry, correction: Correction, author: Author) -> Entry:
    """The corrected revision, or `entry` itself if nothing changes. The user's word also confirms it."""
    status = correction.status or entry.status
    changes: dict[str, Any] = {
        "status": status,
        "title": correction.title,
        "decided": correction.decided,
        "went_wrong" if status == "BACKTRACKED" else "why": correction.why,
        "revised_approach": correction.replacement,
        "context": correction.context,
        "lessons": correction.lessons,
        "current_thinking": correction.current_thinking,
        "options": (*entry.options, *(each for each in correction.options if each not in entry.options)),
    }
    changes = {name: value for name, value in changes.items() if value and value != getattr(entry, name)}
    # With no replacement entry yet, the curator takes the option's drawbacks along as it makes one.
    revived = revived_options(entry, correction.replacement) if entry.replaced_by else []
    lost = [each for each in entry.alternatives if each not in revived]
    if (alternatives := corrected_alternatives(lost, correction)) != entry.alternatives:
        changes["alternatives"] = alternatives
    asked = open_questions.closed(entry, correction.answers)
    asked["open_questions"] = tuple(dict.fromkeys((*asked["open_questions"], *correction.open_questions)))
    changes |= {name: value for name, value in asked.items() if value != getattr(entry, name)}
    if not changes and (author != "user" or entry.confirmed):
        return entry
    return with_side_effects(entry, entry.revise(author, confirmed=author == "user", **changes))


def corrected_alternatives(known: Sequence[Alternative], correction: Correction) -> tuple[Alternative, ...]:
    by_name = {each.name.casefold(): each for each in (*known, *correction.rejected)}
    for name in correction.not_rejected:
        if name.casefold() not in by_name:
            listed = "; ".join(each.name for each in known) or "there are none"
            raise HistorianError(f"“{shorten(name, 80)}” is not among the rejected options: {listed}.")
    removed = {name.casefold() for name in correction.not_rejected}
    return tuple(each for name, each in by_name.items() if name not in removed)


def _say(chat: Chat, notice: str, about: Sequence[Entry]) -> None:
    chat.notices.append(notice)
    chat.awaiting = [entry.id for entry in about]


def _options(entry: Entry) -> str:
    names = "; ".join(shorten(option.name, 50) for option in entry.options[:_MOST_LISTED])
    return f"Historian is tracking these options as {entry.id}: {names}. Anything to add?"


def _backtrack(entry: Entry) -> str:
    title = shorten(entry.title, 70)
    if not entry.reason:
        return (
            f"Historian logged that “{title}” was abandoned ({entry.id}). What should the log say went wrong?"
        )
    return (
        f"Historian logged that “{title}” didn't work ({entry.id}):\n{shorten(entry.reason, 200)}\nAccurate?"
    )


def _summary(entries: Sequence[Entry]) -> str:
    lines = [f"- {_line(entry)}" for entry in entries[-_MOST_LISTED:]]
    more = [f"and {len(entries) - _MOST_LISTED} more"] if len(entries) > _MOST_LISTED else []
    return "\n".join(
        ["Historian, not yet reviewed:", *lines, *more, "Say so if one is wrong, or run /historian."]
    )


def _line(entry: Entry) -> str:
    reason = f": {shorten(entry.reason, 120)}" if entry.reason else ""
    return f"{entry.id} {entry.status} “{shorten(entry.title, 70)}”{reason}"
