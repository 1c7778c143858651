"""Which model the settings name, where it is served, and what it costs."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from historian.judges import prices
from historian.judges.endpoint import Tokens
from historian.judges.prices import CODEX_MODEL, DEFAULT_MODEL
from historian.judges.reading import PART_SIZE
from historian.judges.usage import Usage
from historian.protocols.settings import Settings

ANTHROPIC_URL = "https://api.anthropic.com"


class Cloud(NamedTuple):
    """Amazon Bedrock or Google Vertex AI, as set up by the variables that Claude Code reads."""

    name: Literal["bedrock", "vertex"]  # also the name of the extra that installs its library
    title: str
    base_url: str
    region: str
    token: str  # if empty, the cloud's library finds the credentials
    missing: list[str]  # required variables that are not set
    project: str = ""

    def model(self, name: str) -> str:
        """On Bedrock, a model's name starts with its inference profile, which depends on the region."""
        area = self.region.partition("-")[0]
        profile = "us-gov" if "-gov-" in self.region else area if area in ("us", "eu") else "global"
        return f"{profile}.anthropic.{name}" if self.name == "bedrock" else name

    def problem(self) -> str:
        if self.missing:
            return f"The anthropic judge needs {' and '.join(self.missing)} to use {self.title}."
        if not self.token and not _is_installed("boto3" if self.name == "bedrock" else "google.auth"):
            return f"To sign in to {self.title}, install Historian with its `{self.name}` extra."
        return ""


