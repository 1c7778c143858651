"""Has a model read a turn, within the day's budget, and makes the judge that the settings ask for."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from historian.agents.grounding import Verdict, ground
from historian.agents.passages import MAX_PARTS, render, split_turn
from historian.agents.ports import JudgeUnavailable
from historian.agents.prompts import JUDGE_INSTRUCTIONS
from historian.git.repository import Repository
from historian.judges.endpoint import MAX_OUTPUT_TOKENS, Endpoint, Reply, Tokens, Unanswered
from historian.judges.provider import Provider
from historian.judges.usage import Budget, Usage
from historian.protocols.entry import Entry
from historian.protocols.model import explain
from historian.protocols.proposal import Proposal
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.turns import Turn

MAX_FINDINGS = 5  # in one reply
# After this many failures in a row, calls pause, so that an import does not wait for a timeout on every turn.
FAILURES_BEFORE_PAUSE = 3
PAUSE_SECONDS = 120
_PADDING = "\n\n(End of the request. Nothing follows but this line, which holds no facts.)"
_MIN_CREDIBLE_COUNT = 1023  # a lower count is more likely a proxy's placeholder, or omits cached tokens
_CONTEXT_STEP = 512  # context sizes are multiples of this
# A word, up to three digits, or punctuation that stands alone.
_AT_LEAST_ONE_TOKEN = re.compile(r"[^\W\d]{1,12}|\d{1,3}|(?<!\S)[^\w\s]+(?!\S)")
M = TypeVar("M", bound=BaseModel)
_ASSUMED_OUTPUT_TOKENS = 400


class ModelJudge:
    def __init__(self, provider: Provider, budget: Budget) -> None:
        self.provider = provider
        self.budget = budget
        self._failures = 0
        self._last_failure = ""
        self._paused_until = 0.0

    def read(self, turn: Turn, known: Sequence[Entry], areas: Sequence[str]) -> list[Proposal]:
        # Redacted before anything is clipped, since half a secret is no longer recognised.
        parts = split_turn(redact_model(turn), self.provider.part_size)
        known = [redact_model(entry) for entry in known]
        found: dict[str, Proposal] = {}
        splits_left = MAX_PARTS // 2
        while parts:
            part = parts.pop(0)
            request = render(part, known, areas, [each.title for each in found.values()])
            reply = self._ask(JUDGE_INSTRUCTIONS, request, Verdict)
            if reply.too_long and splits_left and part.halves():
                parts[:0] = part.halves()
                splits_left -= 1
                continue
            for finding in _parse(reply, Verdict).findings[:MAX_FINDINGS]:
                if proposal := ground(finding, part, known, areas):
                    found[proposal.title.casefold()] = redact_model(proposal)
        return list(found.values())

    def answer(self, instructions: str, request: str, shape: type[M]) -> M:
        """One call with other instructions, on the same budget. Raises JudgeUnavailable.

        Providers enforce `shape` only if it requires every field and forbids others.
        """
        return _parse(self._ask(instructions, redact(request), shape), shape)

    @cached_property
    def _endpoint(self) -> Endpoint:
        # Imported late, for start-up time: each SDK takes seconds to load.
        if self.provider.settings.judge == "anthropic":
            from historian.judges.anthropic_endpoint import AnthropicEndpoint

            return AnthropicEndpoint(self.provider)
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
            reply = self._endpoint.ask(instructions, request, _schema(shape))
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


def input_tokens(instructions: str, request: str, shape: type[BaseModel]) -> int:
    """An estimate, at three bytes a token."""
    return len(f"{instructions}{json.dumps(_schema(shape))}{request}".encode()) // 3


@cache
def _schema(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def _prompt_tokens(reply: Reply) -> int:
    return reply.tokens.prompt if reply.tokens else 0


def _parse(reply: Reply, shape: type[M]) -> M:
    if reply.cut_to:
        raise JudgeUnavailable(
            f"The judge's server cut the prompt to {reply.cut_to:,} tokens, so its answer was not used. "
            "Give the model a context of 16,384 tokens or more; for Ollama, set OLLAMA_CONTEXT_LENGTH."
        )
    if reply.too_long:
        raise JudgeUnavailable("The judge's model ran out of room for this turn.")
    if reply.fault:
        raise JudgeUnavailable(f"The judge's model {reply.fault}.")
    # A server that ignores the schema may put thoughts or a code fence around the JSON.
    text = reply.text.strip()
    text = text.partition("</think>")[2] if text.startswith("<think>") else text
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise JudgeUnavailable(f"The judge's model gave an unusable answer: {explain(error)}.") from None


def make_judge(repository: Repository) -> ModelJudge | None:
    """None when the coding agent judges. A missing key shows when the judge is first asked."""
    provider = _provider(repository)
    if not provider:
        return None
    return ModelJudge(provider, Budget(repository.state_dir, repository.settings.daily_budget))


def problem(repository: Repository) -> str:
    """What keeps the chosen judge from working, as far as can be told without a call; empty if nothing."""
    provider = _provider(repository)
    return provider.problem() if provider else ""


def estimate(repository: Repository, turns: Iterable[Turn]) -> Usage:
    """About what reading `turns` would take, with no help from the cache."""
    provider = _provider(repository)
    if not provider:
        return Usage()
    sizes = [
        input_tokens(JUDGE_INSTRUCTIONS, render(part, (), ()), Verdict)
        for turn in turns
        for part in split_turn(turn, provider.part_size)
    ]
    total = provider.bill(Tokens(sum(sizes), len(sizes) * _ASSUMED_OUTPUT_TOKENS))
    return total._replace(calls=len(sizes))


def _provider(repository: Repository) -> Provider | None:
    return None if repository.settings.judge == "agent" else Provider(repository.settings, repository.env)
