"""Codex's rollouts. `response_item` lines hold the conversation; `event_msg` lines only repeat it."""

from collections.abc import Iterator
from typing import IO

from historian.protocols.transcripts.assembly import Event, Prompt, WaitingCalls, as_message, assemble
from historian.protocols.transcripts.other_tools import succeeded, tool_calls
from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.transcripts.records import (
    Json,
    Skipped,
    as_dict,
    as_str,
    as_time,
    dicts,
    parse_record,
    read_records,
    text_of,
)
from historian.protocols.turns import ToolCall, Turn

_TYPES = (
    *("session_meta", "response_item", "event_msg", "turn_context", "compacted"),
    *("token_usage_record", "world_state", "inter_agent_communication_metadata"),
)
_IDE_REQUEST = "## My request for Codex:"


def recognises(record: Json) -> bool:
    return record.get("type") in _TYPES and "payload" in record


def read_turns(file: IO[bytes], skipped: Skipped) -> Iterator[Turn]:
    return assemble(_events(file, skipped))


def _events(file: IO[bytes], skipped: Skipped) -> Iterator[Event]:
    session, folder, waiting = "", "", WaitingCalls()
    for line, record in read_records(file, skipped):
        item = as_dict(record.get("payload"))
        if not recognises(record):
            skipped.unknown += 1
        elif record["type"] == "session_meta":
            session, folder = as_str(item.get("id")), as_str(item.get("cwd"))
        elif record["type"] != "response_item":
            continue
        elif item.get("role") == "user":
            yield Prompt(_typed(item), line, session, as_time(record.get("timestamp")), folder)
        elif item.get("role") == "assistant":
            yield from as_message(text_of(item.get("content")))
        elif item.get("type") in ("function_call", "custom_tool_call", "local_shell_call"):
            waiting.add(item.get("call_id"), item)
        elif "output" in item and (call := waiting.take(item.get("call_id"))):
            yield from _calls(call, text_of(item["output"]))


def _typed(message: Json) -> str:
    texts = (typed_text(as_str(block.get("text"))) for block in dicts(message.get("content")))
    return "\n".join(filter(None, texts)).rpartition(_IDE_REQUEST)[2]


def _calls(call: Json, output: str) -> Iterator[ToolCall]:
    given = (
        parse_record(call.get("arguments")) or as_dict(call.get("action")) or {"command": call.get("input")}
    )
    result = parse_record(output)  # older releases wrap the output; so does the question tool
    ok = succeeded(output) and not as_dict(result.get("metadata")).get("exit_code")
    replies = as_dict(result.get("answers"))
    answers = {
        as_str(question.get("question")): as_dict(replies.get(as_str(question.get("id")))).get("answers")
        for question in dicts(given.get("questions"))
    }
    name = as_str(call.get("name")) or "local_shell"
    if (server := as_str(call.get("namespace"))).startswith("mcp__"):
        name = f"{server.rstrip('_')}__{name}"
    return tool_calls(name, given, as_str(result.get("output")) or output, ok, answers)
