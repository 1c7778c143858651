"""What `log`, `show` and `why` share: a history that is up to date, and the JSON form of an entry."""

import argparse
import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from historian.cli.entry_rows import Related
from historian.cli.screen import note
from historian.entries import working_log
from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.notes import is_understood
from historian.search.copies import is_summary
from historian.search.history import History
from historian.search.teammates import Shared
from historian.workspace import Workspace

_MAX_PROBLEMS = 5
# Listed, not derived from the model, because programs rely on them.
_JSON_FIELDS = {
    *("id", "key", "revision", "parent", "status", "title", "timestamp", "revised", "confirmed"),
    *("question", "context", "decided", "why", "alternatives", "open_questions", "notes"),
    *("went_wrong", "revised_approach", "lessons", "options", "current_thinking", "waiting_on"),
    *("type", "tags", "files", "constraints", "retired", "replaces", "replaced_by"),
}


def current_history(workspace: Workspace) -> History:
    """Catches up with edits to the log and with git, and warns of what may be missing."""
    history = workspace.history
    try:
        working_log.read_back(workspace.repository, workspace.ledger)
    except (HistorianError, OSError) as error:
        note(f"historian: edits to the log are left out until it is mended. {error}")
    history.refresh()
    problems = history.take_problems()
    for problem in problems[:_MAX_PROBLEMS]:
        note(f"historian: {problem}")
    if len(problems) > _MAX_PROBLEMS:
        note(f"historian: {len(problems) - _MAX_PROBLEMS} more cannot be read. `historian show ID` says why.")
    note(history.shallow_notice())
    return history


def related(workspace: Workspace, record: Record, in_full: bool = False) -> Related:
    history = workspace.history
    before = takewhile(lambda each: each.entry != record.entry, history.life(record.entry.key))
    others = [e for e in before if e.commit not in (None, record.commit) and e.branch in ("", record.branch)]
    # A committed entry names another commit only where its status was different.
    earlier = [each for each in others if not record.commit or each.entry.status != record.entry.status]
    later = history.successors(record.entry)
    return Related(
        history.namesakes(),
        later[-1] if later else None,
        earlier[-1] if earlier else None,
        history.departures(record),
        list(_standing(workspace, record, in_full)),
    )


def from_teammate(shared: Shared) -> Related:
    return Related(teammate=f"{shared.repository}, by {shared.author}")


def _standing(workspace: Workspace, record: Record, in_full: bool) -> Iterator[tuple[str, str]]:
    """Whether it is proven and promoted. Without `in_full`, only a deviation or staleness is given."""
    from historian.verify.promotion import verdict_of  # late, for the start-up time of `log`
    from historian.verify.proof import is_tied_to_commit

    proof = workspace.proofs.of(record)
    if not proof and is_tied_to_commit(record.entry):  # it can be years old, so it is not shown unchecked
        proof = workspace.proof_updater().current(record)
    if proof and (in_full or proof.finding):
        yield "In the code", f"{proof.mark}: {proof.summary}"
    if in_full and record.state in ("pending", "committed"):
        verdict = verdict_of(record.entry)
        yield "Promoted", ": ".join(filter(None, ["yes" if verdict.promoted else "no", verdict.reason]))


def as_json(record: Record) -> dict[str, Any]:
    entry = record.entry
    first = {"id": entry.id, "status": entry.status, "title": entry.title, "commit": record.commit}
    derived = {
        "state": record.state,
        "area": entry.area,
        "reason": entry.reason,
        "understood": is_understood(entry),
    }
    optional = {"source": entry.source or None, "session": entry.session or None}
    optional |= {"branch": record.branch or None, "reverted_by": record.reverted_by or None}
    optional["author"] = None if is_summary(entry) else entry.author
    return first | derived | optional | entry.model_dump(mode="json", include=_JSON_FIELDS)


def with_departures(history: History, record: Record) -> dict[str, Any]:
    return as_json(record) | {
        "elsewhere": [as_json(each) for each in history.departures(record) if each.branch]
    }


def team_json(shared: Shared) -> dict[str, Any]:
    return as_json(shared.record) | {"team": {"repository": shared.repository, "author": shared.author}}


def count(text: str) -> int:
    """The value of `--limit`."""
    if not (text.isascii() and text.isdigit() and len(text) <= 9 and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 999999999")
    return int(text)


def print_json(value: Any) -> None:
    print(json.dumps(value))
