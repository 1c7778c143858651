"""aider's `.aider.chat.history.md`: `####` marks the user, `>` marks aider itself, the rest is the model."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from historian.protocols.transcripts.assembly import MAX_TEXT, Event, Prompt, as_message, assemble
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.transcripts.records import Excerpt, Skipped, as_time, read_lines
from historian.protocols.turns import ToolCall, Turn

_START = "# aider chat started at "
_CHAT_COMMAND = re.compile(r"/(?:ask|code|architect)\s+")
# `/add`, `/drop` and the like are commands to aider, not prompts, so they start no turn.
_AIDER_COMMAND = re.compile(r"/(?!undo\b|(?:ask|code|architect)\s)[a-z-]+(?:\s|$)")
_SEARCH, _DIVIDER, _REPLACE = "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE"


def recognises(line: str) -> bool:
    return line.startswith(_START)


def read_turns(file: IO[bytes], skipped: Skipped) -> Iterator[Turn]:
    return assemble(_events(file, skipped))


def _events(file: IO[bytes], skipped: Skipped) -> Iterator[Event]:
    session, started, last_prompt = "", None, ""
    for speaker, lines in groupby(_lines_by_speaker(file, skipped), key=lambda each: each[0]):
        body, first = Excerpt(MAX_TEXT), 0
        for _, number, line in lines:
            body.add(line)
            first = first or number
        text = body.text()
        if speaker == "start":
            session, started = f"aider {text}", as_time(text)
        elif speaker == "model" and text:
            last_prompt = ""
            yield from _reply(text)
        elif speaker != "user" or _AIDER_COMMAND.match(text):
            continue
        elif text != last_prompt:  # after `/code X`, aider logs `X` as well
            last_prompt = _CHAT_COMMAND.sub("", text, count=1) if text.startswith("/") else text
            yield Prompt(last_prompt, first, session, started)


def _lines_by_speaker(file: IO[bytes], skipped: Skipped) -> Iterator[tuple[str, int, str]]:
    # Two trailing spaces tell the user's `####` lines from the model's headings. An editor may have
    # trimmed them, so they are required only once a line of aider's own is seen to have them.
    ending = ""
    for number, line in read_lines(file, skipped):
        if line.startswith("> ") and line.endswith("  "):
            ending = "  "
        if line.startswith(_START):
            yield "start", number, line.removeprefix(_START)
        elif line.startswith("#### ") and line.endswith(ending):
            yield "user", number, line[5:].rstrip()
        elif line.startswith("> ") or line == ">":
            yield "aider", number, line
        else:
            yield "model", number, line


def _reply(text: str) -> Iterator[Event]:
    prose, *blocks = text.split(_SEARCH)
    edits: list[ToolCall] = []
    above, path = prose, ""
    for block in blocks:
        change, _, below = block.partition(_REPLACE)
        before, _, after = change.partition(_DIVIDER)
        names = [line.strip() for line in above.splitlines()[-2:] if line.strip() and "```" not in line]
        path = names[-1] if names else path
        sides = {"old_string": before.strip("\n"), "new_string": after.strip("\n")}
        edits.append(tool_call("Edit", {"file_path": path, **sides}))
        prose, above = prose + below, below
    yield from as_message(prose)
    yield from edits
