"""How every model judge reads: its requests and the checks on the answers. A subclass reaches the model."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from historian.agents.grounding import Verdict, ground
from historian.agents.passages import MAX_PARTS, render, split_turn
from historian.agents.ports import JudgeUnavailable
from historian.agents.prompts import JUDGE_INSTRUCTIONS
from historian.judges.endpoint import Reply, Tokens
from historian.judges.prices import Price, bill
from historian.judges.usage import Usage
from historian.protocols.entry import Entry
from historian.protocols.model import explain
from historian.protocols.proposal import Proposal
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.turns import Turn

MAX_FINDINGS = 5  # in one reply
PART_SIZE = 48_000  # characters of a turn in one request
M = TypeVar("M", bound=BaseModel)
_ASSUMED_OUTPUT_TOKENS = 400


class Reader(ABC):
    part_size = PART_SIZE

    def read(self, turn: Turn, known: Sequence[Entry], areas: Sequence[str]) -> list[Proposal]:
        # Redacted before anything is clipped, since half a secret is no longer recognised.
        parts = split_turn(redact_model(turn), self.part_size)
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
            for finding in parse(reply, Verdict).findings[:MAX_FINDINGS]:
                if proposal := ground(finding, part, known, areas):
                    found[proposal.title.casefold()] = redact_model(proposal)
        return list(found.values())

    def answer(self, instructions: str, request: str, shape: type[M]) -> M:
        """One call with other instructions, on the same budget. Raises JudgeUnavailable.

        Providers enforce `shape` only if it requires every field and forbids others.
        """
        return parse(self._ask(instructions, redact(request), shape), shape)

    @abstractmethod
    def _ask(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply: ...


def estimate(turns: Iterable[Turn], price: Price, part_size: int = PART_SIZE) -> Usage:
    """About what reading `turns` would take, with no help from the cache."""
    sizes = [
        input_tokens(JUDGE_INSTRUCTIONS, render(part, (), ()), Verdict)
        for turn in turns
        for part in split_turn(turn, part_size)
    ]
    total = bill(Tokens(sum(sizes), len(sizes) * _ASSUMED_OUTPUT_TOKENS), price)
    return total._replace(calls=len(sizes))


def input_tokens(instructions: str, request: str, shape: type[BaseModel]) -> int:
    """An estimate, at three bytes a token."""
    return len(f"{instructions}{json.dumps(schema_of(shape))}{request}".encode()) // 3


@cache
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def parse(reply: Reply, shape: type[M]) -> M:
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
