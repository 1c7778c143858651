"""Reads a JSON export, or per-scope JSON, into the log. Importing the same again changes nothing."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, field_validator

from historian.agents.rules.subjects import DEFAULT_AREA
from historian.entries.writer import Imported, Writer
from historian.exports import archive
from historian.exports.archive import Archive, Archived, Revision
from historian.protocols.entry import Entry, Lines, header_time, normalise_area, now
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.log_format import checksum
from historian.protocols.model import Line, Model, Text, decode_file, explaining, shorten
from historian.protocols.proposal import MAX_TITLE
from historian.search.history import History
from historian.storage.ledger import Ledger

MAX_BYTES = 100_000_000
_SNIFFED = 2**16
_OURS = re.compile(rf'"{archive.MARK}"\s*:|\A\W*(?:"scope"\s*:\s*"[^"]*"\s*,\s*)?"decisions"\s*:')
_NODE = re.compile(r'(?=.*"scope"\s*:)(?=.*"decision"\s*:)(?!.*"(?:messages|sessionId)"\s*:)', re.S)
_TOKEN = re.compile(r"[0-9A-Za-z]{1,64}")
_FROM_SCOPE = ("title", "decided", "why", "constraints", "retired")
_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)

M = TypeVar("M", bound=Model)


class Node(Model):
    """One decision in a Scope."""

    id: Line = ""
    scope: Line = ""
    decision: Annotated[Text, Field(min_length=1)]
    status: Annotated[Literal["active", "deprecated"], BeforeValidator(lambda v: str(v).lower())] = "active"
    rationale: Text = ""
    constraints: Lines = ()
    created: datetime = Field(_UNDATED, alias="createdAt")

    @field_validator("created")
    @classmethod
    def _in_utc(cls, moment: datetime) -> datetime:
        if not 1970 <= moment.year < 9999:
            raise ValueError("the year is out of range")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class Scope(Model):
    """A JSON file of the decisions about one topic, as the tool DecisionNode keeps them."""

    scope: Line = ""
    decisions: tuple[Node, ...]

    @field_validator("decisions", mode="before")
    @classmethod
    def _without_blanks(cls, nodes: Any) -> Any:
        if not isinstance(nodes, list):
            return nodes
        return [
            {k: v for k, v in n.items() if v not in (None, "")} if isinstance(n, dict) else n for n in nodes
        ]


def holds_json_decisions(path: Path) -> bool:
    return bool(_files(path))


def import_json(writer: Writer, ledger: Ledger, history: History, path: Path, dry_run: bool) -> list[Entry]:
    """The entries that are new or changed. They become pending, so that the next commit carries them."""
    read = {file: _read(file) for file in _files(path)}  # all are checked before any is stored
    find_new = partial(_new_revisions, ledger, history, read)
    if dry_run:
        history.refresh()
    revisions = find_new() if dry_run else writer.import_revisions(find_new)
    return list({entry.key: entry for entry, _ in revisions}.values())


def _new_revisions(ledger: Ledger, history: History, read: dict[Path, Archive | Scope]) -> list[Imported]:
    archived = (each for held in read.values() if isinstance(held, Archive) for each in held.entries)
    revisions = (revision for each in archived for revision in _missing_revisions(history, each))
    news = [(ledger.paths.clean_entry(each.entry), each.commit) for each in revisions]
    nodes = {  # cleaned now, to be compared with what the ledger holds
        entry.key: ledger.paths.clean_entry(entry)
        for file, held in read.items()
        if isinstance(held, Scope)
        for entry in (_as_entry(node, held.scope, file) for node in held.decisions)
    }
    news += [(entry, None) for entry in _from_scopes(history, list(nodes.values()))]
    return [pair for pair in news if not ledger.is_forgotten(pair[0].key)]


def _missing_revisions(history: History, archived: Archived) -> Iterator[Revision]:
    """Skips revisions that are older than the log's latest, since they would undo later changes."""
    life = history.life(archived.key)
    known = {record.entry.revision for record in life}
    if life and life[-1].state == "external":
        return
    for revision in (*archived.earlier, archived):
        if revision.revision not in known and not (life and revision.order < life[-1].entry.order):
            yield revision


