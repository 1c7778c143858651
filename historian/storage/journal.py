"""Redacted events, coding sessions and open questions. They outlast the sidecar, and expire."""

import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from historian.agents.state import Chat
from historian.protocols.events import Event
from historian.protocols.transcripts.branches import Branches
from historian.storage.database import Database
from historian.storage.schemas import JOURNAL

MAX_EVENTS = 20_000
MAX_WAITING_SESSIONS = 100
QUESTION_LIFE_SECONDS = 24 * 3600
_MAX_TURN_EVENTS = 600
_RECENT_EVENTS = 2000
_RECENT_PROMPTS = 20


class Mark(NamedTuple):
    """A moment, as the journal, the ledger and the clock each count it."""

    seq: int
    change: int
    time: datetime


class OpenQuestion(BaseModel):
    id: str  # also the graph thread that waits for the answer
    text: str
    asked: Mark | None = None  # when the agent got it
    direct: bool = False  # it stopped the agent, instead of going with the next prompt
    aside: bool = False  # it is put to the main model outside the conversation


class Session(BaseModel):
    id: str
    root: str = ""
    turns: int = 0
    turn_id: str = ""
    turn_began: Mark | None = None
    turn_open: bool = False
    inquired: bool = False  # this turn has raised its one question
    last_prolonged: int | None = None  # the turn
    judged_to: int = 0  # the last event that went to the judge before a commit
    transcript_offset: int | None = None
    transcript: str = ""
    branches: Branches = Field(default_factory=Branches)  # its places are those of prompts in the journal
    branches_offset: int | None = None  # how much of the transcript that has read
    last_matched: int = 0  # the last prompt that was found there
    rewound: list[str] = []  # ids of turns
    questions: list[OpenQuestion] = []
    chat: Chat = Field(default_factory=Chat)


class Logged(NamedTuple):
    seq: int
    event: Event


