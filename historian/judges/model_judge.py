"""The judge whose model Historian calls itself, within the day's budget."""

import re
import time
from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel

from historian.agents.ports import JudgeUnavailable
from historian.git.repository import Repository
from historian.judges import reading
from historian.judges.endpoint import MAX_OUTPUT_TOKENS, Endpoint, Reply, Tokens, Unanswered
from historian.judges.provider import Provider
from historian.judges.reading import Reader, input_tokens, schema_of
from historian.judges.usage import Budget, Usage
from historian.protocols.turns import Turn

# After this many failures in a row, calls pause, so that an import does not wait for a timeout on every turn.
FAILURES_BEFORE_PAUSE = 3
PAUSE_SECONDS = 120
_PADDING = "\n\n(End of the request. Nothing follows but this line, which holds no facts.)"
_MIN_CREDIBLE_COUNT = 1023  # a lower count is more likely a proxy's placeholder, or omits cached tokens
_CONTEXT_STEP = 512  # context sizes are multiples of this
# A word, up to three digits, or punctuation that stands alone.
_AT_LEAST_ONE_TOKEN = re.compile(r"[^\W\d]{1,12}|\d{1,3}|(?<!\S)[^\w\s]+(?!\S)")


class ModelJudge(Reader):
    def __init__(self, provider: Provider, budget: Budget) -> None:
        self.provider = provider
        self.budget = budget
        self.part_size = provider.part_size
        self._failures = 0
        self._last_failure = ""
        self._paused_until = 0.0

    @cached_property
    def _endpoint(self) -> Endpoint:
        # Imported late, for start-up time: each SDK takes seconds to load.
        if self.provider.settings.judge == "anthropic":
            from historian.judges.anthropic_endpoint import AnthropicEndpoint

            return AnthropicEndpoint(self.provider)
        if self.provider.settings.judge == "codex":
            from historian.judges.codex_endpoint import CodexEndpoint

            return CodexEndpoint(self.provider)
        from historian.judges.openai_endpoint import OpenAIEndpoint

        return OpenAIEndpoint(self.provider)

    def _ask(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply:
        """If the server cut the prompt to fit its context, the reply is `too_long` and has no text."""
        reply = self._call(instructions, request, shape)
        counted = _prompt_tokens(reply)
        if self.provider.may_cut_prompts and self._was_cut(counted, instructions, request, shape):
            return Reply("", reply.tokens, too_long=True, cut_to=counted)
        return reply

    def _was_cut(self, counted: int, instructions: str, request: str, shape: type[BaseModel]) -> bool:
        """Ollama cuts a long prompt without an error. Only its count of the prompt's tokens shows it."""
        if _MIN_CREDIBLE_COUNT <= counted < len(_AT_LEAST_ONE_TOKEN.findall(f"{instructions}\n{request}")):
            return True
        # After a cut, the count is within a few tokens of the context's size, or of half that size.
        if counted < _CONTEXT_STEP - 1 or (counted + 1) % _CONTEXT_STEP > 4:
            return False
        # A whole prompt can have that length by chance, but then a longer one gets a higher count.
        return _prompt_tokens(self._call(instructions, request + _PADDING, shape)) <= counted

    def _call(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply:
        if problem := self.provider.problem():
            raise JudgeUnavailable(problem)
        if time.monotonic() < self._paused_until:
            raise JudgeUnavailable(self._last_failure)
        size = input_tokens(instructions, request, shape)
        most = self.provider.bill(Tokens(cache_written=size, output=MAX_OUTPUT_TOKENS))
        reservation = self.budget.reserve(most.cost)
        if not reservation:
            spent = f"The judge's daily budget of ${self.budget.limit:g} is spent."
            raise JudgeUnavailable(f"{spent} {self.provider.price_advice}".strip())
        try:
            reply = self._endpoint.ask(instructions, request, schema_of(shape))
        except Unanswered as error:
            self.budget.settle(reservation, Usage(cost=most.cost if error.maybe_billed else 0))
            self._failures += 1
            self._last_failure = str(error)
            if self._failures >= FAILURES_BEFORE_PAUSE:
                self._paused_until = time.monotonic() + PAUSE_SECONDS
            raise
        self._failures = 0
        tokens = reply.tokens or Tokens(size, len(reply.text) // 3)
        self.budget.settle(reservation, self.provider.bill(tokens))
        return reply


def _prompt_tokens(reply: Reply) -> int:
    return reply.tokens.prompt if reply.tokens else 0


def make_judge(repository: Repository, share_of_budget: float = 1) -> ModelJudge | None:
    """None unless Historian calls a model itself. A missing key shows when the judge is first asked."""
    provider = _provider(repository)
    if not provider:
        return None
    return ModelJudge(
        provider, Budget(repository.state_dir, repository.settings.daily_budget * share_of_budget)
    )


def problem(repository: Repository) -> str:
    """What keeps the chosen judge from working, as far as can be told without a call; empty if nothing."""
    provider = _provider(repository)
    return provider.problem() if provider else ""


def estimate(repository: Repository, turns: Iterable[Turn]) -> Usage:
    provider = _provider(repository)
    return reading.estimate(turns, provider.price, provider.part_size) if provider else Usage()


def _provider(repository: Repository) -> Provider | None:
    return Provider(repository.settings, repository.env) if repository.settings.calls_model else None
