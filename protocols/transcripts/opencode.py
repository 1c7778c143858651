"""OpenCode's SQLite database, which holds the sessions of all of a user's projects."""

import sqlite3
from collections.abc import Iterable, Iterator

from historian.protocols.transcripts.assembly import Event, Prompt, as_message, assemble
from historian.protocols.transcripts.other_tools import tool_calls
from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.transcripts.records import (
    MAX_LINE,
    Json,
    Skipped,
    as_dict,
    as_str,
    as_time,
    dicts,
    first_str,
    parse_record,
)
from historian.protocols.turns import ToolCall, Turn

_IGNORED_TYPES = (
    *("step-start", "step-finish", "patch", "snapshot", "file"),
    *("agent", "subtask", "retry", "compaction", "reasoning"),
)


def recognises(db: sqlite3.Connection) -> bool:
    return {"session", "message", "part"} <= {
        name for (name,) in db.execute("SELECT name FROM sqlite_master")
    }


def sessions(db: sqlite3.Connection) -> dict[str, str]:
    """The folder that each session ran in, by id, oldest first. Subagents' sessions are left out."""
    rows = db.execute("SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created, id")
    return {as_str(session): as_str(directory) for session, directory in rows}


def read_turns(db: sqlite3.Connection, session_ids: Iterable[str], skipped: Skipped) -> Iterator[Turn]:
    """A turn's id is its prompt's position among its session's messages."""
    for session in session_ids:
        yield from assemble(_events(db, session, skipped, subagent=False))


def _events(db: sqlite3.Connection, session: str, skipped: Skipped, subagent: bool) -> Iterator[Event]:
    rows = db.execute(
        "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id",
        (session,),
    )
    for number, (message_id, created, data) in enumerate(rows, 1):
        message, parts = parse_record(data), _parts(db, message_id, skipped)
        if not message:
            skipped.unreadable += 1
        elif message.get("role") == "user" and not subagent:
            typed = filter(None, (typed_text(_text(part)) for part in parts))
            yield Prompt("\n".join(typed), number, session, as_time(created))
        elif message.get("role") == "assistant" and message.get("summary") is not True:
            for part in parts:
                yield from as_message(_text(part), subagent)
                if part.get("type") == "tool":
                    yield from _calls(part)
                    if not subagent and (child := _child_session(part)):
                        yield from _events(db, child, skipped, subagent=True)


def _parts(db: sqlite3.Connection, message_id: str, skipped: Skipped) -> Iterator[Json]:
    query = "SELECT iif(length(data) < ?, data, '') FROM part WHERE message_id = ? ORDER BY id"
    for (data,) in db.execute(query, (MAX_LINE, message_id)):
        part = parse_record(data)
        if not part:
            skipped.unreadable += 1
        elif part.get("type") in ("text", "tool"):
            yield part
        elif part.get("type") not in _IGNORED_TYPES:
            skipped.unknown += 1


def _text(part: Json) -> str:
    return "" if part.get("synthetic") or part.get("ignored") else as_str(part.get("text"))


def _child_session(part: Json) -> str:
    return as_str(as_dict(as_dict(part.get("state")).get("metadata")).get("sessionId"))


def _calls(part: Json) -> Iterator[ToolCall]:
    state = as_dict(part.get("state"))
    given, details = as_dict(state.get("input")), as_dict(state.get("metadata"))
    questions = (as_str(question.get("question")) for question in dicts(given.get("questions")))
    replies = details.get("answers")
    answers = dict(zip(questions, replies, strict=False)) if isinstance(replies, list) else None
    ok = state.get("status") == "completed" and not details.get("exit")
    return tool_calls(as_str(part.get("tool")), given, first_str(state, ("output", "error")), ok, answers)