class Journal:
    def __init__(self, state_dir: Path) -> None:
        self.db = Database(state_dir, JOURNAL)

    def append(self, event: Event, done: bool) -> int | None:
        """The event's position, or None if it is here already."""
        cursor = self.db.execute(
            "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (event.id, event.session, event.type, time.time(), done, event.encode()),
        )
        return cursor.lastrowid if cursor.rowcount else None

    def finish(self, seq: int) -> None:
        self.db.execute("UPDATE events SET done = 1 WHERE seq = ?", (seq,))

    def unfinished(self) -> list[Logged]:
        """Events that were acknowledged, but not acted on before the sidecar died."""
        return self._select("NOT done ORDER BY seq")

    def between(self, session: str, first: int, last: int) -> list[Logged]:
        """The first event of the span, and the newest of the rest."""
        rest = "session = ? AND seq > ? AND seq <= ? ORDER BY seq DESC LIMIT ?"
        return (
            self._select("seq = ? AND session = ?", first, session)
            + self._select(rest, session, first, last, _MAX_TURN_EVENTS)[::-1]
        )

    def before(self, session: str, seq: int, types: Sequence[str], limit: int) -> list[Event]:
        marks = ", ".join("?" * len(types))
        condition = f"session = ? AND seq < ? AND type IN ({marks}) ORDER BY seq DESC LIMIT ?"
        return [logged.event for logged in reversed(self._select(condition, session, seq, *types, limit))]

    def prompts_after(self, session: str, seq: int) -> list[Logged]:
        """The newest few, oldest first."""
        condition = "session = ? AND seq > ? AND type = 'prompt' ORDER BY seq DESC LIMIT ?"
        return self._select(condition, session, seq, _RECENT_PROMPTS)[::-1]

    def abandon(self, session: str, first: int, last: int, now: int) -> list[str]:
        """Mark the turns that begin in this span as rewound, and return their ids.

        `before` then passes over their ends, so that no prompt is taken to answer them. `now` is the event
        being acted on, which comes after the rewind.
        """
        query = (
            "SELECT id FROM events WHERE session = ? AND seq BETWEEN ? AND ? AND type = 'prompt' ORDER BY seq"
        )
        turns = self.db.column(query, session, first, last)
        if span := turns and self.span_of_turn(session, turns[-1]):
            self.db.execute(
                "UPDATE events SET type = 'rewound_end'"
                " WHERE session = ? AND seq BETWEEN ? AND ? AND type = 'turn_end'",
                (session, first, min(span[1], now - 1)),
            )
        return turns

    def tool_start(self, call_id: str) -> Event | None:
        """The event that announced a recent tool call."""
        condition = (
            "seq > ? AND type = 'tool_start' AND json_extract(CAST(body AS TEXT), '$.call_id') = ?"
            " ORDER BY seq DESC LIMIT 1"
        )
        return next(
            (each.event for each in self._select(condition, self.last() - _RECENT_EVENTS, call_id)), None
        )

    def turn_start(self, session: str, seq: int, continued: bool) -> int:
        """Where the turn that holds `seq` began: at its prompt, or failing that after the turn before."""
        types = "('prompt')" if continued else "('prompt', 'turn_end', 'rewound_end')"
        row = self.db.execute(
            f"SELECT seq + (type != 'prompt') FROM events WHERE session = ? AND seq < ? AND type IN {types}"
            " ORDER BY seq DESC LIMIT 1",
            (session, seq),
        ).fetchone()
        return int(row[0]) if row else 0

    def span_of_turn(self, session: str, prompt_id: str) -> tuple[int, int] | None:
        row = self.db.execute(
            "SELECT seq FROM events WHERE id = ? AND session = ?", (prompt_id, session)
        ).fetchone()
        if not row:
            return None
        following = self.db.execute(
            "SELECT min(seq) FROM events WHERE session = ? AND seq > ? AND type = 'prompt'", (session, row[0])
        ).fetchone()[0]
        return row[0], following - 1 if following else 2**62

    def last(self) -> int:
        return int(self.db.execute("SELECT max(seq) FROM events").fetchone()[0] or 0)

    def session(self, id_: str) -> Session:
        row = self.db.execute("SELECT body FROM sessions WHERE id = ?", (id_,)).fetchone()
        return Session.model_validate_json(row[0]) if row else Session(id=id_)

    def save_session(self, session: Session, worktree: str) -> None:
        values = (session.id, worktree, time.time(), session.model_dump_json())
        self.db.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)", values)

    def working_session(self, worktree: str, within_seconds: float) -> tuple[str, str]:
        """The session last heard from in a work tree, and its current turn: whoever is calling a tool now."""
        row = self.db.execute(
            "SELECT id, json_extract(body, '$.turn_id') FROM sessions"
            " WHERE worktree = ? AND seen > ? ORDER BY seen DESC LIMIT 1",
            (worktree, time.time() - within_seconds),
        ).fetchone()
        return (row[0], row[1] or "") if row else ("", "")

    def open_questions(self) -> set[str]:
        return {question.id for _, session in self._waiting() for question in session.questions}

    def abandoned_sessions(self) -> list[Session]:
        """Those whose open question has waited too long, or behind too many others."""
        cutoff = time.time() - QUESTION_LIFE_SECONDS
        return [
            session
            for place, (seen, session) in enumerate(self._waiting())
            if seen < cutoff or place >= MAX_WAITING_SESSIONS
        ]

    def prune(self, keep_days: float) -> None:
        # An hour's grace keeps the turn in progress even when nothing is to be kept.
        cutoff = time.time() - max(keep_days * 86400, 3600)
        self.db.execute(
            "DELETE FROM events WHERE done AND (received < ? OR seq <= (SELECT max(seq) FROM events) - ?)",
            (cutoff, MAX_EVENTS),
        )
        for table in ("jobs", "owed"):
            self.db.execute(f"DELETE FROM {table} WHERE added < ?", (cutoff,))
        self.db.execute(
            "DELETE FROM sessions WHERE seen < ? AND NOT json_array_length(body, '$.questions')", (cutoff,)
        )

    def _waiting(self) -> list[tuple[float, Session]]:
        rows = self.db.execute(
            "SELECT seen, body FROM sessions WHERE json_array_length(body, '$.questions') ORDER BY seen DESC"
        )
        return [(seen, Session.model_validate_json(body)) for seen, body in rows]

    def _select(self, condition: str, *values: Any) -> list[Logged]:
        rows = self.db.execute(f"SELECT seq, body FROM events WHERE {condition}", values)
        return [Logged(seq, Event.model_validate_json(body)) for seq, body in rows]
