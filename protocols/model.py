"""The base class of every model, and the functions that decode, clean and shorten users' text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from historian.protocols.errors import HistorianError

# Control characters drive terminals, and direction overrides make text read as something else.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_READABLE_ENCODINGS = ("utf-8", "utf-16", "utf-32", "cp1252")


class Model(BaseModel):
    # Validators are built on first use, so a command pays only for the models it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)


def decode_file(data: bytes) -> str | None:
    """The text of a user's file. None unless it is in Unicode or Windows-1252."""
    encoding = encoding_of(data)
    with suppress(UnicodeDecodeError):
        return data.decode(encoding) if encoding.startswith(_READABLE_ENCODINGS) else None
    return None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def encoding_of(data: bytes) -> str:
    """The name of a Python codec."""
    import chardet  # late, for start-up time

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # English with a few accents is often mistaken for one of these.
        exclude_encodings=["cp1250", "cp1254", "cp1257", "cp1258"],
        no_match_encoding=None,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # chardet takes text with a few colour codes for binary


def clean_text(text: str) -> str:
    lines = _UNPRINTABLE.sub("", text).splitlines()
    return "\n".join(line.rstrip() for line in lines).strip()


def clean_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub("", text).split())


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words where there are any."""
    line = clean_line(text)
    if len(line) <= limit:
        return line
    head = line[: limit - 1]
    return (head.rpartition(" ")[0] or head).rstrip(",;:") + "…"


@contextmanager
def explaining(opening: str = "") -> Iterator[None]:
    """Turns a model's refusal of some input into an error for the user."""
    try:
        yield
    except ValidationError as error:
        raise HistorianError(opening + explain(error)) from None


def explain(error: ValidationError) -> str:
    """What is wrong, without echoing the input, which may hold a secret."""
    problems = (
        ": ".join(filter(None, [".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")]))
        for each in error.errors()[:3]
    )
    return "; ".join(problems)


Text = Annotated[str, AfterValidator(clean_text)]
Line = Annotated[str, AfterValidator(clean_line)]
