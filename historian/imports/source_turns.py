"""Turns, put together from the journal's events or read from a transcript."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from historian.git.repository import Repository
from historian.imports.transcripts import claude_projects, transcripts_at
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event
from historian.protocols.text.redaction import redact_model
from historian.protocols.transcripts.assembly import without_scratch_edit
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import MESSAGES_BEFORE, Message, ToolCall, Turn
from historian.storage.journal import Journal, Session
from historian.storage.ledger import Ledger

_EARLIER_CALLS = 40


def journal_turn(journal: Journal, session: str, first: int, last: int) -> Turn:
    """Without `before`, which only a model reads: see `said_before`."""
    events = [logged.event for logged in journal.between(session, first, last)]
    prompt = events[0] if events and events[0].type == "prompt" else None
    previous = journal.before(session, first, ["turn_end"], 4)
    earlier = journal.before(session, first, ["tool_end"], _EARLIER_CALLS)
    return Turn(
        session=session,
        id=prompt.id if prompt else "",
        started=prompt.time if prompt else None,
        # What the agent said to Historian is not what the user is replying to.
        previous=next((event.text for event in reversed(previous) if not event.continued), ""),
        prompt=prompt.text if prompt else "",
        steps=_steps([e for e in events if not prompt or e.type != "message" or e.time >= prompt.time]),
        earlier_edits=tuple(e.call for e in earlier if e.call and e.call.kind in ("edit", "shell")),
    )


def said_before(journal: Journal, session: Session, first: int) -> tuple[Message, ...]:
    """The last messages before this place in the journal, but for those of rewound turns."""
    kept, is_rewound = [], False
    for event in journal.before(session.id, first, ["prompt", "message", "turn_end"], MESSAGES_BEFORE):
        is_rewound = event.id in session.rewound if event.type == "prompt" else is_rewound
        if event.text.strip() and not (is_rewound or event.continued):
            kept.append(event)
    by_text = {event.text.strip(): event for event in sorted(kept, key=lambda event: event.time)}
    return tuple(map(_message, by_text.values()))


def _message(event: Event) -> Message:
    return Message(text=event.text, subagent=event.subagent, by_user=event.by_user or event.type == "prompt")


def _steps(events: Sequence[Event]) -> tuple[Message | ToolCall, ...]:
    """In the order they happened: messages are read from the transcript, and so journaled late."""
    steps: list[Message | ToolCall] = []
    said: set[str] = set()
    for event in sorted(events, key=lambda event: event.time):
        if event.type == "tool_end" and event.call:
            steps.append(without_scratch_edit(event.call, event.cwd))
        elif event.type in ("message", "turn_end") and event.text.strip() not in (*said, ""):
            said.add(event.text.strip())
            steps.append(_message(event))
    return tuple(steps)


def source_turn(repository: Repository, ledger: Ledger, entry: Entry) -> Turn:
    """The turn that an entry came from."""
    if not entry.turn:
        raise HistorianError(f"{entry.id} did not come from a turn of a coding session.")
    journal = Journal(repository.state_dir)
    if span := journal.span_of_turn(entry.session, entry.turn):
        return redact_model(journal_turn(journal, entry.session, *span))
    for path in filter(Path.is_file, _transcript_paths(repository, ledger, entry)):
        for transcript in transcripts_at(str(path), repository):
            for turn, _ in transcript.turns(Skipped()):
                if (turn.session, turn.id) == (entry.session, entry.turn):
                    return redact_model(turn)
    if entry.source:
        raise HistorianError(f"The turn behind {entry.id} was in {entry.source}, which no longer holds it.")
    days = repository.settings.keep_turns_days
    raise HistorianError(
        f"The turn behind {entry.id} is not here. Turns stay in the clone that saw them, for {days:g} days."
    )


def _transcript_paths(repository: Repository, ledger: Ledger, entry: Entry) -> Iterator[Path]:
    """A commit may hold only the file's name. The clone that imported it knows the rest."""
    name = Path(entry.source).name
    imported = (path for path in ledger.transcripts(entry.session) if Path(path).name == name)
    for source in (*imported, entry.source):
        yield repository.root / re.sub(r"^~(?=/)", lambda _: str(Path.home()), source)
    if name.endswith(".jsonl"):
        yield from claude_projects(repository).glob(f"*/{glob.escape(name)}")
