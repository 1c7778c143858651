"""The interface of a model's endpoint, and the replies and errors that all endpoints share."""

from typing import Any, NamedTuple, Protocol

from historian.agents.ports import JudgeUnavailable
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact

MAX_OUTPUT_TOKENS = 4096
RETRIES = 1

_STATUS_CAUSES = {
    401: "did not accept the API key or token",
    402: "says that the account is out of credit",
    403: "does not let this key use the model",
    404: "does not know the model or the path; check the settings `model` and `base_url`",
    429: "is limiting the rate of requests",
}


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cache_written: int = 0
    cache_read: int = 0

    @property
    def prompt(self) -> int:
        """All of the prompt's tokens, cached or not."""
        return self.input + self.cache_written + self.cache_read


class Reply(NamedTuple):
    text: str
    tokens: Tokens | None  # None if the server does not count
    too_long: bool = False
    cut_to: int = 0  # the tokens that the server kept, if it dropped the rest of the prompt
    fault: str = ""  # why the text must be discarded


class Unanswered(JudgeUnavailable):
    """No usable reply came. A request that timed out or got a garbled reply may still have been billed."""

    def __init__(self, cause: str, maybe_billed: bool = False) -> None:
        super().__init__(f"The judge's endpoint {cause}.")
        self.maybe_billed = maybe_billed


class Endpoint(Protocol):
    def ask(self, instructions: str, request: str, schema: dict[str, Any]) -> Reply:
        """Raises Unanswered."""


def reply_to_error(status: int, message: str) -> Reply:
    """Returns a `too_long` reply if the request was too long, so that it can be split. Otherwise raises."""
    cues = ("too long", "context length", "context size", "context window", "context_length")
    if status == 413 or (status == 400 and any(cue in message.lower() for cue in cues)):
        return Reply("", Tokens(), too_long=True)
    # A provider may echo the key in its message, so the known causes are put in our own words.
    cause = _STATUS_CAUSES.get(status) or f"failed: {shorten(redact(message), 200)}"
    raise Unanswered(f"{cause} (HTTP {status})")
