"""Writes DECISIONS.md. `log_parser` reads it, and docs/log-format.md describes it."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC

from historian.protocols.entry import ID_PATTERN, NO_REASON, Entry, Link, Note, Option, Promotion
from historian.protocols.notes import PRICE

FORMAT = 2
READABLE_FORMATS = ("1", "2")  # format 1 had no comment around the fields that only programs need
BOUNDARY = "=" * 80
RECORD_HEADING = "Record"
CHECK_LABEL = " | check: "
COMMENT_START, COMMENT_END = "<!-- for Historian", "-->"
# A header whose `[DECISION]` was mistyped or left out.
MISTYPED_HEADER = (
    rf"(?i:[^\w\n|\\]{{0,6}}(?:[a-z]{{3,12}}[^\w\n|]{{1,4}})?{ID_PATTERN} *\| *[a-z]+ *\| *\d{{4}}-\d"
    r"|[ \t#*]*\[ ?decision ?\])"
)

# A line of users' text that begins like this would be read as structure, by us or by git.
STRUCTURE = re.compile(
    r"\s*(?:\\|={4}|\[DECISION\]|#{1,6}(?:\s|$)|~~|---|\*\*Option|<!--|<{7}|>{7}|\|{7}"
    rf"|(?:Pros|Cons|Why|Question|Waiting on):|{re.escape(NO_REASON)})|{MISTYPED_HEADER}"
)
SECTIONS = (
    "Context",
    "Decided",
    "Original Approach",
    "What Went Wrong",
    "Revised Approach",
    "Lessons Learned",
    "Options Under Consideration",
    "Current Thinking",
    "Alternatives Explored",
    "Open Questions",
    RECORD_HEADING,
)

Fields = Sequence[tuple[str, str | tuple[str, ...]]]  # one line of the record block


def render_log(entries: Iterable[Entry], preamble: str = "", file_layout: Iterable[str] | None = None) -> str:
    """`file_layout` is None unless the project uses that layout. Then it is each area's highest id."""
    listed = list(entries)
    if listed and file_layout is not None:
        ids = " ".join(sorted(set(file_layout) - {entry.id for entry in listed}))
        extra = (*listed[-1].extra, ("layout", "file"), ("highest ids", ids))
        listed[-1] = listed[-1].model_copy(update={"extra": extra})
    body = "\n\n".join(map(render_entry, listed))
    closing = f"\n{BOUNDARY}\n" if body else ""
    return (f"{preamble}\n\n" if preamble and body else preamble and f"{preamble}\n") + body + closing


def render_entry(entry: Entry) -> str:
    """What only programs need goes in a comment, which rendered Markdown does not show."""
    hidden = _lines(_hidden_fields(entry)).replace(">", "\\>")  # so that no value ends the comment
    text = f"{render_visible(entry)}\n\n{COMMENT_START}\n{hidden}"
    return f"{text}{CHECK_LABEL}{checksum(text)} {COMMENT_END}\n"


def render_visible(entry: Entry) -> str:
    header = f"[DECISION] {entry.id} | {entry.status} | {entry.timestamp}"
    blocks = [f"{BOUNDARY}\n{header}\n{escape(entry.title)}\n{BOUNDARY}"]
    notes = list(map(_note, entry.notes))
    for heading, text in _sections(entry):
        if heading == "What Went Wrong" and notes and entry.notes[0].heading == PRICE:
            blocks.append(notes.pop(0))  # it belongs with the choice above it
        if text:
            blocks.append(f"### {heading}\n{text}")
    blocks += notes
    if entry.waiting_on:
        blocks.append(f"---\nWaiting on: {entry.waiting_on}\n---")
    blocks.append(f"### {RECORD_HEADING}\n{_lines(_shown_fields(entry))}")
    return "\n\n".join(blocks)


def checksum(text: str) -> str:
    """Tells an edited entry from an untouched one. It ignores white space, which formatters change."""
    return f"{zlib.crc32(b''.join(text.encode(errors='replace').split())):08x}"


def escape(text: str) -> str:
    return "\n".join(f"\\{line}" if STRUCTURE.match(line) else line for line in text.split("\n"))


