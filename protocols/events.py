"""What is sent to the sidecar, and what it answers. docs/protocol.md describes the wire."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, ValidationError, model_validator

from historian.protocols.entry import new_token, now
from historian.protocols.errors import HistorianError
from historian.protocols.model import Model, explain
from historian.protocols.tools import RecordArguments
from historian.protocols.turns import ToolCall

MAX_EVENT_BYTES = 1024 * 1024

EventType = Literal[
    "session_start",
    "prompt",
    "message",
    "tool_start",
    "tool_end",
    "turn_end",
    "session_end",
    "subagent_start",
    "decision",
    "answer",
]
_NEEDS = {"tool_start": "call", "tool_end": "call", "decision": "decision", "answer": "question"}


class Event(Model):
    """Something that happened in a coding session. Unknown fields are ignored."""

    version: Literal[1] = 1
    type: EventType
    id: str = Field(
        default_factory=new_token, min_length=1, max_length=200, description="Sent twice, counted once"
    )
    time: AwareDatetime = Field(default_factory=now)
    session: str = Field("default", min_length=1, max_length=200)
    client: str = Field("", max_length=200, description="The coding agent's name")
    cwd: str = Field("", description="A folder in the work tree where it happened")
    attended: bool = Field(False, description="A person is present, so questions and check-ins are welcome")
    text: str = Field("", description="The prompt, message, final message or answer")
    call: ToolCall | None = Field(None, description="For tool_start and tool_end")
    call_id: str = Field("", description="The client's id for the tool call")
    prompt_id: str = Field("", max_length=200, description="For prompt: its id in the transcript")
    decision: RecordArguments | None = Field(None, description="For decision")
    question: str = Field("", description="For answer: the id of the question")
    continued: bool = Field(False, description="For turn_end: a question had prolonged this turn")
    compacted: bool = Field(False, description="For session_start: the agent's context was just summarised")
    subagent: bool = Field(False, description="It happened in a subagent")
    agent: str = Field("", max_length=200, description="That subagent's id")
    by_user: bool = Field(False, description="For message: the user typed it while the agent was working")
    can_confirm: bool = Field(False, description="For tool_start: the user can be asked yes or no")
    transcript: str = Field("", description="A file in which a known client keeps the conversation")
    transcript_size: int = Field(0, ge=0, description="That file's size at the time of the event")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (needed := _NEEDS.get(self.type)) and not getattr(self, needed):
            raise ValueError(f"a {self.type} event needs `{needed}`")
        return self

    def encode(self) -> bytes:
        """Compact JSON that always states its version and time."""
        stated = {"version", "time"}  # `exclude_defaults` would drop a time that equals now()
        rest = self.model_dump_json(exclude_defaults=True, exclude=stated)
        return f"{self.model_dump_json(include=stated)[:-1]},{rest[1:]}".encode()


class Question(Model):
    """For the coding agent to answer before it stops, or before it retries the refused tool call."""

    id: str
    text: str


class Reply(Model):
    """Unless `error` is set, the event is safely stored."""

    version: Literal[1] = 1
    id: str = Field("", description="The event's id")
    error: str = ""
    retry: bool = Field(False, description="The error is passing; send the same event again later")
    spooled: bool = Field(False, description="No sidecar answered; the event will be delivered later")
    context: str = Field("", description="For the model")
    notice: str = Field("", description="For the user")
    question: Question | None = None
    confirm: str = Field("", description="For the user to approve before the tool runs")
    entries: tuple[str, ...] = Field((), description="The ids of entries that the event wrote")


def decode_event(data: bytes) -> Event:
    if len(data) > MAX_EVENT_BYTES:
        raise HistorianError(f"the event is larger than {MAX_EVENT_BYTES:,} bytes")
    try:
        return Event.model_validate_json(data)
    except ValidationError as error:
        raise HistorianError(explain(error)) from None
