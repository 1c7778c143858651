"""Removes chat from unreviewed entries and drafts that were stored by a version without the chat filter."""

import re
from collections.abc import Iterable, Sequence

from historian.agents.rules import chat_filter
from historian.agents.rules.chat_filter import UserWords
from historian.agents.rules.menus import menu_title
from historian.agents.rules.subjects import OFFERED_AS
from historian.protocols.entry import Entry
from historian.protocols.proposal import Proposal

_REQUEST = re.compile(r"The request: “(.*)”")
_QUOTED = re.compile(r"Said in the session: “.*”")
_REASON_OF_PICK = re.compile(r"(?:Because|Since)\s", re.I)
_FROM_SIGNALS = ("choice", "plan")


def entry_without_chat(revisions: Sequence[Entry], prompts: Iterable[str]) -> Entry | None:
    """A new revision without chat, or None if the entry has none. `revisions` are oldest first.

    `prompts` are what the journal still has of the entry's session. What the agent or the user worded
    deliberately stays.
    """
    entry = revisions[-1]
    requests = [found[1] for each in revisions if (found := _REQUEST.fullmatch(each.context))]
    user = UserWords([*prompts, *requests])
    # The user is not shown the context when confirming an entry, so it is cleaned even then.
    cleaned = entry.model_copy(update={"context": ""}) if _REQUEST.fullmatch(entry.context) else entry
    if not entry.confirmed:
        for each in _first_written(revisions):
            cleaned = _refiltered(cleaned, each, user)
        if _REASON_OF_PICK.match(cleaned.why) and user.copied_by(cleaned.why):
            cleaned = cleaned.model_copy(update={"why": ""})  # copied from a pick into the agent's entry
    changes = {name: value for name, value in cleaned if value != getattr(entry, name)}
    return entry.revise(entry.author, **changes) if changes else None


def draft_without_chat(draft: Proposal) -> Proposal:
    """Its quotes stay, as they are never committed."""
    if _QUOTED.fullmatch(draft.context):
        title = next(filter(None, map(chat_filter.act, draft.quotes)), f"A {draft.kind}")
        return draft.model_copy(update={"context": "", "title": title})
    if draft.origin == "choice" and _REASON_OF_PICK.match(draft.why):
        return draft.model_copy(update={"why": ""})
    return draft


def _first_written(revisions: Sequence[Entry]) -> list[Entry]:
    """The revisions that a signal or a judge wrote. Later corrections keep the origin, but not the words."""
    statuses = [None, *(each.status for each in revisions)]
    return [
        each
        for before, each in zip(statuses, revisions, strict=False)
        if each.status != before and each.origin in (*_FROM_SIGNALS, "judge", "answer")
    ]


def _refiltered(entry: Entry, source: Entry, user: UserWords) -> Entry:
    """Filters the texts that `entry` still has from its earlier revision `source`."""
    written, is_signal = _texts(source), source.origin in _FROM_SIGNALS
    names = [*(each.name for each in source.options), *(each.name for each in source.alternatives)]
    subject = " ".join(chat_filter.name(each, user) for each in (source.title, *names))

    def prose(text: str) -> str:
        if text.removeprefix(OFFERED_AS) not in written:
            return text
        if not is_signal:
            return chat_filter.from_answer(text, user) if user.copied_by(text) else text
        is_users = source.origin == "choice" and text == source.why and _REASON_OF_PICK.match(text)
        return "" if is_users else chat_filter.from_chat(text, user, subject)

    def named(text: str) -> str:
        return chat_filter.name(text, user) if is_signal and text in written else text

    cleaned = chat_filter.rewritten(entry, prose, named)
    title = (menu_title(cleaned.options) if is_signal and cleaned.options else cleaned.title) or "A decision"
    title = entry.title if entry.title not in written else title
    decided = cleaned.decided or (entry.decided and title)
    return cleaned.model_copy(update={"title": title, "decided": decided})


def _texts(entry: Entry) -> set[str]:
    found: set[str] = set()

    def note(text: str) -> str:
        found.add(text.removeprefix(OFFERED_AS))
        return text

    chat_filter.rewritten(entry, note, note)
    return found - {""}
