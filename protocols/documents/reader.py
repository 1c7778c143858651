"""Finds the decisions in a file: one ADR, or a log kept as headings, a table, bullets or bare titles."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from historian.protocols.documents.decision import Decision, Parts, read_decision, split_title
from historian.protocols.documents.labels import date_in, labelled, part_of
from historian.protocols.documents.outline import Block, Section, outline, plain
from historian.protocols.entry import Content, Entry
from historian.protocols.errors import FormatError
from historian.protocols.log_parser import parse_log, split_log

MAX_DECISIONS = 10_000
MAX_LINES = 50_000  # checked before parsing, which takes seconds at this size
_LOG_NAME = re.compile(r"decision|adr|决策", re.I)
_RECORD_NAME = re.compile(r"(?:0\d{3}|adr[-_ ]?\d+)[-_ ]", re.I)
_GROUP = re.compile(r"summary|details", re.I)
_UNTITLED = re.compile(r"(?:.* [-–—] )?architectur\w+ decision record(?: template)?", re.I)
_NOT_DECIDED = re.compile(
    r"\W*(?:future|to ?do|open questions|backlog|next steps|(?:table of )?contents|index|how to (?:use|add).*"
    r"|(?:entry |decision |adr |record )?(?:template|format)|about(?: this \w+)?|purpose|overview"
    r"|introduction|usage|examples?|legend|see also|.*\bfuture (?:work|ideas|considerations)\b.*)\W*",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"(?:\W*(?:date|y{4}|mm|dd|n{3,4}|x{3,4}|adr|number|short|decision|title)\b)*\W*title\W*|.*\by{4}-mm-dd\b.*"
    r"|[{\[<].*\btitle\b.*[}\]>]",
    re.I,
)


def read_decisions(text: str, name: str, named: bool = False) -> list[Decision]:
    """What the file called `name` records. Empty for a template, an index or any other document.

    Plain bullets and headed paragraphs count only in a file that says it holds decisions, or that
    the user `named` as one.
    """
    if is_own_format(text):
        _check_count(len(split_log(text)[1]))
        return [_from_entry(entry) for entry in parse_log(text).entries]
    if text.count("\n") > MAX_LINES:
        raise FormatError(f"it has over {MAX_LINES:,} lines, the limit for one file. Split it", MAX_LINES + 1)
    root = _ungrouped(outline(text))
    stem = PurePosixPath(name).stem
    if record := _record(root, numbered=bool(_RECORD_NAME.match(stem))):
        own_title = record.heading or Parts(record).raw("title")
        found = read_decision(
            record if own_title and not _UNTITLED.fullmatch(own_title) else _titled(record, stem)
        )
        decisions = [_with_file_name(found, stem)] if found else []
    else:
        headings = [section.heading for section in islice(root.walk(), 2)]
        is_log = named or any(map(_LOG_NAME.search, [stem, *headings]))
        sections = list(islice(_entries(root, is_log), MAX_DECISIONS + 1))
        _check_count(len(sections))
        decisions = list(filter(None, map(read_decision, sections)))
    distinct: dict[Content, Decision] = {}
    for decision in decisions:
        distinct.setdefault(decision.content, decision)
    return [each for each in distinct.values() if not _PLACEHOLDER.fullmatch(each.content.title)]


def _check_count(count: int) -> None:
    if count > MAX_DECISIONS:
        raise FormatError(f"it holds over {MAX_DECISIONS:,} decisions, the limit for one file. Split it", 1)


def is_own_format(text: str) -> bool:
    """Whether it is a log as Historian writes it, and not a document that quotes one."""
    preamble, chunks = split_log(text)
    return bool(chunks) and preamble.count("```") % 2 == 0 and "|" in chunks[0].text.partition("]")[2][:60]


def _from_entry(entry: Entry) -> Decision:
    content = Content(**entry.content() | {"origin": "document", "session": "", "turn": "", "describes": ""})
    superseded = entry.replaced_by and entry.status != "BACKTRACKED"
    return Decision(content, day=date_in(entry.timestamp), deprecated=entry.retired or bool(superseded))


def _ungrouped(section: Section) -> Section:
    """Some templates put a record's parts under headings such as Summary and Details."""
    children: list[Section] = []
    for child in map(_ungrouped, section.children):
        if _GROUP.fullmatch(child.heading) and any(part_of(each.heading) for each in child.children):
            children += [Section("Notes", child.level, child.blocks), *child.children]
        else:
            children.append(child)
    return Section(section.heading, section.level, section.blocks, children)


def _record(root: Section, numbered: bool) -> Section | None:
    """The file as one section, if it is one decision. A `numbered` file needs no labels to be one."""
    top = root
    if root.children and (_is_log_title(root.children[0].heading) or not part_of(root.children[0].heading)):
        first, *rest = root.children
        top = Section(first.heading, 1, root.blocks + first.blocks, first.children + rest)
        if numbered and top.text and not _is_log_title(top.heading):
            return top
        if _holds_several(top):
            return None
    if _is_log_title(top.heading):
        return None
    found = {part: sections for part, sections in Parts(top).found.items() if sections}
    if any(len(found.get(part, ())) > 2 for part in ("why", "status", "date")):
        return None
    core = found.keys() & {"status", "context", "decided", "why", "options", "rejected"}
    if not top.heading and not top.children and len(found.get("why", ())) > 1:
        return None
    return top if len(core) > 1 or core & {"status", "decided"} or (core and "date" in found) else None


