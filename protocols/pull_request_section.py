"""The Markdown section of a pull request's description.

Entries' text is escaped so that it forms no markup, mentions nobody, closes no issue,
and holds nothing that a shell would act on between quotes.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from historian.protocols.entry import NO_REASON, Entry
from historian.protocols.model import shorten

START, END = "<!-- historian:decisions v1 -->", "<!-- /historian:decisions -->"
HEADING = "## Decisions"
MAX_SECTION = 30_000  # GitHub takes 65,536 characters for the whole description
_MAX_FIELD = 400
_MAX_DETAILS = 8
_GROUPS = ("Decided", "Dead ends", "Turned down", "No longer in force", "Still open")

_MARKED = re.compile(
    rf"^<!-- historian:decisions v\d+ -->(?:(?!^<!-- historian:decisions ).)*?^{END}", re.M | re.S
)
_ENTITIES = {
    "&": "&amp;",
    "<": "&lt;",
    '"': "&quot;",
    "'": "&#39;",
    "$": "&#36;",
    "`": "&#96;",
    "\\": "&#92;",
}
_SPECIAL = re.compile(r"""[&<"'$`\\*~\[\]]|(?<![^\W_])_|_(?![^\W_])""")
# A host finds these in the rendered text, so a backslash would not stop them.
_REFERENCE = re.compile(r"(?<!&)#(?=\d)|@(?=\w)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", re.I)
_ZERO_WIDTH_SPACE = "&#8203;"


def render(entries: Sequence[Entry], reverted: Collection[str] = (), limit: int = MAX_SECTION) -> str:
    """`entries` are current revisions; `reverted` are the keys of those whose commit was reverted."""
    if not entries:
        return ""
    groups: dict[str, list[str]] = {name: [] for name in _GROUPS}
    room, left_out = limit - 300, 0
    for entry in entries:
        group, item = _group(entry, entry.key in reverted), _item(entry, entry.key in reverted)
        questions = [f"- {_name(entry)}: {_text(each)}" for each in entry.open_questions[:_MAX_DETAILS]]
        questions = questions if group in ("Decided", "Still open") else []
        if (size := sum(len(each) + 1 for each in (item, *questions))) > room:
            left_out += 1
            continue
        room -= size
        groups[group].append(item)
        groups["Still open"] += questions
    blocks = [f"### {name}\n\n" + "\n".join(items) for name, items in groups.items() if items]
    more = [f"{left_out} more did not fit; the commit messages list them."] if left_out else []
    return "\n\n".join([f"{START}\n{HEADING}", *blocks, *more, END])


def put_into(description: str, section: str) -> str:
    """Replace, add or remove the section. All else stays as it is."""
    if found := _MARKED.search(description):
        return description[: found.start()] + section + description[found.end() :]
    if not section:
        return description
    return f"{description.rstrip()}\n\n{section}\n".lstrip("\n")


def _group(entry: Entry, reverted: bool) -> str:
    if entry.status == "BACKTRACKED":
        return "Dead ends"
    if entry.status == "REJECTED":
        return "Turned down"
    if entry.retired or entry.replaced_by or (reverted and entry.status == "ACTIVE"):
        return "No longer in force"
    return "Decided" if entry.status == "ACTIVE" else "Still open"


def _item(entry: Entry, reverted: bool) -> str:
    head = f"- {_name(entry)}: {_text(entry.title)}{'' if entry.confirmed else ' (unreviewed)'}"
    return "\n  - ".join([head, *_details(entry, reverted)])


def _details(entry: Entry, reverted: bool) -> Iterator[str]:
    if entry.status == "EXPLORING":
        if entry.options:
            yield "Options: " + "; ".join(_text(option.name) for option in entry.options[:_MAX_DETAILS])
        if entry.waiting_on:
            yield f"Waiting on: {_text(entry.waiting_on)}"
    else:
        label = "What went wrong" if entry.status == "BACKTRACKED" else "Why"
        yield f"{label}: {_text(entry.reason)}" if entry.reason else NO_REASON
    if entry.status == "ACTIVE":
        for lost in entry.alternatives[:_MAX_DETAILS]:
            yield f"Instead of {_text(lost.name)}" + (f": {_text(lost.reason)}" if lost.reason else "")
    if entry.replaced_by or entry.revised_approach:
        parts = (entry.replaced_by.id if entry.replaced_by else "", entry.revised_approach)
        yield "Replaced by: " + ", ".join(map(_text, filter(None, parts)))
    if reverted:
        yield "Its commit was reverted."


def _name(entry: Entry) -> str:
    return f"**{_text(entry.id)}**"


def _text(text: str) -> str:
    line = re.sub(r"(?<=\w)'(?=\w)", "’", shorten(text, _MAX_FIELD))
    escaped = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), line)
    return _REFERENCE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", escaped)
