"""Claude Code's transcripts: JSON Lines, with each subagent in a file of its own."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import IO

from historian.protocols.transcripts.assembly import (
    MAX_TEXT,
    MAX_WAITING,
    Event,
    Prompt,
    WaitingCalls,
    as_message,
    assemble,
)
from historian.protocols.transcripts.branches import Branches
from historian.protocols.transcripts.claude_tools import MAX_OUTPUT, tool_call
from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.transcripts.records import (
    Json,
    Skipped,
    as_dict,
    as_str,
    as_time,
    clip,
    dicts,
    parse_record,
    read_lines,
    read_records,
    text_of,
)
from historian.protocols.turns import Turn

OpenSubagent = Callable[[str], IO[bytes] | None]

MAX_NOTE = 600

_ABOUT_THE_USER = re.compile(
    r"\b[Tt]he user(?: is|'s| has| just)? (?:ask|want|sa[iy]|point|right|show|report|confirm|prefer|request)"
)
_AGENT_ID = re.compile(r"[\w-]{1,80}")
_REFUSAL_WORDS = re.compile(r"To tell you how to proceed, the user said:\s*")
_IGNORED_TYPES = re.compile(
    r"system|summary|progress|attachment|queue-operation|pr-link|last-prompt|(?:permission-)?mode|tools-used|tag"
    r"|relocated|worktree-state|atis-latch|call-started|cost-state|\w+-title|agent-\w+|file-history-\w+|api-request[\w-]*"
)


def recognises(record: Json) -> bool:
    if record.get("type") in ("user", "assistant"):
        return "content" in as_dict(record.get("message"))
    return "sessionId" in record and bool(_IGNORED_TYPES.fullmatch(as_str(record.get("type"))))


def read_turns(
    file: IO[bytes], skipped: Skipped | None = None, open_subagent: OpenSubagent | None = None
) -> Iterator[Turn]:
    """`open_subagent` gives the transcript of the subagent with some id, if there is one."""
    start, rewinds = file.tell(), find_rewinds(file)  # a turn's fate shows only further on
    file.seek(start)
    return assemble(_Reader(skipped or Skipped(), open_subagent).events(file), rewinds)


def find_rewinds(file: IO[bytes]) -> dict[int, int]:
    """The first line of each stretch that was rewound, with the line of the prompt that took its place."""
    branches, rewinds = Branches(), {}
    for number, line in read_lines(file, Skipped()):
        if (opening := branches.read(line)) and (abandoned := branches.add(opening, number)):
            rewinds[abandoned[0]] = number
    return rewinds


def read_messages(lines: Iterable[bytes | str]) -> Iterator[tuple[datetime | None, str]]:
    """What the agent said in these lines, with when it said it."""
    for record in map(parse_record, lines):
        if record.get("type") == "assistant":
            for block in _blocks(record):
                if text := _visible_text(block).strip():
                    yield as_time(record.get("timestamp")), clip(text, MAX_TEXT)


def read_typed(lines: Iterable[bytes]) -> Iterator[tuple[datetime | None, str]]:
    """What the user typed in these lines while the agent was working, with when the agent got it."""
    queue = _InputQueue()
    for record in (parse_record(line) for line in lines if b"queue-operation" in line):
        if text := queue.handed_over(record):
            yield as_time(record.get("timestamp")), clip(text, MAX_TEXT)


class _InputQueue:
    """Input waits in a queue. `dequeue` makes it a prompt, and `remove` gives it to the running turn."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING)

    def handed_over(self, record: Json) -> str:
        """The user's words, if this record gives them to the running turn."""
        if record.get("type") != "queue-operation":
            return ""
        operation, content = record.get("operation"), text_of(record.get("content"))
        if operation == "enqueue":
            self._waiting.append(content)
            return ""
        if content in self._waiting:
            self._waiting.remove(content)
        elif operation == "popAll":  # taken back into the input box
            self._waiting.clear()
        elif not content and self._waiting:
            content = self._waiting.popleft()
        was_given = operation == "remove" and "absorbed" in as_str(record.get("reason", "absorbed"))
        return typed_text(content) if was_given and not parse_record(content) else ""  # JSON is a task's


