"""The judge that the settings ask for. Nothing here imports an SDK or makes a call."""

from collections.abc import Iterable

from historian.agents.grounding import Verdict
from historian.agents.passages import render, split_turn
from historian.agents.prompts import JUDGE_INSTRUCTIONS
from historian.git.repository import Repository
from historian.judges.endpoint import Tokens
from historian.judges.model_judge import ModelJudge, input_tokens
from historian.judges.provider import Provider
from historian.judges.usage import Budget, Usage
from historian.protocols.turns import Turn

_ASSUMED_OUTPUT_TOKENS = 400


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