def _is_log_title(heading: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:\S+ ){0,3}decisions?(?: log| register| and rationale)|(?:\S+ )?decisions", heading, re.I
        )
    )


def _titled(section: Section, stem: str) -> Section:
    words = re.sub(r"[-_]+", " ", re.sub(r"^.*?\d{3,}[-_](?=\D)", "", stem)).lstrip("0123456789 ")
    return Section(words.capitalize(), 1, section.blocks, section.children)


def _with_file_name(decision: Decision, stem: str) -> Decision:
    day = date_in(stem)
    numbered = None if day else re.match(r"(?:[a-z]{2,4}[-_ ]?)?(\d{1,4})(?!\d)", stem, re.I)
    number = int(numbered[1]) if numbered else decision.number
    return decision._replace(number=number, day=decision.day or day, record=True)


def _is_entry(section: Section) -> bool:
    labels = [pair[0] for block in section.blocks if (pair := labelled(block.text))]
    parts = {part_of(label) for label in [*labels, *(child.heading for child in section.children)]}
    return bool(parts & {"decided", "why", "status"})


def _holds_several(section: Section) -> bool:
    entries = (each for each in section.children if not part_of(each.heading) and _is_entry(each))
    return len(list(islice(entries, 2))) > 1


def _entries(section: Section, is_log: bool, day: str = "") -> Iterator[Section]:
    """The sections of a log that are decisions, including those under headings for a date or a topic."""
    if _NOT_DECIDED.fullmatch(section.heading):
        return
    number, title = split_title(section.heading)
    stamp = [Block("item", f"Date: {day}")] if day else []
    rows = [row for block in section.blocks for row in _rows(block)]
    titled = list(_bare_titles(section.blocks))
    marked = number is not None or title != section.heading
    heads_a_log = (_LOG_NAME.search(title) and not marked) or _holds_several(section)
    groups = rows or len(titled) > 1 or (heads_a_log and section.level < 2)
    own = [child for child in section.children if part_of(child.heading)]
    if section.level and not groups and not _is_log_title(title):
        prose = any(block.kind == "text" for block in section.blocks) and not section.children
        if _is_entry(section) or (is_log and title and (prose or (marked and (section.blocks or own)))):
            yield Section(section.heading, section.level, section.blocks + stamp, section.children)
            return
    listed = (
        rows or titled or (_bullet(each.text) for each in section.blocks if is_log and each.kind == "item")
    )
    for each in listed:
        each.blocks += stamp
        if each.heading:
            yield each
    day = str(date_in(section.heading) or day)
    for child in section.children:
        yield from _entries(child, is_log, day)


def _rows(table: Block) -> Iterator[Section]:
    header, *rows = table.rows or [()]
    parts = [part_of(cell) for cell in header]
    if "decided" not in parts:
        return
    at = parts.index("title") if "title" in parts else parts.index("decided")
    for row in rows:
        title, rest = _title_and_rest(row[at])
        cells = [
            Section(label, blocks=[Block("text", cell)]) for label, cell in zip(header, row, strict=True)
        ]
        cells[at].blocks = [Block("text", rest)] if rest else []
        if row[at].startswith("~~") or any(re.search(r"\bSuper[sc]eded\b|SUPERSEDED", cell) for cell in row):
            cells.append(Section("Status", blocks=[Block("text", "Superseded")]))
        yield Section(title, children=[cell for cell in cells if cell.blocks])


def _bare_titles(blocks: list[Block]) -> Iterator[Section]:
    """Entries whose title is a short plain line, with labelled lines or bullets under it."""
    sections: list[Section] = []
    for block in blocks:
        first, _, rest = block.text.partition("\n")
        if (
            block.kind == "text"
            and len(first) < 100
            and first[-1:] not in ".:。："
            and not labelled(first)
            and (not rest or labelled(rest))
        ):
            sections.append(Section(plain(first), blocks=[Block("text", rest)] if rest else []))
        elif sections:
            sections[-1].blocks.append(block)
    return filter(_is_entry, sections)


def _bullet(item: str) -> Section:
    if re.fullmatch(r"\[[^\]]*\]\([^)]*\).{0,200}|\[ \].*", item, re.S):
        return Section()  # a line of an index, or a task
    first, *below = re.split(r"\n\s*[-*+] ", item)
    text = re.sub(r'^["“](.*)["”]$', r"\1", " ".join(first.split()))
    words = split_title(text)[1]
    title, rest = _title_and_rest(words)
    blocks = [Block("text", f"Date: {day}")] if (day := date_in(text.replace(words, ""))) else []
    reason = re.fullmatch(r"(.+?)(?:,? (?:because|since) | [—–] )(.+)|(.+?) \((.{15,})\)\.?", words)
    if reason and not words.startswith("**"):
        title, rest = plain(reason[1] or reason[3]), ""
        blocks.append(Block("text", f"Why: {reason[2] or reason[4]}"))
    return Section(
        title, blocks=[Block("text", rest or title), *(Block("item", each) for each in below), *blocks]
    )


def _title_and_rest(text: str) -> tuple[str, str]:
    """A title from the opening words in bold, or else from the first sentence, and what follows it."""
    bold = re.match(r"\*\*(.+?)\*\*[\s:–—-]*(.*)", text, re.S)
    title, *rest = bold.groups() if bold else re.split(r"(?<=\w\w)\. (?=[A-Z])", text, maxsplit=1)
    title, after = plain(title).rstrip(".:"), "".join(rest)
    return title, text if len(title) > 200 or after.startswith((",", ";")) else after
