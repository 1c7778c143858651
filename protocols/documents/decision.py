"""Builds one decision from a title and the labelled parts under it."""

import re
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

from historian.protocols.documents.labels import DATE, Part, date_in, labelled, part_of, status_of
from historian.protocols.documents.options import (
    as_alternative,
    is_chosen,
    read_options,
    rejected_in_title,
    rejected_options,
)
from historian.protocols.documents.outline import Block, Section, join, plain
from historian.protocols.entry import Content, Note
from historian.protocols.model import clean_line, shorten

_NUMBER = re.compile(
    r"^\W*(?:(?:ADR|DR|DEC|D|decision|决策)[\s#_-]*(\d+)\b|(\d+)(?=[.):\]]\s|\s[-–—]\s)|(0\d+)\b)[\s\].):：–—-]*",
    re.I,
)
_KIND = re.compile(
    r"^(?:(?:ADR|decision)\s*(?:[:：]|[-–—] )"
    r"|(?:architectur\w+ )?decision record(?: \(ADR\))?(?:[:：]| for | [-–—] ))\s*",
    re.I,
)
_SUPERSEDED = re.compile(r"^\W*(?:super[sc]eded|replaced by|已?被.{0,40}取代)(.*)", re.I | re.M)
_SUPERSEDES = re.compile(r"^\W*(?:super[sc]edes|replaces)\b(.*)", re.I | re.M)
# Within the first paragraph, and not within quotation marks.
_BECAUSE = re.compile(
    r"""((?:"[^"\n]{0,300}"|(?!\n\n)[^"]){3,300}?)[,，]? ?(?:\bbecause\b(?! of)|原因是)[:：]?(.+)""", re.S
)
_ONE_LINE: tuple[Part, ...] = ("title", "id", "status", "date", "tags", "replaces", "replaced_by")


class Decision(NamedTuple):
    """A decision in a document. `superseded_by` and `supersedes` are references as written there."""

    content: Content
    number: int | None = None
    day: date | None = None
    deprecated: bool = False
    superseded_by: str | None = None
    supersedes: str = ""
    record: bool = False  # it has a file to itself, like an ADR


class Parts:
    """A section's text, sorted by the headings and the `Label:` lines in it."""

    def __init__(self, section: Section) -> None:
        self.loose: list[Block] = []
        self.found: defaultdict[Part, list[Section]] = defaultdict(list)
        self._add_blocks(section.blocks)
        for child in section.children:
            self._add_section(child)

    def raw(self, part: Part) -> str:
        sections = self.found.get(part)
        return "\n\n".join([section.text for section in sections]).strip() if sections else ""

    def text(self, part: Part) -> str:
        return plain(self.raw(part)) if part in self.found else ""

    def _add_section(self, section: Section) -> None:
        label, value = labelled(section.heading) or (section.heading, "")
        part = part_of(label) or ("options" if re.match(r"option \w\b", label, re.I) else "note")
        if part == "options" and not part_of(label):
            self.found[part].append(Section("Options", children=[section]))
            return
        apart = [child for child in section.children if self._is_separate_part(child, part)]
        blocks = [Block("text", value), *section.blocks] if value else section.blocks
        kept = [child for child in section.children if not self._is_separate_part(child, part)]
        self.found[part].append(Section(label, section.level, blocks, kept))
        for child in apart:
            self._add_section(child)

    @staticmethod
    def _is_separate_part(child: Section, parent: Part) -> bool:
        return parent in _ONE_LINE or part_of(child.heading) not in (None, parent, *_ONE_LINE)

    def _add_blocks(self, blocks: list[Block]) -> None:
        into = self.loose
        for block in (piece for whole in blocks for piece in _cut_at_labels(whole)):
            pair = labelled(block.text) if block.kind in ("text", "item") else None
            if not pair:
                into.append(block)
                continue
            part = part_of(pair[0]) or "note"
            value = _value_blocks(pair[1])
            self.found[part].append(Section(pair[0], blocks=value))
            into = self.loose if part in _ONE_LINE and value else value


