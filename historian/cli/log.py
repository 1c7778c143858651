"""List decisions, newest first: committed on any ref, pending, personal and imported."""

import argparse
import re
from datetime import date, datetime, timedelta
from typing import get_args

from historian.cli import entry_rows, reading
from historian.cli.screen import note, print_rows
from historian.git.repository import Repository
from historian.protocols.entry import STATUSES, DecisionType
from historian.protocols.errors import HistorianError
from historian.search.filters import Filter
from historian.search.history import History
from historian.workspace import Workspace

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="only what came with these commits, as in main..HEAD")
    add("--status", type=str.upper, choices=STATUSES, action="append", default=[], help="may be repeated")
    add("--area", default="", help="the first part of an id, as in AUTH")
    add("--type", type=str.lower, choices=get_args(DecisionType))
    add("--tag", default="")
    add("--path", help="a file or folder, followed through renames")
    add("--session", default="", help="a coding session's id, or its start")
    add("--since", type=_moment, metavar="DATE", help="2025-03-01, 2025-03, yesterday or '2 weeks ago'")
    add("--until", type=_moment, metavar="DATE", help="the same; that day is included")
    add("--pending", action="store_true", help="only what no commit holds yet")
    add("--open", action="store_true", help="only those with an open question or open options")
    add("-n", "--limit", type=reading.count, metavar="N", help="only the newest N")
    add("--reverse", action="store_true", help="replay from the oldest")
    add("--json", action="store_true", help="print one array of entries")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    history = reading.current_history(workspace)
    wanted = Filter(
        status=options.status,
        state="pending" if options.pending else (),
        area=options.area,
        type=options.type or "",
        tag=options.tag,
        session=options.session,
        since=options.since or "",
        until=options.until or "",
        commits=_commits(workspace.repository, options.range) if options.range else None,
        keys=_keys_about(workspace.repository, history, options.path) if options.path else None,
        open=options.open,
        limit=options.limit,
    )
    step = -1 if options.reverse else 1
    if options.json:
        reading.print_json([reading.as_json(record) for record in history.records(wanted)[::step]])
    elif headings := history.headings(wanted):
        print_rows(entry_rows.lines(headings[::step], history.namesakes()), page=True)
    elif history.headings(Filter(limit=1)):
        note("No decision matches.")
    else:
        note("No decisions are recorded yet.")
    return 0


def _commits(repository: Repository, revisions: str) -> list[str]:
    listed = repository.run("rev-list", "--end-of-options", revisions, "--", check=False)
    if listed.returncode:
        raise HistorianError(
            f"{revisions!r} is not a commit or a range like main..HEAD. For a file, use --path."
        )
    return listed.stdout.decode().split()


def _keys_about(repository: Repository, history: History, given: str) -> list[str]:
    from historian.search import code  # late, for start-up time

    path = code.repository_path(repository, given)
    if path is None:
        raise HistorianError(f"{given!r} is not a path in this repository.")
    return [lead.record.entry.key for lead in code.about_path(repository, history, path)]


def _moment(text: str) -> str:
    """A date in the form of an entry's header, as precise as it was given."""
    words = {"today": "0 days", "yesterday": "1 day"}.get(text.lower(), text.lower())
    try:
        if ago := re.fullmatch(r"([0-9]+)[ .]?(day|week|month|year)s?(?:[ .]ago)?", words):
            return str(date.today() - timedelta(days=int(ago[1]) * _DAYS[ago[2]]))
        if re.fullmatch(r"[0-9]{4}(?:-(?:0[1-9]|1[0-2]))?", text):
            return text
        moment = datetime.fromisoformat(text)
        local = moment.astimezone() if moment.tzinfo else moment
        return local.isoformat(" ")[: 16 if len(text) > 10 else 10]
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a date like 2025-03-01 or '2 weeks ago'") from None
