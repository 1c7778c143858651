"""Answer a question from past decisions, or explain a file or a line of it."""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from historian.advice import answers
from historian.cli import entry_rows, reading
from historian.cli.screen import Row, note, print_rows
from historian.git.commits import day_of, read_headers
from historian.protocols.entry import Record
from historian.protocols.model import clean_line, shorten
from historian.protocols.proposal import as_entry
from historian.search import code
from historian.search.code import LinkedRecord
from historian.search.filters import Filter
from historian.search.history import Heading, History
from historian.search.teammates import Shared, teammates_of
from historian.storage.drafts import Draft
from historian.workspace import Workspace

_CARDS = 3
_LIKE_A_PATH = re.compile(r"[\w.-]+(?:/[\w.-]+)+\.\w+(?::\d+)?|[\w./-]+\.\w+:\d+")


class Found(NamedTuple):
    leads: list[LinkedRecord]
    drafts: Sequence[Draft] = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", metavar="QUESTION", help="any text, or PATH, or PATH:LINE")
    parser.add_argument("-n", "--limit", type=reading.count, default=5, metavar="N", help="at most N entries")
    parser.add_argument("--team", action="store_true", help="also search what teammates have synced")
    parser.add_argument("--json", action="store_true", help="print one array of entries, best first")
    parser.add_argument("--drafts", action="store_true", help="with --json: also drafts that hold the answer")
    parser.add_argument("--no-judge", action="store_true", help="do not have a model pick among the nearest")


def run(options: argparse.Namespace) -> int:
    question = " ".join(options.question)
    workspace = Workspace.discover()
    reading.current_history(workspace)
    leads, drafts = _answer(workspace, question, options)
    leads, drafts = leads[: options.limit], drafts[: min(options.limit, _CARDS)]
    shared = _from_team(workspace, question, options.limit) if options.team else []
    if options.json:
        team = {"team": None} if options.team else {}
        own = [reading.with_departures(workspace.history, lead.record) | team for lead in leads]
        reading.print_json([*map(_draft_json, drafts), *own, *map(reading.team_json, shared)])
    elif leads or shared or drafts:
        print_rows([*_draft_rows(workspace, drafts), *_rows(workspace, leads), *_team_rows(shared)][1:])
    else:
        print("Nothing is recorded about that.")
    if not (options.json or leads or shared or question.startswith("draft:")):
        _point_elsewhere(workspace, question, drafts)
    return 0


def _point_elsewhere(workspace: Workspace, question: str, drafts: Sequence[Draft]) -> None:
    """In notes, since a commit that shares the question's words is only a lead."""
    from historian.mining.mentions import mentions  # late, for start-up time

    lines, shown = [], {each.proposal.describes for each in drafts}
    found = mentions(workspace.repository, question, _CARDS + len(shown))
    for each in [each for each in found if each.commit not in shown][:_CARDS]:
        lines.append(f"  {each.commit[:7]}  {day_of(each.time)}  {shorten(each.subject, 120)}")
        lines += (" " * 11 + line for line in textwrap.wrap(shorten(each.passage, 400), 90))
    if lines:
        print(file=sys.stderr)
        note("\n".join(["These commit messages have the question's words:", *lines]))
    if workspace.history.is_empty() and not workspace.ledger.drafts.numbers():
        from historian.cli import next_steps  # late, for start-up time

        note(next_steps.while_empty(workspace))


def _answer(workspace: Workspace, question: str, options: argparse.Namespace) -> Found:
    if not question.strip():
        note("The question is empty.")
        return Found([])
    repository, history = workspace.repository, workspace.history
    if named := history.named(question):
        return Found([LinkedRecord(record, "") for record in named])
    if question.startswith("draft:"):
        return Found([], [each for each in _drafts(workspace, options) if each.name == question])
    spot = code.find_location(repository, question)
    if spot is None:
        if _LIKE_A_PATH.fullmatch(question):
            note(f"There is no file {question} here or in history, so it was searched for as words.")
        return _ranked(workspace, question, options)
    # `why auth` may well mean the subject, even where there is a folder of that name.
    if question.isalnum() and (repository.root / spot.path).is_dir():
        found = _ranked(workspace, question, options)
        return found._replace(leads=found.leads or code.explain(repository, history, spot))
    leads = code.explain(repository, history, spot)
    leads = leads or (_mentions(history, spot.path, options.limit) if spot.line is None else [])
    on_file = (
        each
        for each in _drafts(workspace, options)
        if Filter(path=spot.path).accepts(as_entry(each.proposal))
    )
    return Found(leads, [] if leads else list(on_file))


def _ranked(workspace: Workspace, question: str, options: argparse.Namespace) -> Found:
    repository, drafts = workspace.repository, _drafts(workspace, options)
    ranked = answers.answer(
        repository, workspace.history, clean_line(question), options.limit, drafts, not options.no_judge
    )
    note(ranked.note)
    return Found([LinkedRecord(hit.record, "") for hit in ranked.hits], ranked.drafts)


def _drafts(workspace: Workspace, options: argparse.Namespace) -> list[Draft]:
    return workspace.ledger.drafts.waiting() if options.drafts or not options.json else []


def _draft_json(draft: Draft) -> dict[str, Any]:
    unknown = dict.fromkeys(("key", "revision", "parent", "revised", "area"))
    own: dict[str, Any] = {
        "id": draft.name,
        "state": "draft",
        "timestamp": draft.proposal.timestamp or None,
        "elsewhere": [],
    }
    return reading.as_json(Record(entry=as_entry(draft.proposal), state="pending")) | unknown | own


def _draft_rows(workspace: Workspace, drafts: Sequence[Draft]) -> Iterator[Row]:
    commits = read_headers(workspace.repository, {each.proposal.describes for each in drafts} - {""})
    days = {each.id: day_of(each.authored) for each in commits}
    for draft in drafts:
        yield Row()
        yield from entry_rows.draft_card(
            draft.name,
            as_entry(draft.proposal),
            draft.proposal.quotes,
            days.get(draft.proposal.describes, ""),
        )


def _from_team(workspace: Workspace, question: str, limit: int) -> list[Shared]:
    team = teammates_of(workspace.repository)
    if not team:
        note("Nothing has been synced with a team here. `historian sync --help` says how to begin.")
        return []
    named = [each for each in team.named(question) if not workspace.history.by_key(each.entry.key)]
    return (named or team.search(clean_line(question), limit))[:limit]


def _mentions(history: History, path: str, limit: int) -> list[LinkedRecord]:
    name = path.rpartition("/")[2]
    records = (hit.record for hit in history.search(clean_line(name), limit + 50))
    mentioning = (record for record in records if name.lower() in record.entry.model_dump_json().lower())
    return [LinkedRecord(record, f"mentions {name}") for record in mentioning]


def _rows(workspace: Workspace, leads: list[LinkedRecord]) -> Iterator[Row]:
    """Cards for the best answers, and a line each for the rest."""
    for record, link in leads[:_CARDS]:
        yield Row()
        yield from entry_rows.card(record, reading.related(workspace, record))
        yield from entry_rows.field("Link", link)
    if rest := [lead.record for lead in leads[_CARDS:]]:
        yield from (Row(), Row(text=[("Also", "dim")]))
        yield from entry_rows.lines([Heading.of(record) for record in rest], workspace.history.namesakes())


def _team_rows(shared: list[Shared]) -> Iterator[Row]:
    for each in shared:
        yield Row()
        yield from entry_rows.card(each.record, reading.from_teammate(each))
