"""Check decisions against the code. An entry is proven only where a diff shows it.

The sidecar does this after each commit. `review` asks about deviations and stale decisions.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any

from historian.cli.reading import current_history, print_json
from historian.cli.screen import Row, note, print_rows
from historian.mining.miner import commits_in
from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.verify.proof import Proof
from historian.verify.reconciler import why_unchecked
from historian.workspace import Workspace

_COLOURS = {"proven": "green", "[DEVIATION]": "red", "stale": "yellow"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("ids", nargs="*", default=[], metavar="ID", help="all on this branch if left out")
    which.add_argument("--range", help="only the entries of these commits, such as main..HEAD")
    parser.add_argument("--json", action="store_true", help="print one JSON array")


def run(options: argparse.Namespace) -> int:
    ws = Workspace.discover()
    history = current_history(ws)
    updater = ws.proof_updater()
    records = [history.get(each) for each in options.ids] or updater.branch.records()
    if options.range:
        records = _within(ws, records, options.range)
    results = []
    for record in records:
        if proof := updater.recheck(record.entry.key):
            results.append((record, proof))
        elif options.ids:
            note(f"{record.entry.id} is not checked: {why_unchecked(record) or 'it is not in force here'}.")
    if options.json:
        print_json([_as_json(*each) for each in results])
        return 0
    print_rows(row for each in results for row in _rows(*each))
    counts = Counter(proof.mark for _, proof in results)
    note(", ".join(f"{number} {mark}" for mark, number in sorted(counts.items())) or "Nothing to check.")
    if any(proof.finding for _, proof in results):
        note("`historian review` asks whether those that deviate or are stale still stand.")
    return 0


def _within(ws: Workspace, records: list[Record], span: str) -> list[Record]:
    try:
        commits = commits_in(ws.repository, span)
    except HistorianError as error:
        raise HistorianError(f"{error}\nNothing was verified.") from None
    keys = ws.history.keys_in(commits)
    return [
        record
        for record in records
        if record.entry.key in keys
        or (record.entry.describes and any(each.startswith(record.entry.describes) for each in commits))
    ]


def _rows(record: Record, proof: Proof) -> Iterator[Row]:
    mark = (f"{proof.mark:<13}", _COLOURS.get(proof.mark, "dim"))
    yield Row([mark, (f"{record.entry.id}  ", "bold")], [(record.entry.title, "")])
    yield Row([(" " * 13, "")], [(proof.summary, "dim")])


def _as_json(record: Record, proof: Proof) -> dict[str, Any]:
    entry = record.entry
    return {"id": entry.id, "key": entry.key, "title": entry.title, "commit": record.commit} | proof.as_json()
