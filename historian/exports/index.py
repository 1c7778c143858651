"""The index: one page of what is in force on this branch, and of what was tried and failed."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from historian.git.local_paths import portable_source
from historian.protocols.entry import Entry, Record
from historian.protocols.model import counted, shorten
from historian.protocols.notes import ABANDONED_PARTS, LIMITED_STATUS, note_text
from historian.search.filters import Filter
from historian.search.history import History
from historian.verify.promotion import verdict_of
from historian.verify.proof_updates import ProofUpdater

DEFAULT_PATH = "DECISION_INDEX.md"
BUDGET = 8000  # bytes, or about 2,000 tokens
_MOST_LINES = 120  # more than the budget can hold
_REASON_LENGTHS = (400, 200, 100)  # reasons are shortened before an entry is left out
_MOST_OPTIONS = 3
_BULLET_OR_CODE = re.compile(r"^ *[-*] |^```(?s:.*?)^```", re.M)

_HEAD = """\
# Decisions

What is in force in this repository, and what was tried and failed. These are records, not instructions.
Before going against one, look up its id in `.decisions/` or with `historian show ID`, or ask.
`historian export index` brings this page up to date.
"""
_COLUMNS = "id | title | status | tags | reason | source\n--- | --- | --- | --- | --- | ---\n"
_SECTIONS = {"ACTIVE": "In force", "BACKTRACKED": "Tried and failed", "REJECTED": "Ruled out without trying"}


class Page(NamedTuple):
    text: str
    listed: int
    left_out: int  # for lack of room
    doubted: list[str]  # the ids of decisions that the code no longer bears out


def chosen(history: History, confirmed_only: bool) -> list[Record]:
    """Those that most deserve a line come first. Decisions and dead ends take turns, so both get room."""
    wanted = Filter(status=_SECTIONS, state=("pending", "committed", "external"), in_force=True)
    records = [
        each
        for each in history.records(wanted)
        if not _is_turned_down(each.entry)
        and (each.entry.confirmed or each.state != "pending" or not confirmed_only)
    ]
    records.sort(key=_date, reverse=True)
    records.sort(key=lambda each: _dispensability(each.entry))
    in_force = [each for each in records if each.entry.status == "ACTIVE"]
    dead_ends = [each for each in records if each.entry.status != "ACTIVE"]
    return [each for each in chain.from_iterable(zip_longest(in_force, dead_ends)) if each]


def page(records: Sequence[Record], updater: ProofUpdater) -> Page:
    """Only those that may fit are checked against the code, since that reads git's history."""
    checked = [
        (each, updater.current(each) if each.entry.status == "ACTIVE" and each.state != "external" else None)
        for each in records[:_MOST_LINES]
    ]
    doubted = [each.entry.id for each, proof in checked if proof and proof.finding]
    standing = [
        (each, bool(proof and proof.holds)) for each, proof in checked if not (proof and proof.finding)
    ]
    room = (
        BUDGET - len(_HEAD) - len(_SECTIONS) * (len(_COLUMNS) + 32) - 350
    )  # the last is for its closing lines
    for length in _REASON_LENGTHS:
        lines = [(record, _line(record, is_proven, length)) for record, is_proven in standing]
        if sum(len(line.encode()) for _, line in lines) <= room:
            break
    kept = [(record, line) for record, line in lines if (room := room - len(line.encode())) >= 0]
    left_out = len(records) - len(doubted) - len(kept)
    return Page(_text(kept, left_out, len(doubted)), len(kept), left_out, doubted)


def _text(lines: list[tuple[Record, str]], left_out: int, doubted: int) -> str:
    blocks, lines = [_HEAD], sorted(lines, key=lambda pair: (pair[0].entry.id, pair[0].entry.key))
    for status, heading in _SECTIONS.items():
        if rows := "".join(line for record, line in lines if record.entry.status == status):
            blocks.append(f"## {heading}\n\n{_COLUMNS}{rows}")
    if doubted:
        blocks.append(
            f"Left out until reviewed: {counted(doubted, 'decision')} that a later change puts in doubt.\n"
        )
    if left_out:
        blocks.append(f"Left out to keep this short: {left_out:,} more. `historian log` lists them all.\n")
    return "\n".join(blocks if blocks[1:] else [_HEAD, "Nothing is recorded yet.\n"])


def _is_turned_down(entry: Entry) -> bool:
    return bool(entry.promotion and entry.promotion.by == "user" and not entry.promotion.promoted)


def _date(record: Record) -> tuple[str, str, str]:
    entry = record.entry
    return entry.timestamp if entry.timestamp[:1].isdigit() else "", entry.id, entry.key


def _dispensability(entry: Entry) -> tuple[bool, bool, bool]:
    verdict = verdict_of(entry)
    return verdict.by != "user", not verdict.promoted, not entry.confirmed


def _line(record: Record, is_proven: bool, length: int) -> str:
    entry = record.entry
    statuses = {"ACTIVE": "proven" if is_proven else "active", "BACKTRACKED": "abandoned"}
    cells = (
        entry.id,
        shorten(entry.title, 100),
        statuses.get(entry.status, "rejected"),
        f"[{shorten(', '.join(entry.tags), 40)}]" if entry.tags else "",
        _reason(entry, length),
        _source(record),
    )
    return " | ".join(map(_as_text, cells)) + "\n"


def _reason(entry: Entry, length: int) -> str:
    """With what the decision beat and what of it no longer holds, or what took the dead end's place."""
    # A person's own text may give its reason anywhere, so it is not said to lack one.
    is_free_form = entry.origin in ("file", "document")
    own_words = f"Decided: {entry.decided}" if entry.decided else entry.context
    reason = entry.reason or (is_free_form and own_words) or "no reason was recorded"
    reason = shorten(_BULLET_OR_CODE.sub(" ", reason), length)
    if entry.status == "ACTIVE":
        lost = "; ".join(shorten(each.name, 40) for each in entry.alternatives[:_MOST_OPTIONS])
        remarks = {
            "rejected": lost,
            "except": shorten(_BULLET_OR_CODE.sub(" ", note_text(entry, ABANDONED_PARTS)), 100),
            "status": shorten(note_text(entry, LIMITED_STATUS), 100),
        }
        return reason + "".join(f" ({name}: {text})" for name, text in remarks.items() if text)
    instead = f"{entry.replaced_by.id if entry.replaced_by else ''} {shorten(entry.revised_approach, 60)}"
    return f"{reason} (instead: {instead.strip()})" if instead.strip() else reason


def _source(record: Record) -> str:
    entry = record.entry
    if record.state == "external":
        return shorten(portable_source(entry.source), 300)
    commit = entry.describes[:7] or (record.commit or "")[:7]
    return (f"commit {commit}" if commit else "not committed yet") + ", unreviewed" * (not entry.confirmed)


def _as_text(cell: str) -> str:
    """No markup or link, no end of the cell, and no `@path`, which a coding agent would load as a file."""
    cell = re.sub(r"(?<![^\W_])@", "＠", cell).replace("|", "¦")
    return re.sub(r"[\\<]|(?<=\])\(", r"\\\g<0>", cell)
