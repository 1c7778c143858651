"""Pick the few decisions that last: durable across features, non-obvious and relevant to future work.

The judge's model proposes, or else rules do. `review ID --promote` and `--no-promote` override either.
"""

import argparse
from collections.abc import Iterator

from historian.agents.ports import JudgeUnavailable
from historian.cli.reading import current_history, print_json
from historian.cli.screen import Row, note, print_rows
from historian.judges.model_judge import make_judge
from historian.judges.questions import assess_entry
from historian.protocols.entry import Entry
from historian.verify.promotion import certain_skip, verdict_of
from historian.verify.proof_updates import Branch
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON array")


def run(options: argparse.Namespace) -> int:
    ws = Workspace.discover()
    branch = Branch(current_history(ws))
    entries = [each.entry for each in branch.records() if not each.entry.retired]
    if ws.repository.settings.calls_model:
        entries = list(_judged(ws, entries))
    entries.sort(key=lambda entry: not verdict_of(entry).promoted)
    if options.json:
        print_json(
            [{"id": e.id, "key": e.key, "title": e.title, **verdict_of(e).model_dump()} for e in entries]
        )
        return 0
    print_rows(row for entry in entries for row in _rows(entry))
    promoted = sum(verdict_of(entry).promoted for entry in entries)
    advice = "To override: `historian review ID --promote` or `--no-promote`."
    note(f"{promoted} of {len(entries)} promoted. {advice}" if entries else "No decision is in force here.")
    return 0


def _judged(ws: Workspace, entries: list[Entry]) -> Iterator[Entry]:
    """The model is asked once about each, and its verdict goes into the log."""
    judge, writer = make_judge(ws.repository), ws.writer("model")
    for entry in entries:
        latest = ws.history.by_key(entry.key)
        outdated = not latest or latest.entry.revision != entry.revision  # another branch has revised it
        if judge and not (entry.promotion or entry.replaced_by or certain_skip(entry) or outdated):
            try:
                entry = writer.set_verdict(entry.key, assess_entry(judge, entry))
            except JudgeUnavailable as error:
                note(f"{error} Rules stand in for it on the rest.")
                judge = None
        yield entry


def _rows(entry: Entry) -> Iterator[Row]:
    verdict = verdict_of(entry)
    mark = ("PROMOTED  ", "green") if verdict.promoted else ("SKIPPED   ", "dim")
    yield Row([mark, (f"{entry.id}  ", "bold")], [(entry.title, "")])
    yield Row([(" " * 10, "")], [(f"{verdict.reason} ({verdict.by})", "dim")])
