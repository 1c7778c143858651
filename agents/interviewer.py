"""Decides what to ask the coding agent. It asks for a decision's grounds, never for the model's thinking."""

from collections.abc import Sequence

from historian.agents.prompts import FOR_THE_RECORD
from historian.agents.rules.subjects import named_in, overlap
from historian.agents.state import Inquiry
from historian.protocols.entry import Entry
from historian.protocols.model import shorten
from historian.protocols.proposal import Nomination

_OTHERWISE = 'If not, reply only "Nothing to record."'
_UNSEEN = "If not, no action is needed. Either way this note needs no mention to the user."


def about_reason(entry: Entry, turn: str) -> Inquiry:
    backtracked = entry.status == "BACKTRACKED"
    asked = "What went wrong with it?" if backtracked else "What were the grounds?"
    text = (
        f"Historian logged {entry.id} as {entry.status}, “{shorten(entry.title, 100)}”, without a reason."
        f" {asked} Chat is not copied there, so if the user said or this session shows that, pass it as `why`"
        f" to correct_decision. {FOR_THE_RECORD} If not, do not guess."
    )
    return Inquiry(text=text, urgent=backtracked, entry=entry.key, turn=turn)


def aside(entry: Entry) -> str:
    """For the main model, outside the conversation, where it can only answer in words."""
    asked = (
        "was abandoned. What went wrong with it?" if entry.status == "BACKTRACKED" else "was settled. Why?"
    )
    return (
        f"Historian, this repository's decision log, asks aside. In this session"
        f" “{shorten(entry.title, 100)}” {asked} Give only grounds that the user stated, that the session"
        " showed, or on which you yourself acted."
        " That the user asked for it is no reason. Reply at once, with no tool, in one or two"
        f" sentences that will be logged as they are. {FOR_THE_RECORD} If you would have to guess, reply only"
        ' "Unknown."'
    )


def about_pick(name: str) -> str:
    """Goes with the prompt that picks, so that the reason is on the record before the work is committed."""
    return (
        f"Historian will log that “{shorten(name, 100)}” was picked, but copies nothing from this prompt."
        " If the user gave a reason, call record_decision with that title, the reason as `why`, and the"
        " `context`."
        f" {FOR_THE_RECORD} {_UNSEEN}"
    )


def about_nomination(nomination: Nomination, related: Sequence[Entry], turn: str) -> Inquiry:
    quote = f" (“{shorten(nomination.quotes[0], 160)}”)" if nomination.quotes else ""
    entry = abandoned(nomination, related) if nomination.kind == "backtrack" else None
    if entry:
        asked = (
            f"was {entry.id}, “{shorten(entry.title, 100)}”, just abandoned{quote}? If so, call"
            f" record_decision with status BACKTRACKED, updates {entry.id}, what went wrong as `why`, and"
            " the replacement. If only a part of it was, give that part as the title."
        )
    elif nomination.kind == "backtrack":
        asked = (
            f"was an approach just abandoned{quote}? If so, call record_decision with status BACKTRACKED,"
            " what went wrong as `why`, and the replacement."
        )
    else:
        asked = (
            f"was a choice between approaches just settled{quote}? If so, and a later developer would want to"
            " know, call record_decision with the reason that was given."
        )
    text = f"Historian asks: {asked} {FOR_THE_RECORD} {_OTHERWISE}"
    return Inquiry(
        text=text,
        urgent=nomination.strong,
        entry=entry.key if entry else "",
        nomination=nomination,
        turn=turn,
    )


def with_next_prompt(question: str) -> str:
    """The same question, for when it arrives with the next prompt and must not take over the reply."""
    text = question.replace("Historian asks:", "Historian, about the previous turn:").replace(
        " just ", " ", 1
    )
    return text.replace(_OTHERWISE, _UNSEEN)


def abandoned(nomination: Nomination, related: Sequence[Entry]) -> Entry | None:
    """The one standing entry that the nomination's quotes are about."""
    said = " ".join(nomination.quotes)
    standing = [e for e in related if e.status == "ACTIVE" and not e.replaced_by and not e.retired]
    named = [
        entry
        for entry in standing
        if overlap(entry.title, said) >= 0.5 or (entry.alternatives and _stands_out(entry, nomination.quotes))
    ]
    return named[0] if len(named) == 1 else None


def _stands_out(entry: Entry, quotes: Sequence[str]) -> bool:
    """A quote uses the words that tell the entry's choice from the options that it beat."""
    return any(
        named_in(quote, [entry.title, other.name]) == 0 for quote in quotes for other in entry.alternatives
    )
