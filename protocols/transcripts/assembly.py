"""Groups a stream of prompts, messages and tool calls into turns, in bounded memory."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from historian.protocols import slash_command
from historian.protocols.transcripts.records import Json, as_str, clip
from historian.protocols.turns import MESSAGES_BEFORE, Message, ToolCall, Turn

MAX_TEXT = 32_000
MAX_STEPS = 400
MAX_WAITING = 64
EARLIER_EDITS = 60

_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders)/")


class Prompt(NamedTuple):
    """The start of a turn. Its text is empty if the client, not the user, began the turn."""

    text: str
    line: int
    session: str = ""
    time: datetime | None = None
    folder: str = ""  # where the session ran


Event = Prompt | Message | ToolCall


class WaitingCalls:
    """Tool calls that have no result yet. Some never get one, so only the latest are kept."""

    def __init__(self) -> None:
        self._calls: dict[str, Json] = {}

    def add(self, call_id: object, call: Json) -> None:
        if len(self._calls) >= MAX_WAITING:
            del self._calls[next(iter(self._calls))]
        self._calls[as_str(call_id)] = call

    def take(self, call_id: object) -> Json | None:
        return self._calls.pop(as_str(call_id), None)


def as_message(text: str, subagent: bool = False, by_user: bool = False) -> Iterator[Message]:
    """Yields nothing for blank text."""
    if text := text.strip():
        yield Message(text=clip(text, MAX_TEXT), subagent=subagent, by_user=by_user)


def without_scratch_edit(call: ToolCall, folder: str) -> ToolCall:
    """Turns an edit of a plan file or a temporary file into a call that does not count as an edit."""
    is_experiment = folder and _TEMPORARY.match(call.path) and not _TEMPORARY.match(f"{folder}/")
    if call.kind == "edit" and (is_experiment or "/.claude/plans/" in call.path):
        return ToolCall(name="scratch file", path=call.path, ok=call.ok)
    return call


def assemble(events: Iterable[Event], rewinds: Mapping[int, int] | None = None) -> Iterator[Turn]:
    """A turn of more than MAX_STEPS steps comes in parts, the later ones with ids like `12+1`.

    Events before the first prompt belong to an earlier turn, and serve only as context.
    `rewinds` maps the first line of each stretch that was rewound to the line after its last.
    """
    earlier: deque[ToolCall] = deque(maxlen=EARLIER_EDITS)
    previous, session = "", None
    said: tuple[Message, ...] = ()
    ahead = sorted((rewinds or {}).items(), reverse=True)
    # Each stretch's end, and what had been said before it.
    within: list[tuple[int, str, tuple[Message, ...]]] = []
    for prompt, part, steps in _parts(events):
        while prompt and within and within[-1][0] <= prompt.line:
            _, previous, said = within.pop()
        while prompt and ahead and ahead[-1][0] <= prompt.line:
            if (end := ahead.pop()[1]) > prompt.line:
                within.append((end, previous, said))
        if prompt and session not in (None, prompt.session):
            previous, said = "", ()
            earlier.clear()
        if prompt:
            session = prompt.session
        if prompt and slash_command.request_in(slash_command.as_typed(prompt.text)) == "pause":
            continue  # this prompt is timed just before the pause that it starts
        if prompt and (steps or (prompt.text and not part)):
            yield Turn(
                session=clip(prompt.session, 200),
                id=f"{prompt.line}+{part}" if part else str(prompt.line),
                started=prompt.time,
                previous=previous,
                before=said,
                prompt="" if part else clip(prompt.text.strip(), MAX_TEXT),
                steps=tuple(steps),
                earlier_edits=tuple(earlier),
                rewound=bool(within),
            )
        typed = as_message(prompt.text, by_user=True) if prompt and not part else ()
        said = (*said, *typed, *(step for step in steps if isinstance(step, Message)))[-MESSAGES_BEFORE:]
        for step in steps:
            if isinstance(step, Message):
                previous = step.text if step.speaker == "agent" else previous
            elif step.ok and step.kind in ("edit", "shell"):
                earlier.append(step)


def _parts(events: Iterable[Event]) -> Iterator[tuple[Prompt | None, int, list[Message | ToolCall]]]:
    prompt, part = None, 0
    steps: list[Message | ToolCall] = []
    for event in events:
        if isinstance(event, Prompt):
            yield prompt, part, steps
            prompt, part, steps = event, 0, []
            continue
        if len(steps) == MAX_STEPS:
            yield prompt, part, steps
            part, steps = part + 1, []
        if isinstance(event, ToolCall):
            event = without_scratch_edit(event, prompt.folder if prompt else "")
        steps.append(event)
    yield prompt, part, steps
