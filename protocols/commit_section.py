"""Writes and reads the `Decisions:` section of a commit message, leaving the rest of the message as it is.

After some squash merges the section is the only copy of an entry.
"""

import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, cast

from historian.protocols.entry import ID_PATTERN, NO_REASON, STATUSES, Entry, Status
from historian.protocols.model import clean_line, shorten

HEADING = "Decisions:"
TRAILER = "Decision"
WIDTH = 100  # what Conventional Commits linters allow
MAX_ITEMS = 20
_REASON_LINES = 3

# Any indent is accepted, because `git merge --squash` indents the messages that it gathers.
_ITEM = re.compile(
    rf"^(?P<indent>[ \t]*)[-*] (?P<id>{ID_PATTERN}) (?P<status>{'|'.join(STATUSES)}): (?P<title>.*)"
    r"(?P<reason>(?:\n(?P=indent)  +\S.*)*)",
    re.M,
)
MORE = re.compile(r"\n- and [\d,]+ more in this commit's files$", re.M)
_KEYED = re.compile(r"(.*) \[([0-9a-f]{12})\]")
COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_ABOUT = re.compile(r"\n[ \t]+About commit [0-9a-f]{7,12}\.$")
_SKIP_CI = re.compile(r"\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]", re.I)
_CLOSES_ISSUE = re.compile(
    r"\b(clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)):? (?=\S*#\d)", re.I
)
_BEFORE_KEYWORD = re.compile(r" (?=\S+:|BREAKING)")

_TRAILER_LINE = re.compile(r"(?:[A-Za-z][\w-]*|BREAKING CHANGE)(?:: | #)|\(cherry picked from")
_AUTOMATIC = re.compile(rf"(?:Signed-off-by|Change-Id|{TRAILER}): ")
_SECTION = re.compile(rf"^{HEADING}(?:\n(?:[-*] | +\S).*)+", re.M)


class SectionItem(NamedTuple):
    id: str
    key: str  # empty if a person took it out
    status: Status
    title: str
    reason: str


def render_section(entries: Iterable[Entry]) -> str:
    """The heading, an item for each of the first entries, and their trailers; empty for no entries."""
    everything = list(entries)
    if not (listed := everything[:MAX_ITEMS]):
        return ""
    more = [render_more(len(everything) - MAX_ITEMS)] if everything[MAX_ITEMS:] else []
    trailers = dict.fromkeys(map(render_trailer, listed))
    return "\n".join([HEADING, *map(render_item, listed), *more, "", *trailers])


def render_more(count: int) -> str:
    return f"- and {count:,} more in this commit's files"


def render_trailer(entry: Entry) -> str:
    return f"{TRAILER}: {entry.id}"


def render_item(entry: Entry) -> str:
    start, end = f"- {entry.id} {entry.status}: ", f" [{entry.key}]"
    title = shorten(_without_host_commands(entry.title), max(WIDTH - len(start) - len(end), 20))
    about = [f"  About commit {entry.describes[:12]}."] if COMMIT_ID.fullmatch(entry.describes) else []
    return "\n".join([f"{start}{title}{end}", *_wrapped(_without_host_commands(_reason(entry))), *about])


def parse_section(message: str) -> list[SectionItem]:
    """The items of every section in `message`. Of two for one entry, the later is kept."""
    items = (read_item(match) for match in find_items(message.replace("\r\n", "\n")))
    return list({item.key or item.id: item for item in items}.values())


def find_items(message: str) -> list[re.Match[str]]:
    heading = re.search(rf"^[ \t]*{HEADING}[ \t]*$", message, re.M)
    return list(_ITEM.finditer(message, heading.end())) if heading else []


def read_item(match: re.Match[str]) -> SectionItem:
    title, reason = clean_line(match["title"]), clean_line(_ABOUT.sub("", match["reason"]))
    title, key = keyed.groups() if (keyed := _KEYED.fullmatch(title)) else (title, "")
    reason = reason.removeprefix("Why: ") if not reason.startswith(("Waiting on: ", NO_REASON)) else ""
    return SectionItem(match["id"], key, cast(Status, match["status"]), title or match["id"], reason)


def _reason(entry: Entry) -> str:
    if entry.reason:
        return f"Why: {entry.reason}"
    if entry.status == "EXPLORING":
        return f"Waiting on: {entry.waiting_on}" if entry.waiting_on else ""
    return "" if entry.origin == "file" else NO_REASON


def _without_host_commands(text: str) -> str:
    """Rewords "[skip ci]" and "fixes #1", which a host such as GitHub would act on."""
    return _CLOSES_ISSUE.sub(r"\1 issue ", _SKIP_CI.sub(r"(\1)", shorten(text, WIDTH * _REASON_LINES * 2)))


def _wrapped(text: str) -> list[str]:
    """No line after the first starts like a trailer or a linter's keyword."""
    glued = _BEFORE_KEYWORD.sub("\0", text)
    lines = textwrap.wrap(glued, WIDTH - 3, break_on_hyphens=False, max_lines=_REASON_LINES, placeholder="…")
    lines[1:] = [f"…{line}" if re.match(r"\0|[\w-]+:|BREAKING", line) else line for line in lines[1:]]
    return ["  " + line.replace("\0", " ") for line in lines]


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
    """List the entries, then how many `more` there are. An item is rewritten only if its key is in `new`."""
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
