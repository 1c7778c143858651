"""Takes secrets and invisible characters out of text.

The result is never longer than the input, so limits on length still hold, and redacting it changes nothing.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel

from historian.protocols.text.secret_context import has_context_cue, lowered, secrets_by_context
from historian.protocols.text.secret_logins import has_login_cue, passwords_in_logins
from historian.protocols.text.secret_shapes import has_secret_shape, library_rules, secrets_by_shape

MARK = "[REDACTED]"
_MAX_CACHED = 5_000  # characters
_MAX_PASSES = 8
_COLOUR = re.compile(r"\x1b(?:\[[0-9;]{0,20}[mK])?")
_ENTRY_ID = re.compile(r"(?:global:)?[A-Z0-9-]+-\d+")
M = TypeVar("M", bound=BaseModel)
# Unicode's Default_Ignorable_Code_Point, annotation marks, and controls other than white space and escape.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_NOT_LATIN = "[\u0590-\u1dff\u2190-\U0010ffff]"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"  # Thai, Lao, Myanmar, Khmer
_FLAG_TAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# Invisible characters that some scripts and emoji need, each with the character before and after it.
# It is slow to compile and seldom used, so that is left to the first use.
_NEEDED = "(?s)" + "|".join(
    [
        f"{_NOT_LATIN}[\u200c-\u200f\u061c].|.[\u200c-\u200f\u061c]{_NOT_LATIN}",  # joiner, direction
        "[^\x00-\xa8][\ufe00-\ufe0f].|[0-9#*]\ufe0f\u20e3",  # the form of a symbol; a keycap
        f"{_NOT_LATIN}\ufe0f\u200d{_NOT_LATIN}",  # emoji joined into one
        f"\U0001f3f4(?:{_FLAG_TAGS}).",  # the flags of England, Scotland and Wales
        "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff][\U000e0100-\U000e01ef].",  # a kanji's form
        "[\u1820-\u18aa][\u180b-\u180f].",  # a Mongolian letter's form
        f"{_UNSPACED}\u200b{_UNSPACED}",  # a break between words
    ]
)


def redact(text: str) -> str:
    if len(text) < 16 and text.isascii() and text.isalnum():  # most of an entry's fields
        return text
    return _redact(text) if len(text) > _MAX_CACHED else _cached(text)


def redact_model(model: M, rewrite: Callable[[str], str] = redact) -> M:
    """The model with every string redacted, however deeply it is nested."""
    changes = {
        name: new
        for name, old in vars(model).items()
        if old and (new := _redact_value(old, rewrite)) is not old and new != old
    }
    if not changes:
        return model
    # The model must stay valid, so an entry's id is kept and a required field is never left empty.
    if "id" in changes and _ENTRY_ID.fullmatch(vars(model)["id"]):
        del changes["id"]
    emptied = [name for name, new in changes.items() if isinstance(new, str) and not new.strip()]
    changes |= {name: "*" for name in emptied if type(model).model_fields[name].default != ""}
    return model.model_copy(update=changes)


def is_plain(text: str) -> bool:
    """A quick check. True only if `redact` would change neither this text nor any piece of it."""
    lower = lowered(text)
    has_cue = "\x1b" in text or has_context_cue(lower) or has_login_cue(lower)
    return not (has_cue or has_invisible(text) or has_secret_shape(text))


def warm() -> None:
    """Load the rule set now. Otherwise the first text with a random-looking word waits for it."""
    library_rules()


@lru_cache(maxsize=512)  # every turn carries the session's latest edits again
def _cached(text: str) -> str:
    return _redact(text)


def _redact(text: str) -> str:
    # Taking one secret out can bring the next within reach of its name.
    for _ in range(_MAX_PASSES):
        before, text = text, _redact_once(text)
        if text == before:
            break
    return text


def _redact_once(text: str) -> str:
    text = _without_secrets(without_invisible(text))
    if "\x1b" not in text:
        return text
    # Colour codes can separate a secret from its name, as in grep's output. Only then are they dropped.
    plain = _COLOUR.sub("", text)
    return text if (redacted := _without_secrets(plain)) == plain else redacted


def _without_secrets(text: str) -> str:
    lower, found = lowered(text), list(secrets_by_shape(text))
    if has_context_cue(lower):
        found += secrets_by_context(text, lower)
    if has_login_cue(lower):
        found += passwords_in_logins(text, lower)
    if not found:
        return text
    spans: list[list[int]] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += text[done:start], MARK if end - start >= len(MARK) else "***"[: end - start]
        done = end
    return "".join(pieces) + text[done:]


def _redact_value(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return rewrite(value)
    if isinstance(value, tuple | list):
        return type(value)(_redact_item(item, rewrite) for item in value)
    if isinstance(value, dict):
        return {key: _redact_value(item, rewrite) for key, item in value.items()}
    return redact_model(value, rewrite) if isinstance(value, BaseModel) else value


def _redact_item(item: Any, rewrite: Callable[[str], str]) -> Any:
    """In a pair of a name and a value, such as ("password", …), the name gives the value away."""
    item = _redact_value(item, rewrite)
    if type(item) is tuple and list(map(type, item)) == [str, str]:
        label = f"{item[0].replace(' ', '_')}: "
        line = redact(label + item[1])
        return item[0], line.removeprefix(label) if line.startswith(label) else item[1]
    return item


def has_invisible(text: str) -> bool:
    is_plain = text.isascii() and text.replace("\n", "").isprintable()  # much quicker than the search
    return not is_plain and _INVISIBLE.search(text) is not None


def without_invisible(text: str) -> str:
    def kept(run: re.Match[str]) -> str:
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        return run[0] if before and re.fullmatch(_NEEDED, before + run[0] + (after or " ")) else ""

    return _INVISIBLE.sub(kept, text) if has_invisible(text) else text
