"""Which model the settings name, where it is, and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from historian.judges.clouds import Cloud, cloud_in
from historian.judges.endpoint import Endpoint, Tokens
from historian.judges.usage import Usage
from historian.protocols.settings import Settings

DEFAULT_MODEL = "claude-haiku-5-5"
ANTHROPIC_URL = "https://api.anthropic.com"

# US dollars for a million tokens, in and out.
_PRICES = {"claude-haiku-5-5": (0.10, 0.50), "claude-haiku-4-5": (1.0, 5.0)}
_ASSUMED_PRICE = (5.0, 25.0)  # high, so that an unknown model stops early and not late


@dataclass(frozen=True)
class Provider:
    settings: Settings
    env: Mapping[str, str] = field(repr=False)

    @property
    def _is_anthropic(self) -> bool:
        return self.settings.judge == "anthropic"

    @property
    def cloud(self) -> Cloud | None:
        """A key or an endpoint that was given to Historian itself comes before the coding agent's cloud."""
        has_own = self.env.get("HISTORIAN_API_KEY") or (self.settings.base_url and self._anthropic_key)
        return cloud_in(self.env) if self._is_anthropic and not has_own else None

    @property
    def _anthropic_key(self) -> str:
        return self.env.get("ANTHROPIC_API_KEY") or self.env.get("ANTHROPIC_AUTH_TOKEN", "")

    @property
    def model(self) -> str:
        if cloud := self.cloud:
            pinned = self.env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL")
            return self.settings.model or pinned or cloud.model(DEFAULT_MODEL)
        return self.settings.model or (DEFAULT_MODEL if self._is_anthropic else "default")

    @property
    def base_url(self) -> str:
        usual = self.cloud.base_url if self.cloud else self.env.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL
        return self.settings.base_url or (
            usual if self._is_anthropic else self.env.get("OPENAI_BASE_URL", "")
        )

    @property
    def host(self) -> str:
        """Empty if the endpoint is no HTTP URL."""
        try:
            url = urlsplit(self.base_url)
            is_sound = url.scheme in ("http", "https") and url.port != 0 and self.base_url.isprintable()
        except ValueError:
            return ""
        return (url.hostname or "") if is_sound else ""

    @property
    def _may_be_small(self) -> bool:
        """A guess that sets only a request's size and time: a paid proxy can listen on loopback too."""
        return not self._is_anthropic and self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def may_cut_prompts(self) -> bool:
        """The models' own makers and the clouds refuse a prompt that is too long."""
        return not self.cloud and self.host not in ("api.anthropic.com", "api.openai.com")

    @property
    def key(self) -> str:
        if self._is_anthropic:
            usual = self.cloud.token if self.cloud else self._anthropic_key
        else:
            is_its_own = self.host == "api.openai.com" or self.base_url == self.env.get("OPENAI_BASE_URL")
            usual = self.env.get("OPENAI_API_KEY", "") if is_its_own else ""
        return (self.env.get("HISTORIAN_API_KEY") or usual).strip()

    @property
    def part_size(self) -> int:
        """Characters of a turn in one request."""
        return 12_000 if self._may_be_small else 48_000

    @property
    def seconds(self) -> float:
        return 120 if self._may_be_small else 30

    @property
    def _listed_price(self) -> tuple[float, float] | None:
        return next((price for name, price in _PRICES.items() if name in self.model), None)

    @property
    def price_advice(self) -> str:
        """Empty if the price is known."""
        if self._listed_price or None not in (self.settings.input_price, self.settings.output_price):
            return ""
        return (
            "The model's price is not known, so a high one is assumed. Give the real one, or 0 if there is "
            "none, with `historian config input-price` and `output-price`."
        )

    @property
    def price(self) -> tuple[float, float]:
        usual = self._listed_price or _ASSUMED_PRICE
        given_in, given_out = self.settings.input_price, self.settings.output_price
        return usual[0] if given_in is None else given_in, usual[1] if given_out is None else given_out

    def bill(self, tokens: Tokens) -> Usage:
        price_in, price_out = self.price
        weighted = tokens.input + 1.25 * tokens.cache_written + 0.1 * tokens.cache_read
        cost = (weighted * price_in + tokens.output * price_out) / 1e6
        return Usage(1, tokens.input + tokens.cache_written + tokens.cache_read, tokens.output, cost)

    def problem(self) -> str:
        """Why no call can be made; empty if one can."""
        if self.cloud and (problem := self.cloud.problem()):
            return problem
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

    def connect(self) -> Endpoint:
        """Imports the provider's SDK, which takes seconds."""
        if self._is_anthropic:
            from historian.judges.anthropic_endpoint import AnthropicEndpoint

            is_token = not (self.env.get("HISTORIAN_API_KEY") or self.env.get("ANTHROPIC_API_KEY"))
            return AnthropicEndpoint(self.model, self.base_url, self.key, self.seconds, self.cloud, is_token)
        from historian.judges.openai_endpoint import OpenAIEndpoint

        return OpenAIEndpoint(self.model, self.base_url, self.key, self.seconds)