def _from_scopes(history: History, entries: list[Entry]) -> Iterator[Entry]:
    """The new entries, each with a free id, and a revision of each one that the file has changed."""
    lives = {entry.key: history.life(entry.key) for entry in entries}
    highest = {entry.area: history.highest_number(entry.area) for entry in entries}
    for entry in entries:
        highest[entry.area] = max(highest[entry.area], int(entry.id.rpartition("-")[2]))
    taken = set()
    for entry in entries:
        if life := lives[entry.key]:
            latest = life[-1].entry
            changes = {n: getattr(entry, n) for n in _FROM_SCOPE if getattr(entry, n) != getattr(latest, n)}
            # What was changed here since wins over the file.
            ours = life[-1].state == "dropped" or latest.extra != _import_mark(latest)
            if changes and not ours:
                yield latest.revise("user", **changes, extra=_import_mark(entry))
            continue
        id_ = entry.id
        if id_ in taken or id_.endswith("-000") or history.named(id_, dropped=True):
            highest[entry.area] += 1
            id_ = f"{entry.area}-{highest[entry.area]:03}"
        taken.add(id_)
        yield entry.model_copy(update={"id": id_, "extra": _import_mark(entry)})


def _as_entry(node: Node, scope: str, file: Path) -> Entry:
    """The entry gets the same key at every import. Its id ends in 000 if the node has no number."""
    scope = unicodedata.normalize("NFKC", node.scope or scope)
    number = re.search(r"-(\d{1,9})$", node.id)
    identity = f"{scope.lower()}\n{node.id or node.decision}\n{node.created.isoformat()}"
    return Entry(
        id=f"{normalise_area(scope) or DEFAULT_AREA}-{int(number[1]) if number else 0:03}",
        key=hashlib.sha256(identity.encode()).hexdigest()[:12],
        title=shorten(node.decision, MAX_TITLE).rstrip(".") or node.decision[:MAX_TITLE],
        decided=node.decision,
        why=node.rationale,
        constraints=node.constraints,
        tags=(scope,),
        retired=node.status == "deprecated",
        origin="scope",
        source=str(file.resolve()),
        timestamp=header_time(now() if node.created == _UNDATED else node.created),
    )


def _import_mark(entry: Entry) -> tuple[tuple[str, str]]:
    """A checksum of the imported fields, kept in `extra`. It stops matching once the entry is edited here."""
    return (("imported", checksum(entry.model_dump_json(include=set(_FROM_SCOPE)))),)


def _files(path: Path) -> list[Path]:
    found = []
    with suppress(OSError):
        within = (each for each in sorted(path.glob("*.json")) if not each.is_symlink())
        for file in within if path.is_dir() else [path]:
            if file.suffix.lower() == ".json" and file.is_file():
                with file.open("rb") as opened:
                    start = opened.read(_SNIFFED)
                text = start.decode(json.detect_encoding(start), errors="replace")
                found += [file] if _OURS.search(text) or _NODE.match(text) else []
    return found


def _read(file: Path) -> Archive | Scope:
    if file.stat().st_size > MAX_BYTES:
        raise HistorianError(f"{file} is larger than {MAX_BYTES // 10**6} MB. Export it with --by-area.")
    if (text := decode_file(file.read_bytes())) is None:
        raise HistorianError(f"{file} is not UTF-8 text. Save it as UTF-8 and import it again.")
    try:
        data = json.loads(text, object_pairs_hook=_distinct)
    except json.JSONDecodeError as error:
        raise FormatError(f"this is not JSON ({error.msg})", error.lineno, str(file)) from None
    except (ValueError, RecursionError) as error:
        raise HistorianError(f"{file} cannot be read: {error}") from None
    if not (isinstance(data, dict) and archive.MARK in data):
        nodes = [data] if isinstance(data, dict) and "decisions" not in data else data
        return _valid(Scope, {"decisions": nodes} if isinstance(nodes, list) else nodes, file)
    if not isinstance(version := data[archive.MARK], int) or version < 1:
        raise HistorianError(f"{file}: {archive.MARK} must be the format's number, such as {archive.FORMAT}.")
    if version > archive.FORMAT:
        raise HistorianError(f"{file} was written by a newer Historian. Upgrade to import it.")
    held = _valid(Archive, data, file)
    for entry in held.entries:
        for revision in (*entry.earlier, entry):
            if problem := _flaw(revision, entry.key):
                raise HistorianError(f"{file}: {revision.id} {problem}.")
    return held


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def _flaw(revision: Revision, key: str) -> str:
    if revision.id.startswith("global:"):
        return "is personal, and cannot go into a project's log"
    if not {"key", "revision", "revised", "timestamp"} <= revision.model_fields_set:
        return "lacks its key, revision, revised or timestamp"
    tokens = (revision.key, revision.revision, revision.parent or key)
    if revision.key != key or not all(map(_TOKEN.fullmatch, tokens)):
        return "has a malformed key or revision"
    if len(revision.id.rpartition("-")[2]) > 9:
        return "has too long a number"
    return "" if revision.revised.tzinfo else "has a time with no zone"


def _valid(shape: type[M], data: Any, file: Path) -> M:
    with explaining(f"{file} cannot be imported. "):
        return shape.model_validate(data)
