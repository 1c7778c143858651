"""One call of a client's hook, as an adapter sees it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Protocol

from historian.protocols import slash_command
from historian.protocols.events import Event
from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.transcripts.records import Json, as_str
from historian.protocols.turns import ToolCall

MAX_FILES_IN_A_PATCH = 20
_FINGERPRINTS_KEPT = 64
_ESSENTIAL = {"shell": "command", "edit": "path"}


class Process(NamedTuple):
    arguments: tuple[str, ...]
    terminal: str  # its device; empty if it runs on none


class Surroundings(Protocol):
    """What a payload does not say. Each is empty when it cannot be found out."""

    def parent(self) -> Process | None: ...

    def print_on_terminal(self, line: str) -> None:
        """On the client's, if it has one."""

    def first_line(self, transcript: str) -> bytes: ...

    def last_lines(self, transcript: str, complete: Callable[[list[bytes]], bool] = bool) -> list[bytes]:
        """Waits a moment for them to be `complete`; empty if they are not."""

    def memory(self, session: str) -> Json:
        """Kept between a session's hooks for as long as the sidecar runs."""


@dataclass
class Hook:
    payload: Json
    env: Mapping[str, str]
    around: Surroundings
    borrowed: bool = False  # it came through Claude Code's settings, from another client
    gaps: list[str] = field(default_factory=list)  # what was expected in the payload, and is not there
    memory: Json = field(default_factory=dict)
    session: str = "default"

    def join(self, *session_fields: str) -> None:
        """Find the session, and what is remembered of it."""
        self.session = self.text(*session_fields) or self.session
        self.memory = self.around.memory(self.session)

    def value(self, *names: str) -> Any:
        """A field that the client always sends, under one of these names."""
        if present := [name for name in names if name in self.payload]:
            return self.payload[present[0]]
        self.gaps.append(f"had no `{names[0]}`")
        return None

    def text(self, *names: str) -> str:
        value = self.value(*names)
        if not isinstance(value, str | None):
            self.gaps.append(f"had no text in `{names[0]}`")
        return as_str(value)

    def unknown(self, name: str) -> list[Json]:
        if name:
            self.gaps.append(f"named an unknown event, `{re.sub(r'[^A-Za-z.]', '', name[:30])}`")
        return []

    def prompt(self, text: str) -> list[Json]:
        """Nothing when the client is only handing Historian's question to the model."""
        text = slash_command.as_typed(text)
        # A person's prompt can begin as Historian's own do, or quote its question, and still hold a command.
        asked = self.memory.get("asked", "")
        has_command = slash_command.request_in(text.replace(asked, "")) is not None
        if asked and asked in text and not has_command:
            return []
        self.memory.pop("asked", None)
        own_words = text if has_command and text.lstrip().startswith("Historian") else typed_text(text)
        return [{"type": "prompt", "text": own_words}]

    def events(self, client: str, own_fields: list[Json], **common: object) -> list[Event]:
        shared = {"session": self.session, "client": client, "cwd": as_str(self.payload.get("cwd"))} | common
        events = [Event.model_validate(shared | own) for own in own_fields]
        for call in (event.call for event in events if event.call and not self.gaps):
            if (needed := _ESSENTIAL.get(call.kind)) and not getattr(call, needed):
                self.gaps.append(f"had no {needed} among a tool's arguments")
        return events

    def counted_once(self, own_fields: list[Json], *fingerprint: object) -> list[Json]:
        """With ids that are the same whichever settings file the payload came through."""
        digest = hashlib.sha256(json.dumps([self.session, fingerprint], sort_keys=True).encode()).hexdigest()
        seen = self.memory.setdefault("borrowed" if self.borrowed else "own", {})
        seen[digest] = times = seen.pop(digest, 0) + 1
        if len(seen) > _FINGERPRINTS_KEPT:
            del seen[next(iter(seen))]
        return [own | {"id": f"{digest[:20]}-{times}-{n}"} for n, own in enumerate(own_fields)]

    def is_headless(self, program: str, *flags: str) -> bool:
        """Whether the hook's parent is `program`, run with one of these flags or off a terminal."""
        parent = self.around.parent()
        if not parent:
            return False
        words = [word for word in parent.arguments if not word.startswith("-")][:2]  # `node SCRIPT`
        if not any(word.rpartition("/")[2].startswith(program) for word in words):
            return False
        return not parent.terminal or any(word.partition("=")[0] in flags for word in parent.arguments)


def tool_events(kind: str, calls: Iterable[ToolCall], **fields: object) -> list[Json]:
    return [{"type": kind, "call": call, **fields} for call in islice(calls, MAX_FILES_IN_A_PATCH)]
