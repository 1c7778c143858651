"""Has a model read a turn, within the day's budget."""

import json
import time
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from historian.agents.grounding import Verdict, ground
from historian.agents.passages import MAX_PARTS, render, split_turn
from historian.agents.ports import JudgeUnavailable
from historian.agents.prompts import JUDGE_INSTRUCTIONS
from historian.judges.cut_prompts import PADDING, is_too_few, may_be_a_context
from historian.judges.endpoint import MAX_OUTPUT_TOKENS, Endpoint, Reply, Tokens, Unanswered
from historian.judges.provider import Provider
from historian.judges.usage import Budget, Usage
from historian.protocols.entry import Entry
from historian.protocols.model import explain
from historian.protocols.proposal import Proposal
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.turns import Turn

MAX_FINDINGS = 5  # in one reply
# After this many failures in a row the endpoint is left alone, so an import does not wait on every turn.
FAILURES_BEFORE_REST = 3
REST_SECONDS = 120

M = TypeVar("M", bound=BaseModel)


class ModelJudge:
    def __init__(self, provider: Provider, budget: Budget) -> None:
        self.provider = provider
        self.budget = budget
        self.turns_read = 0  # to the end; a discarded answer is paid for, but reads nothing
        self.why_unread = ""  # for the latest turn that was not
        self._failures = 0
        self._last_failure = ""
        self._rest_until = 0.0

    def read(self, turn: Turn, known: Sequence[Entry], areas: Sequence[str]) -> list[Proposal]:
        try:
            proposals = self._read(turn, known, areas)
        except JudgeUnavailable as error:
            self.why_unread = str(error)
            raise
        self.turns_read += 1
        return proposals

    def _read(self, turn: Turn, known: Sequence[Entry], areas: Sequence[str]) -> list[Proposal]:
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
        return self.provider.connect()

    def _ask(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply:
        """An answer to a prompt that the server cut is dropped, as if the request had been refused."""
        reply = self._call(instructions, request, shape)
        counted = _counted(reply)
        is_cut = self.provider.may_cut_prompts and (
            is_too_few(counted, f"{instructions}\n{request}")
            # A slight cut and a prompt of just that length look alike, until the prompt grows.
            or (
                may_be_a_context(counted)
                and _counted(self._call(instructions, request + PADDING, shape)) <= counted
            )
        )
        return Reply("", reply.tokens, too_long=True, cut_to=counted) if is_cut else reply

    def _call(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply:
        if problem := self.provider.problem():
            raise JudgeUnavailable(problem)
        if time.monotonic() < self._rest_until:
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
            self._note_failure(error)
            raise
        self._failures = 0
        tokens = reply.tokens or Tokens(size, len(reply.text) // 3)
        self.budget.settle(reservation, self.provider.bill(tokens))
        return reply

    def _note_failure(self, error: Unanswered) -> None:
        self._failures += 1
        self._last_failure = str(error)
        if self._failures >= FAILURES_BEFORE_REST:
            self._rest_until = time.monotonic() + REST_SECONDS


def input_tokens(instructions: str, request: str, shape: type[BaseModel]) -> int:
    """An estimate, at three bytes a token."""
    return len(f"{instructions}{json.dumps(_schema(shape))}{request}".encode()) // 3


@cache
def _schema(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def _counted(reply: Reply) -> int:
    """The prompt's tokens, cached or not."""
    tokens = reply.tokens or Tokens()
    return tokens.input + tokens.cache_written + tokens.cache_read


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