def _blocks(record: Json) -> list[Json]:
    message = as_dict(record.get("message"))
    if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return []
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else dicts(content)


def _visible_text(block: Json) -> str:
    """A block's text, or its thinking if that is a short progress note, as some models send them.

    Thinking that is long or mentions "the user" is left out: it weighs things that are never done.
    """
    thinking = as_str(block.get("thinking"))
    is_note = len(thinking) <= MAX_NOTE and not _ABOUT_THE_USER.search(thinking)
    return as_str(block.get("text")) or (thinking if is_note else "")


class _Reader:
    def __init__(
        self, skipped: Skipped, open_subagent: OpenSubagent | None, opened: set[str] | None = None
    ) -> None:
        self.skipped = skipped
        self.open_subagent = open_subagent
        self.subagent = opened is not None
        self.opened = opened or set()  # a resumed subagent appears twice, and is read once
        self.waiting = WaitingCalls()
        self.queue = _InputQueue()
        self.typed: list[str] = []  # newer clients repeat each in an attachment, which begins a turn

    def events(self, file: IO[bytes]) -> Iterator[Event]:
        for line, record in read_records(file, self.skipped):
            kind, attachment = as_str(record.get("type")), as_dict(record.get("attachment"))
            if typed := self.queue.handed_over(record):
                self.typed = [*self.typed[-MAX_WAITING:], typed]
            elif kind == "assistant":
                while self.typed:
                    yield from as_message(self.typed.pop(0), by_user=True)
                yield from self._assistant(record)
            elif kind == "user":
                yield from self._user(line, record)
            elif attachment.get("type") == "queued_command":  # typed while the agent was working
                if text := typed_text(text_of(attachment.get("prompt"))):
                    yield from self._prompt(text, line, record)
            elif not _IGNORED_TYPES.fullmatch(kind):
                self.skipped.unknown += 1

    def _assistant(self, record: Json) -> Iterator[Event]:
        for block in _blocks(record):
            if block.get("type") == "tool_use":
                self.waiting.add(block.get("id"), block)
            else:
                yield from as_message(_visible_text(block), self.subagent or bool(record.get("isSidechain")))

    def _user(self, line: int, record: Json) -> Iterator[Event]:
        blocks = _blocks(record)
        if results := [block for block in blocks if block.get("type") == "tool_result"]:
            for result in results:
                yield from self._result(result, line, record)
        elif not (record.get("isMeta") or record.get("isCompactSummary")):
            by_person = as_dict(record.get("origin")).get("kind", "human") == "human"
            text = "\n".join(filter(None, (typed_text(as_str(block.get("text"))) for block in blocks)))
            yield from self._prompt(text if by_person else "", line, record)

    def _result(self, result: Json, line: int, record: Json) -> Iterator[Event]:
        call = self.waiting.take(result.get("tool_use_id"))
        details, ok = as_dict(record.get("toolUseResult")), not result.get("is_error")
        output = text_of(result.get("content"))
        if call:
            yield tool_call(call.get("name"), call.get("input"), details | {"content": output}, ok)
        yield from self._subagent(as_str(details.get("agentId")))
        if not ok and (refusal := _REFUSAL_WORDS.search(output, 0, MAX_OUTPUT)):
            yield from self._prompt(typed_text(output[refusal.end() :]), line, record)

    def _subagent(self, name: str) -> Iterator[Event]:
        is_new = _AGENT_ID.fullmatch(name) and name not in self.opened
        if self.open_subagent and is_new and (file := self.open_subagent(name)):
            self.opened.add(name)
            with file:
                yield from _Reader(self.skipped, self.open_subagent, self.opened).events(file)

    def _prompt(self, text: str, line: int, record: Json) -> Iterator[Prompt]:
        self.typed = [each for each in self.typed if each != text]
        if not (self.subagent or record.get("isSidechain")):  # a subagent's prompt comes from its parent
            session, folder = as_str(record.get("sessionId")), as_str(record.get("cwd"))
            yield Prompt(text, line, session, as_time(record.get("timestamp")), folder)
