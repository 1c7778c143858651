"""Notices that a live session was rewound. No hook says so, and the transcript only after the next prompt."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from historian.commits import pending
from historian.entries.rewinds import take_back
from historian.git.repository import Repository
from historian.protocols import slash_command
from historian.protocols.clients import claude_code
from historian.protocols.entry import Entry
from historian.protocols.events import Event
from historian.protocols.transcripts.branches import MAX_PROMPTS, Opening
from historian.sidecar.intake import size_of
from historian.storage.journal import Journal, Session
from historian.storage.ledger import Ledger

_MAX_BYTES = 2 * 1024 * 1024
_TAIL_BYTES = 256 * 1024
_WAIT_SECONDS = 0.3
_SESSIONS_BEFORE_A_COMMIT = 5


def follow(journal: Journal, ledger: Ledger, session: Session, event: Event, seq: int, live: bool) -> None:
    """Call it before the event is acted on, so that the new turn builds on nothing that was rewound."""
    if event.transcript and event.client == claude_code.NAME:
        session.transcript = event.transcript
        if live and session.turn_open and event.type in ("tool_start", "turn_end"):
            _await_prompt(session)
        _read_transcript(journal, session, event.transcript_size, seq)
    settle(ledger, session)


def settle(ledger: Ledger, session: Session) -> None:
    """Also for later, since a judge's verdict on a turn can arrive after the turn was rewound."""
    if not session.rewound or not (taken := take_back(ledger, session.id, session.rewound)):
        return
    chat, ids, keys = session.chat, [entry.id for entry in taken], tuple(entry.key for entry in taken)
    session.questions = [q for q in session.questions if not any(id_ in q.text for id_ in ids)]
    chat.awaiting = [id_ for id_ in chat.awaiting if id_ not in ids]
    chat.announced = [each for each in chat.announced if not each.startswith(keys)]
    chat.notices = [notice for notice in chat.notices if not any(id_ in notice for id_ in ids)]
    chat.notices.append(f"Historian {_told(taken)}")


def before_commit(repository: Repository, ledger: Ledger) -> str:
    """A commit may come before the session's next hook. Returns what to tell the user.

    The sessions are not saved: they are the sidecar's, which will find the same.
    """
    taken: list[Entry] = []
    with suppress(sqlite3.Error):  # a damaged journal must not keep entries out of the commit
        for id_ in ledger.pending_sessions(_SESSIONS_BEFORE_A_COMMIT):
            journal = Journal(repository.state_dir)
            session = journal.session(id_)
            _read_transcript(journal, session, size_at_event=None, event_seq=journal.last() + 1)
            taken += take_back(ledger, id_, session.rewound) if session.rewound else []
    return f"historian: {_told(taken)}\n" if taken else ""


def _told(taken: list[Entry]) -> str:
    asks = any(entry.status != "EXPLORING" for entry in taken)
    return f"took back what the rewound turns had logged: {pending.name_ids(taken)}." + (
        " `historian review` asks whether it was a dead end." * asks
    )


def _await_prompt(session: Session) -> None:
    """The prompt is written only after its hook, and a quick reply can overtake it."""
    began, deadline = session.turn_began, time.monotonic() + _WAIT_SECONDS
    if began and 0 < session.last_matched < began.seq:
        while size_of(session.transcript) == session.branches_offset and time.monotonic() < deadline:
            time.sleep(0.01)


def _read_transcript(journal: Journal, session: Session, size_at_event: int | None, event_seq: int) -> None:
    for end, line in _new_lines(session):
        if opening := session.branches.read(line):
            seq = _matching_prompt(journal, session, opening)
            if not seq and opening.may_rewind and size_at_event is not None and end > size_at_event:
                return  # its own event is still to come
            if abandoned := [each for each in session.branches.add(opening, seq) if each]:
                turns = journal.abandon(
                    session.id, abandoned[0], seq - 1 if seq else abandoned[-1], event_seq
                )
                session.rewound = [*dict.fromkeys([*session.rewound, *turns])][-MAX_PROMPTS:]
                if not seq and session.turn_id in turns:  # no hook announces a turn that begins with `!`
                    session.turn_id = ""
            session.last_matched = seq or session.last_matched
        session.branches_offset = end


def _new_lines(session: Session) -> Iterator[tuple[int, str]]:
    """Each with the offset after it. Of a long stretch, the start has the prompt, and the end any next."""
    size, start = size_of(session.transcript), session.branches_offset
    if start is None or start > size:
        start = session.branches_offset = max(size - _TAIL_BYTES, 0)
    spans = [(start, min(size, start + _MAX_BYTES)), (max(size - _TAIL_BYTES, start + _MAX_BYTES), size)]
    for position, end in (span for span in spans if span[0] < span[1]):
        with suppress(OSError), Path(session.transcript).open("rb") as file:
            file.seek(position)
            for line in file.read(end - position).split(b"\n")[:-1]:
                position += len(line) + 1
                yield position, line.decode(errors="replace")


def _matching_prompt(journal: Journal, session: Session, opening: Opening) -> int:
    """Where the journal has this prompt; 0 if it has not, as for a local command or during a pause."""
    typed = slash_command.as_typed(opening.text).split()
    for seq, event in journal.prompts_after(session.id, session.last_matched) if typed else ():
        by_id = opening.prompt_id and event.prompt_id
        if opening.prompt_id == event.prompt_id if by_id else typed == event.text.split():
            return seq
    return 0
