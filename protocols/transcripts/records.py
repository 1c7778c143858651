"""Reads lines and JSON that another program wrote, and may have left half-written."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

Json = dict[str, Any]

# Parsing takes several times a line's size in memory. Only pasted media makes a line this long.
MAX_LINE = 8 * 2**20
CUT = "\n[…]\n"  # in place of the middle of a long text


@dataclass
class Skipped:
    """How many lines of a transcript could not be used."""

    unreadable: int = 0  # cut off, not a record, or longer than MAX_LINE
    unknown: int = 0  # a type of record that this release does not know


def read_lines(file: IO[bytes], skipped: Skipped) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, from 1. One that is too long is skipped, and never held in memory."""
    number = 0
    while line := file.readline(MAX_LINE):
        number += 1
        if len(line) < MAX_LINE or line.endswith(b"\n"):
            yield number, line.decode("utf-8-sig", errors="replace").rstrip("\r\n")
            continue
        skipped.unreadable += 1
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE)


def read_records(file: IO[bytes], skipped: Skipped) -> Iterator[tuple[int, Json]]:
    for number, line in read_lines(file, skipped):
        if record := parse_record(line):
            yield number, record
        elif line.strip():
            skipped.unreadable += 1


def parse_record(line: object) -> Json:
    """The JSON object that `line` holds; empty if it holds anything else."""
    if isinstance(line, bytes):
        line = line.decode("utf-8-sig", errors="replace")
    try:
        return as_dict(json.loads(as_str(line)))
    except (ValueError, RecursionError):
        return {}


def as_dict(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_str(value: object) -> str:
    return value if isinstance(value, str) else ""


def dicts(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def first_str(record: Json, keys: Iterable[str]) -> str:
    return next(filter(None, (as_str(record.get(key)) for key in keys)), "")


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    return as_str(content) or "\n".join(filter(None, (as_str(block.get("text")) for block in dicts(content))))


def clip(text: str, limit: int) -> str:
    """Valid Unicode of about `limit` characters at most. The middle is cut, since conclusions come last."""
    if len(text) > limit:
        head, tail = text[: limit // 2], text[-(limit // 2) :]
        text = f"{_drop_cut_start(head[::-1])[::-1]}{CUT}{_drop_cut_start(tail)}"
    return text if text.isascii() else text.encode(errors="replace").decode()


def _drop_cut_start(text: str) -> str:
    """Drops the first line or word, which was cut. Redaction would not recognise part of a secret."""
    for gap in "\n ":
        if (position := text.find(gap, 0, len(text) // 3)) >= 0:
            return text[position + 1 :]
    return text


def as_time(value: object) -> datetime | None:
    """An ISO date, or milliseconds since 1970."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000, UTC)
        return datetime.fromisoformat(as_str(value)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


class Excerpt:
    """Lines gathered into one text. Past a limit the middle is dropped, so memory stays bounded."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines: list[str] = []
        self._size = 0

    def add(self, line: str) -> None:
        self._lines.append(line)
        self._size += len(line) + 1
        if self._size > 4 * self._limit:
            self._lines, self._size = [self.text()], self._limit

    def text(self) -> str:
        return clip("\n".join(self._lines).strip(), self._limit)
