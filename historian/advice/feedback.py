"""What the user says of a warning: that it was irrelevant, or that they are knowingly trying again."""

import json
import zlib
from typing import NamedTuple

from historian.advice.evidence import Evidence, in_file, use_of
from historian.advice.rulings import exception_to
from historian.agents.rules.dead_ends import dead_ends
from historian.agents.rules.named import named_by
from historian.entries.writer import Writer
from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.text.packages import is_manifest
from historian.protocols.text.words import whole_terms
from historian.search.code import find_location
from historian.search.history import History
from historian.storage.told import EVERY_SESSION, Told

_LIKE_A_DISMISSED_REQUEST = 0.5  # the share of their words that two requests have in common


class Warned(NamedTuple):
    key: str
    name: str  # of the dead end
    dismissal: str  # empty for a request, whose words must not be committed
    words: list[int]  # a request's, as checksums


def remember(told: Told, session: str, shown: list[Evidence]) -> None:
    """So that the user need not name the warning that they answer."""
    told.add(session, "evidence", [json.dumps(_warned(each)) for each in reversed(shown)])


def is_dismissed(told: Told, evidence: Evidence) -> bool:
    new = _warned(evidence)
    for old in (Warned(*json.loads(each)) for each in told.keys(EVERY_SESSION, "dismissed")):
        shared, either = set(old.words) & set(new.words), {*old.words, *new.words}
        is_alike = shared and len(shared) >= _LIKE_A_DISMISSED_REQUEST * len(either)
        if old.key == new.key and (
            is_alike or old.dismissal in filter(None, [new.dismissal, in_file(evidence.path)])
        ):
            return True
    return False


def dismiss(writer: Writer, told: Told, reference: str = "", what: str = "", session: str = "") -> str:
    """`what` is a dependency or name that the entry rules out, or else a file. Returns what to say."""
    record, warned, heard_in = _meant(writer, told, reference, session)
    if what:
        warned = _named(writer, record, what)
    elif not warned:
        raise HistorianError(f"{record.entry.id} has drawn no warning here. Name the dependency or file too.")
    records = [record, *_with_same_options(writer.history, record)]
    told.add(
        EVERY_SESSION, "dismissed", [json.dumps(warned._replace(key=each.entry.key)) for each in records]
    )
    # The session's one warning was a false one, so a true one may still come.
    told.remove(heard_in, "warned", f"{warned.key} {warned.name}")
    told.remove(heard_in, "noted", f"user {warned.key} {warned.name}")
    said = f"{record.entry.id} no longer warns about {warned.dismissal or 'requests like that one'}."
    own = [
        each
        for each in records
        if warned.dismissal and each.applies and each.state in ("pending", "committed")
    ]
    for each in own:
        writer.make_exception(each.entry.key, warned.dismissal)
    return f"{said} Once that is committed, it holds for teammates and in CI too." if own else said


def retry(
    writer: Writer, told: Told, reference: str = "", why: str = "", option: str = "", session: str = ""
) -> str:
    """Record a decision that takes the dead end up again. Returns what to say."""
    record, warned, _ = _meant(writer, told, reference, session)
    entry, ends = record.entry, list({each.name: each for each in dead_ends(record.entry)}.values())
    if not ends:
        raise HistorianError(f"{entry.id} rules nothing out, so there is nothing to try again.")
    if option:
        meant = [e for e in ends if e.name.lower() == option.lower()] or [
            e for e in ends if option.lower() in e.name.lower()
        ]
    else:
        meant = [each for each in ends if warned and each.name == warned.name] or ends
        meant = [each for each in meant if each.name == entry.title] or meant
    if len(meant) != 1:
        listed = "".join(f"\n  {shorten(each.name, 100)}" for each in ends)
        raise HistorianError(
            f"Name one of what {entry.id} rules out, as in `historian retry {entry.id} NAME`:{listed}"
        )
    (end,) = meant
    title = f"{'Make an exception to' if end.kind == 'constraint' else 'Try again'}: {end.name}"
    context = f"{entry.id} had ruled this out{f': {shorten(end.reason, 600)}' if end.reason else '.'}"
    proposal = Proposal(
        title=shorten(title, MAX_TITLE),
        context=context,
        why=why,
        area=entry.area * (record.state != "external"),
    )
    new = writer.record_exception(proposal, exception_to(end))
    return f"Recorded {new.id}, “{new.title}”. While it stands, {entry.id} draws no warning about that."


def _meant(writer: Writer, told: Told, reference: str, session: str) -> tuple[Record, Warned | None, str]:
    """The entry, its latest warning, and the session that heard it."""
    named = writer.history.get(reference) if reference else None
    for heard_in, text in told.latest("evidence"):
        warned = Warned(*json.loads(text))
        is_meant = warned.key == named.entry.key if named else session in ("", heard_in)
        if is_meant and (record := writer.history.by_key(warned.key)):
            return record, warned, heard_in
    if not named:
        raise HistorianError("There is no warning to answer. Name the entry, as in AUTH-001.")
    return named, None, ""


def _named(writer: Writer, record: Record, what: str) -> Warned:
    entry = record.entry
    for end in dead_ends(entry):
        named = named_by(end, entry)
        if name := named.for_package(what) or next(
            (each for each in named.ruled_out if each.text == what), None
        ):
            return Warned(entry.key, end.name, use_of(name.text), [])
    spot = find_location(writer.repository, what)
    if not spot or (writer.repository.root / spot.path).is_dir():
        raise HistorianError(
            f"{shorten(what, 80)} is neither a file here nor something that {entry.id} rules out."
        )
    if is_manifest(spot.path):
        raise HistorianError(f"Name the dependency instead, so that others in {spot.path} are still found.")
    return Warned(entry.key, "", in_file(spot.path), [])


def _with_same_options(history: History, record: Record) -> list[Record]:
    """A replacement lists the same rejected options as the entry that it replaced."""
    entry = record.entry
    linked = history.by_keys([link.key for link in (entry.replaces, entry.replaced_by) if link])
    return [each for each in linked if any(lost in entry.alternatives for lost in each.entry.alternatives)]


def _warned(evidence: Evidence) -> Warned:
    is_request = evidence.kind == "request"
    words = sorted(zlib.crc32(term.encode()) & 0xFFFF for term in whole_terms(evidence.subject) if is_request)
    return Warned(evidence.end.key, evidence.end.name, "" if is_request else evidence.dismissal, words)
