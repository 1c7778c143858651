"""The ways to print an entry: one line, a card that answers a question, or in full."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from historian.cli.screen import STRUCK, Row, Span
from historian.protocols.entry import NO_REASON, Entry, Record
from historian.protocols.log_format import option_label
from historian.protocols.model import shorten
from historian.protocols.notes import (
    ABANDONED_PARTS,
    ANSWERED,
    LIMITED_STATUS,
    PRICE,
    STILL_IN_FORCE,
    note_text,
)
from historian.protocols.proposal import doubts_in
from historian.search.copies import UNCLEAR, is_summary, mark_of, unique_name
from historian.search.history import Heading

COLOURS = {"ACTIVE": "green", "REJECTED": "red", "BACKTRACKED": "magenta", "EXPLORING": "cyan"}
_LABEL_WIDTH = 12
_CARD_CHARACTERS = 400
_CARD_ALTERNATIVES = 5
_CARD_NOTES = {
    "Status": LIMITED_STATUS,
    "Price": PRICE,
    "Except": ABANDONED_PARTS,
    "Still holds": STILL_IN_FORCE,
    "Answered": ANSWERED,
}


class Related(NamedTuple):
    """What the rest of history adds to an entry."""

    namesakes: Collection[str] = ()  # ids that need a key beside them
    successor: Record | None = None
    earlier: Record | None = None  # a revision in another commit, that the reader may be looking for
    departures: Sequence[Record] = ()  # what other branches, or reverted commits, made of it
    standing: Sequence[tuple[str, str]] = ()  # whether it is proven and promoted, as labels and texts
    teammate: str = ""  # its repository and author, if it is from the team store


def lines(headings: Sequence[Heading], namesakes: Collection[str]) -> Iterator[Row]:
    """A line for each entry, in columns."""
    names = [unique_name(each.id, each.key, namesakes) for each in headings]
    name_width = min(max(map(len, names), default=0), 24) + 2
    status_width = max((len(_status(each.status, each.mark, each)[0]) for each in headings), default=0) + 2
    for each, called in zip(headings, names, strict=True):
        day = "undated" if each.moment.startswith("1970") else each.moment[:10]
        status, colour = _status(each.status, each.mark, each)
        lead = [
            (f"{called}  ".ljust(name_width), "bold"),
            (status.ljust(status_width), colour),
            (day.ljust(12), "dim"),
            ((each.commit or "")[:7].ljust(10), "yellow") if each.commit else (each.state.ljust(10), "blue"),
        ]
        is_over = each.status == "BACKTRACKED" or each.mark not in ("", UNCLEAR) or each.reverted_by
        style = f"dim {STRUCK}" if is_over else ""
        yield Row(lead, [(each.title, style), (marks(each.mark, each), "dim")])


def _status(status: str, mark: str, of: Heading | Record) -> Span:
    """A decision that has ended keeps its status, but must not be shown as ACTIVE."""
    if mark == UNCLEAR:
        return "UNKNOWN", "yellow"
    return ("ENDED", "dim") if status == "ACTIVE" and (mark or of.reverted_by) else (status, COLOURS[status])


def marks(mark: str, of: Heading | Record) -> str:
    """In brackets, all that keeps an entry from being in force here."""
    reverted = of.reverted_by and f"reverted by {of.reverted_by[:7]}"
    said = ", ".join(filter(None, [mark, of.branch and f"on branch {of.branch}", reverted]))
    return said and f"  ({said})"


def card(record: Record, related: Related) -> Iterator[Row]:
    """The decision, its reason, the rejected options and the commit."""
    entry, namesakes = record.entry, related.namesakes
    yield _header(record, namesakes)
    fields = _main_fields(entry)
    if not (entry.decided or entry.reason):  # a free-form entry has its text in its context and notes
        notes = [(note.heading, note.text) for note in entry.notes[:2]]
        fields = [("Context", entry.context), *fields, *notes]
    elif entry.origin == "document" and not entry.reason:  # its reason is then among the rest of its text
        consequences = [("Leads to", note.text) for note in entry.notes if note.heading == "Consequences"]
        fields = [*fields, ("Context", entry.context), *consequences]
    for label, text in fields:
        yield from field(label, shorten(text, _CARD_CHARACTERS))
    if not related.teammate and any(len(text) > _CARD_CHARACTERS for _, text in fields):
        name = unique_name(entry.id, entry.key, namesakes)
        yield labelled("", (f"`historian show {name}` has the rest.", "dim"))
    if entry.options:
        yield from field("Options", "; ".join(option.name for option in entry.options))
    yield from field("Waiting on", entry.waiting_on)
    for label, heading in _CARD_NOTES.items():
        yield from field(label, shorten(note_text(entry, heading).removeprefix("- "), _CARD_CHARACTERS))
    yield from _alternatives(entry, brief=True)
    yield from field(
        "Constraints", "\n".join(shorten(each, 200) for each in entry.constraints[:_CARD_ALTERNATIVES])
    )
    yield from field(
        "Open", "\n".join(shorten(each, 200) for each in entry.open_questions[:_CARD_ALTERNATIVES])
    )
    yield from _successor(entry, related.successor, namesakes)
    yield from _footer(record, related)
    if earlier := related.earlier:
        was = f"  {earlier.entry.timestamp}, as {earlier.entry.status}"
        yield labelled("Earlier", ((earlier.commit or "")[:7], "yellow"), (was, "dim"))


def draft_card(name: str, entry: Entry, quotes: Sequence[str], day: str) -> Iterator[Row]:
    """A draft that a rule found in a session has only quotes, and no reason of its own."""
    yield Row(
        [(f"{name}  ", "bold"), (f"possibly {entry.status}  ", "dim")],
        [(entry.title, "bold"), ("  (draft)", "yellow")],
    )
    yield from field("In the code", " ".join(doubts_in(quotes)) if entry.origin == "commit" else "")
    said = "" if entry.reason or entry.origin == "commit" else " ".join(f"“{each}”" for each in quotes)
    # Its own words may well give the reason, though no rule could tell which part that is.
    own_words = [("Context", "" if entry.reason else entry.context), ("Said", said)]
    has_words = any(text for _, text in own_words)
    for label, text in [*_main_fields(entry), *own_words]:
        yield from field(label, "" if has_words and text == NO_REASON else shorten(text, _CARD_CHARACTERS))
    yield from _alternatives(entry, brief=True)
    yield from field("Commit", f"{entry.describes[:7]}  {day}".strip() if entry.describes else "")
    yield from field(
        "Draft", f"Unchecked, and may be outdated. `historian review {name} --confirm` records it."
    )


def full(record: Record, related: Related) -> Iterator[Row]:
    entry, namesakes = record.entry, related.namesakes
    yield _header(record, namesakes)
    for label, text in [("Question", entry.question), ("Context", entry.context), *_main_fields(entry)]:
        yield from field(label, text)
    for position, option in enumerate(entry.options):
        yield labelled(f"Option {option_label(position)}", (option.name, "bold"))
        for start, text in (("", option.detail), ("Pros: ", option.pros), ("Cons: ", option.cons)):
            yield from field("", text and start + text)
    yield from field("Waiting on", entry.waiting_on)
    yield from _alternatives(entry, brief=False)
    yield from field("Open", "\n".join(f"{at}. {each}" for at, each in enumerate(entry.open_questions, 1)))
    yield from field("Constraints", "\n".join(entry.constraints))
    for note in entry.notes:
        yield from field(note.heading, note.text)
    if replaced := entry.replaces:
        yield from field("Replaces", unique_name(replaced.id, replaced.key, namesakes))
    yield from _successor(entry, related.successor, namesakes)
    yield from field("Type", entry.type or "")
    yield from field("Tags", ", ".join(entry.tags))
    yield from field("Files", ", ".join(entry.files))
    yield from field("Describes", entry.describes and f"commit {entry.describes[:7]}")
    yield from _footer(record, related)


def field(label: str, text: str) -> list[Row]:
    if not text:
        return []
    if len(label) >= _LABEL_WIDTH:
        return [Row([("  ", "")], [(label, "dim")]), labelled("", (text, ""))]
    return [labelled(label, (text, ""))]


def labelled(label: str, *text: Span) -> Row:
    return Row([(f"  {label:<{_LABEL_WIDTH}} ", "dim")], text)


def _header(record: Record, namesakes: Collection[str]) -> Row:
    entry = record.entry
    name = unique_name(entry.id, entry.key, namesakes)
    status, colour = _status(entry.status, mark_of(entry), record)
    lead = [(f"{name}  ", "bold"), (f"{status}  ", colour)]
    return Row(lead, [(entry.title, "bold"), (marks(mark_of(entry), record), "yellow")])


def _main_fields(entry: Entry) -> list[tuple[str, str]]:
    # A person's own text may give its reason anywhere, so it is not said to lack one.
    missing = "" if entry.origin in ("file", "document") or entry.status == "EXPLORING" else NO_REASON
    backtracked = entry.status == "BACKTRACKED"
    return [
        ("Tried" if backtracked else "Decided", entry.decided),
        ("Chosen for", entry.why) if backtracked else ("Why", entry.why or missing),
        ("Went wrong", entry.went_wrong or (missing if backtracked else "")),
        ("Instead", entry.revised_approach),
        ("Lesson", entry.lessons),
        ("Thinking", entry.current_thinking),
    ]


def _alternatives(entry: Entry, brief: bool) -> Iterator[Row]:
    shown = entry.alternatives[:_CARD_ALTERNATIVES] if brief else entry.alternatives
    for position, lost in enumerate(shown):
        reason = shorten(lost.reason, _CARD_CHARACTERS // 2) if brief else lost.reason
        label = "" if position else "Rejected"
        yield labelled(label, (lost.name, STRUCK), (reason and ": ", ""), (reason, ""))
    if more := len(entry.alternatives) - len(shown):
        yield labelled("", (f"and {more} more", "dim"))


def _successor(entry: Entry, successor: Record | None, namesakes: Collection[str]) -> Iterator[Row]:
    if successor:
        after = successor.entry
        called = unique_name(after.id, after.key, namesakes)
        where = (successor.commit or "")[:7] or successor.state
        status = (f" {after.status} ", COLOURS[after.status])
        place = (f" ({where}){marks('', successor)}", "dim")
        yield labelled("Replaced by", (called, "bold"), status, (after.title, ""), place)
        repeats = entry.went_wrong and after.reason.endswith(entry.went_wrong)
        yield from field("", "" if repeats else shorten(after.reason, _CARD_CHARACTERS // 2))
    elif entry.replaced_by:
        yield from field("Replaced by", entry.replaced_by.id)


def _footer(record: Record, related: Related) -> Iterator[Row]:
    for other in related.departures:
        entry, mark = other.entry, mark_of(other.entry)
        where = (f" ({(other.commit or '')[:7] or other.state}){marks('', other)}", "dim")
        yield labelled(
            "Elsewhere" if other.branch else "Undone", (mark or entry.status, COLOURS[entry.status]), where
        )
        yield from field("", "" if mark else shorten(entry.reason, _CARD_CHARACTERS // 2))
    for label, text in related.standing:
        yield from field(label, text)
    if related.teammate:
        yield labelled("Team", (related.teammate, "blue"))
    yield _whereabouts(record)


def _whereabouts(record: Record) -> Row:
    entry = record.entry
    details = [] if entry.timestamp == "undated" else [entry.timestamp.removesuffix(" 00:00")]
    if record.state == "external":
        details += ["as a model read it"] * (entry.author == "model")
        return labelled("Source", (entry.source, "blue"), ("".join(f"  {each}" for each in details), "dim"))
    if is_summary(entry):
        details.append("as its commit message sums it up")
    elif not entry.confirmed:
        details.append("unreviewed")
    if entry.source:
        details.append(f"from {entry.source}")
    if entry.describes:
        details.append(f"about the work in {entry.describes[:7]}")
    uncommitted = "none (personal)" if record.state == "global" else record.state
    where = (record.commit[:7], "yellow") if record.commit else (uncommitted, "blue")
    return labelled("Commit", where, (f"  {', '.join(details)}", "dim"))
