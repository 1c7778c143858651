"""Gemini CLI's chats: JSON Lines, or from older releases one JSON document."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

from historian.protocols.errors import HistorianError
from historian.protocols.transcripts.assembly import Event, Prompt, as_message, assemble
from historian.protocols.transcripts.other_tools import succeeded, tool_calls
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
    read_records,
    text_of,
)
from historian.protocols.turns import Turn

MAX_DOCUMENT = 3 * MAX_LINE

_DOCUMENT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{[^{}]{0,1000}"messages"\s*:\s*\[')
_IGNORED_KEYS = {"$set", "$patch", "$rewindTo"}
_NOTICES = ("info", "warning", "error")


def recognises(record: Json) -> bool:
    return record.get("type") == "gemini" or {"sessionId", "projectHash"} <= record.keys()


def is_document(head: bytes) -> bool:
    return bool(_DOCUMENT.match(head)) and b'"projectHash"' in head


def read_turns(file: IO[bytes], skipped: Skipped) -> Iterator[Turn]:
    return assemble(_events(read_records(file, skipped), skipped))


def read_document(file: IO[bytes], skipped: Skipped) -> Iterator[Turn]:
    """A turn's id is its prompt's position among the messages."""
    data = file.read(MAX_DOCUMENT + 1)
    if len(data) > MAX_DOCUMENT:
        raise HistorianError(f"a Gemini chat in one JSON document can be {MAX_DOCUMENT // 2**20} MB at most")
    if not (chat := parse_record(data)):
        raise HistorianError("this Gemini chat is not valid JSON")
    return assemble(_events(enumerate([chat, *dicts(chat.get("messages"))]), skipped))


def _events(records: Iterable[tuple[int, Json]], skipped: Skipped) -> Iterator[Event]:
    session = ""
    for line, record in _last_versions(records):
        kind, content = record.get("type"), record.get("content")
        if "projectHash" in record:
            session = as_str(record.get("sessionId"))
        elif kind == "gemini":
            yield from _reply(record)
        elif kind == "user" and not any("functionResponse" in part for part in dicts(content)):
            text = typed_text(text_of(record.get("displayContent") or content))
            yield Prompt(text, line, session, as_time(record.get("timestamp")))
        elif kind != "user":
            skipped.unknown += 1


def _last_versions(records: Iterable[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
    """Gemini writes a message again whenever one of its tool calls changes state. Keep the last copy."""
    messages = (
        (line, record)
        for line, record in records
        if _IGNORED_KEYS.isdisjoint(record) and record.get("type") not in _NOTICES
    )
    for _, versions in groupby(messages, key=lambda each: each[1].get("id") or each[0]):
        yield max(versions, key=lambda each: each[0])


def _reply(message: Json) -> Iterator[Event]:
    yield from as_message(text_of(message.get("content")))
    for call in dicts(message.get("toolCalls")):
        responses = (
            as_dict(part.get("functionResponse")).get("response") for part in dicts(call.get("result"))
        )
        output = "\n".join(first_str(as_dict(response), ("output", "error")) for response in responses)
        given, replies = as_dict(call.get("args")), as_dict(parse_record(output).get("answers"))
        answers = {
            as_str(question.get("question")): replies.get(str(number))
            for number, question in enumerate(dicts(given.get("questions")))
        }
        ok = call.get("status") == "success" and succeeded(output)
        yield from tool_calls(as_str(call.get("name")), given, output, ok, answers)
