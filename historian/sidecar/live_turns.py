"""Puts together a running session's turn, from the journal and from what only its transcript holds."""

import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from historian.imports.source_turns import journal_turn
from historian.protocols.clients.adapter import Adapter
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.events import Event
from historian.protocols.text.redaction import redact
from historian.protocols.turns import Turn
from historian.sidecar.intake import redacted
from historian.storage.journal import Journal, Session
from historian.storage.pauses import Pauses

_MAX_TRANSCRIPT_BYTES = 2 * 1024 * 1024
_TRANSCRIPT_WAIT_SECONDS = 0.3
_PROMPTS_COMPARED = 8


class LiveTurn(NamedTuple):
    """With its first and last place in the journal."""

    turn: Turn
    first: int
    last: int


def turn_so_far(journal: Journal, pauses: Pauses, session: Session, event: Event, seq: int) -> LiveTurn:
    """Up to `event`, whose place in the journal is `seq`."""
    last = seq
    if session.transcript_offset is not None:
        said, session.transcript_offset = _read_new_messages(event, session.transcript_offset)
        if any(message.by_user for message in said):  # newer clients report each as a prompt too
            prompts = journal.before(session.id, seq + 1, ["prompt"], _PROMPTS_COMPARED)
            known = {prompt.text.strip() for prompt in prompts}
            said = [each for each in said if not (each.by_user and redact(each.text) in known)]
        # The transcript lags, so its first new lines may belong to the turn before.
        began = session.turn_began.time if session.turn_began else event.time
        for ended in () if event.continued else journal.before(session.id, seq, ["turn_end"], 1):
            began = max(began, ended.time)  # this turn may have had no prompt
        with journal.db.transaction():
            for message in said:
                if message.time >= began and not pauses.covers(message.time):
                    last = journal.append(redacted(message), done=True) or last
    first = journal.turn_start(session.id, seq, event.continued)
    return LiveTurn(journal_turn(journal, session.id, first, last), first, last)


def _read_new_messages(event: Event, offset: int) -> tuple[list[Event], int]:
    """Hooks do not carry what is said between tool calls, so it is read from the transcript.

    Returns events for the whole lines from `offset` until `event`, and the offset after them.
    """
    adapter = ADAPTERS.get(event.client)
    if (
        not adapter
        or not (adapter.read_messages or adapter.read_typed)
        or not Path(event.transcript).is_file()
    ):
        return [], offset
    start = max(offset, event.transcript_size - _MAX_TRANSCRIPT_BYTES)
    with Path(event.transcript).open("rb") as file:
        file.seek(start)
        data = file.read(max(event.transcript_size - start, 0))
    whole = data[: data.rfind(b"\n") + 1]
    return list(_as_events(adapter, whole.split(b"\n"), event)), start + len(whole)


def _as_events(adapter: Adapter, lines: list[bytes], event: Event) -> Iterator[Event]:
    for verb, read in (("said", adapter.read_messages), ("typed", adapter.read_typed)):
        for number, (moment, text) in enumerate(read(lines) if read else ()):
            yield Event(
                type="message",
                id=f"{event.id[:180]}-{verb}-{number}",
                session=event.session,
                time=moment if moment and moment.tzinfo else event.time - timedelta(milliseconds=1),
                text=text,
                by_user=verb == "typed",
            )


def once_in_transcript(event: Event) -> Event:
    """The event, once the transcript has reached its tool call: the file lags the hooks."""
    path, deadline = Path(event.transcript), time.monotonic() + _TRANSCRIPT_WAIT_SECONDS
    if not event.call_id or not path.is_file():
        return event
    with path.open("rb") as file:
        file.seek(max(event.transcript_size - _MAX_TRANSCRIPT_BYTES // 8, 0))
        seen = file.read(_MAX_TRANSCRIPT_BYTES)
        while event.call_id.encode() not in seen and time.monotonic() < deadline:
            time.sleep(0.02)
            seen += file.read(_MAX_TRANSCRIPT_BYTES)
        return event.model_copy(update={"transcript_size": file.tell()})
