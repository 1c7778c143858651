"""Reads DECISIONS.md, as Historian writes it and as people edit it."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import ValidationError

from historian.protocols.entry import ID_PATTERN, NO_REASON, STATUSES, Entry
from historian.protocols.errors import FormatError
from historian.protocols.free_text import trimmed
from historian.protocols.log_format import (
    BOUNDARY,
    CHECK_LABEL,
    COMMENT_END,
    COMMENT_START,
    MISTYPED_HEADER,
    READABLE_FORMATS,
    RECORD_HEADING,
    SECTIONS,
    STRUCTURE,
    checksum,
)
from historian.protocols.model import clean_text, explain

_ENTRY_START = re.compile(r"^(?:={8,}[ \t]*\n\n?)?\[DECISION\]", re.M)
_DAMAGED_START = re.compile(
    rf"^(?!(?:=+[ \t]*\n\n?)?\[DECISION\])(?:(?:={{8,}}[ \t]*\n\n?)?{MISTYPED_HEADER}"
    rf"|={{8,}}[ \t]*\n(?:\W?(?i:decis)\S* *{ID_PATTERN}"
    rf"|.{{0,16}}{ID_PATTERN}\W+(?:{'|'.join(STATUSES)})\b)"
    r"(?![\d:,]* [a-z']+ [a-z]))",  # a sentence that opens with an id is a note
    re.M,
)
_HEADER = re.compile(r"(?:\[DECISION\]|[^|]*[\s\]])?\s*([^\s|]+)\s*\|\s*([^\s|]+)\s*\|\s*(\S.*)")
_CHAIN_LINE = re.compile(r"^[-*] key: \w+ \| revision: .*\n?", re.M)
# A formatter may have wrapped the record's last line before its checksum.
_RECORD_END = re.compile(
    r"^[-*] key: \w+ \| revision: (?:(?s:.{0,200}?)\|\s+check:\s+[0-9a-f]{8}[ \t]*|.*)"
    rf"(?:\s*{COMMENT_END}[ \t]*)?",
    re.M,
)
_COMMENT_MARK = re.compile(rf"^(?:{COMMENT_START}|([-*] key: .*?)?{COMMENT_END})$", re.M)
_CLOSING_LINE = re.compile(rf"\A\s*={{8,}}[ \t]*|^{BOUNDARY}[ \t]*$", re.M)
_FILE_LAYOUT = re.compile(r"^[-*] (?:.* \| )?layout: file(?: \| highest ids: (.*))?\r?$", re.M)
_SECTION_NAMES = {name.lower(): name for name in SECTIONS}
_BOUNDARY = re.compile(r"={8,}\s*")
_CONFLICT = re.compile(r"^<{7} ", re.M)
_CHECK = re.compile(rf"{re.escape(CHECK_LABEL)}([0-9a-f]{{8}})\s*(?:{COMMENT_END}\s*)?(?:={{8,}}\s*)?")
_FIELD = re.compile(r"\s*([a-z][a-z ]*): ((?:\\.|[^\\|])*)(?:\||$)")
_PLAIN_FIELDS = ("type", "source", "describes", "origin", "confidence", "session", "turn")
_VERDICTS = {"promoted": True, "skipped": False}
_CHAIN_FIELDS = ("key", "revision", "parent", "revised")
# A link shows only the other entry's id. The comment repeats it with the key.
_KEYED_LINKS = {"older entry": "replaces", "newer entry": "replaced_by"}


class Chunk(NamedTuple):
    """The text of one entry, and the line of the file where it starts."""

    text: str
    line: int

    @property
    def untouched(self) -> bool:
        """Whether it is still what Historian wrote."""
        cut = self.text.rfind(CHECK_LABEL)
        stated = _CHECK.fullmatch(self.text, cut) if cut >= 0 else None
        return stated is not None and stated[1] == checksum(self.text[:cut])


class Log(NamedTuple):
    preamble: str  # all its free text, which is written back above the entries
    entries: list[Entry]


def parse_log(text: str) -> Log:
    """Raises FormatError for anything that would otherwise be dropped or misread."""
    free, chunks = _parts(text)
    if conflict := _CONFLICT.search(text):
        raise FormatError("an unresolved merge conflict", text.count("\n", 0, conflict.start()) + 1)
    return Log("\n\n".join(filter(None, free)), [parse_entry(chunk) for chunk in chunks])


def split_log(text: str) -> tuple[str, list[Chunk]]:
    """The text before the first entry, and the entries without the notes below them. Cheap; never fails."""
    free, chunks = _parts(text)
    return free[0], chunks


def free_text_of(text: str) -> str:
    """All that is no part of an entry, in its order. It never fails."""
    return "\n\n".join(filter(None, _parts(text)[0]))


def _parts(text: str) -> tuple[list[str], list[Chunk]]:
    """The free text above the first entry and below each one, and the entries."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    starts = [match.start() for match in _ENTRY_START.finditer(text)]
    spans = pairwise([0, *starts, len(text)])
    starts = sorted(
        {*starts, *(start + at for start, end in spans for at in _damaged_starts(text[start:end]))}
    )
    free, chunks, line, previous = [text[: starts[0]] if starts else text], [], 1, 0
    for start, end in pairwise([*starts, len(text)]):
        line += text.count("\n", previous, start)
        cut = start + _entry_length(text[start:end])
        chunks.append(_with_opening_line(Chunk(text[start:cut], line)))
        free.append(_note(text[cut:end], is_last=end == len(text)))
        previous = start
    return [trimmed(each) if each.strip("= \t\n") else "" for each in free], chunks


