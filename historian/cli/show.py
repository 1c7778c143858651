"""Show one entry in full, and its life: each change, who made it, and the commit that holds it."""

import argparse
from collections.abc import Iterator

from historian.cli import entry_rows, reading
from historian.cli.screen import Row, print_rows
from historian.git.commits import read_headers
from historian.git.repository import Repository
from historian.protocols.entry import Record, header_time
from historian.protocols.entry_story import changes_in, who_said_what
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact
from historian.protocols.turns import Turn
from historian.search.copies import is_summary
from historian.search.teammates import teammates_of
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as in AUTH-001; ID#KEY where two entries share an id")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--source", action="store_true", help="show the turn of the session that it came from")
    form.add_argument("--json", action="store_true", help="print the entry, with its revisions under `life`")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    repository, history = workspace.repository, reading.current_history(workspace)
    records = history.named(options.id) or history.named(options.id, dropped=True)
    if not records and not options.source and _show_teammates(repository, options.id, options.json):
        return 0
    if not records or (len(records) > 1 and (options.source or options.json)):
        records = [history.get(options.id)]  # raises, with the reason
    if options.json:
        life = list(map(reading.as_json, history.life(records[0].entry.key)))
        reading.print_json(reading.with_departures(history, records[0]) | {"life": life})
        return 0
    rows: list[Row] = []
    for record in records:
        rows += [Row(), *entry_rows.full(record, reading.related(workspace, record, in_full=True))]
        if options.source:
            from historian.imports.source_turns import source_turn  # late, for start-up time

            rows += _turn(source_turn(repository, workspace.ledger, record.entry))
        elif record.state != "external":
            rows += _life(repository, history.life(record.entry.key))
    print_rows(rows[1:], page=True)
    return 0


def _show_teammates(repository: Repository, reference: str, as_json: bool) -> bool:
    """False if the team's copy has no such entry."""
    team = teammates_of(repository)
    if not team or not (found := team.named(reference)):
        return False
    if as_json:
        if found[1:]:
            names = ", ".join(f"{each.name}#{each.entry.key}" for each in found)
            raise HistorianError(f"{len(found)} of the team's entries have that id. Name one: {names}")
        life = list(map(reading.team_json, team.life(found[0])))
        reading.print_json(reading.team_json(found[0]) | {"life": life})
        return True
    rows: list[Row] = []
    for each in found:
        rows += [Row(), *entry_rows.full(each.record, reading.from_teammate(each))]
        rows += _life(repository, [revision.record for revision in team.life(each)])
    print_rows(rows[1:], page=True)
    return True


def _life(repository: Repository, life: list[Record]) -> Iterator[Row]:
    yield from (Row(), Row(text=[("Life", "bold")]))
    subjects = _subjects(repository, {record.commit for record in life if record.commit})
    for record, told, after in zip(life, changes_in(life), [*life[1:], None], strict=True):
        entry = record.entry
        who = "" if is_summary(entry) else entry.author
        lead = [(f"  {header_time(entry.revised)}  ", "dim"), (f"{who:<7}", "bold")]
        indent = [(" " * sum(len(text) for text, _ in lead), "")]
        first, *more = told
        yield Row(lead, [(first, "")])
        yield from (Row(indent, [(text, "")]) for text in more)
        if after and (after.commit, after.state) == (record.commit, record.state):
            continue
        aside = (entry_rows.marks("", record), "yellow")
        if record.commit:
            yield Row(
                indent, [(record.commit[:7], "yellow"), (subjects.get(record.commit, ""), "dim"), aside]
            )
        elif record.state != "global" and not (after and after.commit and record.state == "pending"):
            yield Row(indent, [(record.state, "blue"), aside])


def _subjects(repository: Repository, commits: set[str]) -> dict[str, str]:
    lines = {each.id: f"{each.message} ({each.author})" for each in read_headers(repository, commits)}
    return {commit: f" {shorten(redact(line), 120)}" for commit, line in lines.items()}


def _turn(turn: Turn) -> Iterator[Row]:
    yield from (Row(), Row(text=[("The turn that it came from", "bold")]))
    for who, text in who_said_what(turn):
        yield from entry_rows.field(who, text) if who else [entry_rows.labelled("", (text, "dim"))]
