"""The `Decisions:` section of a commit message. It is all that survives some squashes."""

import re
import textwrap
from collections.abc import Iterable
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
_SKIP_CI = re.compile(r"\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]", re.I)
_CLOSES_ISSUE = re.compile(
    r"\b(clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)):? (?=\S*#\d)", re.I
)
_BEFORE_KEYWORD = re.compile(r" (?=\S+:|BREAKING)")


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
    title = shorten(_inert(entry.title), max(WIDTH - len(start) - len(end), 20))
    return "\n".join([f"{start}{title}{end}", *_wrapped(_inert(_reason(entry)))])


def parse_section(message: str) -> list[SectionItem]:
    """The items of every section in `message`. Of two for one entry, the later is kept."""
    items = (read_item(match) for match in find_items(message.replace("\r\n", "\n")))
    return list({item.key or item.id: item for item in items}.values())


def find_items(message: str) -> list[re.Match[str]]:
    heading = re.search(rf"^[ \t]*{HEADING}[ \t]*$", message, re.M)
    return list(_ITEM.finditer(message, heading.end())) if heading else []


def read_item(match: re.Match[str]) -> SectionItem:
    title, reason = clean_line(match["title"]), clean_line(match["reason"])
    title, key = keyed.groups() if (keyed := _KEYED.fullmatch(title)) else (title, "")
    reason = reason.removeprefix("Why: ") if not reason.startswith(("Waiting on: ", NO_REASON)) else ""
    return SectionItem(match["id"], key, cast(Status, match["status"]), title or match["id"], reason)


def _reason(entry: Entry) -> str:
    if entry.reason:
        return f"Why: {entry.reason}"
    if entry.status == "EXPLORING":
        return f"Waiting on: {entry.waiting_on}" if entry.waiting_on else ""
    return "" if entry.origin == "file" else NO_REASON


def _inert(text: str) -> str:
    """Words that a host would take as an order to skip its checks or close an issue."""
    return _CLOSES_ISSUE.sub(r"\1 issue ", _SKIP_CI.sub(r"(\1)", shorten(text, WIDTH * _REASON_LINES * 2)))


def _wrapped(text: str) -> list[str]:
    """No line after the first starts like a trailer or a linter's keyword."""
    glued = _BEFORE_KEYWORD.sub("\0", text)
    lines = textwrap.wrap(glued, WIDTH - 3, break_on_hyphens=False, max_lines=_REASON_LINES, placeholder="…")
    lines[1:] = [f"…{line}" if re.match(r"\0|[\w-]+:|BREAKING", line) else line for line in lines[1:]]
    return ["  " + line.replace("\0", " ") for line in lines]