def _entry_length(text: str) -> int:
    """An entry ends with its record block, if it has one. Its own text may quote a line of another's."""
    heading = text.find(f"\n### {RECORD_HEADING}\n")
    end = _RECORD_END.search(text, max(heading, 0))
    return end.end() if end else len(text)


def _note(below: str, is_last: bool) -> str:
    """What is below a record block, less the log's closing line. Between entries, two lines are a banner."""
    if is_last or len(_CLOSING_LINE.findall(below)) == 1:
        return "\n\n".join(filter(None, map(trimmed, _CLOSING_LINE.split(below, maxsplit=1))))
    return below


def _with_opening_line(chunk: Chunk) -> Chunk:
    """That line looks like the end of the entry above, so a note may be typed between it and its header."""
    if chunk.text.startswith("="):
        return chunk
    whole = Chunk(f"{BOUNDARY}\n{chunk.text}", chunk.line - 1)
    return whole if whole.untouched else chunk


def _damaged_starts(text: str) -> list[int]:
    """Where entries with a damaged or deleted header begin, so that they are not read as the entry above."""
    header = _ENTRY_START.match(text)
    first = header.end() if header else 0
    if header and Chunk(text[: (length := _entry_length(text))], 0).untouched:
        first = text.rfind("\n", 0, length)  # nothing above its last line can be a header
    starts = [match.start() for match in _DAMAGED_START.finditer(text, first)]
    # Two record blocks with no header between them mean that a header was deleted.
    ends = [match.end() for match in _CHAIN_LINE.finditer(text, first)]
    pairs = pairwise(ends if header else [0, *ends])
    return starts + [a for a, b in pairs if bisect_left(starts, a) == bisect_left(starts, b)]


def file_layout_ids(text: str) -> list[str] | None:
    """The highest ids that a log lists; None unless it says that it is in the file layout."""
    lines = _FILE_LAYOUT.findall(text) if "layout: file" in text else []
    return re.findall(ID_PATTERN, " ".join(lines)) if lines else None


