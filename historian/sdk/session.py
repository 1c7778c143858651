"""One session of a coding agent, for code that blocks."""

import os
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import ConfigDict, TypeAdapter

from historian import launcher
from historian.git.repository import Repository
from historian.protocols.entry import Alternative, Status, new_token
from historian.protocols.errors import HistorianError
from historian.protocols.events import MAX_EVENT_BYTES, Event, EventType, Question, Reply
from historian.protocols.model import Model, clean_line, explaining
from historian.protocols.text.words import MAX_QUERY_CHARACTERS
from historian.protocols.tools import RecordArguments
from historian.protocols.transcripts.claude_tools import MAX_INPUT, MAX_OUTPUT, MAX_PLAN
from historian.protocols.transcripts.records import clip
from historian.protocols.turns import ToolCall
from historian.sidecar.client import Sender
from historian.sidecar.intake import MAX_TEXT


class Teammate(Model):
    repository: str
    author: str


class Found(Model):
    """An entry as `historian why --json` prints it. Its other fields are in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    id: str
    status: Status
    title: str
    reason: str
    decided: str
    alternatives: tuple[Alternative, ...]
    files: tuple[str, ...]
    retired: bool
    commit: str | None
    team: Teammate | None = None


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


def tool_definitions() -> list[Any]:
    """A dict for each tool: `name`, `description` and `input_schema`, as the Anthropic API takes them."""
    from historian.mcp.tools import TOOLS  # late, for the agent's start-up time

    return [
        {"name": name, "description": tool.description, "input_schema": tool.input_schema()}
        for name, tool in TOOLS.items()
    ]


class Session:
    """Reports never raise: a refusal is in `Reply.error`. `record`, `answer` and `why` raise HistorianError.

    `path` is any folder of a git work tree. `attended` says that a person is present; without it the sidecar
    never prolongs a turn with a question. Give an earlier session's `id` to carry on with it.
    """

    def __init__(
        self, path: str | os.PathLike[str] = ".", *, client: str = "sdk", id: str = "", attended: bool = False
    ) -> None:
        self.id = id or new_token()
        self._repository = Repository.discover(Path(path))
        self._sender = Sender(self._repository)
        self._lock = threading.Lock()
        self._common = {"session": self.id, "client": client, "attended": attended}
        self._prolonged = False
        with explaining():
            Event.model_validate({"type": "session_start", **self._common})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def start(self, *, compacted: bool = False) -> Reply:
        """The reply's `context` tells the model how to record, and briefs it."""
        return self._report("session_start", compacted=compacted)

    def prompt(self, text: str) -> Reply:
        """The user begins a turn. The reply's `context` has related decisions and warnings."""
        self._prolonged = False
        return self._report("prompt", text)

    def message(self, text: str) -> Reply:
        """Something that the agent said before the end of the turn."""
        return self._report("message", text)

    def tool_start(self, call: ToolCall, *, can_confirm: bool = False) -> Reply:
        """If the reply has a `question`, give it to the model instead of running the tool."""
        return self._report("tool_start", call=_clipped(call), can_confirm=can_confirm)

    def tool_end(self, call: ToolCall) -> Reply:
        """The reply's `context` warns of a dead end."""
        return self._report("tool_end", call=_clipped(call))

    def turn_end(self, text: str = "") -> Reply:
        """The agent's last message. If the reply has a `question`, let the model go on; then call again."""
        reply = self._report("turn_end", text, continued=self._prolonged)
        self._prolonged = bool(reply.question)
        return reply

    def end(self) -> Reply:
        """Leaving a `with` block calls this. The sidecar stays, until it has been idle for a while."""
        return self._report("session_end")

    def record(self, decision: RecordArguments) -> Reply:
        """The reply's `entries` has the ids; none if it was spooled, or the user has paused Historian."""
        return _accepted(self._report("decision", decision=decision))

    def answer(self, question: Question, text: str) -> Reply:
        """Answer in words. They are logged as the reason, so pass on only what the model said."""
        return _accepted(self._report("answer", text, question=question.id))

    def why(self, question: str, *, limit: int = 5, team: bool = False) -> list[Found]:
        """Past decisions about a question, an id, `PATH` or `PATH:LINE`, best first."""
        return _why(self._repository, question, limit, team)

    def use_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run one of `tool_definitions()`. A mistake in the call comes back as text for the model."""
        self.tool_start(ToolCall(kind="historian", name=name))  # so that what it writes is this session's
        from historian.mcp.tools import run_tool  # late, for the agent's start-up time

        return ToolResult(*run_tool(name, arguments, self._repository.root))

    def emit(self, event: Event) -> Reply:
        """Any event. Its `session`, `client` and `attended` are this session's unless it sets them."""
        unset = {name: value for name, value in self._common.items() if name not in event.model_fields_set}
        event = event.model_copy(update=unset)
        try:
            if len(event.encode()) > MAX_EVENT_BYTES:
                raise HistorianError(f"the event is larger than {MAX_EVENT_BYTES:,} bytes")
            with self._lock:
                return self._sender.send(event)
        except (HistorianError, OSError, ValueError) as error:
            return Reply(id=event.id, error=str(error))

    def _report(self, kind: EventType, text: str = "", **fields: Any) -> Reply:
        return self.emit(Event(type=kind, text=clip(text, MAX_TEXT), **fields))


def _clipped(call: ToolCall) -> ToolCall:
    """Cuts a call's texts to the lengths that are kept for every client."""
    limits = dict.fromkeys(("name", "command", "path", "before", "after"), MAX_INPUT) | {"output": MAX_OUTPUT}
    if call.kind == "plan":
        limits["after"] = MAX_PLAN
    return call.model_copy(update={name: clip(getattr(call, name), limit) for name, limit in limits.items()})


def _accepted(reply: Reply) -> Reply:
    if reply.error:
        raise HistorianError(reply.error)
    return reply


def _why(repository: Repository, question: str, limit: int, team: bool) -> list[Found]:
    """Runs `historian why`, so that the embedding model is not loaded into the agent's process."""
    options = ["--json", f"--limit={limit}", *(["--team"] if team else [])]
    done = subprocess.run(
        [*launcher.python(), "why", *options, "--", clean_line(question[:MAX_QUERY_CHARACTERS])],
        cwd=repository.root,
        env=repository.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("historian: ")
        raise HistorianError(cause or f"`historian why` ended with status {done.returncode}.")
    return TypeAdapter(list[Found]).validate_json(done.stdout)