def read_decision(section: Section) -> Decision | None:
    """None for a section without a title, or with nothing under it."""
    parts = Parts(section)
    heading = parts.text("title") if not section.heading else section.heading
    number, title = split_title(heading)
    title = title or parts.text("title") or parts.text("decided").partition("\n")[0]
    if not clean_line(title):
        return None
    stated = "\n".join([parts.raw("status"), *re.findall(r"[(\[]([^()\[\]]+)[)\]]$", heading)])
    links = "\n".join([stated, parts.raw("note"), join(parts.loose)])
    superseded = _SUPERSEDED.search(links)
    identifier = re.search(r"\d{1,9}", parts.text("id"))
    return Decision(
        Content(title=shorten(title, 200), origin="document", **_fields(parts, title, stated)),
        number=int(identifier[0]) if identifier else number,
        day=date_in(parts.text("date")) or date_in(heading) or date_in(stated),
        deprecated=bool(re.match(r"\W*(?:deprecated|obsolete|retired|已?废弃)", stated, re.I)),
        superseded_by=parts.raw("replaced_by").strip("-–— ") or (superseded[1] if superseded else None),
        supersedes=" ".join([parts.raw("replaces"), *_SUPERSEDES.findall(links)]).strip(),
    )


def split_title(heading: str) -> tuple[int | None, str]:
    """A heading's number, and its words without the number or a date at either end."""
    text = heading.strip()
    if day := DATE.search(text):
        before, after = text[: day.start()], text[day.end() :]
        if not re.search(r"\w", after):
            text = before.rstrip(" ([:–—|,-")
        elif not re.search(r"\w", before):
            text = re.sub(r"^(?: \d\d:\d\d)?[\s\])：:–—|·-]*", "", after)
    numbered = _NUMBER.match(text)
    if not numbered:
        return None, _KIND.sub("", text)
    return int(next(filter(None, numbered.groups()))[:9]), text[numbered.end() :]


def _fields(parts: Parts, title: str, stated: str) -> dict[str, Any]:
    status, loose = status_of(stated), plain(join(parts.loose))
    decided, why, context = parts.text("decided"), parts.text("why"), parts.text("context")
    if decided:
        context = f"{loose}\n\n{context}"
    else:
        decided = loose
    options = read_options(parts.found["options"])
    lost = rejected_options(options, decided, title) if options and status != "REJECTED" else None
    if not why and ("because" in decided or "原因是" in decided) and (because := _BECAUSE.match(decided)):
        decided, why = because[1], because[2]
    notes = [
        Note(heading=each.heading or "Notes", text=plain(each.text))
        for each in parts.found["note"]
        if each.text
    ]
    named = read_options(parts.found["rejected"])
    in_title = rejected_in_title(title) if status == "ACTIVE" and not options and not named else []
    for part in ("options", "rejected"):
        unread = not (options if part == "options" else named)
        for each in parts.found[part]:
            prose = (
                each.text if unread else join([b for b in each.blocks if b.kind == "text" and each.children])
            )
            notes += [Note(heading=each.heading, text=plain(prose))] if prose else []
    # Keep the chosen option's description as a note, since it is often the only reason given.
    without_note = set(options if lost is None else lost)
    notes += [
        Note(heading=each.name, text=each.detail)
        for each in options
        if each.detail and each not in without_note
    ]
    chosen = re.sub(r"^chosen option\W*?:\s*", "", decided, flags=re.I).strip()
    return {
        "status": status,
        "question": parts.text("question"),
        "context": context,
        "decided": re.sub(r'^["“]([^"”]+)["”]', r"\1", chosen).rstrip(","),
        "went_wrong" if status == "BACKTRACKED" else "why": why,
        "alternatives": [
            as_alternative(each)
            for each in [*(lost or []), *named, *in_title]
            if not is_chosen(each, title, decided if status == "ACTIVE" else "")
        ],
        "options": options if lost is None else [],
        "constraints": [plain(block.text) for each in parts.found["constraints"] for block in each.blocks],
        "tags": re.split(r"[,，]", tags)[:12] if (tags := parts.text("tags")) else (),
        "notes": notes,
    }


def _cut_at_labels(block: Block) -> list[Block]:
    """A paragraph can hold several labelled lines, and a table of two columns is a list of them."""
    pairs = [row for row in block.rows if len(row) == 2 and part_of(row[0]) in _ONE_LINE]
    if pairs:
        return [Block("text", f"{plain(row[0]).rstrip(':')}: {row[1]}") for row in block.rows if any(row)]
    if block.kind != "text":
        return [block]
    pieces: list[list[str]] = []
    closed = True
    for line in block.text.split("\n"):
        pair = labelled(line.lstrip("> ")) if not line.lstrip("> ")[:1].islower() or closed else None
        if pair or closed:
            pieces.append([])
        pieces[-1].append(line.lstrip("> ") if pair else line)
        closed = bool(pair and pair[1] and part_of(pair[0]) in _ONE_LINE)
    return [Block("text", "\n".join(lines)) for lines in pieces]


def _value_blocks(value: str) -> list[Block]:
    first, *items = re.split(r"\n\s*[-*+] ", value)
    return [Block("text", first.strip())] * bool(first.strip()) + [Block("item", item) for item in items]
