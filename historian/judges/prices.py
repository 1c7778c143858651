"""What a model's tokens cost, in US dollars for a million, in and out."""

from historian.judges.endpoint import Tokens
from historian.judges.usage import Usage

Price = tuple[float, float]

DEFAULT_MODEL = "claude-haiku-5-5"
CODEX_MODEL = "gpt-6-luna"
ASSUMED: Price = (5.0, 25.0)  # high, so that a model of unknown price cannot overspend the budget
DEFAULT: Price = (0.10, 0.50)
_LISTED = {DEFAULT_MODEL: DEFAULT, "claude-haiku-4-5": (1.0, 5.0), CODEX_MODEL: (0.10, 0.50)}


def listed(model: str) -> Price | None:
    return next((price for name, price in _LISTED.items() if name in model), None)


def bill(tokens: Tokens, price: Price) -> Usage:
    weighted = tokens.input + 1.25 * tokens.cache_written + 0.1 * tokens.cache_read
    return Usage(1, tokens.prompt, tokens.output, (weighted * price[0] + tokens.output * price[1]) / 1e6)
