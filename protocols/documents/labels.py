"""Recognises the labels in a decision document (Context, Rationale, ...), and its statuses and dates."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Literal

from historian.protocols.documents.outline import plain
from historian.protocols.entry import Status

Part = Literal[
    "title", "id", "status", "date", "tags", "question", "context", "decided", "why",
    "options", "rejected", "constraints", "replaces", "replaced_by", "note",
]  # fmt: skip

_PARTS: dict[Part, str] = {
    "title": r"title|topic|subject|name|标题",
    "id": r"#|id|no|number|adr|编号",
    "status": r"(?:decision |current )?status|state|状态",
    "date": r"(?:decision )?date(?: decided)?|when|decided on|created|日期|时间",
    "tags": r"tags?|scope|area|category|标签",
    "question": r"question|问题",
    "context": r"context\b.*|background|problem\b.*|issue|motivation|situation|description|背景|上下文",
    "decided": r"(?:the |final |our )?decisions?(?: outcomes?| made| taken| and \w+)?|decided|outcome|choice"
    r"|(?:chosen|selected|proposed)(?: \w+)?|solution|resolution|proposal|conclusion|rule|what"
    r"|结论|决定|决策|选择",
    "why": r"(?:decision )?rationale|reasons?|reasoning|why|justification|because|argument|原因|理由",
    "rejected": r"(?:rejected|discarded)(?: \w+)?|\w+ rejected|why not|not chosen|(?:other )?alternatives?"
    r"(?: \w+)?|considered alternatives|other options(?: considered)?|备选方案|替代方案|否决方案",
    "options": r"(?:considered |possible )?(?:options|solutions|approaches)(?: \w+)?|positions"
    r"|pros (?:and|&) cons.*|可选方案",
    "constraints": r"constraints?|约束",
    "replaces": r"supersedes|replaces",
    "replaced_by": r"(?:super[sc]eded|replaced)[ -]by",
    "note": r"(?:\w+ )?consequences?|implications?|impact|trade-?offs?|decision drivers|links?|references?"
    r"|notes?|more information|deciders|authors?|related(?: \w+)?|考量|影响|后果",
}
_LABELS = re.compile("|".join(f"(?P<{part}>{words})" for part, words in _PARTS.items()), re.I)
_LABELLED = re.compile(r"[*_]{0,2}([^\n:：*_]{1,40})[*_]{0,2} ?[:：](?:[*_]{1,2}(?!\w))?[ \t]*(.*)", re.S)
_ALONE = re.compile(r"\*\*([^*]{1,40})\*\*\s*")
_STATUSES: dict[Status, str] = {
    "REJECTED": r"rejected|declined|withdrawn|not accepted|won'?t do|已?拒绝|已?否决",
    "BACKTRACKED": r"reverted|reversed|abandoned|backtracked|rolled back",
    "EXPLORING": r"propos|pending|draft|on hold|open\b|deferred|(?:in|under) (?:review|discussion)|提议|待定",
}
DATE = re.compile(
    r"(?<!\d)(?:((?:19|20)\d\d)(?:[-_/.年](\d\d?)[-_/.月](\d\d?)日?|(\d\d)(\d\d))"
    r"|(?:\d\d?(?:st|nd|rd|th)?[ -][A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?(?:st|nd|rd|th)?),?[ -]\d{4})(?!\d)"
)


@lru_cache(maxsize=256)  # a log repeats a few labels
def part_of(label: str) -> Part | None:
    bare = re.sub(r"^(?:[^\w#]|\d)+|\s*\(.*\)|[\s:：?.]+$", "", plain(label[:100]))
    known = _LABELS.fullmatch(" ".join(bare.split()))
    return next((part for part in _PARTS if known and known[part]), None)


def labelled(line: str) -> tuple[str, str] | None:
    """The label and the rest of `**Reason:** it is slow`, or of a label in bold on a line of its own."""
    if (pair := _LABELLED.match(line)) and part_of(pair[1]):
        return pair[1].strip(), pair[2]
    alone = _ALONE.fullmatch(line)
    return (alone[1], "") if alone and part_of(alone[1]) else None


@lru_cache(maxsize=256)
def status_of(text: str) -> Status:
    """The first word decides: `Accepted; the proposal to split was rejected` is active."""
    stated = re.sub(r"^\W+", "", plain(text))
    return next((status for status, words in _STATUSES.items() if re.match(words, stated, re.I)), "ACTIVE")


def date_in(text: str) -> date | None:
    """The first unambiguous date. One like 01/02/2024 is ignored."""
    if not (found := DATE.search(text)):
        return None
    if found[1]:
        spelling, forms = "-".join(filter(None, found.groups())), ["%Y-%m-%d"]
    else:
        words = re.findall(r"\d+|[A-Z][a-z]{2}", found[0])
        spelling, forms = " ".join(words), ["%d %b %Y", "%b %d %Y"]
    for form in forms:
        try:
            return datetime.strptime(spelling, form).date()
        except ValueError:
            continue
    return None
