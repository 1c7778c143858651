"""Puts the decision section into a commit message, around what git and the author have put there."""

import re
from collections.abc import Collection, Sequence

from historian.protocols.commit_section import (
    HEADING,
    MORE,
    TRAILER,
    SectionItem,
    find_items,
    read_item,
    render_item,
    render_more,
    render_trailer,
)
from historian.protocols.entry import Entry

_TRAILER_LINE = re.compile(r"(?:[A-Za-z][\w-]*|BREAKING CHANGE)(?:: | #)|\(cherry picked from")
_AUTOMATIC = re.compile(rf"(?:Signed-off-by|Change-Id|{TRAILER}): ")
_SECTION = re.compile(rf"^{HEADING}(?:\n(?:[-*] | +\S).*)+", re.M)


def split_comments(message: str, comment: str) -> tuple[str, str]:
    """The author's part, and the comments and diff that git put after it.

    With no editor `comment` is empty, and a line such as `#12 Fix it` is the author's.
    """
    start = re.escape(comment) or r"#(?=\s|$)"
    scissors = re.search(rf"^{start} -{{24}} >8 -{{24}}$", message, re.M)
    lines = message[: scissors.start() if scissors else None].split("\n")
    while lines and (not lines[-1].strip() or re.match(start, lines[-1])):
        lines.pop()
    text = "\n".join(lines)
    return text, message[len(text) :].lstrip("\n")


def says_nothing(message: str, comment: str) -> bool:
    """Whether only the section, comments and trailers that tools add are left."""
    lines = _SECTION.sub("", split_comments(message, comment)[0]).split("\n")
    return all(not x.strip() or _AUTOMATIC.match(x) or (comment and x.startswith(comment)) for x in lines)


def add_section(
    message: str, entries: Sequence[Entry], new: Collection[str], comment: str, more: int = 0
) -> str:
    """List the entries, and count `more`. An item keeps its wording unless its key is in `new`."""
    text, tail = split_comments(message, comment)
    text, trailers = _split_trailers(MORE.sub("", text))
    for entry in entries:
        text = _with_item(text, entry, replace=entry.key in new)
    if more:
        text = _appended(text, render_more(more))
    trailers += [line for line in dict.fromkeys(map(render_trailer, entries)) if line not in trailers]
    return _joined(text, trailers, tail)


def remove_items(message: str, entries: Sequence[Entry]) -> str:
    """Take these entries' items and trailers out, and the heading if nothing is left under it."""
    if not entries:
        return message
    for match in reversed(find_items(message)):
        if any(_describes(read_item(match), entry) for entry in entries):
            message = message[: match.start()] + message[match.end() + 1 :]
    trailers = set(map(render_trailer, entries))
    message = "\n".join(line for line in message.split("\n") if line.strip() not in trailers)
    return re.sub(rf"^[ \t]*{HEADING}(?:\n[ \t]*\n|\n?\Z)", "", message, flags=re.M)


def subject_first(message: str, comment: str) -> str:
    """Move the section down if the author wrote below it instead of above."""
    if not (section := _SECTION.match(message.lstrip())):
        return message
    text, tail = split_comments(message.lstrip()[section.end() :], comment)
    lines = [line for line in text.split("\n") if not (comment and line.startswith(comment))]
    text, trailers = _split_trailers("\n".join(x for x in lines if not _AUTOMATIC.match(x)).strip())
    return _joined(f"{text}\n\n{section[0]}", [*trailers, *filter(_AUTOMATIC.match, lines)], tail)


def _joined(text: str, trailers: list[str], tail: str) -> str:
    return "\n\n".join(filter(None, [text, "\n".join(trailers)])) + (f"\n\n{tail}" if tail else "\n")


def _split_trailers(text: str) -> tuple[str, list[str]]:
    before, gap, last = text.rpartition("\n\n")
    lines = last.split("\n")
    closes = _TRAILER_LINE.match(last) and all(_TRAILER_LINE.match(x) or x[:1].isspace() for x in lines)
    signed = any(line.startswith("Signed-off-by: ") for line in lines)
    return (before.rstrip("\n"), lines) if gap and (closes or signed) else (text, [])


def _with_item(text: str, entry: Entry, replace: bool) -> str:
    for match in find_items(text):
        if _describes(read_item(match), entry):
            fresh = "\n".join(match["indent"] + line for line in render_item(entry).split("\n"))
            return text[: match.start()] + fresh + text[match.end() :] if replace else text
    return _appended(text, render_item(entry))


def _appended(text: str, item: str) -> str:
    if last := next((match for match in reversed(find_items(text)) if not match["indent"]), None):
        return f"{text[: last.end()]}\n{item}{text[last.end() :]}"
    return f"{text}\n\n{HEADING}\n{item}"


def _describes(item: SectionItem, entry: Entry) -> bool:
    return item.key == entry.key or (not item.key and item.id == entry.id)
