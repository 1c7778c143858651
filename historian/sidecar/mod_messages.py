"""What Claude Code's mod sends to the sidecar, and the arguments that it gets for a call to a model."""

from typing import Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from historian.judges.endpoint import MAX_OUTPUT_TOKENS, Tokens
from historian.judges.reading import schema_of
from historian.judges.relay import Request
from historian.protocols.model import Model
from historian.protocols.transcripts.records import Json
from historian.storage.jobs import Lane

_TIMEOUT_MS = 60_000


class _Message(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class Result(_Message):
    """Of `$.model.complete` or `$.model.fork`."""

    is_answered: bool
    text: str = ""
    reason: str = ""
    status: int | None = None
    model: str = ""
    usage: Json = Field(default_factory=dict)

    @property
    def tokens(self) -> Tokens:
        names = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return Tokens(*(int(self.usage.get(name) or 0) for name in names))


class Answer(_Message):
    ticket: str
    result: Result
    cost: float = 0  # by the client's count, which includes whatever else ran meanwhile


class Window(_Message):
    percent_used: float = 0


class Call(_Message):
    op: Literal["next", "commit"]
    session: str
    cwd: str = ""
    attended: bool = False
    watching: bool = False  # for the file that says that someone is waiting
    context: Json = Field(default_factory=dict)
    prompt_cache: Json = Field(default_factory=dict)
    rate_limits: tuple[Window, ...] = ()
    lane: Lane = "live"
    answer: Answer | None = None
    last: bool = False  # it takes no further request
    cut_at: float = 0  # when a turn last ended without a hook, in milliseconds
    command: str = ""
    call_id: str = ""


def arguments_for(request: Request) -> Json:
    if not request.shape:
        return {"fork": {"prompt": request.text}}
    complete = {
        "model": "haiku",
        "system": [{"text": request.instructions, "cache": True}],
        "prompt": request.text,
        "schema": schema_of(request.shape),
        "effort": "low",
        "maxTokens": MAX_OUTPUT_TOKENS,
        "timeoutMs": _TIMEOUT_MS,
    }
    return {"complete": complete}
