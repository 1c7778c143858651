"""Read past coding sessions, ADR folders, older decision logs and JSON exports.

With no path, it offers this repository's past Claude Code sessions. An import that was
interrupted goes on where it stopped.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from historian.cli import import_documents
from historian.cli.screen import confirm, note, progress
from historian.git.repository import Repository
from historian.imports import unread_documents
from historian.imports.json_files import holds_json_decisions, import_json
from historian.imports.sessions import Importer
from historian.imports.transcripts import (
    FORMATS,
    Transcript,
    claude_sessions,
    files_passed_over,
    transcripts_at,
)
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line, counted, shorten
from historian.protocols.notes import is_understood
from historian.search.documents import Imported
from historian.workspace import Workspace

Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a transcript, a document, or a folder of them"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would be found, and store nothing")
    parser.add_argument("--json", action="store_true", help="print the findings as one JSON array")


def run(options: argparse.Namespace) -> int:
    ws = Workspace.discover()
    repository = ws.repository
    missing = next((path for path in options.paths if not Path(path).exists()), "")
    if missing and (places := unread_documents.places(repository)):
        raise HistorianError(
            f"{missing} does not exist. This repository has decision records in {places[0]}."
        )
    found = {
        path: [] if holds_json_decisions(Path(path)) else transcripts_at(path, repository)
        for path in options.paths
    }
    others = [path for path, transcripts in found.items() if not transcripts]
    # Every path is checked before anything is stored.
    rows, imported = _read_all(ws, others, dry_run=True)
    transcripts = list(chain(*found.values())) if found else _offer_sessions(repository)
    importer = Importer(repository, ws.ledger, ws.history, transcripts, options.dry_run)
    if transcripts and importer.has_judge and not _accept_cost(importer):
        return 1
    new = imported.new if imported else 0
    if not options.dry_run:
        rows, imported = _read_all(ws, others, dry_run=False)
    try:
        counts = _print(_rows(rows, importer), options.json)
    except KeyboardInterrupt:
        if not options.dry_run:
            print(file=sys.stderr)
            note(f"Stopped after {counted(importer.read, 'turn')}. The same command goes on from there.")
        return 130
    for path, group in found.items():
        if group and (passed := files_passed_over(path, group)):
            note(f"Passed over {counted(passed, 'file')} in {path}: not a session in a known format.")
    for line in _summary(importer, counts, bool(options.paths), new):
        note(line)
    if imported:
        note("\n".join(import_documents.report(repository, imported, options.dry_run)))
    return 0


def _offer_sessions(repository: Repository) -> list[Transcript]:
    sessions = claude_sessions(repository)
    if not sessions:
        note(f"Claude Code has no past sessions for {repository.root}. Give a path to import others.")
        return []
    megabytes = sum(each.size for each in sessions) / 1e6
    note(f"Claude Code has {counted(len(sessions), 'past session')} here ({megabytes:.1f} MB).")
    return sessions if confirm("Read them?", default=True) else []


def _accept_cost(importer: Importer) -> bool:
    estimate, settings = importer.estimate(), importer.repository.settings
    if not estimate.calls:
        return True
    note(
        f"Estimate: {counted(estimate.calls, 'call')} to the {settings.judge} judge, "
        f"{estimate.input_tokens + estimate.output_tokens:,} tokens, about ${estimate.cost:.4f}. "
        f"Calls stop at the daily budget of ${settings.daily_budget:.2f}."
    )
    if confirm("Send these turns, with secrets redacted?", default=False):
        return True
    note("Nothing was imported. To read them without a model, set HISTORIAN_JUDGE=agent.")
    return False


def _read_all(ws: Workspace, paths: list[str], dry_run: bool) -> tuple[list[Row], Imported | None]:
    """JSON exports and documents."""
    rows: list[Row] = []
    exports = [path for path in paths if holds_json_decisions(Path(path))]
    for path in exports:
        entries = import_json(ws.writer("user"), ws.ledger, ws.history, Path(path), dry_run)
        rows += (_entry_row(path, each, "recorded") for each in entries)
    if not (others := [path for path in paths if path not in exports and not _is_empty_session(path)]):
        return rows, None
    try:
        imported = import_documents.read(ws, others, dry_run)
    except HistorianError as error:
        raise HistorianError(f"{error}\nAs past sessions, it reads {FORMATS}.") from None
    for entry in imported.entries:
        extra = {"understood": is_understood(entry), "standing": import_documents.standing(entry)}
        rows.append(_entry_row(entry.source, entry, "external") | extra)
    return rows, imported


def _is_empty_session(path: str) -> bool:
    """One that ended before its first prompt. Any other file of these kinds is refused."""
    if Path(path).suffix not in (".jsonl", ".json", ".db"):
        return False
    if Path(path).stat().st_size:
        raise HistorianError(f"{path} is in no known format. Historian reads {FORMATS}, and ADRs.")
    return True


def _entry_row(source: str | None, entry: Entry, state: str) -> Row:
    kind = {"BACKTRACKED": "backtrack", "EXPLORING": "exploring"}.get(entry.status, "decision")
    return _row(source, None, kind, entry.title, state) | {"id": entry.id}


def _row(source: str | None, line: int | None, kind: str, title: str, state: str) -> Row:
    row = {"source": source, "line": line, "kind": kind, "title": title, "state": state}
    return row | {"interrupts": False, "quotes": []}


def _rows(documents: list[Row], importer: Importer) -> Iterator[Row]:
    yield from documents
    if not importer.transcripts:
        return
    with progress("Reading", sum(each.size for each in importer.transcripts)) as on_progress:
        for source, turn, finding in importer.findings(on_progress):
            row = _row(source, int(turn.id.partition("+")[0]), finding.kind, finding.title, finding.state)
            yield row | {"interrupts": finding.interrupts, "quotes": list(finding.quotes)}


def _print(rows: Iterator[Row], as_json: bool) -> Counter[str]:
    """Rows go out as they come, since a long import can find more than is worth holding."""
    counts: Counter[str] = Counter()
    for row in rows:
        if as_json:
            print(", " if counts else "[ ", json.dumps(row), sep="")
        else:
            place = ":".join(str(part) for part in (row["source"], row["line"]) if part)
            label, width = (f"{row['id']}  {row['standing']}", 24) if "standing" in row else (row["kind"], 10)
            print(f"{label:<{width}} {shorten(row['title'], 100)}\n{'':<{width}} {clean_line(place)}")
        counts[row["state"]] += 1
    if as_json:
        print("]" if counts else "[]")
    return counts


def _summary(
    importer: Importer, counts: Counter[str], named_paths: bool, new_documents: int
) -> Iterator[str]:
    if importer.transcripts:
        files = counted(len(importer.transcripts), "file")
        before = f", and passed over {importer.seen_before:,} imported before" if importer.seen_before else ""
        yield f"Read {counted(importer.read, 'turn')} in {files}{before}."
    unreadable, unknown = importer.skipped.unreadable, importer.skipped.unknown
    if unreadable or unknown:
        yield f"Skipped {counted(unreadable, 'unreadable line')} and {counted(unknown, 'unknown record')}."
    if importer.taken_back:
        yield f"Took back what rewound turns had logged, for {importer.taken_back:,} of the entries."
    if importer.unjudged:
        yield (
            f"The judge failed or was over budget on {counted(importer.unjudged, 'turn')}, which only the "
            f"rules read. Import again to send them. {importer.why_unjudged}"
        )
    if importer.read and not importer.has_judge:
        yield "Only rules read these turns. `historian catch-up` tells how to have a model read them."
    if importer.transcripts or counts:
        yield _outcome(counts, importer.dry_run, new_documents)
    elif named_paths:
        yield "Nothing was stored: all of it was known already."


def _outcome(counts: Counter[str], dry_run: bool, new_documents: int) -> str:
    found = f"{counted(counts.total(), 'finding')}."
    if dry_run:
        return f"{found} Nothing was stored."
    stored = sum(counts[state] for state in ("new", "update", "supersede"))
    known = counts["external"] - new_documents
    parts = [
        (counts["recorded"], f"Stored {counts['recorded']:,} as pending, for the next commit to carry."),
        (stored, f"Stored {stored:,} as pending, for `historian commit`."),
        (new_documents, f"Made {new_documents:,} searchable, without copying to the log."),
        (known, f"{known:,} had been imported before."),
        (counts["draft"], f"`historian review` has {counted(counts['draft'], 'draft')} for you."),
    ]
    return " ".join([found, *(text for number, text in parts if number)])