def parse_entry(chunk: Chunk) -> Entry:
    """The revision that a chunk holds.

    Text that a person wrote or changed becomes a new revision, by the user. Its id is a hash of the
    text, so that every clone computes the same one.
    """
    untouched = chunk.untouched
    # Text pasted from a web page has no-break spaces, which would hide its headings and labels.
    text = chunk.text if untouched else chunk.text.replace("\xa0", " ")
    lines = [line.rstrip() for line in text.split("\n")]
    at = next(number for number, line in enumerate(lines) if line.strip("= "))
    fields = _header(lines[at], chunk.line + at)
    body = "\n".join(line for line in lines[at + 1 :] if not _BOUNDARY.fullmatch(line)).strip()
    title, _, body = body.partition("\n")
    if not title or title.startswith("### "):
        raise FormatError(f"{fields['id']} has no title under its header", chunk.line + at + 1)
    fields |= {"title": _unescape(title), **_body(body, chunk.line, untouched)}
    try:
        entry = Entry.model_validate(fields)
        return entry if untouched else _as_edited(entry, chunk, known="key" in fields)
    except ValidationError as error:
        raise FormatError(f"{fields['id']}: {explain(error)}", chunk.line + at) from None


def _as_edited(entry: Entry, chunk: Chunk, known: bool) -> Entry:
    changes: dict[str, Any] = {"author": "user", "confirmed": True}
    changes["revision"] = _digest("".join(chunk.text.split()).strip("="))
    if known:
        changes |= {"parent": entry.revision, "revised": entry.revised + timedelta(milliseconds=1)}
    else:
        key = _digest(f"{entry.id} {entry.timestamp}")
        changes |= {"key": key, "origin": "file", "revised": _moment(entry.timestamp)}
    return entry.model_copy(update=changes)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _moment(timestamp: str) -> datetime:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return datetime.fromtimestamp(0, UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _header(line: str, number: int) -> dict[str, Any]:
    header = _HEADER.fullmatch(line)
    if not header:
        raise FormatError("expected `[DECISION] ID | STATUS | YYYY-MM-DD HH:MM`", number)
    id_, status = header[1].upper().replace("GLOBAL:", "global:"), header[2].upper()
    if not re.fullmatch(f"(?:global:)?{ID_PATTERN}", id_):
        raise FormatError(f"{header[1]!r} is not an id like AUTH-001", number)
    if status not in STATUSES:
        raise FormatError(f"the status {header[2]!r} is none of {', '.join(STATUSES)}", number)
    return {"id": id_, "status": status, "timestamp": header[3]}


def _body(body: str, line: int, untouched: bool) -> dict[str, Any]:
    waiting = re.compile(r"^(?:---\n+)?(?:## )?Waiting on:(.*)(?:\n+---$)?", re.M)
    waiting_on = " ".join(waiting.findall(body))
    stray, sections = _split(waiting.sub("", body), r"^### +(\S.*)$")
    known: defaultdict[str, str] = defaultdict(str)
    notes = []
    for heading, text in sections:
        if not untouched:  # a mistyped heading must not lose the entry's key or its reason
            typed = _SECTION_NAMES.get(heading.lower().rstrip(":"), heading)
            heading = RECORD_HEADING if _CHAIN_LINE.search(text) else typed
        if heading in SECTIONS:
            known[heading] += f"{text}\n\n"
        else:
            notes.append({"heading": heading.removeprefix("\\"), "text": _unescape(text)})

    question = re.compile(r"\AQuestion: (.*)")
    decided, why = _labelled(known["Decided"] + known["Original Approach"], "Why")
    if not _reason(why):  # a person may write it straight under the title
        stray, why = _labelled(stray, "Why")
    before_options, options = _split(known["Options Under Consideration"], r"^\*\*Option \w+: (.+)\*\*$")
    before_lost, lost = _split(known["Alternatives Explored"], r"^~~\[REJECTED\] (.+)~~$")
    record, after_record = _record(known[RECORD_HEADING], line)
    if loose := "\n\n".join(filter(None, [stray, before_options, before_lost, after_record])):
        notes.append({"heading": "Notes", "text": _unescape(loose)})
    bullets = re.split(r"^[-*] ", known["Open Questions"], flags=re.M)
    return {
        "question": _unescape("".join(question.findall(known["Context"]))),
        "context": _unescape(question.sub("", known["Context"])),
        "decided": _unescape(decided),
        "why": _reason(why),
        "went_wrong": _reason(known["What Went Wrong"]),
        "revised_approach": _unescape(known["Revised Approach"]),
        "lessons": _unescape(known["Lessons Learned"]),
        "options": [_option(name, text) for name, text in options],
        "current_thinking": _unescape(known["Current Thinking"]),
        "alternatives": [{"name": name, "reason": _unescape(text)} for name, text in lost],
        "open_questions": bullets,
        "waiting_on": waiting_on,
        "notes": notes,
        **record,
    }


def _split(text: str, heading: str) -> tuple[str, list[tuple[str, str]]]:
    """What comes before the first heading, then each heading's name with the text under it."""
    before, *parts = re.split(heading, text, flags=re.M)
    return before.strip(), [
        (name, under.strip()) for name, under in zip(parts[::2], parts[1::2], strict=True)
    ]


def _labelled(text: str, label: str) -> tuple[str, str]:
    before, *after = re.split(rf"^{label}: ?", text, flags=re.M)
    return before, "".join(after)


def _option(name: str, text: str) -> dict[str, str]:
    rest, cons = _labelled(text, "Cons")
    detail, pros = _labelled(rest, "Pros")
    return {"name": name, "detail": _unescape(detail), "pros": _unescape(pros), "cons": _unescape(cons)}


def _reason(text: str) -> str:
    return _unescape(text.strip().removeprefix(NO_REASON))


def _unescape(text: str) -> str:
    if not text:  # as most sections are
        return ""
    lines = text.strip().split("\n")
    return clean_text(
        "\n".join(line[1:] if line[:1] == "\\" and STRUCTURE.match(line, 1) else line for line in lines)
    )


def _record(text: str, line: int) -> tuple[dict[str, Any], str]:
    """The fields of the record block, and whatever else a person wrote in it."""
    fields: dict[str, Any] = {"constraints": [], "asked_as": [], "extra": []}
    loose, closed = [], False
    for each in _COMMENT_MARK.sub(r"\1", text).split("\n"):
        pairs = [] if closed else list(_pairs(each))
        if not pairs:
            loose.append(each)
        for name, value in pairs:
            _read_field(fields, name, value, line)
            closed |= name == "check"
    for name, shown in _KEYED_LINKS.items():
        if (keyed := fields.pop(name, None)) and keyed["id"] == fields.get(shown, {}).get("id"):
            fields[shown] = keyed
    return fields, "\n".join(loose).strip()


def _pairs(line: str) -> Iterator[tuple[str, str]]:
    position = 2
    while line[:2] in ("- ", "* ") and (field := _FIELD.match(line, position)):
        yield field[1].strip(), field[2].strip()
        position = field.end()


def _read_field(fields: dict[str, Any], name: str, raw: str, line: int) -> None:
    value = re.sub(r"\\(.)", r"\1", raw)
    if name in _PLAIN_FIELDS or name in _CHAIN_FIELDS:
        fields[name] = value
    elif name in ("tags", "files", "despite"):
        fields[name] = [re.sub(r"\\(.)", r"\1", item) for item in re.findall(r"(?:\\.|[^\\,])+", raw)]
    elif name in ("replaces", "replaced by", *_KEYED_LINKS):
        id_, _, key = value.partition(" ")
        fields[name.replace(" by", "_by")] = {"id": id_, "key": key.strip("()")}
    elif name == "gate":
        fields.setdefault("promotion", {})["promoted"] = _VERDICTS.get(value.lower(), value)
    elif name in ("gate by", "gate reason"):
        fields.setdefault("promotion", {})[name.removeprefix("gate ")] = value
    elif name == "constraint":
        fields["constraints"].append(value)
    elif name == "asked as":
        fields["asked_as"].append(value)
    elif name == "review":
        fields["confirmed"] = value == "confirmed"
    elif name == "retired":
        fields["retired"] = value == "yes"
    elif name == "by":
        fields["author"] = value
    elif name == "format":
        if value not in READABLE_FORMATS:
            raise FormatError(f"this entry is in format {value}; upgrade Historian to read it", line)
    elif name not in ("check", "layout", "highest ids"):  # these describe the file, not the entry
        fields["extra"].append((name, value))
