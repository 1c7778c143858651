"""Settings: the `historian` section of git's configuration, overridden by HISTORIAN_* variables.

Git never reads configuration from a tracked file, so a clone cannot turn on a model or name an endpoint.
"""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field, ValidationError

from historian.protocols.errors import HistorianError
from historian.protocols.model import Model, explain

FORMAT = 1


class Settings(Model):
    format: int = Field(FORMAT, le=FORMAT, description="The version of these settings")
    judge: Literal["agent", "client", "anthropic", "openai", "codex"] = Field(
        "agent", description="Who reads each turn; `init` chooses `client` for Claude Code"
    )
    model: str = Field("", description="The judge's model; `claude-haiku-5-5` for `anthropic` if empty")
    base_url: str = Field("", description="The judge's endpoint; required for `openai`")
    daily_budget: float = Field(0.25, ge=0, description="US dollars that the judge may spend in a day")
    input_price: float | None = Field(
        None, ge=0, description="US dollars a million input tokens, if not built in"
    )
    output_price: float | None = Field(None, ge=0, description="The same for output tokens")
    min_confidence: float = Field(0.7, ge=0, le=1, description="Below this, a judge's finding is a draft")
    check_ins: bool = Field(True, description="Check in with the user in chat")
    commit_check_in: Literal["ask", "notice"] = Field(
        "ask", description="Whether the check-in before the agent's commit waits for an answer"
    )
    question_every: int = Field(
        10, ge=0, description="The coding agent is asked in at most one turn of this many; 0 for never"
    )
    summary_minutes: float = Field(30, ge=0, description="The least time between summaries")
    confirmed_only: bool = Field(False, description="Commit only entries that the user has confirmed")
    log_path: str = Field("DECISIONS.md", description="The working log; `init` chooses it")
    layout: Literal["file", "folder"] = Field(
        "folder", description="Commit a file in `.decisions/`, or the log itself"
    )
    embedding_model: str = Field("", description="A Hugging Face id or a folder; `off` for words only")
    mine_threshold: float = Field(0.15, ge=0, le=1, description="The least score of a mined commit")
    mine_commits: bool = Field(True, description="Look for a decision in each new commit that records none")
    keep_turns_days: float = Field(14, ge=0, description="How long redacted turns stay in the journal")
    idle_minutes: float = Field(30, gt=0, description="The sidecar exits after this long without a request")

    @property
    def calls_model(self) -> bool:
        """Whether Historian calls the judge's model itself. Claude Code calls the `client` judge's."""
        return self.judge not in ("agent", "client")


def git_key(name: str) -> str:
    return f"historian.{name.replace('_', '-')}"


def read_settings(listing: str, env: Mapping[str, str]) -> Settings:
    """`listing` is what `git config -z --get-regexp` prints."""
    stored = {
        key: value if given else "true"
        for key, given, value in (p.partition("\n") for p in listing.split("\0"))
    }
    values, origins = {}, {}
    for name in Settings.model_fields:
        variable = f"HISTORIAN_{name.upper()}"
        if env.get(variable):
            values[name], origins[name] = env[variable], variable
        elif git_key(name) in stored:
            values[name], origins[name] = stored[git_key(name)], f"git config {git_key(name)}"
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        origin = origins[str(error.errors()[0]["loc"][0])]
        raise HistorianError(f"Bad setting in {origin}. {explain(error)}") from None