def option_label(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def _sections(entry: Entry) -> Iterator[tuple[str, str]]:
    backtracked = entry.status == "BACKTRACKED"
    # A hand-written entry may give its reason anywhere, so it gets no placeholder.
    missing = "" if entry.origin == "file" else NO_REASON
    why = escape(entry.why) or (missing if entry.status in ("ACTIVE", "REJECTED") else "")
    yield "Context", _paragraphs(_labelled("Question", escape(entry.question)), escape(entry.context))
    yield (
        "Original Approach" if backtracked else "Decided",
        _paragraphs(escape(entry.decided), _labelled("Why", why)),
    )
    yield "What Went Wrong", escape(entry.went_wrong) or (missing if backtracked else "")
    yield "Revised Approach", escape(entry.revised_approach)
    yield "Lessons Learned", escape(entry.lessons)
    yield "Options Under Consideration", _spaced(_option(*each) for each in enumerate(entry.options))
    yield "Current Thinking", escape(entry.current_thinking)
    lost = (f"~~[REJECTED] {each.name}~~\n{escape(each.reason)}".rstrip() for each in entry.alternatives)
    yield "Alternatives Explored", _spaced(lost)
    yield "Open Questions", "\n".join(f"- {question}" for question in entry.open_questions)


def _note(note: Note) -> str:
    backslash = "\\" if note.heading in SECTIONS or note.heading.startswith("\\") else ""
    return f"### {backslash}{note.heading}\n{escape(note.text)}".rstrip()


def _option(position: int, option: Option) -> str:
    lines = [
        f"**Option {option_label(position)}: {option.name}**",
        escape(option.detail),
        _labelled("Pros", escape(option.pros)),
        _labelled("Cons", escape(option.cons)),
    ]
    return "\n".join(filter(None, lines))


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if text else ""


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _spaced(items: Iterable[str]) -> str:
    text = _paragraphs(*items)
    return f"\n{text}" if text else ""


def _shown_fields(entry: Entry) -> list[Fields]:
    return [
        [("type", entry.type or ""), ("tags", entry.tags), ("files", entry.files)],
        *([("constraint", constraint)] for constraint in entry.constraints),
        *([("asked as", question)] for question in entry.asked_as),
        [
            ("replaces", entry.replaces.id if entry.replaces else ""),
            ("replaced by", entry.replaced_by.id if entry.replaced_by else ""),
        ],
        _gate(entry.promotion),
        entry.extra,
        [
            ("review", "confirmed" if entry.confirmed else "unreviewed"),
            ("retired", "yes" if entry.retired else ""),
            ("by", entry.author),
        ],
    ]


def _hidden_fields(entry: Entry) -> list[Fields]:
    revised = entry.revised.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return [
        [
            ("origin", entry.origin),
            ("confidence", "" if entry.confidence is None else repr(entry.confidence)),
            ("session", entry.session),
            ("turn", entry.turn),
            ("source", entry.source),
            ("describes", entry.describes),
            ("despite", entry.despite),
            ("older entry", _link(entry.replaces)),
            ("newer entry", _link(entry.replaced_by)),
        ],
        [
            ("key", entry.key),
            ("revision", entry.revision),
            ("parent", entry.parent),
            ("revised", revised),
            ("format", str(FORMAT)),
        ],
    ]


def _lines(groups: list[Fields]) -> str:
    listed = ([f"{name}: {_value(value)}" for name, value in group if value] for group in groups)
    return "\n".join("- " + " | ".join(pairs) for pairs in listed if pairs)


def _gate(promotion: Promotion | None) -> list[tuple[str, str]]:
    if not promotion:
        return []
    verdict = "promoted" if promotion.promoted else "skipped"
    return [("gate", verdict), ("gate by", promotion.by), ("gate reason", promotion.reason)]


def _value(value: str | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return re.sub(r"[\\|]", r"\\\g<0>", value)
    return ", ".join(re.sub(r"[\\|,]", r"\\\g<0>", item) for item in value)


def _link(link: Link | None) -> str:
    return f"{link.id} ({link.key})" if link else ""
