"""Notices a prompt that the server cut to fit its context. Ollama shows that only in its count of tokens."""

import re

# Added to a prompt, it raises the count by more than a context's margin, unless the prompt is cut again.
PADDING = "\n\n(End of the request. Nothing follows but this line, which holds no facts.)"

_FEWEST_BELIEVED = 1023  # a lower count is more likely a proxy's placeholder, or leaves out what was cached
_CONTEXT_STEP = 512
# Tokenisers end a token at the end of a word, and seldom put a mark or a long number's digits into one.
_TOKEN = re.compile(r"[^\W\d]{1,12}|\d{1,3}|(?<!\S)[^\w\s]+(?!\S)")


def is_too_few(counted: int, prompt: str) -> bool:
    """Whether no tokeniser would make so few tokens of the whole prompt."""
    return _FEWEST_BELIEVED <= counted < len(_TOKEN.findall(prompt))


def may_be_a_context(counted: int) -> bool:
    """Ollama leaves the context's size, one token less, or half of it and a few more."""
    return counted >= _CONTEXT_STEP - 1 and (counted + 1) % _CONTEXT_STEP <= 4