def _selected_cloud(env: Mapping[str, str]) -> Cloud | None:
    """Only a CLAUDE_CODE_USE_* variable selects a cloud. Credentials alone may be meant for another tool."""
    if _is_on(env, "CLAUDE_CODE_USE_BEDROCK"):
        region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION", "")
        return Cloud(
            "bedrock",
            "Amazon Bedrock",
            env.get("ANTHROPIC_BEDROCK_BASE_URL") or f"https://bedrock-runtime.{region}.amazonaws.com",
            region,
            env.get("AWS_BEARER_TOKEN_BEDROCK") or _gateway_token(env, "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
            [] if region else ["AWS_REGION"],
        )
    if _is_on(env, "CLAUDE_CODE_USE_VERTEX"):
        region = env.get("CLOUD_ML_REGION", "")
        return Cloud(
            "vertex",
            "Google Vertex AI",
            env.get("ANTHROPIC_VERTEX_BASE_URL") or f"https://{_vertex_host(region)}.googleapis.com/v1",
            region,
            _gateway_token(env, "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
            [name for name in ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID") if not env.get(name)],
            env.get("ANTHROPIC_VERTEX_PROJECT_ID", ""),
        )
    return None


def _vertex_host(region: str) -> str:
    if region in ("us", "eu"):
        return f"aiplatform.{region}.rep"
    return "aiplatform" if region == "global" else f"{region}-aiplatform"


def _gateway_token(env: Mapping[str, str], skip_auth: str) -> str:
    """If the variable `skip_auth` is on, a gateway signs in to the cloud, and may want its own token."""
    return (env.get("ANTHROPIC_AUTH_TOKEN") or "none") if _is_on(env, skip_auth) else ""


def _is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def _is_installed(module: str) -> bool:
    return bool(find_spec(module.partition(".")[0]) and find_spec(module))


@dataclass(frozen=True)
class Provider:
    settings: Settings
    env: Mapping[str, str] = field(repr=False)

    @property
    def _is_anthropic(self) -> bool:
        return self.settings.judge == "anthropic"

    @property
    def _is_codex(self) -> bool:
        return self.settings.judge == "codex"

    @property
    def codex(self) -> str:
        """The path of the user's `codex`; empty if it is not installed."""
        found = shutil.which("codex", path=self.env.get("PATH", ""))
        return str(Path(found).absolute()) if found else ""

    @property
    def cloud(self) -> Cloud | None:
        """None if Historian was given its own key or endpoint, which overrides the coding agent's cloud."""
        has_own = self.env.get("HISTORIAN_API_KEY") or (self.settings.base_url and self._anthropic_key)
        return _selected_cloud(self.env) if self._is_anthropic and not has_own else None

    @property
    def _anthropic_key(self) -> str:
        return self.env.get("ANTHROPIC_API_KEY") or self.env.get("ANTHROPIC_AUTH_TOKEN", "")

    @property
    def model(self) -> str:
        if cloud := self.cloud:
            pinned = self.env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL")
            return self.settings.model or pinned or cloud.model(DEFAULT_MODEL)
        if self._is_codex:
            return self.settings.model or CODEX_MODEL
        return self.settings.model or (DEFAULT_MODEL if self._is_anthropic else "default")

    @property
    def base_url(self) -> str:
        if self._is_codex:
            return self.settings.base_url  # if empty, Codex picks OpenAI's address for its kind of login
        if not self._is_anthropic:
            return self.settings.base_url or self.env.get("OPENAI_BASE_URL", "")
        usual = self.cloud.base_url if self.cloud else self.env.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL
        return self.settings.base_url or usual

    @property
    def host(self) -> str:
        """Empty unless `base_url` is a valid HTTP URL."""
        try:
            url = urlsplit(self.base_url)
            is_valid = url.scheme in ("http", "https") and url.port != 0 and self.base_url.isprintable()
        except ValueError:
            return ""
        return (url.hostname or "") if is_valid else ""

    @property
    def _is_local(self) -> bool:
        """Sets only a request's size and timeout, never the price: localhost may be a paid proxy."""
        return not self._is_anthropic and self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def may_cut_prompts(self) -> bool:
        """Anthropic, OpenAI and the clouds refuse a prompt that is too long. Other servers may cut it."""
        return not self.cloud and self.host not in ("", "api.anthropic.com", "api.openai.com")

    @property
    def key(self) -> str:
        if self._is_anthropic:
            usual = self.cloud.token if self.cloud else self._anthropic_key
        elif self._is_codex:
            usual = ""
        else:
            is_openai_host = self.host == "api.openai.com" or self.base_url == self.env.get("OPENAI_BASE_URL")
            usual = self.env.get("OPENAI_API_KEY", "") if is_openai_host else ""
        return (self.env.get("HISTORIAN_API_KEY") or usual).strip()

    @property
    def key_is_token(self) -> bool:
        """Whether `key` came from ANTHROPIC_AUTH_TOKEN, and so is sent as a bearer token."""
        return not (self.env.get("HISTORIAN_API_KEY") or self.env.get("ANTHROPIC_API_KEY"))

    @property
    def part_size(self) -> int:
        """Characters of a turn in one request."""
        return 12_000 if self._is_local else PART_SIZE

    @property
    def seconds(self) -> float:
        return 120 if self._is_local else 60 if self._is_codex else 30

    @property
    def price_advice(self) -> str:
        """Empty if the price is known."""
        if prices.listed(self.model) or None not in (self.settings.input_price, self.settings.output_price):
            return ""
        return (
            "The model's price is not known, so a high one is assumed. Give the real one, or 0 if there is "
            "none, with `historian config input-price` and `output-price`."
        )

    @property
    def price(self) -> tuple[float, float]:
        usual = prices.listed(self.model) or prices.ASSUMED
        given_in, given_out = self.settings.input_price, self.settings.output_price
        return usual[0] if given_in is None else given_in, usual[1] if given_out is None else given_out

    def bill(self, tokens: Tokens) -> Usage:
        return prices.bill(tokens, self.price)

    def problem(self) -> str:
        """Why no call can be made; empty if one can."""
        if self.cloud and (problem := self.cloud.problem()):
            return problem
        if self._is_codex and not self.codex:
            return "The codex judge needs the Codex CLI, and `codex` is not on the PATH."
        if self._is_codex and not self.base_url:
            return ""
        if not self.host:
            return (
                f"The {self.settings.judge} judge needs the setting `base_url`, "
                "an HTTP URL such as http://localhost:11434/v1."
            )
        if self._is_anthropic and not self.key and not self.cloud:
            return (
                "The anthropic judge needs a key in HISTORIAN_API_KEY, ANTHROPIC_API_KEY or "
                "ANTHROPIC_AUTH_TOKEN, or else CLAUDE_CODE_USE_BEDROCK or CLAUDE_CODE_USE_VERTEX."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            return "The judge's API key holds a character that no key has. Copy it again."
        return ""
